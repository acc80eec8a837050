import pytest

from tacita.errors import DataError
from tacita.model import Network
from tacita.tables import TableOptions, read_table
from tests.tables.support import evidence


def test_the_notes_say_how_each_column_is_used(net, save):
    path = save("id, Smoke,lung,heap\n1,yes,no,large\n")
    cases = read_table(path, net, withhold=["lung"])
    assert cases.columns == {"smoke": [" Smoke"]}
    assert cases.notes == [
        "Evidence: ' Smoke' (as 'smoke').",
        "Not used as evidence, being a target: 'lung'.",
        "Not used as evidence: 'id', 'heap'.",
        "'heap' resembles 'heat', but does not hold its states.",
    ]


def test_likelihood_columns_match_by_name(net, save):
    path = save("Smoke = Yes;id;smoke=no\n0,2;a;0,8\n;b;\n")
    assert evidence(path, net) == {"smoke": [[0.8, 0.2], [1, 1]]}


def test_an_exact_name_wins(save):
    net = Network()
    net.add("a", ["no", "yes"])
    net.add("A", ["no", "yes"])
    net.add("b=c", ["no", "yes"])
    seen = evidence(save("A , a,B=C,b=c\nyes,no,junk,yes\n"), net)
    assert seen == {"A": [1], "a": [0], "b=c": [1]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,age\n1,2\n", "no column is evidence. The columns are 'id', 'age'"),
        ("yes,no\nno,no\n", "no column is evidence"),
        ("smoker,lung\nyes,no\n", "'smoker' names no variable, but looks like 'smoke'"),
        ("lugn,smoke\n,no\n", "--rename 'lugn=lung'"),
        ("smok=no,smok=yes,lung\n1,2,no\n", "--rename 'smok=smoke'"),
        ("smoke,smoke\nno,no\n", "both hold 'smoke'"),
        ("smoke=no,lung\n1,no\n", "Add 'smoke=yes'"),
        ("smoke,smoke=no,smoke=yes\nno,1,1\n", "Keep one kind"),
        ("smoke=no,smoke=yes\n1,1\n1,-1\n", "line 3, column 'smoke': .*negative"),
        ("smoke=no,SMOKE=Yes\n1,1\n1,x\n", "line 3, column 'SMOKE=Yes': 'x' is not a number"),
    ],
)
def test_doubtful_columns_are_refused(text, message, net, save):
    with pytest.raises(DataError, match=f"table.csv.*{message}"):
        read_table(save(text), net)


def test_the_user_settles_a_near_miss(net, save):
    path = save("smoker,lung=no,lung=yes\nyes,1,0\n")
    assert evidence(path, net, ignore=["smoker"]) == {"lung": [0]}
    assert evidence(path, net, rename={"smoker": "smoke"}, ignore=["lung"]) == {"smoke": [1]}


@pytest.mark.parametrize("options", [{"ignore": ["age"]}, {"rename": {"age": "lung"}}])
def test_options_must_name_a_column(options, net, save):
    with pytest.raises(DataError, match="there is no column 'age'"):
        read_table(save("smoke\nno\n"), net, TableOptions(**options))
