"""What `fit` promises whatever it trains for: options, reports and errors."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import tacita
from tacita import examples
from tacita.learning import Dataset, UnusedRowsWarning, kernels, rows, search, training
from tests.learning.support import blank, entries, pair, soft, with_gaps

TARGETS = pytest.mark.parametrize("target", [None, "rain"])
NET = blank(examples.cloudy_sprinkler())


@pytest.fixture(scope="module")
def data():
    frame = tacita.sample(examples.cloudy_sprinkler(), 20_000, seed=0)
    return with_gaps(frame, 0.3).assign(rain=frame.rain)


@TARGETS
def test_a_seed_reproduces_whatever_the_threads(data, target):
    net = NET.replace("wet", cpt=tacita.Testing())
    one, two, other = (
        entries(tacita.fit(net, data, target, seed=seed, threads=n, steps=20, restarts=2).network)
        for seed, n in [(1, 1), (1, 2), (2, 1)]
    )
    assert one.tobytes() == two.tobytes() != other.tobytes()


@TARGETS
def test_weights_count_as_repeats(data, target):
    few = data[:200].assign(n=np.arange(200) % 4)
    repeated = few.loc[few.index.repeat(few.n)]
    expected = tacita.fit(NET, repeated, target)
    for weights in ("n", few.n.to_numpy()):
        assert tacita.fit(NET, few, target, weights=weights).loss == pytest.approx(expected.loss)


@TARGETS
def test_codes_give_the_same_network(data, target):
    codes = np.stack([data[node.name].cat.codes[:500] for node in NET], axis=1)
    named, coded = (tacita.fit(NET, d, target) for d in (data[:500], tacita.Codes(codes)))
    assert np.array_equal(entries(named.network), entries(coded.network))


@TARGETS
def test_validation_keeps_the_best_and_stops(data, target):
    options = {"smoothing": 0.001, "restarts": 1}
    free = tacita.fit(NET, data[:25], target, **options)
    checked = tacita.fit(NET, data[:25], target, validation=data[1000:2000], patience=2, **options)
    assert checked.validation_loss == pytest.approx(min(checked.validation_history))
    assert len(checked.validation_history) == len(checked.history) < len(free.history)


@TARGETS
@pytest.mark.parametrize("after", [4, 30])
def test_an_interrupt_keeps_the_best_so_far(data, target, after, monkeypatch):
    report, calls = search.Search.report, []

    def interrupted(self):
        calls.append(report(self))
        if len(calls) == after:
            raise KeyboardInterrupt

    monkeypatch.setattr(search.Search, "report", interrupted)
    fitted = tacita.fit(NET, data[:500].drop(columns="cloudy"), target)
    assert fitted.interrupted and fitted.network.unknown_entries == 0
    assert fitted.loss <= fitted.history[0] and "interrupted" in str(fitted)


class Remote(Dataset):
    """Rows behind a boundary that only pickles cross."""

    def __init__(self, frame, local=None):
        self.frame, self.local = frame, local

    @property
    def header(self):
        return self.frame[:0]

    def rows(self, columns):
        return Remote(None, rows.open_rows(self.frame, pickle.loads(pickle.dumps(columns)), 1))

    def map(self, *call):
        return pickle.loads(pickle.dumps(list(self.local.map(*pickle.loads(pickle.dumps(call))))))

    def sample(self, share, seed):
        return Remote(None, self.local.sample(share, seed))


@TARGETS
def test_rows_may_live_elsewhere_and_exceed_the_sample(data, target, monkeypatch):
    monkeypatch.setattr(training, "_SAMPLE_ROWS", 1000)
    net = NET.replace("wet", cpt=tacita.Testing())
    here, there = (tacita.fit(net, d, target, steps=20, restarts=2) for d in (data, Remote(data)))
    assert np.array_equal(entries(here.network), entries(there.network))
    assert there.rows == len(data)


def test_every_row_counts_when_the_table_exceeds_the_sample(data, monkeypatch):
    expected = tacita.fit(NET, data, "rain").loss
    monkeypatch.setattr(training, "_SAMPLE_ROWS", 200)
    assert tacita.fit(NET, data, "rain").loss == pytest.approx(expected, abs=1e-5)


def test_memory_does_not_follow_the_table(monkeypatch):
    monkeypatch.setattr(rows, "_KEPT", 2**16)
    codes = tacita.Codes(np.random.default_rng(0).integers(2, size=(10**6, 4), dtype=np.int8))
    tacita.fit(NET, tacita.Codes(codes.array[:9000]))
    tracemalloc.start()
    tacita.fit(NET, codes, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < codes.array.nbytes / 2


def test_likelihoods_may_appear_late_in_a_table():
    x = np.append(np.arange(5000) % 2, 0.5)
    fitted = tacita.fit(pair(), {"A": soft(x), "B": np.where(x == 1, "yes", "no")}, "B")
    assert fitted.rows == 5001 and fitted.loss < 0.001


def test_learn_frees_the_nodes_named():
    net, data = pair([[1, 0], [0.5, 0.5]], [0.9, 0.1]), {"A": ["no", "yes"], "B": ["yes", "yes"]}
    fitted = tacita.fit(net, data, learn=["B"]).network
    assert fitted["A"].cpt is net["A"].cpt
    np.testing.assert_allclose(fitted["B"].cpt, [[1 / 3, 2 / 3]] * 2)
    np.testing.assert_allclose(tacita.fit(net, data, learn="all").network["A"].cpt, [0.5, 0.5])


def test_rows_that_cannot_be_used_are_counted_and_reported():
    net = pair([[1, 0], [None, None]])
    data = {"A": ["no", "no", "yes", "yes", "yes"], "B": ["no", "yes", "no", "yes", None]}
    with pytest.warns(
        UnusedRowsWarning, match="Of 5 rows in the data, 1 have no label and 1 have prob"
    ):
        fitted = tacita.fit(net, data, "B")
    assert (fitted.rows, fitted.unlabelled_rows, fitted.impossible_rows) == (3, 1, 1)
    with pytest.warns(UnusedRowsWarning, match="1 have probability zero"):
        fitted = tacita.fit(net, data, smoothing=0)
    np.testing.assert_allclose(fitted.network["A"].cpt, [0.25, 0.75])


ROWS = {"A": ["no", "yes"], "B": ["no", "yes"]}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (ROWS | {"B": ["no", "maybe"]}, {"target": "B"}, "'B', row 1: 'maybe' is not a state"),
        ({"A": ["no"]}, {"target": "B"}, "no column for the target 'B'"),
        (ROWS, {"target": "C"}, "no variable 'C'"),
        (ROWS | {"B": [None, None]}, {"target": "B"}, "no usable rows"),
        (pd.DataFrame({"A": [], "B": []}), {}, "no usable rows"),
        ({"A": [None], "B": [None]}, {}, "no usable rows"),
        ({"A": ["no"], "B": ["yes"]}, {}, "every one impossible"),
        ({"A": ["no"], "B": ["yes"]}, {"target": "B"}, "every one impossible"),
        ({"other": [1]}, {}, "No column of the data names a variable"),
        (ROWS, {"weights": [1, -1]}, "row 1: the weight is -1"),
        (ROWS, {"weights": [1, None]}, "row 1: the weight is nan"),
        (ROWS, {"weights": [1]}, "1 weights for 2 rows"),
        (ROWS, {"weights": [0, 0]}, "no usable rows"),
        (ROWS, {"weights": "n"}, "no column"),
        (ROWS, {"target": "B", "given": {"B": "no"}}, "both a target and `given`"),
        (ROWS, {"target": "B", "inputs": ["A", "B"]}, "both a target and an input"),
        (ROWS, {"learn": ["C"]}, "no variable 'C'"),
        (ROWS, {"smoothing": -1}, "`smoothing` is a finite number"),
        (ROWS, {"steps": 0.5}, "`steps` is a whole number"),
        (ROWS, {"validation": {"A": ["no"]}}, "no column"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(tacita.DataError, match=message):
        tacita.fit(pair([[1, 0], [None, None]]), data, **options)


def test_nothing_to_learn_is_an_error():
    with pytest.raises(tacita.ModelError, match="learn='all'"):
        tacita.fit(examples.sprinkler(), {"rain": ["no"]})


def test_minibatches_follow_the_weights_in_a_random_order():
    picks = np.empty(8000, int)
    kernels.draw_rows(np.array([0.125, 0.5, 1.0]), 0.5, 7, picks)
    assert np.bincount(picks).tolist() == [1000, 3000, 4000]
    np.testing.assert_allclose(picks.reshape(8, -1).mean(axis=1), 1.375, atol=0.08)
