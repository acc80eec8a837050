"""Samplers against enumeration, by seeded goodness-of-fit tests."""

import numpy as np
import pytest
from scipy import stats

import tacita
from tests import oracle
from tests.analysis import support
from tests.analysis.support import YES_NO


def check_fit(net, evidence, frame):
    """A chi-squared test of the whole joint, with the rare cells pooled."""
    joint = support.posterior(net, frame.columns, evidence)
    cells = np.ravel_multi_index([frame[name].cat.codes for name in frame], joint.shape)
    counts, expected = np.bincount(cells, minlength=joint.size), joint.ravel() * len(frame)
    assert not counts[expected == 0].any()
    pool = np.where(expected < 10, 0, 1 + np.arange(joint.size))
    counts, expected = np.bincount(pool, counts), np.bincount(pool, expected)
    if np.count_nonzero(expected) > 1:
        assert stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 1e-4


@pytest.mark.parametrize("seed", range(60))
def test_samples_fit_the_joint(seed):
    _, net, evidence = support.possible_case(seed, sizes=(1, 2, 2, 2, 3, 5))
    check_fit(net, {}, tacita.sample(net, 40_000, seed))
    check_fit(net, evidence, tacita.sample(net, 40_000, seed, evidence=evidence))


def test_the_frame_holds_the_states_themselves_and_follows_the_seed():
    net = tacita.Network()
    for name, states in {"A": YES_NO, "B": [False, True], "C": [0, 1], "D": range(300)}.items():
        net.add(name, states, cpt=np.full(len(states), 1 / len(states)))
    frame = tacita.sample(net, 3000, seed=1)
    for node in net:
        assert sorted(map(repr, set(frame[node.name].tolist()))) == sorted(map(repr, node.states))
    assert frame.equals(tacita.sample(net, 3000, seed=1))
    assert not frame.equals(tacita.sample(net, 3000, seed=2))
    assert tacita.sample(net, 0).shape == (0, 4)


def test_wide_cpts_are_not_spelled_out():
    net = tacita.Network()
    causes = [net.add(f"x{i}", YES_NO, cpt=[0.99, 0.01]).name for i in range(200)]
    net.add("any", YES_NO, causes, tacita.NoisyOr([0.5] * 200))
    net.add("pick", range(200), cpt=np.full(200, 1 / 200))
    net.add("picked", YES_NO, ["pick", *causes], tacita.Selector())
    frame = tacita.sample(net, 20_000)
    assert (frame["any"] == "no").mean() == pytest.approx(0.995**200, abs=0.015)
    assert (frame["picked"] == "yes").mean() == pytest.approx(0.01, abs=0.003)
    given = tacita.sample(net, 20_000, evidence={"any": "yes"})
    assert (given[causes] == "yes").any(axis=1).all()


def test_very_unlikely_evidence_is_sampled_exactly():
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.3, 0.7])
    tables = [[0.9, 0.1], [0.1, 0.9]], [[0.1, 0.9], [0.9, 0.1]]
    evidence = {net.add(f"x{i}", YES_NO, ["A"], tables[i // 400]).name: "yes" for i in range(800)}
    share = (tacita.sample(net, 5000, evidence=evidence)["A"] == "yes").mean()
    assert share == pytest.approx(0.7, abs=0.025)


@pytest.mark.parametrize("seed", range(50))
def test_estimates_lie_within_their_standard_errors(seed):
    rng, net, evidence = support.possible_case(seed)
    names = tuple(support.random_event(rng, net))
    result = tacita.estimate(net, names, evidence, samples=40_000, seed=seed)
    exact, log_evidence = oracle.posterior(net, names, oracle.as_likelihoods(net, evidence))
    slack = 4.5 * result.standard_error + 5 / result.effective_samples
    assert (np.abs(np.asarray(result) - exact) <= slack).all()
    assert result.log_evidence == pytest.approx(log_evidence, abs=5 / result.effective_samples**0.5)
    assert not result.doubtful


def test_standard_errors_are_the_spread_between_seeds():
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.8, 0.2])
    net.add("B", YES_NO, ["A"], [[0.9, 0.1], [0.2, 0.8]])
    runs = [tacita.estimate(net, "A", {"B": "yes"}, samples=2000, seed=i) for i in range(300)]
    spread = np.std([run["yes"] for run in runs])
    assert np.mean([run.standard_error[1] for run in runs]) == pytest.approx(spread, rel=0.12)
    effective = 2000 * 0.24**2 / (0.8 * 0.1**2 + 0.2 * 0.8**2)
    assert np.mean([run.effective_samples for run in runs]) == pytest.approx(effective, rel=0.01)


def dense_network(threshold):
    """Fair coins, the parity of every pair, and a gate on the chance that all pairs agree."""
    net = tacita.Network()
    coins = [net.add(f"x{i}", [0, 1], cpt=[0.5, 0.5]).name for i in range(17)]
    differ = tacita.Function(lambda x, y: x ^ y)
    pairs = [net.add(f"{x}{y}", [0, 1], [x, y], differ).name for x in coins for y in coins if x < y]
    net.add("any", [0, 1], pairs, tacita.NoisyOr([0.01] * len(pairs)))
    net.add("gate", YES_NO, ["any"], tacita.Gate({"any": 1}, threshold, [0.1, 0.9], [0.8, 0.2]))
    return net


def test_tests_that_are_too_large_are_estimated_and_doubt_is_reported():
    with pytest.raises(tacita.TooLarge):
        tacita.query(dense_network(0.2), "gate", memory=2**18)
    clear = tacita.estimate(dense_network(0.2), "gate", samples=3000, memory=2**18)
    assert clear["yes"] == pytest.approx(0.9, abs=0.03) and not clear.doubtful
    close = tacita.estimate(dense_network(1 - 0.99**68), "gate", samples=3000, memory=2**18)
    assert close.doubtful == ["gate"] and "gate." in repr(close)
