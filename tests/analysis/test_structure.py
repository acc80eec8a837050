"""Graph questions against the independencies of an enumerated joint, and interventions."""

import numpy as np
import pytest

import tacita
from tests import oracle
from tests.analysis import support
from tests.analysis.support import YES_NO


def generic_network(seed):
    """Its distribution has only the independencies that its graph implies."""
    rng = np.random.default_rng(seed)
    net = oracle.random_network(rng, kinds=("table",), sizes=(2,))
    return rng, net.with_cpts({x.name: rng.dirichlet([1, 1], x.family.parent_shape) for x in net})


def is_independent(net, first, second, given):
    joint = support.posterior(net, [*first, *second, *given], {})
    joint = joint.reshape(2 ** len(first), 2 ** len(second), -1)
    product = joint.sum(0, keepdims=True) * joint.sum(1, keepdims=True) / joint.sum((0, 1))
    return np.abs(joint - product).max() < 1e-13


@pytest.mark.parametrize("seed", range(20))
def test_the_graph_answers_match_the_distribution(seed):
    rng, net = generic_network(seed)
    for _ in range(10):
        names = [f"v{i}" for i in rng.permutation(7)]
        sets = names[:1], names[1 : rng.integers(2, 4)], names[3 : rng.integers(3, 7)]
        assert tacita.d_separated(net, *sets) == is_independent(net, *sets)
    for x in names:
        others = set(names) - {x}
        needed = {y for y in others if not is_independent(net, [x], [y], others - {y})}
        assert tacita.markov_blanket(net, x) == needed
    statements = {s.variable: s for s in tacita.independencies(net)}
    for x in names:
        rest = {y for y in names if x not in oracle.ancestors(net, y)} - {x, *net[x].parents}
        assert (set(statements[x].of) if x in statements else set()) == rest
    assert all(is_independent(net, [s.variable], s.of, s.given) for s in statements.values())


def test_overlapping_sets():
    _, net = generic_network(0)
    assert not tacita.d_separated(net, "v1", ["v1", "v2"])
    assert tacita.d_separated(net, "v1", "v2", given={"v1": "s0"})


@pytest.mark.parametrize("seed", range(20))
def test_an_intervention_truncates_the_product(seed):
    rng = np.random.default_rng(seed)
    net = oracle.random_network(rng, kinds=("table", "noisy", "selector"))
    settings, names = support.random_event(rng, net, most=3), tuple(node.name for node in net)
    tables = {node.name: np.asarray(node.cpt) for node in net if node.name not in settings}
    expected = oracle.weights(net, tables, oracle.as_likelihoods(net, settings), names)
    np.testing.assert_allclose(tacita.query(tacita.intervene(net, settings), names), expected)


def test_an_intervention_keeps_the_rest_and_tests_see_it():
    net, gate = tacita.Network("available"), tacita.Gate({0: "yes"}, 0.5, [0, 1], [1, 0])
    net.add("A", YES_NO, cpt=[0.9, 0.1], title="Cause", position=(1, 2))
    net.add("B", YES_NO, ["A"], gate)
    net.add("C", YES_NO, ["B"], gate)
    done = tacita.intervene(net, {"A": [0.3, 0.7]})
    assert tacita.query(net, "C")["yes"] == 0 and tacita.query(done, "C")["yes"] == 1
    assert done["B"].cpt is done["C"].cpt and done.scope == "available"
    assert (done["A"].title, done["A"].position) == ("Cause", (1, 2))
