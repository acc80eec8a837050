"""Tests, contributions and conflicts against enumeration."""

import math

import numpy as np
import pytest

import tacita
from tacita.analysis import decisions
from tests import oracle
from tests.analysis import support
from tests.analysis.support import YES_NO


@pytest.mark.parametrize("seed", range(40))
def test_decisions_show_the_belief_that_each_test_saw(seed):
    _, net, evidence = support.possible_case(seed)
    selected = tacita.select(net, evidence)
    made = decisions(net, evidence)
    assert len(made) == net.thresholds
    for test in made:
        seen = {x: value for x, value in evidence.items() if oracle.is_visible(net, x, test.node)}
        belief = support.probability(selected, test.tested, seen)
        assert test.belief == pytest.approx(belief, abs=1e-12)
        assert test.branch == ("above" if belief >= test.threshold else "below")
        if 1e-6 < belief < 1 - 1e-6:
            odds = belief / (1 - belief) * (1 - test.threshold) / test.threshold
            assert test.margin == pytest.approx(math.log(odds), abs=1e-8)


def test_certainty_ties_with_a_threshold_of_one():
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.5, 0.5])
    net.add("B", YES_NO, ["A"], tacita.Testing([0, 1], np.eye(2), np.eye(2)))
    made = decisions(net, {"A": "yes"})
    assert [(test.margin, test.branch) for test in made] == [(0, "above")] * 2


@pytest.mark.parametrize("seed", range(40))
def test_contributions_leave_each_finding_out(seed):
    rng, net, evidence = support.possible_case(seed)
    event = support.random_event(rng, net)
    made = tacita.contributions(net, event, evidence)
    assert {c.variable: c.finding for c in made} == evidence
    now = support.probability(net, event, evidence)
    for c in made:
        rest = support.probability(net, event, support.without(evidence, c.variable))
        alone = support.probability(net, event, {c.variable: c.finding})
        np.testing.assert_allclose(c[2:5], [rest, alone, now - rest], atol=1e-12)
    changes = [abs(c.change) for c in made if not math.isnan(c.change)]
    assert changes == sorted(changes, reverse=True)


@pytest.mark.parametrize("seed", range(60))
def test_a_conflict_is_impossible_and_minimal(seed):
    rng = np.random.default_rng(seed)
    net = oracle.random_network(rng)
    evidence = oracle.random_evidence(rng, net, share=0.9)
    culprits = tacita.conflict(net, evidence)
    assert bool(culprits) != support.is_possible(net, evidence)
    assert all(evidence[name] == value for name, value in culprits.items())
    assert not culprits or not support.is_possible(net, culprits)
    assert all(support.is_possible(net, support.without(culprits, name)) for name in culprits)


def test_findings_that_cut_the_network_apart_are_left_out_in_groups():
    rng, net = np.random.default_rng(0), tacita.Network()
    coins = [net.add(f"x{i}", [0, 1], cpt=[0.5, 0.5]).name for i in range(14)]
    pairs = [(x, y) for x in coins for y in coins if x < y]
    for x, y in pairs:
        net.add(x + y, [0, 1], [x, y], rng.dirichlet([20, 20], (2, 2)))
    evidence = dict.fromkeys(coins[1:], 1) | {x + y: [1, 2] for x, y in pairs}
    made = {c.variable: c for c in tacita.contributions(net, {"x0": 1}, evidence, memory=2**16)}
    for name in ("x1", "x13", "x0x7"):
        expected = tacita.query(net, "x0", support.without(evidence, name))[1]
        assert made[name].without == pytest.approx(expected)


def entropy(p):
    return -(p[p > 0] * np.log2(p[p > 0])).sum()


@pytest.mark.parametrize("seed", range(40))
def test_information_is_the_expected_fall_in_entropy(seed):
    rng, net, evidence = support.possible_case(seed)
    names = tuple(support.random_event(rng, net))
    bits = tacita.explain(net, names, evidence).informative
    assert bits.keys() == {node.name for node in net} - {*names, *evidence}
    assert list(bits.values()) == sorted(bits.values(), reverse=True)
    for name, found in bits.items():
        chances = zip(net[name].states, support.posterior(net, [name], evidence), strict=True)
        rows = [(p, support.posterior(net, names, evidence | {name: s})) for s, p in chances if p]
        joint = np.array([p * row.ravel() for p, row in rows if not np.isnan(row).any()])
        joint = joint / joint.sum() if joint.size else np.ones((1, 1))
        expected = entropy(joint.sum(0)) + entropy(joint.sum(1)) - entropy(joint)
        assert found == pytest.approx(expected, abs=1e-10)


def test_an_explanation_reads_well_and_skips_what_is_unknown():
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.8, 0.2])
    net.add("B", YES_NO, ["A"], tacita.Gate({"A": "yes"}, 0.5, [0.1, 0.9], [0.75, 0.25]))
    net.add("C", YES_NO, ["B"], [[1, 0], [0, 1]])
    net.add("D", YES_NO, ["C"], tacita.Testing())
    assert repr(tacita.explain(net, "B", {"A": [1, 6], "D": None})).splitlines()[4:] == [
        "What each finding adds to Pr(B=yes)",
        "  A=[1.0, 6.0]: +65.00% (without it 25.00%)",
        "",
        "Tests, the closest first",
        "  B takes above: Pr(A=yes) = 0.6 against 0.5, margin +0.405",
        "",
        "What to observe next",
        "  C: 0.469 bits",
    ]
    with pytest.raises(tacita.ImpossibleEvidence, match=": B=no, C=yes cannot all hold"):
        tacita.explain(net, "A", {"A": "no", "B": "no", "C": "yes"})
