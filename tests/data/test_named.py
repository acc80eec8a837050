import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tacita.data import column_names, open_source, variables_in
from tacita.errors import DataError
from tacita.model import Gaussian, Network

NET = Network()
B = NET.add("B", ["no", "yes"])
MIXED = NET.add("mixed", [1, "TRUE", "0.1", 0])
X = NET.add("x", None, ["B"], Gaussian([0, 1], [1, 1]))


def halves(values, kind):
    cut = len(values) // 2
    return [pa.array(values[:cut], kind), pa.array(values[cut:], kind)]


def polars_halves(values, dtype):
    parts = [pl.DataFrame({"v": part}).cast(dtype) for part in halves(values, pa.string())]
    return pl.concat(parts, rechunk=False)


STRING_COLUMNS = {
    "list": lambda v: {"v": v},
    "object array": lambda v: {"v": np.array(v, object)},
    "unicode array": lambda v: {"v": np.array([s or "" for s in v], str)},
    "bytes array": lambda v: {"v": np.array([(s or "").encode() for s in v], bytes)},
    "StringDType": lambda v: {"v": np.array(v, np.dtypes.StringDType(na_object=None))},
    "masked": lambda v: {"v": np.ma.array([s or "junk" for s in v], mask=[not s for s in v])},
    "series": lambda v: {"v": pd.Series(v, index=range(len(v), 0, -1))},
    "categorical": lambda v: {"v": pd.Categorical(v).add_categories(["unused junk"])},
    "pandas": lambda v: pd.DataFrame({"v": v}),
    "pandas object": lambda v: pd.DataFrame({"v": v}, dtype=object),
    "pandas python": lambda v: pd.DataFrame({"v": v}, dtype="string[python]"),
    "polars": lambda v: polars_halves(v, pl.String),
    "polars categorical": lambda v: polars_halves(v, pl.Categorical),
    "polars enum": lambda v: polars_halves(v, pl.Enum(["unused junk", *{*v} - {None}])),
    "arrow": lambda v: pa.table({"v": pa.chunked_array(halves(v, pa.string()))}),
    "arrow view": lambda v: pa.record_batch({"v": pa.array(v, pa.string_view())}),
    "arrow dictionary": lambda v: pa.table(
        {"v": pa.chunked_array([part.dictionary_encode() for part in halves(v, pa.string())])}
    ),
}


def codes_of(data, node, start=0):
    source = open_source(data, [node])
    return source.batch(start, source.rows).codes[0].tolist()


@pytest.mark.parametrize("kind", STRING_COLUMNS)
@settings(max_examples=30)
@given(seed=st.integers(0, 2**32), longest=st.sampled_from([2, 8, 9, 13, 17, 70]))
def test_every_container_of_strings_gives_the_states_positions(kind, seed, longest):
    rng = np.random.default_rng(seed)
    states = sorted(
        {"".join(rng.choice([*"aaaé"], rng.integers(longest))) + "b" for _ in range(20)}
    )
    codes = rng.integers(-1, len(states), rng.choice([1, 5, 40, 300])).tolist()
    start = int(rng.integers(len(codes)))
    data = STRING_COLUMNS[kind]([[*states, None][code] for code in codes])
    batch = open_source(data, [Network().add("v", states)]).batch(start, len(codes) + 9)
    assert batch.codes.tolist() == [codes[start:]]
    assert batch.gaps.tolist() == [-1 in codes[start:]]


@pytest.mark.parametrize("kind", STRING_COLUMNS)
@pytest.mark.parametrize("start", [10, 95])
def test_a_wrong_value_is_placed_in_the_whole_data(kind, start):
    data = STRING_COLUMNS[kind](["no"] * 97 + ["maybe", "yes", None])
    with pytest.raises(DataError) as caught:
        codes_of(data, Network().add("v", ["no", "yes"]), start)
    message = "Column 'v', row 97: 'maybe' is not a state. The states are 'no', 'yes'."
    assert str(pickle.loads(pickle.dumps(caught.value))) == message


def test_more_distinct_values_than_the_hash_table_holds():
    node = Network().add("v", range(5000))
    codes = np.random.default_rng(0).integers(5000, size=20_000)
    for column in (codes, codes.astype(str), pa.array(codes.astype(str)), codes.tolist()):
        assert codes_of({"v": column}, node) == codes.tolist()


@pytest.mark.parametrize("repeats", [1, 20])
@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda n: [True, 1, 1.0, "1", " true "] * n, [1, 0, 0, 0, 1]),
        (lambda n: pd.Series([1, True, pd.NA, pd.NaT] * n, dtype=object), [0, 1, -1, -1]),
        (lambda n: np.array([0.1, np.nan, 1] * n, np.float32), [2, -1, 0]),
        (lambda n: np.array([0, 1] * n, np.int8), [3, 0]),
        (lambda n: np.array([True] * n), [1]),
        (lambda n: pd.array([0.1, None] * n, "Float32"), [2, -1]),
        (lambda n: pd.array([0, None] * n, "Int64"), [3, -1]),
        (lambda n: pd.Categorical(np.array([0.1] * n, np.float32)), [2]),
        (lambda n: pl.Series([0.1, None, float("nan")] * n, dtype=pl.Float32), [2, -1, -1]),
        (lambda n: pl.Series([True, None] * n), [1, -1]),
        (lambda n: pl.Series([None] * n), [-1]),
        (lambda n: pa.array([0.1, None, float("nan")] * n, pa.float32()), [2, -1, -1]),
        (lambda n: pa.array([0.1, None] * n, pa.float32()).dictionary_encode(), [2, -1]),
        (lambda n: pa.array([0, None, 1] * n), [3, -1, 0]),
        (lambda n: ["NA", "?", "", " "] * n, [-1] * 4),
    ],
)
def test_values_match_states_by_name(make, expected, repeats):
    assert codes_of({"mixed": make(repeats)}, MIXED) == expected * repeats


def test_false_is_not_zero():
    with pytest.raises(DataError, match="row 20: False is not a state"):
        codes_of({"mixed": [0] * 20 + [False]}, MIXED)


LIKELIHOODS = {
    "array": lambda rows: {"B": np.array(rows, float)},
    "nested lists": lambda rows: {"B": rows},
    "frame by state": lambda rows: {"B": pd.DataFrame(rows, columns=["no", "yes"]).iloc[:, ::-1]},
    "pandas": lambda rows: pd.DataFrame(rows, columns=["B=NO", "B=yes"]).iloc[:, ::-1],
    "polars": lambda rows: pl.DataFrame(rows, schema=["B=no", "B=yes"], orient="row"),
    "polars lists": lambda rows: pl.DataFrame({"B": rows}),
    "arrow lists": lambda rows: pa.table({"B": rows}),
    "text": lambda rows: {f"B={s}": [str(r[i]) for r in rows] for i, s in enumerate(B.states)},
}


@pytest.mark.parametrize("kind", LIKELIHOODS)
def test_likelihoods(kind):
    source = open_source(LIKELIHOODS[kind]([[4.0, 1.0], [0.0, 1.0], [np.nan] * 2]), [B])
    soft, hard = source.batch(0, 3), source.batch(1, 3)
    assert soft.reals[0].tolist() == [[4, 1], [0, 1], [1, 1]]
    assert (hard.reals, hard.codes.tolist(), hard.gaps.tolist()) == ({}, [[1, -1]], [True])


@pytest.mark.parametrize("row", [[0, 2], [0, 0], [1, 1]])
def test_only_a_one_among_zeros_is_hard(row):
    assert open_source({"B": [row]}, [B]).batch(0, 1).reals[0].tolist() == [row]


@pytest.mark.parametrize("kind", LIKELIHOODS)
@pytest.mark.parametrize(
    ("entry", "cause"), [(-1.0, "negative"), (np.inf, "infinite"), (np.nan, "partly missing")]
)
def test_a_bad_likelihood_is_placed(kind, entry, cause):
    with pytest.raises(DataError, match=f"'B', row 2: .*{cause}.*'no', 'yes'"):
        open_source(LIKELIHOODS[kind]([[1.0, 2.0], [1.0, 2.0], [1.0, entry]]), [B]).batch(1, 3)


def test_the_users_likelihoods_are_left_alone():
    array = np.array([[4, 1], [np.nan, np.nan]])
    open_source({"B": array}, [B]).batch(0, 2)
    assert np.isnan(array[1]).all()


@pytest.mark.parametrize("wrap", [list, np.array, pd.array, pl.Series, pa.array])
@pytest.mark.parametrize("values", [[1.5, None] * 10, ["1.5", "NA"] * 10])
def test_readings(wrap, values):
    batch = open_source({"x": wrap(values)}, [X]).batch(0, 20)
    np.testing.assert_equal(batch.reals[0], [[1.5], [np.nan]] * 10)
    assert batch.gaps.tolist() == [True]


@pytest.mark.parametrize(
    ("data", "nodes", "message"),
    [
        ({"x": [1, "high"]}, [X], "row 1: 'high' is not a number"),
        ({"x": [1, np.inf]}, [X], "row 1: the reading inf is not finite"),
        ({"b ": ["no"]}, [B], "no column for the input 'B'. If 'b ' is meant"),
        ({"B": "no"}, [B], "needs a column"),
        ({"B": ["no"], "x": [1, 2]}, [B, X], "'x' has 2 rows, but 'B' has 1"),
        ({"B": np.ones((2, 3))}, [B], r"shape \(3,\)"),
        ({"B": [[1, 2], [1]]}, [B], "row 1: .* one number for each"),
        ({"B=no": [1]}, [B], "Add 'B=yes'"),
        ({"B=no": [1], "B=yse": [1]}, [B], "'B=yse': 'yse' is not a state"),
        ({"B": ["no"], "B=no": [1], "B=yes": [1]}, [B], "Keep one kind"),
        (pd.DataFrame([["no", "yes"]], columns=["B", "B"]), [B], "two columns for 'B'"),
        (np.zeros((2, 1), int), [B], "tacita.Codes"),
        (pl.DataFrame({"B": ["no"]}).lazy(), [B], "collect"),
    ],
)
def test_unsuitable_data_is_refused(data, nodes, message):
    with pytest.raises(DataError, match=message):
        open_source(data, nodes).batch(0, 2)


def test_other_columns_are_ignored_even_if_repeated():
    frame = pd.DataFrame([[1, "yes", 2]], columns=[0, "B", 0])
    assert column_names(frame) == ["0", "B", "0"]
    assert codes_of(frame, B) == [1]


def test_a_column_that_nearly_names_a_variable_is_not_dropped_in_silence():
    assert variables_in({"x": [], "X": [], "B=no": []}, NET) == ["x", "B"]
    with pytest.raises(DataError, match="'Mixed ' nearly names the variable 'mixed'"):
        variables_in({"x": [], "Mixed ": []}, NET)


def test_results_come_back_as_the_same_kind_of_frame():
    column, result = {"B": ["no", "yes"]}, {"A=no": np.array([0.25, 0.5])}
    indexed = open_source(pd.DataFrame(column, index=["p", "p"]), [B]).frame(result)
    assert indexed.equals(pd.DataFrame(result, index=["p", "p"]))
    for kind in (pl.DataFrame, pa.table, pa.record_batch):
        assert open_source(kind(column), [B]).frame(result).equals(kind(result))
    assert open_source(column, [B]).frame(result).equals(pd.DataFrame(result))


@pytest.mark.parametrize("dtype", [object, "category", "str"])
def test_memory_follows_the_slice_and_not_the_data(dtype):
    frame = pd.DataFrame({"B": ["no", "yes"] * 200_000}, dtype=dtype)
    open_source(frame, [B]).batch(0, 100)
    tracemalloc.start()
    open_source(frame, [B]).batch(1000, 2000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100_000


@pytest.mark.parametrize("kind", [pa.int8(), pa.uint64(), pa.float32(), pa.float64()])
def test_sliced_and_chunked_arrow_readings_keep_their_gaps(kind):
    node = Network().add("x", None, cpt=Gaussian(0, 1))
    cells = [None if i % 3 == 0 else i for i in range(30)]
    array = pa.array(cells, kind)
    for column in array, pa.chunked_array([array[:7], array[7:]]):
        found = open_source({"x": column}, [node]).batch(11, 29).reals[0]
        np.testing.assert_array_equal(found[:, 0], np.array(cells[11:29], float))
