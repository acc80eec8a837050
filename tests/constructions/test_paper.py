"""The counts, probabilities and claims of the paper, and the small example networks."""

import itertools
import math

import numpy as np
import pytest

import tacita
from tacita import examples


@pytest.mark.parametrize(
    ("build", "parameters", "thresholds"),
    [
        (examples.sprinkler, 7, 0),
        (examples.independent_sprinkler, 6, 0),
        (examples.cloudy_sprinkler, 9, 0),
        (examples.figure_3b, 15, 6),
    ],
)
def test_the_counts(build, parameters, thresholds):
    assert (build().free_parameters, build().thresholds) == (parameters, thresholds)


def test_wet_grass_suggests_rain():
    posterior = tacita.query(examples.sprinkler(), "rain", {"wet": "yes"})
    assert posterior["yes"] == pytest.approx(0.3577, abs=5e-5)


def test_asia_is_the_published_network(data_folder):
    published, ours = tacita.read(data_folder / "networks/asia.bif.gz"), examples.asia()
    names = tuple(node.name for node in published)
    # The file lists "yes" first.
    np.testing.assert_allclose(tacita.query(ours, names), np.flip(tacita.query(published, names)))


def bend(net, name, others):
    """How far Pr(D = yes, e) is from a straight line in the soft evidence on one variable."""
    x = np.linspace(0.01, 0.99, 50)
    circuit = tacita.compile(net, [name], ["D"], given=others)
    result = circuit({name: np.stack([1 - x, x], axis=1)})
    return np.abs(np.diff(result["D"][:, 1] * np.exp(result.log_evidence), 2)).max()


@pytest.mark.parametrize("name", ["A", "B", "C"])
def test_only_a_classical_network_is_multilinear(name):
    testing = examples.figure_3b()
    others = {other: [0.3, 0.6] for other in "ABC" if other != name}
    assert bend(tacita.select(testing, others), name, others) < 1e-12
    assert bend(testing, name, others) > 1e-4


def test_a_testing_unit_emulates_a_relu():
    # With z = 2x − 1: the step at z = 0 lets Pr(y) = x = (1 + z) / 2 through, and else gives ½.
    net = tacita.Network()
    net.add("x", [0, 1], cpt=[0.5, 0.5])
    net.add("y", [0, 1], ["x"], tacita.Gate({"x": 1}, 0.5, above=np.eye(2), below=[0.5, 0.5]))
    z = np.linspace(-1, 1, 41)
    y = tacita.compile(net, ["x"], ["y"])({"x": np.stack([1 - z, 1 + z], axis=1)})["y"][:, 1]
    np.testing.assert_allclose(2 * y - 1, np.maximum(0, z), atol=1e-12)


@pytest.mark.parametrize("width", [1, 3, 8])
def test_the_noisy_or_classifier_thresholds_its_belief(width):
    rng = np.random.default_rng(width)
    strengths = rng.uniform(0.05, 0.5, width)
    hard = np.array(list(itertools.product([0, 1], repeat=width)))
    for x in hard, rng.random((200, width)):
        belief = 1 - 0.9 * np.prod(1 - x * strengths, axis=1)
        tie = np.sort(belief)[len(x) // 2]
        q = tacita.noisy_or_classifier(strengths, tie, leak=0.1)
        np.testing.assert_array_equal(q.compile()(q.evidence(x))["y"][:, 1], belief >= tie)


def test_a_mapping_names_the_inputs_of_the_classifier():
    q = tacita.noisy_or_classifier({"fever": 0.6, "cough": 0.3})
    assert q.compile()({"fever": [1, 0], "cough": [0, 1]})["y"][:, 1].tolist() == [1, 0]


@pytest.mark.parametrize("arguments", [([],), (0.5,), ([1.5],), ([0.5], 2), ({"y": 0.5},)])
def test_a_bad_classifier_is_refused(arguments):
    with pytest.raises(tacita.ModelError):
        tacita.noisy_or_classifier(*arguments)


def diagnosis(count):
    """Rare causes of one noisy-or effect, and their posteriors when it is present."""
    rng = np.random.default_rng(0)
    priors, strengths = rng.uniform(0.001, 0.01, count), rng.uniform(0.1, 0.9, count)
    net = tacita.Network()
    causes = [net.add(f"c{i}", [0, 1], cpt=[1 - p, p]).name for i, p in enumerate(priors)]
    net.add("effect", [0, 1], causes, tacita.NoisyOr(strengths, leak=0.01))
    absent = 0.99 * math.prod(1 - priors * strengths)
    absent_with_cause = absent / (1 - priors * strengths) * (1 - strengths)
    return tacita.compile(net, ["effect"], causes), priors * (1 - absent_with_cause) / (1 - absent)


def test_a_noisy_or_of_500_causes_is_exact_at_linear_cost():
    circuit, expected = diagnosis(500)
    result = circuit({"effect": [1]})
    np.testing.assert_allclose([result[name][0, 1] for name in result], expected, rtol=1e-10)
    cost, tenth = circuit.cost, diagnosis(50)[0].cost
    assert cost.multiply_adds + cost.folded < 11 * (tenth.multiply_adds + tenth.folded)
