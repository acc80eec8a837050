"""Work and memory grow no faster than the job, counted in operations and bytes, never in time."""

import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import tacita
from benchmarks import models
from tacita.ir import Stage, ops
from tacita.ir.patterns import Terms
from tests import oracle


def filter_by_hand(net, codes):
    """The forward recursion of a testing chain, a row at a time."""
    belief, log_evidence = np.asarray(net["h0"].cpt), 0.0
    for t, code in enumerate(codes):
        if t:
            cpt = net[f"h{t}"].cpt
            belief = belief @ np.where((belief >= cpt.threshold)[:, None], cpt.above, cpt.below)
        if code >= 0:
            belief = belief * np.asarray(net[f"e{t}"].cpt)[:, code]
        log_evidence += np.log(belief.sum())
        belief = belief / belief.sum()
    return belief, log_evidence


def test_a_long_testing_chain_is_right_and_linear():
    rng, sizes = np.random.default_rng(0), []
    for steps in (300, 3000):
        net = models.testing_chain(steps, rng)
        inputs = {f"e{t}": "optional" for t in range(steps)}
        circuit = tacita.compile(net, inputs, [f"h{steps - 1}"])
        codes = rng.integers(-1, 4, (3, steps))
        result = circuit(tacita.Codes(codes))
        for row in range(3):
            belief, log_evidence = filter_by_hand(net, codes[row])
            np.testing.assert_allclose(result[f"h{steps - 1}"][row], belief, rtol=1e-9)
            np.testing.assert_allclose(result.log_evidence[row], log_evidence, rtol=1e-11)
        sizes.append([circuit.cost.multiply_adds, len(circuit.program.ops)])
    np.testing.assert_allclose(np.divide(*sizes[::-1]), 10, rtol=0.03)


def test_a_wide_layered_network_of_gates_is_tractable():
    """Its tests together span a graph far too wide for one tree, but each alone is small."""
    rng, net = np.random.default_rng(0), tacita.Network()
    roots = [net.add(f"x{i}", [0, 1], cpt=[0.5, 0.5]).name for i in range(120)]
    x, expected = rng.random((4, 120)), {}
    for j in range(150):
        parents, table = rng.choice(120, 4, replace=False), rng.dirichlet([1, 1], (2,) * 4)
        net.add(f"h{j}", [0, 1], [roots[i] for i in parents], table)
        net.add(f"y{j}", [0, 1], [f"h{j}"], tacita.Gate({f"h{j}": 1}, 0.5, [0, 1], [1, 0]))
        beliefs = [np.stack([1 - x[:, i], x[:, i]], axis=1) for i in parents]
        expected[f"y{j}"] = np.einsum("ra,rb,rc,rd,abcd->r", *beliefs, table[..., 1]) >= 0.5
    circuit = tacita.compile(net, roots, list(expected))
    result = circuit(
        {name: np.stack([1 - x[:, i], x[:, i]], axis=1) for i, name in enumerate(roots)}
    )
    assert circuit.cost.multiply_adds < 150 * 150
    for name, fires in expected.items():
        np.testing.assert_array_equal(result[name][:, 1], fires)


def test_marginals_that_are_tractable_only_one_at_a_time():
    rng, net = np.random.default_rng(0), tacita.Network()
    roots = [net.add(f"x{i}", [0, 1], cpt=[0.25, 0.75]).name for i in range(200)]
    for j in range(300):
        net.add(f"y{j}", [0, 1], rng.choice(roots, 4, replace=False), tacita.NoisyAnd([[0, 1]] * 4))
    found = tacita.marginals(net)
    np.testing.assert_allclose([found[f"y{j}"][1] for j in range(300)], 0.75**4)


@pytest.mark.parametrize(
    "ask",
    [
        lambda net: tacita.query(net, "59,59"),
        lambda net: tacita.marginals(net),
        lambda net: tacita.compile(net, ["0,0"], ["59,59"]),
    ],
)
def test_a_large_grid_is_refused_with_an_estimate(ask):
    with pytest.raises(tacita.TooLarge, match=r"needs about \d.*e\+(19|20) bytes.*budget is"):
        ask(models.grid(60, np.random.default_rng(0)))


def test_the_memory_budget_is_an_argument():
    net = models.grid(14, np.random.default_rng(0))
    assert sum(tacita.query(net, "13,13").values()) == pytest.approx(1)
    with pytest.raises(tacita.TooLarge, match="budget is 64 KiB"):
        tacita.query(net, "13,13", memory=2**16)


def test_inputs_that_are_always_observed_cut_the_network():
    net = models.grid(40, np.random.default_rng(0))
    inputs = [f"{i},{j}" for i in range(40) for j in range(40) if i % 3 == 0]
    circuit = tacita.compile(net, inputs, ["20,20"])
    codes = np.zeros((3, len(inputs)), dtype=int)
    expected = tacita.query(net, "20,20", dict.fromkeys(inputs, 0))
    np.testing.assert_allclose(circuit(tacita.Codes(codes))["20,20"][0], expected)
    with pytest.raises(tacita.TooLarge):
        circuit(tacita.Codes(codes - 1))


def test_what_does_not_depend_on_the_row_runs_once():
    net = models.grid(8, np.random.default_rng(0))
    circuit = tacita.compile(net, {"7,7": "optional"}, ["0,0"])
    assert circuit.cost.multiply_adds < 20 < 1000 < circuit.cost.folded
    assert Stage.TOTAL not in circuit.program.stages


def test_memory_beyond_the_result_does_not_grow_with_the_rows():
    rng = np.random.default_rng(0)
    circuit = tacita.compile(
        models.testing_chain(12, rng), [f"e{t}" for t in range(12)], ["h11"], threads=1
    )
    codes, extra = rng.integers(-1, 4, (2**22, 12), dtype=np.int8), []
    circuit(tacita.Codes(codes))
    for rows in (2**17, 2**21):
        tracemalloc.start()
        result = circuit(tacita.Codes(codes[:rows]))
        extra.append(tracemalloc.get_traced_memory()[1] - result["h11"].nbytes - 8 * rows)
        tracemalloc.stop()
    assert extra[1] < extra[0] + 2**18


def test_listed_terms_stay_within_the_memory_budget():
    rng = np.random.default_rng(0)
    net = models.grid(14, rng)
    net = net.with_cpts({n.name: oracle.random_rows(rng, n.family.shape, 0.1) for n in net})
    inputs, listed = {f"{i},{i}": "optional" for i in range(1, 14)}, []
    for memory in (2**30, 2**21):
        program = tacita.compile(net, inputs, ["0,0"], memory=memory).program
        patterns = [op.pattern for op in program.ops if isinstance(op, ops.Contract)]
        listed.append(sum(p.count for p in patterns if isinstance(p, Terms) and p.count > 2**14))
    assert listed[1] < listed[0] / 4


@pytest.mark.parametrize("kind", ["observed", "optional"])
def test_functions_of_a_few_variables_cost_only_the_states_that_occur(kind):
    """Twenty indicators of a rectangle's rows and columns have 2^20 states, but few can occur."""
    net = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "rectangles.py"))["network"]()
    rng, known = np.random.default_rng(0), {}
    for cpt, nodes in net.cpts.items():
        if not cpt.is_known:
            weights = np.where(np.isnan(cpt.values), rng.random(cpt.values.shape), cpt.values)
            table = tacita.Table(weights / weights.sum(axis=-1, keepdims=True))
            known |= dict.fromkeys((node.name for node in nodes), table)
    pixels = {node.name: kind for node in net if node.name.startswith("pixel")}
    assert len(pixels) == 100
    assert tacita.compile(net.with_cpts(known), pixels, ["label"]).cost.multiply_adds < 100_000
