import pytest

import tacita
from tests.pictures.support import groups, texts


def rows(cpt, states=("f", "t"), parents=("A", "B")):
    net = tacita.Network()
    for name in parents:
        net.add(name, ["f", "t"])
    picture = tacita.draw(net.add("X", states, list(parents), cpt))
    return [" ".join(texts(row)) for row in groups(picture, "row")], picture


@pytest.mark.parametrize(
    ("cpt", "expected"),
    [
        (
            [[[1, 0], [0.25, 0.75]], [[None, None], [1e-7, 1 - 1e-7]]],
            ["f f 1 0", "f t 0.25 0.75", "t f ? ?", "t t 1e-07 0.9999999"],
        ),
        (tacita.Gate({"B": "t"}, 0.7, [0.1, 0.9], [1, 0]), ["0.1 0.9 1 0"]),
        (tacita.NoisyOr([0.5, 0.75], 0.1), ["A 0.5", "B 0.75", "(leak) 0.1"]),
        (tacita.NoisyAnd([[0.5, 1], [0, 0.2]]), ["A f 0.5", "A t 1", "B f 0", "B t 0.2"]),
        (tacita.Function(max), ["f f f", "f t t", "t f t", "t t t"]),
    ],
)
def test_each_kind_in_its_own_terms(cpt, expected):
    assert rows(cpt)[0] == expected


def test_kinds_with_other_families():
    testing = tacita.Testing([0.5, 0.7], [[1, 0], [0.2, 0.8]], [[0.4, 0.6], [0, 1]])
    assert rows(testing, parents="A")[0] == ["f 0.5 1 0 0.4 0.6", "t 0.7 0.2 0.8 0 1"]
    gate = tacita.Gate({"A": "t"}, 0.7, [[1, 0], [0, 1]], [0.5, 0.5])
    drawn, picture = rows(gate, parents="A")
    assert drawn == ["f 1 0 0.5 0.5", "t 0 1 0.5 0.5"]
    assert "above if Pr(A=t) ≥ 0.7" in picture.svg
    assert rows(tacita.Gaussian([0, 2.5], 3), None, "A")[0] == ["f 0 3", "t 2.5 3"]
    assert rows(tacita.Selector(), parents="ABC")[0] == ["f B", "t C"]
    graded = tacita.NoisyMax([[[1, 0], [0.3, 0.7]]])
    assert rows(graded, parents="A")[0][:2] == ["A f 1 0", "A t 0.3 0.7"]
    assert rows([0.2, 0.8], parents=())[0] == ["0.2 0.8"]


def test_a_long_table_is_cut_with_a_note():
    drawn, picture = rows(None, parents="ABCDEFGHIJ")
    assert len(drawn) == 100
    assert picture.note == "Showing the first 100 of 1,024 rows."
    _, picture = rows(tacita.NoisyOr(0.5), parents=[f"p{i}" for i in range(784)])
    assert picture.note == "Showing the first 100 of 785 rows."
