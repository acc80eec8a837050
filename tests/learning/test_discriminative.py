"""Training for a target, against finite differences, enumeration and known optima."""

import itertools

import numpy as np
import pytest

import tacita
from tacita import examples
from tacita.compiler import Query
from tacita.learning import Columns, Starts, Unknowns
from tacita.learning.circuits import Exact, sampled_slopes
from tacita.learning.objective import Objective
from tacita.learning.rows import open_rows
from tests import oracle
from tests.learning.support import blank, entries, forgetful, pair, rows_of, soft, with_gaps


@pytest.mark.parametrize("seed", range(24))
def test_the_gradient_matches_finite_differences(seed):
    rng = np.random.default_rng(seed)
    net = forgetful(oracle.random_network(rng, sizes=(2, 2, 3)), rng, 0.8)
    net.add("X", None, ["v3"], [tacita.Gaussian(), tacita.StudentT()][seed % 2])
    data = {name: rng.dirichlet(np.ones(net[name].size), 40) for name in ("v1", "v4", "v6")}
    data["X"] = rng.normal(size=40)
    unknowns, inputs = Unknowns(net), dict.fromkeys(["v1", "v4", "X"], "soft")
    exact = Exact(Query(net, inputs, outputs=(("v6",),), free=unknowns.free, rows=99))
    rows = open_rows(data, Columns([net[x] for x in data], ("v6",), rng.random(40)), 1)
    objective = Objective(exact, unknowns, rows, 40, 0.01, generative=seed % 3 == 0)
    numbers = unknowns.numbers(Starts(unknowns).random(rng))
    numbers[unknowns.segments["log_odds"]] = rng.normal(size=len(unknowns.places("log_odds")))

    step = 1e-6 * rng.normal(size=unknowns.size)
    ahead, behind = (objective.at(unknowns.vector(numbers + s)).loss for s in (step, -step))
    gradient = objective.gradient(objective.at(unknowns.vector(numbers), slopes=True))
    assert gradient @ step == pytest.approx((ahead - behind) / 2, rel=1e-5, abs=1e-13)


def test_sampled_tests_are_hard_forward_and_nearly_sigmoid_backward():
    net = pair(tacita.Gate({"A": "yes"}, None, [0.1, 0.9], [0.8, 0.2]), [0.5, 0.5])
    circuit = sampled_slopes(Query(net, {"A": "soft"}, outputs=(("B",),), free=Unknowns(net).free))
    for belief, posterior in (0.6, 0.9), (0.45, 0.2):
        reals = np.array([[1 - belief, belief, 0, 1, 1, 0, 0]]).T.copy()
        slope = circuit.machine(1, np.zeros((1, 1), np.int32), reals, np.array([0.0, 10.0]))[0]
        passing = 1 / (1 + np.exp(-10 * (belief - 0.5)))
        expected = -(0.9 - 0.2) / posterior * passing * (1 - passing) * 10 * 0.25
        assert slope == pytest.approx(expected, rel=0.02)


@pytest.mark.filterwarnings("ignore:.*were not used")
@pytest.mark.parametrize("seed", range(12))
def test_any_network_keeps_what_is_known_and_reports_its_hard_loss(seed):
    rng = np.random.default_rng(seed)
    true = oracle.random_network(rng, nodes=6, sizes=(2, 2, 3))
    data = with_gaps(tacita.sample(true, 50, seed=seed), 0.3, seed).drop(columns="v2")
    net, target = forgetful(true, rng), ["v0", "v5"][seed % 2]
    fitted = tacita.fit(net, data, target, seed=seed, restarts=2, steps=30)

    before, after = entries(net), entries(fitted.network)
    known = ~np.isnan(before)
    assert after[known].tobytes() == before[known].tobytes() and not np.isnan(after).any()
    labelled = [(row.pop(target), row) for row in rows_of(net, data) if target in row]
    chances = np.array([oracle.posterior(fitted.network, [target], e)[0] @ y for y, e in labelled])
    assert fitted.unlabelled_rows == 50 - len(labelled)
    assert fitted.rows == (chances > 0).sum()
    assert fitted.loss == pytest.approx(-np.log(chances[chances > 0]).mean(), abs=1e-12)


def test_a_wrong_structure_still_learns_the_conditional():
    """Naive Bayes counts a copied feature twice, unless it is trained for its query."""
    net = tacita.Network()
    net.add("class", [0, 1])
    for name in ("x", "copy"):
        net.add(name, [0, 1], ["class"])
    data = {"class": [0, 1, 0, 1], "x": [0, 0, 1, 1], "copy": [0, 0, 1, 1]}
    fitted = tacita.fit(net, data, "class", weights=[70, 30, 20, 80], smoothing=0).network
    assert tacita.query(fitted, "class", {"x": 1, "copy": 1})[1] == pytest.approx(0.8, abs=1e-4)


def test_soft_labels_from_a_reachable_network_are_matched():
    true, rng = examples.cloudy_sprinkler(), np.random.default_rng(0)
    data = {"cloudy": soft(rng.random(200)), "wet": soft(rng.random(200))}
    labels = tacita.compile(true, list(data), ["rain"])(data)["rain"]
    fitted = tacita.fit(blank(true), data | {"rain": labels}, "rain")
    assert 0 <= fitted.loss < 1e-6


def test_tests_learn_what_a_regular_network_cannot():
    x = np.linspace(0, 1, 200)
    y = np.where(x < 0.3, 0.9 - x, np.where(x < 0.8, 0.1, 0.6))
    net = tacita.Network()
    net.add("x", [0, 1], cpt=[0.5, 0.5])
    net.add("h", [0, 1, 2], ["x"])
    net.add("y", [0, 1], ["h"])
    testing = net.with_cpts({"h": tacita.Testing(), "y": tacita.Testing()})
    regular, tested = (tacita.fit(n, {"x": soft(x), "y": soft(y)}, "y") for n in (net, testing))
    assert tested.loss < regular.loss / 20


def test_a_certain_gate_learns_its_threshold():
    x = np.linspace(0, 1, 101)
    net = pair(tacita.Gate({"A": "yes"}, None, [0, 1], [1, 0]), [0.5, 0.5])
    fitted = tacita.fit(net, {"A": soft(x), "B": np.where(x > 0.905, "yes", "no")}, "B")
    assert 0.9 < fitted.network["B"].cpt.threshold <= 0.91
    assert (fitted.loss, fitted.impossible_rows, fitted.unlearned) == (0, 0, {})


def test_a_layer_of_neurons_learns_parity():
    net = tacita.Network()
    bits = [net.add(f"x{i}", [0, 1], cpt=[0.5, 0.5]).name for i in range(5)]
    for j in range(16):
        net.add(f"s{j}", [0, 1], bits, tacita.NoisyAnd())
        net.add(f"h{j}", [0, 1], [f"s{j}"], tacita.Gate({f"s{j}": 1}, None, [0, 1], [1, 0]))
    for k in range(2):
        net.add(f"o{k}", [0, 1], [f"h{j}" for j in range(16)], tacita.NoisyAnd())
    net.add("odd", [0, 1], cpt=[0.5, 0.5])
    net.add("chosen", [0, 1], ["odd", "o0", "o1"], tacita.Selector())
    x = np.array(list(itertools.product([0, 1], repeat=5)))
    data = dict(zip(bits, x.T, strict=True)) | {"odd": x[:, :3].sum(axis=1) % 2}
    fitted = tacita.fit(net, data, "odd", {"chosen": 1}, restarts=1)
    answers = tacita.compile(fitted.network, bits, ["odd"], {"chosen": 1})(data)["odd"]
    assert np.array_equal(answers.argmax(axis=1), data["odd"])
    assert not any("log_passes" in fitted.unlearned.get(f"s{j}", {}) for j in range(16))


def test_sensors_are_trained_for_the_target():
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=20_000)
    net = tacita.Network()
    net.add("A", [0, 1])
    net.add("X", None, ["A"], tacita.Gaussian())
    fitted = tacita.fit(net, {"A": a, "X": rng.normal(5000 + 200 * a, 100)}, "A").network
    assert tacita.query(fitted, "A", {"X": 5150})[1] == pytest.approx(0.731, abs=0.04)


def test_several_targets_use_every_label():
    net = pair(prior=[0.5, 0.5])
    net.add("C", ["no", "yes"], ["A"])
    data = {"A": ["no"] * 4, "B": ["no", "no", "yes", None], "C": [None, "yes", "no", "yes"]}
    fitted = tacita.fit(net, data, ["B", "C"], smoothing=0).network
    np.testing.assert_allclose(np.asarray(fitted["B"].cpt)[0], [2 / 3, 1 / 3], atol=1e-4)
    np.testing.assert_allclose(np.asarray(fitted["C"].cpt)[0], [1 / 3, 2 / 3], atol=1e-4)


def test_entries_that_cannot_affect_the_target_keep_their_values():
    net = pair([[0.5, 0.5], [0.5, 0.5]], [0.9, 0.1])
    fitted = tacita.fit(net, {"A": ["no", "yes"], "B": ["no", "yes"]}, "B", learn="all")
    assert np.asarray(fitted.network["A"].cpt).tolist() == [0.9, 0.1]
    assert list(fitted.unlearned) == ["A"]


@pytest.mark.parametrize(("name", "above"), [("linear", 0.6), ("sigmoid", 1 / (1 + np.exp(-1.6)))])
def test_soft_tests_by_name(name, above):
    net = pair(tacita.Gate({"A": "yes"}, 0.5, [0, 1], [1, 0]), [0.5, 0.5])
    answer = tacita.compile(net, ["A"], ["B"], tests=name)({"A": np.array([[0.4, 0.6]])})["B"]
    assert answer[0, 1] == pytest.approx(above)
