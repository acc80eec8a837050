"""`from_neural` against a forward pass in NumPy."""

import itertools

import numpy as np
import pytest
from scipy.special import softmax

import tacita
from tacita.constructions import neural
from tests import oracle

MNIST_SHAPE = (784, 256, 64, 10)


def scores(weights, biases, x):
    for w, b in zip(weights, biases, strict=True):
        z = x @ np.asarray(w, dtype=float) + b
        x = z >= 0
    return z


def layers(sizes, draw):
    return [draw(shape) for shape in itertools.pairwise(sizes)], [draw(n) for n in sizes[1:]]


def every_input(width):
    return np.array(list(itertools.product([0, 1], repeat=width)))


def fired(q, data):
    result = q.compile()(data)
    return np.stack([result[name][:, 1] for name in q.outputs], axis=1)


def as_likelihoods(q, x):
    return {name: np.stack([1.0 - v, v], axis=1) for name, v in zip(q.inputs, x.T, strict=True)}


@pytest.mark.parametrize("seed", range(40))
def test_integer_weights_agree_on_every_input(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 8, size=rng.integers(2, 5))
    most = [1, 3, 20, 1000][seed % 4]
    weights, biases = layers(sizes, lambda shape: rng.integers(-most, most + 1, shape))
    x = every_input(sizes[0])
    biases[0] = -rng.permutation(x)[0] @ weights[0]  # Every first neuron has a tie.
    z = scores(weights, biases, x)

    q = tacita.from_neural(weights, biases)
    np.testing.assert_array_equal(fired(q, tacita.Codes(x)), z >= 0)
    np.testing.assert_array_equal(fired(q, as_likelihoods(q, x)), z >= 0)
    q = tacita.from_neural(weights, biases, "softmax")
    posterior = q.compile()(q.evidence(x))["class"]
    np.testing.assert_allclose(posterior, softmax(z, axis=1), rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize("width", [2, 6])
@pytest.mark.parametrize("scale", [2.0**-900, 2.0**-40, 1, 2.0**12, 2.0**24])
def test_the_scale_of_a_neuron_does_not_matter(width, scale):
    rng = np.random.default_rng(0)
    weights, biases = layers([width, 12], lambda shape: scale * rng.integers(-2, 3, shape))
    x = every_input(width)
    q = tacita.from_neural(weights, biases)
    np.testing.assert_array_equal(fired(q, q.evidence(x)), scores(weights, biases, x) >= 0)


@pytest.mark.parametrize("width", [1, 5])
@pytest.mark.parametrize("weight", [0, 1, -1])
def test_neurons_that_always_or_never_fire(width, weight):
    biases = [np.array([1e300, 50, 0, -1e-300 if not weight else -9, -50, -1e300])]
    weights, x = [np.full((width, 6), weight)], every_input(width)
    q = tacita.from_neural(weights, biases)
    for data in q.evidence(x), as_likelihoods(q, x):
        np.testing.assert_array_equal(fired(q, data), scores(weights, biases, x) >= 0)


@pytest.mark.parametrize("kind", ["integers", "reals"])
def test_the_mnist_shape_with_large_weights(kind):
    rng = np.random.default_rng(0)
    draws = {
        "integers": lambda s: rng.integers(-20, 21, s),
        "reals": lambda s: rng.uniform(-20, 20, s),
    }
    weights, biases = layers(MNIST_SHAPE, draws[kind])
    x = rng.random((1000, 784)) < rng.random((1000, 1))
    z = scores(weights, biases, x)
    q = tacita.from_neural(weights, biases)
    np.testing.assert_array_equal(fired(q, q.evidence(x)), z >= 0)
    np.testing.assert_array_equal(fired(q, as_likelihoods(q, x[:40])), z[:40] >= 0)

    q = tacita.from_neural(weights, biases, "softmax")
    circuit = tacita.compile(q.network, dict.fromkeys(q.inputs, "observed"), q.outputs, q.given)
    np.testing.assert_allclose(circuit(q.evidence(x))["class"], softmax(z, axis=1), atol=1e-9)
    assert circuit.cost.multiply_adds < 1.1 * 218_058


@pytest.mark.parametrize("last", ["step", "softmax"])
def test_the_network_means_the_same_by_enumeration(last):
    weights, biases = layers([3, 2, 2], np.random.default_rng(3).standard_normal)
    q = tacita.from_neural(weights, biases, last)
    for x in every_input(3):
        evidence = dict(zip(q.inputs, x, strict=True)) | q.given
        likelihoods = oracle.as_likelihoods(q.network, evidence)
        found, _ = oracle.posterior(q.network, q.outputs[:1], likelihoods)
        z = scores(weights, biases, x)
        np.testing.assert_allclose(found, softmax(z) if q.given else [z[0] < 0, z[0] >= 0])


@pytest.mark.parametrize("last", ["step", "softmax"])
def test_fractional_inputs_get_the_testing_networks_own_answer(last):
    rng = np.random.default_rng(0)
    q = tacita.from_neural(*layers([5, 3], rng.standard_normal), last)
    x = rng.random((10, 5))
    given = oracle.as_likelihoods(q.network, q.given)
    for point, found in zip(x, q.compile()(q.evidence(x))[q.outputs[0]], strict=True):
        likelihoods = {name: [1 - v, v] for name, v in zip(q.inputs, point, strict=True)}
        expected, _ = oracle.posterior(q.network, q.outputs[:1], likelihoods | given)
        np.testing.assert_allclose(found, expected)


def test_a_circuit_is_reused_only_for_the_same_query():
    q = tacita.from_neural(W, B)
    assert q.compile() is q.compile()
    q.outputs.append("a1_2")
    assert q.compile().outputs == ["y1", "a1_2"]


W, B = [np.ones((3, 2)), np.ones((2, 1))], [np.ones(2), np.ones(1)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([W[0], np.ones((3, 1))], B), r"weights\[1\].*takes 3 inputs.*has 2 outputs"),
        (([W[0].T], B[:1]), "transpose"),
        ((W, B[:1]), "2 weight matrices and 1 bias"),
        (([], []), "every layer"),
        ((W[0], B[0]), r"weights\[0\] has shape \(2,\)"),
        (([[[1, 2], [3]]], B[:1]), "for each layer"),
        ((W, None), "`biases` is a list"),
        (([np.ones((0, 2))], B[:1]), r"shape \(0, 2\)"),
        ((W, [np.array([0, np.nan]), B[1]]), r"biases\[0\]\[1\] is nan"),
        ((W, B, "relu"), "'step' or 'softmax'"),
    ],
)
def test_bad_layers_are_named(arguments, message):
    with pytest.raises(tacita.ModelError, match=message):
        tacita.from_neural(*arguments)


def test_too_many_weights_are_refused():
    wide = np.broadcast_to(1.0, (neural.MAX_WEIGHTS, 1000))
    with pytest.raises(tacita.TooLarge, match="limit"):
        tacita.from_neural([wide], [np.zeros(1000)])


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([[0, 255, 0]], "'x2' is 255 in row 0"),
        ([[0, 0, 0], [0, 0, np.nan]], "'x3' is nan in row 1"),
        ([[0, 1]], r"shape \(rows, 3\)"),
        ([["a", "b", "c"]], "must be numbers"),
    ],
)
def test_bad_points_are_named(x, message):
    with pytest.raises(tacita.DataError, match=message):
        tacita.from_neural(W, B).evidence(x)
