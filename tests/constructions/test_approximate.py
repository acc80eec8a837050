"""`approximate` against the functions themselves."""

import itertools
import math
import pickle

import numpy as np
import pytest

import tacita
from tacita.constructions import approximation
from tests import oracle


def waves(turns):
    return lambda x: 0.5 + 0.4 * math.cos((turns + 1) * math.pi * x)


def largest_error(q, f, points):
    data = {name: np.stack([1 - x, x], axis=1) for name, x in zip(q.inputs, points.T, strict=True)}
    (output,) = q.outputs
    return np.abs(q.compile()(data)[output][:, 1] - [f(*p) for p in points.tolist()]).max()


def points_and_corners(arity):
    corners = list(itertools.product([0.0, 1e-300, 0.5, 1 - 1e-16, 1.0], repeat=arity))
    return np.concatenate([np.random.default_rng(1).random((10_000, arity)), corners])


CASES = {
    "rising": (lambda x: x * x, 0.001, 1),
    "falling": (lambda x: 0.9 * math.exp(-3 * x), 0.001, 1),
    "flat": (lambda x: 0.3, 0.001, 1),
    "plateaus": (lambda x: min(0.8, max(0.1, 3 * x - 1)), 0.001, 1),
    "vertical at both ends": (lambda x: (x**0.1 + 1 - (1 - x) ** 0.3) / 2, 0.005, 1),
    "vertical in the middle": (lambda x: (1 + math.cbrt(2 * x - 1)) / 2, 0.001, 1),
    "a jump within the error": (lambda x: 0.9 * x + 0.004 * (x > 0.4), 0.01, 1),
    "steep": (lambda x: 0.5 + 0.5 * math.tanh(1e5 * (x - 0.31)), 0.01, 1),
    "cusp": (lambda x: math.sqrt(abs(x - 0.3001)), 0.005, 1),
    "narrow spike": (lambda x: math.exp(-(((x - 0.7003) / 2e-4) ** 2)), 0.02, 1),
    "seven turns": (waves(7), 0.005, 1),
    "chirp": (lambda x: 0.5 + 0.5 * x * math.sin(1 / x) if x else 0.5, 0.02, 1),
    "bump": (lambda x, y: 0.5 * math.exp(-5 * (x - 0.5) ** 2 - 5 * (y - 0.5) ** 2), 0.05, 2),
    "ridge": (lambda x, y: math.exp(math.sin(math.pi * (x + y)) - 1), 0.05, 2),
    "crease": (lambda x, y: abs(x - y), 0.05, 2),
    "ignores the first": (lambda x, y: 1 / (1 + math.exp(16 - 32 * y)), 0.05, 2),
    "ignores the last": (lambda x, y: 0.5 + 0.5 * math.sin(2 * math.pi * x), 0.05, 2),
    "product": (lambda x, y, z: x * y * z, 0.2, 3),
    "three waves": (lambda x, y, z: 0.5 + 0.5 * math.sin(3 * x + 2 * y - 4 * z), 0.2, 3),
    "zero at every sixteenth": (lambda x, y, z: math.sin(16 * math.pi * y) ** 2 / 2, 0.2, 3),
    "four inputs": (lambda *x: sum(x) / 4, 0.2, 4),
}


@pytest.mark.parametrize("case", CASES)
def test_the_error_is_within_what_was_asked(case):
    f, error, arity = CASES[case]
    q = tacita.approximate(f, error, arity)
    assert len(q.inputs) == arity
    assert q.error <= error
    assert largest_error(q, f, points_and_corners(arity)) <= error


@pytest.mark.parametrize("f", [waves(3), lambda x: (1 + math.cbrt(2 * x - 1)) / 2])
def test_the_error_holds_on_either_side_of_each_threshold(f):
    q = tacita.approximate(f, 0.002)
    edges = np.array([node.cpt.threshold for node in q.network if node.is_testing])
    points = np.concatenate([edges - shift for shift in np.linspace(-1e-11, 5e-11, 13)])
    assert largest_error(q, f, points[:, None]) <= 0.002


def test_a_monotone_function_is_theorem_3():
    q = tacita.approximate(lambda x: x * x, 0.05)
    (selector,) = [node for node in q.network if isinstance(node.cpt, tacita.Selector)]
    thresholds = np.array([q.network[name].cpt.threshold for name in selector.parents[1:]])
    assert len(thresholds) == q.network.thresholds <= math.ceil(1 / 0.05)
    # Each threshold is the inverse of f at one of some evenly spaced levels.
    np.testing.assert_allclose(np.diff(thresholds**2, prepend=0), 0.098, atol=0.001)


@pytest.mark.parametrize(
    ("f", "error", "arity"), [(waves(2), 0.15, 1), (lambda x, y: x * (1 - y), 0.3, 2)]
)
def test_the_network_means_the_same_by_enumeration(f, error, arity):
    q = tacita.approximate(f, error, arity)
    for point in np.random.default_rng(0).random((5, arity)):
        evidence = {name: [1 - x, x] for name, x in zip(q.inputs, point, strict=True)}
        expected, _ = oracle.posterior(q.network, q.outputs, evidence)
        assert abs(expected[1] - f(*point)) <= error
        np.testing.assert_allclose(tacita.query(q.network, "y", evidence), expected)


@pytest.mark.parametrize(("turns", "error"), [(0, 0.02), (0, 0.002), (3, 0.02), (31, 0.02)])
def test_size_is_linear_in_the_turns_and_the_precision(turns, error):
    q = tacita.approximate(waves(turns), error)
    fewest_steps = (turns + 1) * 0.8 / (2 * error)
    assert len(q.network) <= 1.1 * fewest_steps + 4 * (turns + 1)
    assert q.compile().cost.multiply_adds <= 12 * len(q.network)


def test_it_survives_a_file_and_a_pickle(tmp_path):
    q = tacita.approximate(lambda x, y: x * y, 0.1, 2)
    data = q.evidence(points_and_corners(2))
    tacita.write(q.network, tmp_path / "product.tacita")
    read = tacita.compile(tacita.read(tmp_path / "product.tacita"), q.inputs, q.outputs)
    for circuit in read, pickle.loads(pickle.dumps(q)).compile():
        np.testing.assert_allclose(circuit(data)["y"], q.compile()(data)["y"])


@pytest.mark.parametrize(
    ("f", "options", "message"),
    [
        (lambda x: 2 * x, {}, r"f\(0\.5\d+\) is 1\.0"),
        (lambda x: x - 0.5, {}, r"f\(0\) is -0\.5"),
        (lambda x, y: math.nan if y > 0.9 else x, {"arity": 2}, "is nan"),
        (lambda x: None, {}, "is nan"),
        (lambda x: math.sin(x) / x, {}, r"f\(0\) gives no number"),
        (lambda x: [x, x], {}, "gives no number"),
        (lambda x, y: x, {}, "as many floats as `arity`"),
        (lambda x: float(x > 0.3), {}, "jumps by 1 where x1 is 0.3"),
        (lambda x: float(x > 0), {}, "jumps by 1"),
        (lambda x: float(x == 1), {}, "jumps by 1"),
        (lambda x, y: 0.5 * (y > 0.5), {"arity": 2, "error": 0.1}, "where x2 is 0.5"),
        (0.5, {}, "takes a function"),
        (math.sqrt, {"error": 0}, "positive number"),
        (math.sqrt, {"error": math.nan}, "positive number"),
        (math.sqrt, {"arity": 0}, "at least 1"),
        (math.sqrt, {"arity": 1.5}, "at least 1"),
    ],
)
def test_bad_input_is_named(f, options, message):
    with pytest.raises(tacita.ModelError, match=message):
        tacita.approximate(f, **options)


def test_the_check_finds_what_the_grid_missed(monkeypatch):
    def wall(x, y, z):  # It stands between two ticks of the first grid.
        return max(0, 0.6 - 50 * abs(x - 17 / 32))

    assert largest_error(tacita.approximate(wall, 0.2, 3), wall, np.full((1, 3), 17 / 32)) <= 0.2
    monkeypatch.setattr(approximation, "_ATTEMPTS", 1)
    with pytest.raises(tacita.ModelError, match=r"still misses f by .* at \[0\.53"):
        tacita.approximate(wall, 0.2, 3)


@pytest.mark.parametrize(
    ("error", "arity"), [(1e-9, 1), (1e-300, 1), (1e-4, 2), (0.01, 6), (0.1, 400)]
)
def test_too_large_a_network_is_refused_from_a_first_look(error, arity):
    calls = itertools.count()

    def mean(*x):
        next(calls)
        return sum(x) / len(x)

    with pytest.raises(tacita.TooLarge, match="larger error"):
        tacita.approximate(mean, error, arity)
    assert next(calls) < 20_000
