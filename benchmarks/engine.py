"""The engine on synthetic networks: a testing chain, dense steps, threads and scaling."""

import os
import resource
import time
import timeit
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

import tacita
from benchmarks import models
from benchmarks.posteriors import compiled
from benchmarks.timing import seconds
from benchmarks.workloads import GAPS, draw

jax.config.update("jax_enable_x64", True)


def _random_codes(rng: np.random.Generator, states: int, *shape: int) -> np.ndarray:
    return np.where(rng.random(shape) < GAPS, -1, rng.integers(states, size=shape)).astype(np.int32)


def chain(seed: int, steps: int = 32, states: int = 4) -> dict[str, float]:
    """Seconds a row for a testing chain, here and as a hand-written scan in either layout."""
    rng = np.random.default_rng(seed)
    net, codes = models.testing_chain(steps, rng, states), _random_codes(rng, states, 2**16, steps)
    circuit = tacita.compile(net, [f"e{t}" for t in range(steps)], [f"h{steps - 1}"], threads=1)
    expected = circuit(tacita.Codes(codes))[f"h{steps - 1}"]
    cpts = [net[f"h{t}"].cpt for t in range(1, steps)]
    tests = [np.stack([getattr(c, part) for c in cpts]) for part in ("threshold", "above", "below")]
    # A last row of ones is the likelihood of the code −1.
    sensors = np.stack(
        [np.vstack([np.asarray(net[f"e{t}"].cpt).T, np.ones(states)]) for t in range(steps)]
    )

    def rows_first(belief, step):
        threshold, above, below, sensor, code = step
        passed = belief >= threshold * belief.sum(axis=1, keepdims=True)
        return (
            jnp.where(passed, belief, 0) @ above + jnp.where(passed, 0, belief) @ below
        ) * sensor[code], None

    def rows_last(belief, step):
        threshold, above, below, sensor, code = step
        passed = belief >= threshold[:, None] * belief.sum(axis=0)
        chosen = jnp.where(passed[:, None], above[..., None], below[..., None])
        return sum(belief[u] * chosen[u] for u in range(states)) * sensor.T[:, code], None

    def scan(step, codes):
        turn = jnp.transpose if step is rows_last else jnp.asarray
        belief = np.asarray(net["h0"].cpt) * jnp.asarray(sensors[0])[codes[:, 0]]
        belief = turn(jax.lax.scan(step, turn(belief), (*tests, sensors[1:], codes.T[1:]))[0])
        return belief / belief.sum(axis=1, keepdims=True)

    jitted, times = jax.jit(scan, static_argnums=0), []
    for step in (rows_first, rows_last):
        for rows in (256, 1024, 4096, 16384):
            np.testing.assert_allclose(
                jitted(step, part := codes[:rows]), expected[:rows], atol=1e-9
            )
            times.append(seconds(lambda s=step, p=part: jitted(s, p).block_until_ready()) / rows)
    return {"JAX": min(times), "tacita": seconds(lambda: circuit(tacita.Codes(codes))) / len(codes)}


def dense(seed: int, states: int = 200) -> dict[str, float]:
    """Multiply-adds a second: on a chain of large tables, and in NumPy's matrix product."""
    rng, net = np.random.default_rng(seed), tacita.Network()
    for t in range(16):
        table = models.random_table(rng, *[states] * (1 + bool(t)))
        net.add(f"h{t}", range(states), [f"h{t - 1}"][: bool(t)], table)
        net.add(f"e{t}", range(3), [f"h{t}"], models.random_table(rng, states, 3))
    circuit = tacita.compile(net, {f"e{t}": "soft" for t in range(16)}, ["h15"], threads=1)
    data, matrix = {f"e{t}": rng.random((2048, 3)) for t in range(16)}, rng.random((1500, 1500))
    return {
        "NumPy": 1500**3 / seconds(lambda: matrix @ matrix),
        "tacita": circuit.cost.multiply_adds * 2048 / seconds(lambda: circuit(data)),
    }


def threads(folder: Path, name: str, seed: int) -> dict[str, float]:
    """Wall seconds on one thread and on two, whose bits are seen to be the same."""
    os.sched_setaffinity(0, os.sched_getaffinity(os.getppid()))
    work = draw(folder, name, seed)
    circuit = compiled(work, [work.target])
    codes = tacita.Codes(work.rows(int(min(2e9 / circuit.cost.multiply_adds, 2e6))))
    times, answers = {}, []
    for _ in range(4):  # Until the look-up tables have stopped growing.
        circuit(codes)
    for count in (1, 2):
        circuit.threads = count
        answers.append(circuit(codes)[work.target])
        times[str(count)] = min(timeit.repeat(lambda: circuit(codes), number=1, repeat=7))
    np.testing.assert_array_equal(*answers)
    return times


def _peak_bytes() -> int:
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def many_rows(folder: Path, seed: int, rows: int) -> dict[str, float]:
    """Seconds for one call on hepar2, and the bytes it adds beyond its input and result."""
    work = draw(folder, "hepar2", seed, rows=4096)
    compiled(work, [work.target])(tacita.Codes(work.rows(2**14)))
    circuit = compiled(work, [work.target])
    codes = tacita.Codes(np.resize(work.codes.astype(np.int8), (rows, len(work.inputs))))
    before, start = _peak_bytes(), time.process_time()
    result = circuit(codes)
    spent, grown = time.process_time() - start, _peak_bytes() - before
    return {"seconds": spent, "bytes": max(0, grown - result[work.target].nbytes - 8 * rows)}


def many_nodes(seed: int, nodes: int, is_testing: bool) -> dict[str, float]:
    """Seconds to compile, seconds a row and bytes, with evidence on every other node."""
    rng = np.random.default_rng(seed)

    def job(nodes: int) -> dict[str, float]:
        before = _peak_bytes()
        net = models.testing_chain(nodes // 2, rng, 3) if is_testing else models.band(nodes, rng)
        names, start = [node.name for node in net], time.process_time()
        circuit = tacita.compile(
            net, dict.fromkeys(names[1::2], "optional"), names[-2:-1], threads=1
        )
        spent, codes = (
            time.process_time() - start,
            tacita.Codes(_random_codes(rng, 3, 512, nodes // 2)),
        )
        row = seconds(lambda: circuit(codes), patience=1e-9) / 512
        return {"compile": spent, "row": row, "bytes": _peak_bytes() - before}

    job(40)  # Load the kernels.
    return job(nodes)


def peak_memory(folder: Path, name: str, seed: int) -> dict[str, float]:
    """The process's peak bytes, to read a network, compile it and answer 256 rows."""
    work = draw(folder, name, seed, rows=256)
    tacita.compile(work.net, work.inputs, [work.target])(tacita.Codes(work.codes))
    return {"bytes": _peak_bytes()}
