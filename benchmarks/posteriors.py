"""Batch posteriors, all marginals and single queries on the public networks."""

import time
from pathlib import Path

import numpy as np

import tacita
from benchmarks import peers
from benchmarks.timing import seconds
from benchmarks.workloads import Workload, draw

PEERS = {
    "JAX": peers.in_jax,
    "PyTorch": peers.in_torch,
    "pyAgrum": peers.in_pyagrum,
    "pgmpy": peers.in_pgmpy,
}


def row_seconds(circuit: tacita.Circuit, work: Workload, most: int = 2**18) -> float:
    """Seconds a row, on a batch that takes some hundredths of a second."""
    rows = int(np.clip(3e8 / (circuit.cost.multiply_adds + 1), 64, most)) // 32 * 32
    codes = tacita.Codes(work.rows(rows))
    return seconds(lambda: circuit(codes)) / rows


def compiled(work: Workload, outputs: list[str], inputs: list[str] | None = None) -> tacita.Circuit:
    kinds = dict.fromkeys(inputs or work.inputs, "optional")
    return tacita.compile(work.net, kinds, outputs, threads=1)


def batch(folder: Path, name: str, seed: int, peer: str) -> dict[str, float]:
    """Our seconds a row and a peer's, once their answers are seen to agree."""
    work = draw(folder, name, seed)
    theirs, posteriors = PEERS[peer](work)
    circuit = compiled(work, [work.target])
    found = circuit(tacita.Codes(work.rows(len(posteriors))))[work.target]
    np.testing.assert_allclose(found, posteriors, atol=1e-9)
    figures = {peer: theirs, "multiply-adds": circuit.cost.multiply_adds}
    if peer == "JAX":
        # Batches of 4,096 rows in new circuits are too few for any look-up table.
        codes, times = tacita.Codes(work.rows(4096 if theirs < 1e-4 else 64)), []
        for _ in range(3):
            fresh = compiled(work, [work.target])
            times.append(seconds(lambda c=fresh: c(codes), patience=1e-9, warm=False))
        figures["first batch"] = min(times) / len(codes.array)
    return figures | {"tacita": row_seconds(circuit, work)}


def marginals(folder: Path, name: str, seed: int) -> dict[str, float]:
    """All marginals, over one posterior: with the usual inputs, and with every variable an input.

    In the first case the one posterior folds whatever has no evidence near it; in the second
    nothing folds. Each is the first batch of a new circuit, so neither has look-up tables.
    """
    work, ratios = draw(folder, name, seed, rows=4096), {}
    names = [node.name for node in work.net]
    for label, inputs in ("usual inputs", work.inputs), ("all inputs", names):
        codes = np.full((4096, len(inputs)), -1, dtype=np.int32)
        codes[:, [inputs.index(x) for x in work.inputs]] = work.codes
        one, every = (compiled(work, outputs, inputs) for outputs in ([work.target], names))
        rows = int(np.clip(1e8 / one.cost.multiply_adds, 32, 1024)) // 32 * 32
        data = tacita.Codes(codes[:rows])
        np.testing.assert_allclose(every(data)[work.target], one(data)[work.target], atol=1e-9)
        times = [
            min(seconds(lambda c=c, d=data: c(d), patience=1e-9, warm=False) for _ in range(5))
            for c in (every, one)
        ]
        ratios[label] = times[0] / times[1]
    return ratios


def query_loop(folder: Path, name: str, seed: int, cases: int = 100) -> dict[str, float]:
    """Seconds a query as the observed set changes: over the first `cases`, and from then on."""
    work = draw(folder, name, seed, rows=cases)
    evidence = [work.evidence(row) for row in range(cases)]
    theirs, posteriors = peers.in_pyagrum(work)
    for case in evidence[:4]:  # Load the kernels.
        tacita.query(work.net, work.target, case)
    net, start = work.net.copy(), time.process_time()
    found = [tacita.query(net, work.target, case) for case in evidence]
    first = (time.process_time() - start) / cases
    np.testing.assert_allclose(
        list(map(np.asarray, found[: len(posteriors)])), posteriors, atol=1e-9
    )
    later = seconds(lambda: [tacita.query(net, work.target, case) for case in evidence]) / cases
    return {"pyAgrum": theirs, "first": first, "later": later}
