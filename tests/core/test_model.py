import pickle

import numpy as np
import pandas as pd
import pytest

import tacita
from tacita.model import States

BINARY = ["no", "yes"]


@pytest.fixture
def net():
    net = tacita.Network()
    net.add("A", BINARY, cpt=[0.8, 0.2])
    net.add("T", list("abc"), cpt=[0.2, 0.3, 0.5])
    return net


@pytest.mark.parametrize(
    ("states", "value", "code"),
    [
        (["FALSE", "TRUE"], True, 1),
        ([1, True], np.True_, 1),
        ([True, 1], 1, 1),
        ([2, 0], 2.0, 0),
        ([2, 0], "2", 0),
        ([2, 0], "0.0", 1),
        ([2, 0], -0.0, 1),
        (["1", "01"], "01", 1),
        (["a", "A"], " A", 1),
        (["No", "Yes"], " yes ", 1),
        (["None", "NA", "?"], "NA", 1),
        *((["None", "nan"], gap, -1) for gap in (None, np.nan, pd.NA, pd.NaT, "", " ", "NA", "?")),
    ],
)
def test_values_match_states_by_name(states, value, code):
    assert States(states).code(value) == code


@pytest.mark.parametrize(
    ("states", "value"),
    [([0, 1], True), ([False, True], 1), (BINARY, 0), (["ab", "AB"], "Ab"), ([2], 2.5)],
)
def test_values_never_match_by_position_or_by_guessing(states, value):
    with pytest.raises(tacita.DataError):
        States(states).code(value)


def test_near_rows_are_normalised_and_exact_ones_keep_their_bits(net):
    table = np.asarray(net.add("B", list("xyz"), ["A"], [[0.333] * 3, [0.1, 0.2, 0.7]]).cpt)
    np.testing.assert_allclose(table[0], 1 / 3, rtol=1e-15)
    assert table[1].tolist() == [0.1, 0.2, 0.7]


def test_nodes_given_one_object_share_it(net):
    shared = tacita.Table()
    for name in "BC":
        net.add(name, BINARY, ["A"], shared)
    net.add("D", BINARY, ["A"])
    assert net["B"].cpt is net["C"].cpt is not net["D"].cpt
    assert net.free_parameters == 1 + 2 + 2 + 2
    for twin in (
        net.replace("D", cpt=shared),
        pickle.loads(pickle.dumps(net)).replace("A", cpt=None),
    ):
        assert twin["B"].cpt is twin["C"].cpt
    assert net.replace("D", cpt=shared)["D"].cpt is net["B"].cpt
    with pytest.raises(tacita.ModelError, match="shares a CPT"):
        net.add("E", BINARY, ["T"], shared)


def test_cpts_are_immutable(net):
    for cpt in (net["A"].cpt, pickle.loads(pickle.dumps(net))["A"].cpt):
        with pytest.raises(ValueError, match="read-only"):
            np.asarray(cpt)[0] = 1
        with pytest.raises(AttributeError, match="immutable"):
            cpt.values = None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("A", BINARY), "already a node 'A'"),
        (("B", "no"), "must be a list"),
        (("B", [2, "2"]), "listed twice"),
        (("B", [0.5, 1]), "cannot be a state"),
        (("B", None), "needs a list of states"),
        (("B", BINARY, ["Z"]), "'Z' is not in the network"),
        (("B", BINARY, ["A", "A"]), "listed twice"),
        (("B", BINARY, {"A", "T"}), "a list, not a set"),
        (("B", BINARY, [], pd.Series({"yes": 0.1, "no": 0.9})), "labels.*would be ignored"),
        (("B", BINARY, ["T"], [[0.5, 0.5]] * 2), r"'B'.*shape \(2, 2\), not \(3, 2\)"),
        (("B", BINARY, ["A"], [[0.5, 0.5], [3, 1]]), "row for A=yes.*sums to 4"),
        (("B", list("xyz"), [], [0.7, 0.7, None]), "sums to 1.4"),
        (("B", BINARY, [], [1.5, -0.5]), "from 0 to 1"),
        (("B", BINARY, ["A"], [[1, 0], [1]]), "rows of equal length"),
        (("B", BINARY, [], tacita.Testing()), "root has no belief"),
        (
            ("B", BINARY, ["T"], tacita.Testing([0.5, 0.5])),
            r"threshold has shape \(2,\), not \(3,\)",
        ),
        (("B", BINARY, ["A"], tacita.Gate({"T": "a"})), "only its parents"),
        (("B", BINARY, ["A"], tacita.Gate({"A": "maybe"})), "'maybe' is not a state"),
        (("B", BINARY, ["T"], tacita.NoisyOr([0.5])), "must be binary"),
        (("B", BINARY, ["T"], tacita.NoisyAnd([[1, 1]])), r"\(2,\) states, but they have \(3,\)"),
        (("B", BINARY, ["T", "A"], tacita.Selector()), "one state for each"),
        (("B", BINARY, ["T"], tacita.Function(str.upper)), "'A' is not a state"),
        (("B", BINARY, [], tacita.NoisyOr([], 0.3)), "needs parents"),
        (("B", BINARY, ["A"], tacita.NoisyAnd(log_passes=[[0, -1e17]])), "lose their digits"),
        (("B", None, ["A"], tacita.StudentT(0, 1, 1e16)), "Use a Gaussian"),
        (("B", None, ["A"], tacita.Gaussian(0, [1, 0])), "must be positive"),
    ],
)
def test_a_bad_node_is_refused_with_its_cause(net, arguments, message):
    with pytest.raises(tacita.ModelError, match=message):
        net.add(*arguments)
    assert len(net) == 2


def test_a_table_too_large_to_spell_out_is_refused():
    net = tacita.Network()
    parents = [net.add(f"x{i}", BINARY).name for i in range(40)]
    for cpt in (None, tacita.Function(max), tacita.Testing()):
        with pytest.raises(tacita.TooLarge, match="'y'"):
            net.add("y", BINARY, parents, cpt)
