import math
from pathlib import Path

import pytest
from pytest import approx

import tacita


@pytest.fixture
def plain():
    net = tacita.Network()
    net.add("age=x", ["<=30", "4,1"], cpt=[0.25, 0.75])
    net.add("age", ["x=1", "(0, 5]"], ["age=x"], [[0.5, 0.5], [0.1, 0.9]])
    return net


def test_info(cli):
    assert "heat      Gaussian  (continuous)  A" in cli("info", "net.tacita").out
    info = cli("info", "net.tacita", "--json").json
    assert (info["nodes"], info["edges"], info["free_parameters"]) == (4, 3, 9)
    assert info["variables"][2]["states"] == [0, 1]
    assert info["variables"][2]["parents"] == ["B"]


@pytest.mark.parametrize(
    ("finding", "no", "yes"),
    [
        ("B=yes", 0.08, 0.18),
        (" b = YES", 0.08, 0.18),
        ("B=?", 0.8, 0.2),
        ("B=4,1", 0.8 * 3.7, 0.2 * 1.3),
        ("B=yes:1,no:4", 0.8 * 3.7, 0.2 * 1.3),
        ("C=1", 0.08, 0.18),
        ("C=1,0", 0.72, 0.02),
        ("heat=0", 0.8 / math.sqrt(2 * math.pi), 0.2 / math.sqrt(2 * math.pi * math.e)),
    ],
)
def test_query(cli, finding, no, yes):
    answer = cli("query", "net.tacita", "--target", "A", "--evidence", finding, "--json").json
    assert answer["posteriors"] == {"A": approx({"no": no / (no + yes), "yes": yes / (no + yes)})}
    assert answer["log_evidence"] == approx(math.log(no + yes))


def test_all_marginals_and_a_joint(cli):
    assert list(cli("query", "net.tacita", "--json").json["posteriors"]) == ["A", "B", "C"]
    assert "26.00%" in cli("query", "net.tacita").out
    joint = cli("query", "net.tacita", "-t", "C", "-t", "A", "--joint", "--json").json["joint"]
    assert joint["1"] == approx({"no": 0.08, "yes": 0.18})


@pytest.mark.parametrize(
    ("finding", "expected"),
    [
        ("age=x=<=30", {"age=x": "<=30"}),
        ("age=x=4,1", {"age=x": "4,1"}),
        ("age=x=1", {"age": "x=1"}),
        ("age=(0, 5]", {"age": "(0, 5]"}),
    ],
)
def test_names_may_hold_equals_signs_and_commas(cli, plain, finding, expected):
    tacita.write(plain, "odd.tacita")
    assert cli("query", "odd.tacita", "-e", finding, "--json").json["evidence"] == expected


def test_convert_then_query_with_an_evidence_file(cli, plain):
    tacita.write(plain, "odd.tacita")
    assert cli("convert", "odd.tacita", "odd.uai").err == "Wrote 2 nodes to odd.uai.\n"
    Path("odd.evid").write_text("1 0 1\n")
    answer = cli("query", "odd.uai", "-t", "1", "--evidence-file", "odd.evid", "--json").json
    assert list(answer["posteriors"]["1"].values()) == approx([0.1, 0.9])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("info gone.bif", "gone.bif"),
        ("query net.tacita -t haet", "Did you mean 'heat'"),
        ("query net.tacita -e B", "VARIABLE=STATE"),
        ("query net.tacita -e B=maybe", "The states are 'no', 'yes'"),
        ("query net.tacita -e B=1,2,3", "one number for each"),
        ("query net.tacita -e B=no -e B=yes", "twice"),
        ("query net.tacita -e B=no -e C=1", "probability zero"),
        ("query net.tacita --joint", "--target"),
        ("convert net.tacita net.bif", "'heat'"),
        ("convert net.tacita no/folder.tacita", "Cannot write"),
    ],
)
def test_errors_are_one_message_and_a_failing_status(cli, command, message):
    outcome = cli(*command.split())
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.startswith("Error: ")
    assert message in outcome.err


@pytest.mark.parametrize("command", ["info", "info --json", "query", "query --json", "query -t x"])
def test_names_cannot_drive_the_terminal(cli, command):
    net = tacita.Network()
    net.add("\x1b[2J[red]", ["\x9b1m\r", "\u202eb\x07"], cpt=[0.5, 0.5])
    tacita.write(net, "sly.tacita")
    name, *options = command.split()
    outcome = cli(name, "sly.tacita", *options)
    assert "[2J[red]" in outcome.out + outcome.err
    assert not set("\x1b\x9b\r\u202e\x07") & set(outcome.out + outcome.err)
