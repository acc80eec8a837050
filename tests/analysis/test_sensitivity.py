"""Sensitivities against finite differences of the enumerated posterior."""

import numpy as np
import pytest

import tacita
from tests import oracle
from tests.analysis import support
from tests.analysis.support import YES_NO

STEP = 1e-7


def moved(values, index, step, is_row):
    """An array with one entry moved, and the rest of its row kept in proportion."""
    values = np.array(values)
    if is_row:
        others = values[index[:-1]].copy()
        others[index[-1]] = 0
        if not others.any():
            others = 1.0 * (np.arange(len(others)) != index[-1])
        values[index[:-1]] -= step * others / others.sum()
    values[index] += step
    return values


def inward(value):
    """A step that keeps a probability, or its log, in range."""
    return -STEP if value > 0.5 or value < 0 else STEP


@pytest.mark.parametrize("seed", range(80))
def test_slopes_match_finite_differences(seed):
    rng, net, evidence = support.possible_case(seed, nodes=6)
    event = support.random_event(rng, net)
    result = tacita.sensitivity(net, event, evidence)
    before = support.probability(net, event, evidence)
    assert result.probability == pytest.approx(before, abs=1e-12)
    for node in net:
        for name, slopes in result.parameters(node.name).items():
            values, domain = node.cpt.parameters[name], node.cpt.domains[name]
            assert slopes.shape == values.shape
            if domain == "log_odds" or node.size == 1:
                assert not slopes.any()
                continue
            index = tuple(rng.integers(size) for size in values.shape)
            step = -STEP if domain == "log_probability" else inward(values[index])
            cpt = node.cpt.with_parameters(**{name: moved(values, index, step, domain == "rows")})
            after = support.probability(net.replace(node.name, cpt=cpt), event, evidence)
            assert slopes[index] == pytest.approx((after - before) / step, rel=2e-3, abs=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_every_kind_of_node_has_slopes_by_its_selected_table(seed):
    rng, net, evidence = support.possible_case(seed, nodes=6)
    event = support.random_event(rng, net)
    selected = tacita.select(net, evidence)
    tables = selected.with_cpts({node.name: np.asarray(node.cpt) for node in selected})
    result, expected = (tacita.sensitivity(x, event, evidence) for x in (net, tables))
    for node in net:
        slopes = expected[node.name]
        if result[node.name].shape != slopes.shape:  # A gate's single row stands for all rows.
            assert isinstance(node.cpt, tacita.Gate)
            slopes = slopes.reshape(-1, node.size).sum(axis=0)
        np.testing.assert_allclose(result[node.name], slopes, atol=1e-9)


def test_a_shared_cpt_changes_for_all_its_nodes():
    net, coin = tacita.Network(), tacita.Table([0.7, 0.3])
    net.add("A", YES_NO, cpt=coin)
    net.add("B", YES_NO, cpt=coin)
    result = tacita.sensitivity(net, {"A": "yes", "B": "yes"})
    np.testing.assert_allclose([result["A"], result["B"]], [[-0.6, 0.6]] * 2)


def test_slopes_keep_their_digits_near_certainty():
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[1e-20, 1])
    net.add("B", YES_NO, ["A"], [[0.5, 0.5], [0.75, 0.25]])
    slopes = tacita.sensitivity(net, {"A": "yes"}, {"B": "yes"})["B"]
    np.testing.assert_allclose(slopes[:, 1], [-4e-20, 8e-20])


def test_unknown_entries_matter_only_where_the_answer_needs_them():
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.7, 0.3])
    net.add("B", YES_NO, ["A"], [[1, 0], [None, None]])
    assert not tacita.sensitivity(net, {"A": "yes"})["B"].any()
    with pytest.raises(tacita.ModelError, match="'B', which still has unknown"):
        tacita.sensitivity(net, {"B": "yes"})


def test_slopes_by_a_sensor():
    def network(mean, sd):
        net = tacita.Network()
        net.add("A", YES_NO, cpt=[0.7, 0.3])
        net.add("X", None, ["A"], tacita.Gaussian([0, mean], [1, sd]))
        return net

    def answer(mean, sd):
        return tacita.query(network(mean, sd), "A", {"X": 0.8})["yes"]

    slopes = tacita.sensitivity(network(2, 1.5), {"A": "yes"}, {"X": 0.8})["X"]
    expected = np.array([answer(2 + STEP, 1.5), answer(2, 1.5 + STEP)]) - answer(2, 1.5)
    np.testing.assert_allclose(slopes[1], expected / STEP, rtol=1e-5)


def distance(change):
    values = np.array([change.before, change.after])
    return np.ptp(np.exp(values) if change.parameter.array == "log_passes" else values)


def crosses(net, event, evidence, wanted, node, index, step):
    """Whether moving one entry of a table by `step` takes the posterior past the wanted value."""
    table = np.asarray(node.cpt)
    step = np.clip(step, -table[index], 1 - table[index]) * (1 - 1e-9)
    cpt = tacita.Table(moved(table, index, step, True))
    other = net.with_cpts({user.name: cpt for user in net.cpts[node.cpt]})
    before, after = (support.probability(x, event, evidence) for x in (net, other))
    return (before - wanted) * (after - wanted) < 0


@pytest.mark.parametrize("seed", range(60))
def test_the_change_reaches_the_value_and_no_smaller_one_does(seed):
    kinds = oracle.KINDS if seed % 2 else ("table", "table", "noisy")
    rng, net, evidence = support.possible_case(seed, nodes=5, kinds=kinds, sizes=(2, 2, 3))
    event, wanted = support.random_event(rng, net, most=1), rng.random()
    change = tacita.smallest_change(net, event, wanted, evidence)
    if change is not None:
        assert support.probability(change.network, event, evidence) == pytest.approx(wanted)
    if not net.thresholds:
        step = 1 if change is None else distance(change) * 0.999
        for node in filter(lambda node: isinstance(node.cpt, tacita.Table), net):
            for index in np.ndindex(node.family.shape):
                assert not crosses(net, event, evidence, wanted, node, index, step)
                assert not crosses(net, event, evidence, wanted, node, index, -step)


def test_a_shared_entry_is_solved_for_all_its_nodes():
    net, coin = tacita.Network(), tacita.Table([0.7, 0.3])
    net.add("A", YES_NO, cpt=coin)
    net.add("B", YES_NO, cpt=coin)
    change = tacita.smallest_change(net, {"A": "yes", "B": "yes"}, 0.64)
    np.testing.assert_allclose(change.network["B"].cpt, [0.2, 0.8])
    assert change.network["A"].cpt is change.network["B"].cpt
    rare = tacita.smallest_change(net, {"A": "yes", "B": "yes"}, 1e-10).network
    np.testing.assert_allclose(np.asarray(rare["B"].cpt)[1], 1e-5)


def test_the_distance_and_the_nodes_can_be_chosen():
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.5, 0.5])
    net.add("B", YES_NO, ["A"], [[0.99, 0.01], [0.5, 0.5]])
    question = net, {"B": "yes"}, 0.275
    assert tacita.smallest_change(*question, by="log_odds").parameter.states["A"] == "yes"
    assert tacita.smallest_change(*question, among="A").node == "A"
    assert tacita.smallest_change(net, {"B": "yes"}, 0.9) is None


def test_a_change_that_would_tip_a_test_is_passed_over():
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.55, 0.45])
    above, below = [[1, 0], [1, 0]], [[1, 0], [0.1, 0.9]]
    net.add("B", YES_NO, ["A"], tacita.Gate({"A": "yes"}, 0.5, above, below))
    change = tacita.smallest_change(net, {"B": "yes"}, 0.5)
    assert (change.node, change.parameter.array) == ("B", "below")
    assert tacita.query(change.network, "B")["yes"] == pytest.approx(0.5)


def test_slopes_survive_evidence_that_underflows():
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.25, 0.75])
    tables = [[0.9, 0.1], [0.1, 0.9]], [[0.1, 0.9], [0.9, 0.1]]
    evidence = {net.add(f"x{i}", YES_NO, ["A"], tables[i // 400]).name: "yes" for i in range(800)}
    result = tacita.sensitivity(net, {"A": "yes"}, evidence)
    assert result.log_evidence == pytest.approx(400 * np.log(0.09))
    np.testing.assert_allclose(result["A"], [-1, 1])
    for name, chances in {"x0": [0.1, 0.9], "x799": [0.9, 0.1]}.items():
        np.testing.assert_allclose(result[name][:, 1], np.array([-3, 3]) / 16 / chances)
