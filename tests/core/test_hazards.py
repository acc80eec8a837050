"""The points of the semantics that are easy to get wrong, each against a value worked by hand."""

import math

import numpy as np
import pytest

import tacita

BINARY = ["no", "yes"]
COPY = [[1, 0], [0, 1]]


def gated(prior, **threshold):
    """A root, and a gate that says whether the belief in its second state passes."""
    net = tacita.Network()
    net.add("A", BINARY, cpt=prior)
    net.add("G", BINARY, ["A"], tacita.Gate({"A": "yes"}, above=[0, 1], below=[1, 0], **threshold))
    return net


def passes(net, evidence=None):
    return tacita.query(net, "G", evidence)["yes"] == 1


def test_there_is_a_threshold_for_each_parent_state():
    net = tacita.Network()
    net.add("A", list("abc"), cpt=[0.5, 0.25, 0.25])
    net.add("B", BINARY, ["A"], tacita.Testing([0.6, 0.1, 0.3], [[0, 1]] * 3, [[1, 0]] * 3))
    assert net.thresholds == 3
    assert tacita.query(net, "B")["yes"] == pytest.approx(0.25)


@pytest.mark.parametrize("weights", [(1, 9), (3, 7), (1, 2), (6, 1), (1, 1)])
def test_a_tie_selects_above_however_it_rounds(weights):
    belief = weights[1] / sum(weights)
    assert passes(gated([0.5, 0.5], threshold=belief), {"A": weights})
    assert not passes(gated([0.5, 0.5], threshold=belief + 1e-9), {"A": weights})


def test_threshold_0_always_passes_and_1_only_at_certainty():
    assert passes(gated([0.5, 0.5], threshold=0), {"A": "no"})
    assert passes(gated([0.5, 0.5], threshold=1), {"A": "yes"})
    assert not passes(gated([0.5, 0.5], threshold=1), {"A": [1e-300, 1e300]})


@pytest.mark.parametrize("sign", [1, -1])
def test_log_odds_beyond_the_range_of_a_float(sign):
    evidence, log_odds = {"A": [1e-300, 1e300][::sign]}, sign * 600 * math.log(10)
    assert passes(gated([0.5, 0.5], log_odds=log_odds), evidence)
    assert not passes(gated([0.5, 0.5], log_odds=log_odds + 1e-8), evidence)


def test_an_observed_parent_state_takes_above():
    net = tacita.Network()
    net.add("A", BINARY, cpt=[0.5, 0.5])
    net.add("B", BINARY, ["A"], tacita.Testing(1, [[0.9, 0.1], [0.2, 0.8]], [[0.5, 0.5]] * 2))
    assert tacita.query(net, "B", {"A": "yes"})["yes"] == pytest.approx(0.8)


@pytest.mark.parametrize(("scope", "sees_the_sensor"), [("ancestors", False), ("available", True)])
def test_scope_and_evidence_below_the_test(scope, sees_the_sensor):
    net = tacita.Network(scope)
    net.add("A", BINARY, cpt=[0.5, 0.5])
    net.add("sensor", BINARY, ["A"], COPY)
    above, below = [[0.9, 0.1], [0.1, 0.9]], [[0.7, 0.3], [0.3, 0.7]]
    net.add("G", BINARY, ["A"], tacita.Gate({"A": "yes"}, 0.6, above, below))
    net.add("after", BINARY, ["G"], COPY)
    assert tacita.query(net, "G", {"sensor": "yes"})["yes"] == pytest.approx(
        0.9 if sees_the_sensor else 0.7
    )
    for name in ("G", "after"):
        assert tacita.query(net, "A", {name: "yes"})["yes"] == pytest.approx(0.7)


def test_a_likelihood_keeps_its_scale_in_log_evidence():
    net = gated([0.5, 0.5], threshold=0.5)
    for scale in (1e-320, 1e-200, 1, 1e200, 2e307):
        found = tacita.query(net, "A", {"A": [4 * scale, scale]})
        assert found["no"] == pytest.approx(0.8, rel=1e-12)
        assert found.log_evidence == pytest.approx(math.log(2.5) + math.log(scale), rel=1e-12)
    with pytest.raises(tacita.ImpossibleEvidence):
        tacita.query(net, "A", {"A": [0, 0]})
    with pytest.raises(tacita.DataError, match="partly missing"):
        tacita.query(net, "A", {"A": [1, np.nan]})


def test_impossible_evidence_is_reported_though_it_is_d_separated():
    net = gated([0.5, 0.5], threshold=0.5)
    net.add("far", BINARY, cpt=[1, 0])
    with pytest.raises(tacita.ImpossibleEvidence, match="far=yes"):
        tacita.query(net, "A", {"far": "yes"})
    with pytest.warns(tacita.ImpossibleEvidenceWarning, match="2 of 3 rows") as caught:
        result = tacita.compile(net, ["far"], ["A"])({"far": ["yes", "no", "yes"]})
    assert len(caught) == 1
    np.testing.assert_array_equal(result["A"], [[np.nan] * 2, [0.5, 0.5], [np.nan] * 2])
    np.testing.assert_array_equal(result.log_evidence, [-np.inf, 0, -np.inf])


@pytest.fixture(scope="module")
def many_sensors():
    net, sensor = gated([0.3, 0.7], threshold=0.7), tacita.Table([[0.9, 0.1], [0.1, 0.9]])
    return net, [net.add(f"s{i}", BINARY, ["A"], sensor).name for i in range(4000)]


def test_findings_that_cancel_after_an_entry_would_have_underflowed(many_sensors):
    net, sensors = many_sensors
    codes = np.array([[0] * 2000 + [1] * 2000, [0, 1] * 2000, [1] * 2000 + [0] * 1999 + [-1]] * 25)
    result = tacita.compile(net, sensors, ["A"])(tacita.Codes(codes))
    np.testing.assert_allclose(result["A"][:, 1], [0.7, 0.7, 0.63 / 0.66] * 25, rtol=1e-11)
    np.testing.assert_allclose(result.log_evidence[:2], 2000 * math.log(0.09), rtol=1e-12)

    given = {name: BINARY[code] for name, code in zip(sensors, codes[0], strict=True)}
    assert tacita.query(net, "A", given)["yes"] == pytest.approx(0.7, rel=1e-11)
    folded = tacita.compile(net, ["A"], ["A"], given)({"A": np.array([[7, 3]] * 5)})
    np.testing.assert_allclose(folded["A"], 0.5, rtol=1e-11)


def test_a_row_does_not_depend_on_a_neighbour_that_underflows():
    net = gated([0.3, 0.7], threshold=0.5)
    net.add("B", BINARY, ["A"], [[0.6, 0.4], [0.15, 0.85]])
    circuit = tacita.compile(net, {"A": "soft", "B": "soft"}, ["A", "B"])
    data = dict(zip("AB", np.random.default_rng(0).random((2, 200, 2)), strict=True))
    before = circuit(data)
    for likelihoods in data.values():
        likelihoods[70] *= 1e-250
    after = circuit(data)
    np.testing.assert_allclose(after["A"][70], before["A"][70], rtol=1e-12)
    np.testing.assert_array_equal(np.delete(after["A"], 70, 0), np.delete(before["A"], 70, 0))


def test_a_common_cause_cannot_be_ignored():
    net = tacita.Network()
    net.add("cloudy", BINARY, cpt=[0.5, 0.5])
    net.add("sprinkler", BINARY, ["cloudy"], COPY[::-1])
    net.add("rain", BINARY, ["cloudy"], COPY)
    net.add("wet", BINARY, ["sprinkler", "rain"], tacita.NoisyOr([1, 1]))
    assert tacita.query(net, "wet")["yes"] == 1  # Independent causes would give 0.75.


def wide_gate(cpt, **threshold):
    """Four roots under a noisy node, which is enough for the compiler to work in logs."""
    net = tacita.Network()
    roots = [net.add(f"x{i}", BINARY, cpt=[0.5, 0.5]).name for i in range(4)]
    net.add("A", BINARY, roots, cpt)
    net.add("G", BINARY, ["A"], tacita.Gate({"A": "yes"}, above=[0, 1], below=[1, 0], **threshold))
    return net, roots


@pytest.mark.parametrize("log", [-1e9, -1e11])
@pytest.mark.parametrize(("threshold", "expected"), [(0.3, True), (0.5, False)])
def test_a_huge_weight_that_is_not_in_play_does_not_blur_a_test(log, threshold, expected):
    logs = [[log, 0], [math.log(0.3)] * 2, [0, 0], [0, 0]]
    net, roots = wide_gate(tacita.NoisyAnd(log_passes=logs), threshold=threshold)
    assert passes(net, dict.fromkeys(roots, "yes")) == expected


def test_a_belief_of_0_fails_any_threshold_above_0():
    net, roots = wide_gate(tacita.NoisyOr([0.5] * 4), log_odds=-750)
    assert not passes(net, dict.fromkeys(roots, "no"))
    assert passes(net, dict.fromkeys(roots, "yes"))


def test_a_far_reading_is_weighed_rightly_or_refused():
    net = tacita.Network()
    net.add("A", list("abc"), cpt=[0.2, 0.3, 0.5])
    net.add("X", None, ["A"], tacita.Gaussian(0, [1e-12, 2, 2]))
    np.testing.assert_allclose(tacita.query(net, "A", {"X": 1e6}), [0, 0.375, 0.625])
    for ask in (
        lambda: tacita.query(net, "A", {"X": 999_999_999}),
        lambda: tacita.compile(net, ["X"], ["A"])({"X": [0, None, -1e160]}),
        lambda: tacita.compile(net, [], ["A"], given={"X": 1e20}),
    ):
        with pytest.raises(tacita.DataError, match=r"'X'.*too far to weigh"):
            ask()
