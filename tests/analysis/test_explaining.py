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
