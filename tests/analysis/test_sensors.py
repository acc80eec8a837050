"""Continuous leaves in every question. To the oracle, a reading is a likelihood on its parent."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import tacita
from tests import oracle
from tests.analysis import support
from tests.analysis.support import YES_NO

SENSORS = {
    "normal": (tacita.Gaussian([0, 2], [1, 1.5]), stats.norm([0, 2], [1, 1.5])),
    "student": (tacita.StudentT([0, 2], [1, 1.5], [3, 8]), stats.t([3, 8], [0, 2], [1, 1.5])),
}


@pytest.fixture(params=SENSORS)
def sensed(request):
    """A chain A → B with the sensor X on B, and the sensor's densities."""
    sensor, density = SENSORS[request.param]
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.6, 0.4])
    net.add("B", YES_NO, ["A"], [[0.9, 0.1], [0.3, 0.7]])
    plain = net.copy()
    net.add("X", None, ["B"], sensor)
    return net, plain, density


def test_queries_batches_and_explanations_agree_with_the_density(sensed):
    net, plain, density = sensed
    readings = [-1.0, 1.3, 4.0, np.nan]
    batch = tacita.compile(net, ["X"], ["A"])({"X": readings})
    rows = tacita.compile_most_probable(net, ["X"])({"X": readings})
    for i, reading in enumerate(readings):
        likelihood = {} if np.isnan(reading) else {"B": density.pdf(reading)}
        joint, log_evidence = oracle.posterior(plain, ["A", "B"], likelihood)
        np.testing.assert_allclose(tacita.query(net, ("A", "B"), {"X": reading}), joint)
        np.testing.assert_allclose(batch["A"][i], joint.sum(1))
        assert batch.log_evidence[i] == pytest.approx(log_evidence, abs=1e-12)
        best = tacita.most_probable(net, {"X": reading})
        assert joint[YES_NO.index(best["A"]), YES_NO.index(best["B"])] == joint.max()
        assert [best.log_probability, rows.log_probability[i]] == pytest.approx(
            [np.log(joint.max())] * 2
        )
        assert dict(best) == rows.to_frame().iloc[i].to_dict()


@pytest.mark.parametrize("reading", [100.0, -100.0, 1000.0])
def test_a_reading_far_out_gives_the_right_posterior(reading):
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.5, 0.5])
    net.add("X", None, ["A"], tacita.Gaussian([0, 0.002], 1))
    logs = stats.norm([0, 0.002]).logpdf(reading) + np.log(0.5)
    expected, evidence = special.softmax(logs), {"X": reading}
    answer = tacita.query(net, "A", evidence)
    np.testing.assert_allclose(answer, expected)
    assert answer.log_evidence == pytest.approx(special.logsumexp(logs))
    np.testing.assert_allclose(
        tacita.compile(net, ["X"], ["A"])({"X": [0, reading]})["A"][1], expected
    )
    assert tacita.most_probable(net, evidence).probability == pytest.approx(expected.max())
    slope = tacita.sensitivity(net, {"A": "yes"}, evidence)["A"][1]
    assert slope == pytest.approx(4 * expected.prod())
    drawn = tacita.sample(net, 20_000, evidence=evidence)
    assert (drawn["A"] == "yes").mean() == pytest.approx(expected[1], abs=0.015)
    assert (drawn["X"] == reading).all()
    np.testing.assert_allclose(tacita.estimate(net, "A", evidence), expected, atol=0.01)


def test_sampled_readings_fit_their_densities(sensed):
    net, _, density = sensed
    for evidence in ({}, {"A": "yes"}):
        frame = tacita.sample(net, 5000, evidence=evidence)
        shares = density.cdf(frame[["X"]])[np.arange(len(frame)), frame["B"].cat.codes]
        assert stats.kstest(shares, "uniform").pvalue > 1e-3


def test_the_information_in_a_reading_is_near_its_integral(sensed):
    net, plain, density = sensed
    joint = support.posterior(plain, ["A", "B"], {})

    def pointwise(x):
        weights = joint @ density.pdf(x)
        return weights @ np.log2(weights / weights.sum() / joint.sum(1))

    expected, _ = integrate.quad(pointwise, -25, 25)
    assert tacita.informative(net, "A")["X"] == pytest.approx(expected, rel=0.03)


def test_a_test_sees_a_reading_that_is_available():
    net = tacita.Network("available")
    net.add("A", YES_NO, cpt=[0.5, 0.5])
    net.add("X", None, ["A"], tacita.Gaussian([0, 2], 1))
    net.add("alarm", YES_NO, ["A"], tacita.Gate({"A": "yes"}, 0.5, [0, 1], [1, 0]))
    assert [tacita.most_probable(net, {"X": x})["alarm"] for x in (0.9, 1.1)] == YES_NO
    assert tacita.guarantees(net, "alarm", ["X"]).relevant == ["X"]
    assert tacita.informative(net, "alarm")["X"] == pytest.approx(1)


def test_a_sensors_parameters_are_named_by_its_parents_states(sensed):
    steepest = tacita.sensitivity(sensed[0], {"A": "yes"}, {"X": 1.0}).steepest(30)
    assert {"mean of X | B=no", "mean of X | B=yes"} <= {str(entry) for entry, _ in steepest}
