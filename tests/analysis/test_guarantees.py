"""Guarantees must hold for random values of whatever is unknown, and must not be empty."""

import numpy as np
import pytest

import tacita
from tests import oracle
from tests.analysis import support
from tests.analysis.support import YES_NO


def with_unknowns(rng, net):
    def hidden(values):
        return np.where(rng.random(values.shape) < rng.choice([0, 0.3, 1]), np.nan, values)

    return changed(net, lambda values, domain: hidden(values))


def learned(rng, net):
    def filled(values, domain):
        unknown = np.isnan(values)
        if domain == "rows":
            shares = rng.random(values.shape) ** 3 * unknown
            room = np.maximum(1 - np.nansum(values, axis=-1, keepdims=True), 0)
            guess = room * shares / np.maximum(shares.sum(axis=-1, keepdims=True), 1e-300)
        elif domain == "log_odds":
            guess = np.where(
                rng.random(values.shape) < 0.1, -np.inf, rng.normal(-1, 2, values.shape)
            )
        else:
            guess = rng.random(values.shape) - (domain == "log_probability")
        return np.where(unknown, guess, values)

    return changed(net, filled)


def changed(net, change):
    cpts = {}
    for node in net:
        arrays = {k: change(v, node.cpt.domains[k]) for k, v in node.cpt.parameters.items()}
        cpts[node.name] = node.cpt.with_parameters(**arrays)
    return net.with_cpts(cpts)


@pytest.mark.parametrize("seed", range(120))
def test_guarantees_hold_whatever_is_learned(seed):
    rng = np.random.default_rng(seed)
    net = with_unknowns(rng, oracle.random_network(rng))
    target, *others = (f"v{i}" for i in rng.permutation(7))
    given = {
        x: oracle.random_finding(rng, net[x], rng.choice(["soft", "observed"])) for x in others[:2]
    }
    inputs = {x: str(rng.choice(["observed", "optional", "soft"])) for x in others[2:]}
    try:
        claims = tacita.guarantees(net, target, inputs, given)
    except tacita.ImpossibleEvidence:
        assert not any(support.is_possible(learned(rng, net), given) for _ in range(5))
        return

    def findings(names):
        return {x: oracle.random_finding(rng, net[x], inputs[x]) for x in names}

    excluded = [net[target].states.index(state) for state in claims.excluded[target]]
    assert (target in claims.forced) == (len(excluded) == net[target].size - 1)
    for _ in range(8):
        model, evidence = learned(rng, net), given | findings(inputs)
        cases = [evidence, evidence | findings(claims.irrelevant)]
        answers = [support.posterior(model, [target], case) for case in cases]
        answers = [answer for answer in answers if not np.isnan(answer).any()]
        for answer in answers:
            assert not answer[excluded].any()
            np.testing.assert_allclose(answer, answers[0], atol=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_a_known_classical_network_has_all_its_zeros_found(seed):
    _, net, evidence = support.possible_case(seed, kinds=("table", "function", "noisy", "selector"))
    claims = tacita.guarantees(net, [node.name for node in net], given=evidence)
    for node in net:
        chances = zip(node.states, support.posterior(net, [node.name], evidence), strict=True)
        assert claims.excluded[node.name] == [state for state, p in chances if p == 0]


def test_an_input_can_act_through_a_test_where_the_graph_blocks_it():
    def network(cpt):
        net = tacita.Network()
        net.add("A", YES_NO)
        net.add("B", YES_NO, ["A"])
        net.add("C", YES_NO, ["B"], cpt)
        net.add("D", YES_NO, ["C"])
        return net

    inputs = {"A": "soft", "C": "observed"}
    assert tacita.guarantees(network(tacita.Testing()), "D", inputs).irrelevant == ["A"]
    gated = network(tacita.Gate({"B": "yes"}))
    assert tacita.guarantees(gated, "D", ["A"]).relevant == ["A"]
    assert tacita.guarantees(gated, "A").irrelevant == ["C", "D"]
    assert tacita.guarantees(network(None), "A").irrelevant == []


def test_a_test_that_is_certain_forces_its_branch():
    net = tacita.Network()
    net.add("A", YES_NO)
    net.add("B", YES_NO, ["A"], tacita.Gate({"A": "yes"}, None, [0, 1], [1, 0]))
    net.add("C", YES_NO, ["B"], tacita.Gate({"B": "no"}, 0.5, [0, 1], [1, 0]))
    assert tacita.guarantees(net, ["B", "C"], given={"A": "yes"}).forced == {"B": "yes", "C": "no"}
    # An unknown threshold may turn out to be 0, which even a belief of 0 reaches.
    assert tacita.guarantees(net, ["B", "C"], given={"A": "no"}).forced == {}
    assert tacita.guarantees(net, "C", given={"A": "yes"}, learn=["B"]).forced == {}


def test_a_tiny_probability_is_not_excluded():
    net = tacita.Network()
    parents = [net.add(f"x{i}", YES_NO).name for i in range(1100)]
    net.add("all", YES_NO, parents, tacita.NoisyAnd())
    assert tacita.guarantees(net, "all").excluded == {"all": []}
