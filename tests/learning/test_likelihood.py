"""Counts and EM, against counting by hand, enumeration and SciPy."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import tacita
from tacita import examples
from tests import oracle
from tests.learning.support import blank, entries, forgetful, pair, rows_of, soft, with_gaps


@pytest.mark.parametrize("smoothing", [0, 1, 2.5])
def test_complete_data_gives_smoothed_counts(smoothing):
    true = examples.cloudy_sprinkler()
    data = tacita.sample(true, 9000, seed=1)
    fitted = tacita.fit(blank(true), data, smoothing=smoothing)
    for node in true:
        counts = np.full(node.family.shape, float(smoothing))
        family = (*node.parents, node.name)
        np.add.at(counts, tuple(data[x].map(true[x].states.index).astype(int) for x in family), 1)
        expected = counts / counts.sum(axis=-1, keepdims=True)
        np.testing.assert_allclose(fitted.network[node.name].cpt, expected, atol=1e-12)
    assert len(fitted.history) == 2


def test_em_ends_at_a_fixed_point_of_enumerated_counts():
    true = examples.cloudy_sprinkler()
    data = with_gaps(tacita.sample(true, 150, seed=2), 0.4)
    net = tacita.fit(blank(true), data).network
    for node in net:
        family = (*node.parents, node.name)
        counts = 1 + sum(oracle.posterior(net, family, row)[0] for row in rows_of(net, data))
        np.testing.assert_allclose(node.cpt, counts / counts.sum(-1, keepdims=True), atol=5e-4)


@pytest.mark.filterwarnings("ignore:.*were not used")
@pytest.mark.parametrize("seed", range(16))
def test_any_network_keeps_what_is_known_and_never_gets_worse(seed):
    rng = np.random.default_rng(seed)
    true = oracle.random_network(rng, nodes=6, sizes=(2, 2, 3))
    data = with_gaps(tacita.sample(true, 60, seed=seed), 0.3, seed).iloc[:, seed % 2 :]
    net = forgetful(true, rng)
    before = entries(net)
    fitted = tacita.fit(net, data, seed=seed, restarts=2, steps=30)

    after, known = entries(fitted.network), ~np.isnan(before)
    assert np.array_equal(entries(net), before, equal_nan=True)
    assert after[known].tobytes() == before[known].tobytes() and not np.isnan(after).any()
    assert (np.diff(fitted.history) <= 1e-12).all()
    logs = np.array([oracle.posterior(fitted.network, [], row)[1] for row in rows_of(net, data)])
    assert fitted.impossible_rows == np.isinf(logs).sum()
    assert fitted.loss == pytest.approx(-logs[np.isfinite(logs)].mean())


def test_the_unknown_rest_of_a_row_shares_what_is_left():
    net = tacita.Network()
    net.add("X", list("dcba"), cpt=[0.1, None, 0, None])
    net.add("Y", [0, 1, 2], cpt=[0.25, 0.5, None])
    data = {"X": list("dddddccca"), "Y": [0] * 9}
    fitted = tacita.fit(net, data, smoothing=0).network
    assert fitted["X"].states == tuple("dcba")
    np.testing.assert_allclose(fitted["X"].cpt, [0.1, 0.675, 0, 0.225])
    assert np.asarray(fitted["Y"].cpt).tolist() == [0.25, 0.5, 0.25]


def test_a_network_with_no_choice_left_is_completed():
    fitted = tacita.fit(pair([[0.25, None], [None, 1]], [0.5, 0.5]), {"A": ["no"], "B": ["no"]})
    assert np.asarray(fitted.network["B"].cpt).tolist() == [[0.25, 0.75], [0, 1]]


def test_shared_cpts_pool_their_counts_and_stay_shared():
    net, coin = tacita.Network(), tacita.Table()
    for name in "XY":
        net.add(name, [0, 1], cpt=coin)
    fitted = tacita.fit(net, {"X": [0, 0, 0], "Y": [0, 1, None]}, smoothing=0).network
    assert fitted["X"].cpt is fitted["Y"].cpt
    np.testing.assert_allclose(fitted["X"].cpt, [0.8, 0.2], atol=1e-4)


@pytest.mark.parametrize("column", [False, True])
def test_a_hidden_class_breaks_symmetry(column):
    true = tacita.Network()
    true.add("class", [0, 1], cpt=[0.3, 0.7])
    for i in range(5):
        true.add(f"x{i}", [0, 1], ["class"], [[0.9, 0.1], [0.15, 0.85]])
    data = tacita.sample(true, 4000, seed=0).drop(columns="class")
    net = tacita.fit(blank(true), data.assign(**{"class": None}) if column else data).network
    np.testing.assert_allclose(sorted(np.asarray(net["class"].cpt)), [0.3, 0.7], atol=0.03)


@pytest.mark.parametrize("smoothing", [0, 1])
def test_what_the_data_never_reaches_is_uniform_and_reported(smoothing):
    net = pair()
    net.add("C", [0, 1, 2], ["B"])
    net.add("D", [0, 1], ["B"])
    data = {"A": ["no"] * 4, "B": ["no", "yes", "yes", "yes"], "D": [None] * 4}
    fitted = tacita.fit(net, data, smoothing=smoothing)
    assert fitted.unlearned["B"]["values"].tolist() == [[False, False], [True, True]]
    assert fitted.unlearned_counts == {"B": 2, "C": 6, "D": 4}
    assert np.asarray(fitted.network["B"].cpt)[1].tolist() == [0.5, 0.5]
    np.testing.assert_allclose(fitted.network["C"].cpt, np.full((2, 3), 1 / 3))
    assert "B (2), C (6), D (4)" in str(fitted)


def test_complete_rows_train_above_alone():
    data = {"A": ["no", "no", "yes"], "B": ["no", "no", "yes"]}
    fitted = tacita.fit(pair(tacita.Testing()), data)
    cpt = fitted.network["B"].cpt
    np.testing.assert_allclose(cpt.above, [[0.75, 0.25], [1 / 3, 2 / 3]])
    assert np.array_equal(cpt.below, cpt.above)
    assert set(fitted.unlearned["B"]) == {"below", "log_odds"}


def test_a_gate_finds_its_threshold_by_likelihood():
    rng = np.random.default_rng(0)
    x = rng.random(3000)
    data = {
        "A": soft(x),
        "B": np.where(rng.random(3000) < np.where(x > 0.7, 0.9, 0.2), "yes", "no"),
    }
    cpt = tacita.fit(pair(tacita.Gate({"A": "yes"}), [0.5, 0.5]), data).network["B"].cpt
    assert cpt.threshold == pytest.approx(0.7, abs=0.01)
    np.testing.assert_allclose([cpt.above[1], cpt.below[1]], [0.9, 0.2], atol=0.03)


@pytest.mark.parametrize("parents", [2, 5])
@pytest.mark.parametrize("kind", ["or", "and", "max"])
def test_noisy_cpts_are_recovered(kind, parents):
    rng = np.random.default_rng(0)
    rows = [[[1, 0, 0], rng.dirichlet([6, 3, 3])] for _ in range(parents)]
    cpt, unknown = {
        "or": (tacita.NoisyOr(rng.uniform(0.2, 0.8, parents), 0.1), tacita.NoisyOr(None, None)),
        "and": (tacita.NoisyAnd(rng.uniform(0.6, 1, (parents, 2))), tacita.NoisyAnd()),
        "max": (tacita.NoisyMax(rows), tacita.NoisyMax([[[1, 0, 0], [None] * 3]] * parents)),
    }[kind]
    true = tacita.Network()
    causes = [true.add(f"c{i}", [0, 1], cpt=[0.6, 0.4]).name for i in range(parents)]
    true.add("effect", range(2 + (kind == "max")), causes, cpt)
    fitted = tacita.fit(true.replace("effect", cpt=unknown), tacita.sample(true, 12_000, seed=0))
    np.testing.assert_allclose(fitted.network["effect"].cpt, true["effect"].cpt, atol=0.04)
    assert (np.diff(fitted.history) <= 1e-12).all()


def sensor(cpt):
    net = tacita.Network()
    net.add("A", [0, 1])
    net.add("X", None, ["A"], cpt)
    return net


def test_a_gaussian_gets_each_groups_mean_and_deviation():
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=500)
    data = pd.DataFrame({"A": a, "X": 1e6 + rng.normal(300 * a, 1 + a)})
    data.loc[::7, "X"] = np.nan
    cpt = tacita.fit(sensor(tacita.Gaussian()), data).network["X"].cpt
    np.testing.assert_allclose(cpt.mean, data.groupby("A").X.mean(), rtol=1e-12)
    np.testing.assert_allclose(cpt.sd, data.groupby("A").X.std(ddof=0), rtol=1e-7)

    cpt = tacita.fit(sensor(tacita.Gaussian(mean=[1e6, None])), data).network["X"].cpt
    assert cpt.mean[0] == 1e6
    assert cpt.sd[0] == pytest.approx(np.sqrt(((data.X[a == 0] - 1e6) ** 2).mean()))


def test_a_mixture_of_gaussians_separates():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.normal(-2, 0.5, 600), rng.normal(3, 1, 1400)])
    cpt = tacita.fit(sensor(tacita.Gaussian()), {"X": x}).network["X"].cpt
    np.testing.assert_allclose(
        sorted(zip(cpt.mean, cpt.sd, strict=True)), [[-2, 0.5], [3, 1]], atol=0.1
    )


def test_one_reading_or_none_leaves_a_usable_sensor():
    fitted = tacita.fit(sensor(tacita.Gaussian()), {"A": [0, 0, 0, 1], "X": [1, 2, 3, 7]})
    assert fitted.network["X"].cpt.mean[1] == pytest.approx(7) and fitted.network["X"].cpt.sd[1] > 1
    fitted = tacita.fit(sensor(tacita.StudentT()), {"A": [0] * 3, "X": [5, 5, 5]})
    assert np.isfinite(entries(fitted.network)).all()
    assert fitted.unlearned["X"]["mean"].tolist() == [False, True]


def test_a_student_t_matches_scipy():
    x = scipy.stats.t(3, 10, 2).rvs(2000, random_state=0)
    cpt = tacita.fit(sensor(tacita.StudentT()), {"A": [0] * 2000, "X": x}).network["X"].cpt
    expected = scipy.stats.t.fit(x, 3, loc=10, scale=2)
    np.testing.assert_allclose([cpt.df[0], cpt.mean[0], cpt.scale[0]], expected, rtol=5e-3)


@pytest.mark.parametrize("df", [None, 4])
def test_a_student_t_stays_put_under_outliers(df):
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=1000)
    x = rng.normal(5 * a, 1)
    x[:30] = 1e4
    cpt = tacita.fit(sensor(tacita.StudentT(df=df)), {"A": a, "X": x}).network["X"].cpt
    np.testing.assert_allclose(cpt.mean, [0, 5], atol=0.15)
    assert (cpt.scale < 1.2).all()


def test_a_hidden_state_does_not_collapse_onto_a_rounded_reading():
    x = np.random.default_rng(0).normal(0, 1, 300).round()
    assert tacita.fit(sensor(tacita.Gaussian()), {"X": x}).network["X"].cpt.sd.min() > 0.25


def test_certain_links_can_be_relearned():
    net = pair(tacita.NoisyAnd([[0, 1]]), [0.5, 0.5])
    data = {"A": ["no", "no", "yes", "yes"], "B": ["no", "yes", "no", "yes"]}
    fitted = tacita.fit(net, data, learn="B", weights=[1, 3, 3, 1]).network
    np.testing.assert_allclose(fitted["B"].cpt.passes, [0.75, 0.25], atol=1e-4)
