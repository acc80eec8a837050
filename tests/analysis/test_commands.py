"""Each question from the command line. The fixture's docstring gives the network."""

import math
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import tacita
from tests.cli.conftest import cli

__all__ = ["cli"]

A_GIVEN_B = 0.18 / 0.26


def test_most_probable_case(cli):
    answer = cli("most-probable", "net.tacita", "-e", "c=1", "--json").json
    assert answer["states"] == {"A": "yes", "B": "yes"}
    assert answer["log_probability"] == pytest.approx(math.log(A_GIVEN_B))
    assert answer["log_joint"] == pytest.approx(math.log(0.18))
    assert cli("most-probable", "net.tacita", "--over", "B").out.split()[:4] == [
        *("B", "no", "probability", "0.74")
    ]
    assert "table" in cli("most-probable", "net.tacita", "-o", "out.csv").err


def test_most_probable_table(cli):
    run = cli("most-probable", "net.tacita", "t.csv", table="id,B,C\n007,,1\n8,no,1\n9,no,\n")
    assert [row[:6] for row in run.rows] == [
        ["id", "B", "C", "best_A", "best_B", "best_C"],
        ["007", "", "1", "yes", "yes", "1"],
        ["8", "no", "1", "", "", ""],
        ["9", "no", "", "no", "no", "0"],
    ]
    assert float(run.rows[1][6]) == pytest.approx(math.log(A_GIVEN_B)) and run.rows[2][6] == ""
    assert "impossible evidence in 1 row, first at t.csv, line 3" in run.err
    bad = cli("most-probable", "net.tacita", "t.csv", "-o", "out.csv", table="B\nno\nmaybe\n")
    assert bad.status == 1 and "line 3" in bad.err and not Path("out.csv").exists()


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_samples_can_be_read_back(cli, name):
    written = cli("sample", "net.tacita", "-n", 50, "-e", "C=1", "-o", name, "--json")
    assert written.json == {"output": name, "rows": 50}
    rows = cli("most-probable", "net.tacita", name, "--over", "B", "--json").json
    assert [row["best_B"] for row in rows] == ["yes"] * 50


def test_samples_are_those_of_the_library(cli):
    cli("sample", "net.tacita", "-n", 20, "--seed", 3, "-o", "out.parquet")
    expected = tacita.sample(tacita.read("net.tacita"), 20, seed=3)
    assert pq.read_table("out.parquet").to_pydict() == expected.to_dict("list")
    assert cli("sample", "net.tacita", "-n", 0).rows == [["A", "B", "C", "heat"]]


def test_intervene(cli):
    posteriors = cli("intervene", "net.tacita", "--set", "B=yes", "--json").json["posteriors"]
    assert posteriors["A"]["yes"] == pytest.approx(0.2) and posteriors["C"]["1"] == 1
    cli("intervene", "net.tacita", "--set", "B=yes", "--set", "A=no", "-o", "done.tacita")
    assert tacita.read("done.tacita")["B"].parents == ()
    assert cli("intervene", "net.tacita", "--set", "B=").status == 1


def test_estimate(cli):
    answer = cli("estimate", "net.tacita", "-t", "A", "-e", "B=yes", "--json").json
    assert abs(answer["estimate"]["yes"] - A_GIVEN_B) < 4 * answer["standard_error"]["yes"] < 0.01
    assert "100,000 effective samples" in cli("estimate", "net.tacita", "-t", "A").out


def test_structure(cli):
    question = "d-separated", "net.tacita", "--from", "A", "--to", "C"
    assert cli(*question).out == "A and C are not d-separated.\n"
    assert cli(*question, "--given", "b", "--json").json["d_separated"] is True
    assert cli("markov-blanket", "net.tacita", "A").out == "B\nheat\n"
    assert cli("independencies", "net.tacita", "C").out == "C ⊥ A, heat | B\n"
    assert len(cli("independencies", "net.tacita", "--json").json["independencies"]) == 3


def test_guarantees(cli):
    assert cli("guarantees", "net.tacita", "-t", "C", "-e", "B=yes").out.splitlines() == [
        "C is certainly 1.",
        "Inputs that cannot affect the answer: A, heat.",
    ]
    options = "-t", "C", "--input", "A", "--observed", "B", "--learn", "C", "--json"
    claims = cli("guarantees", "net.tacita", *options).json
    assert (claims["irrelevant"], claims["forced"]) == (["A"], {})


def test_explain_and_conflict(cli):
    why = cli("explain", "net.tacita", "-t", "A=no", "-e", "B=yes", "--json").json
    assert why["contributions"][0]["change"] == pytest.approx(1 - A_GIVEN_B - 0.8)
    assert list(why["informative"]) == ["heat", "C"]
    assert "adds to Pr(A=yes)" in cli("explain", "net.tacita", "-t", "A", "-e", "B=yes").out
    clash = "-e", "A=yes", "-e", "B=no", "-e", "C=1"
    assert cli("conflict", "net.tacita", *clash).out == "Impossible: B=no, C=1\n"
    assert cli("conflict", "net.tacita", "-e", "B=no", "--json").json["possible"] is True
    assert "B=no, C=1 cannot all hold" in cli("explain", "net.tacita", "-t", "A", *clash).err


def test_decisions(cli):
    tacita.write(tacita.examples.figure_3b(), "tests.tacita")
    assert len(cli("decisions", "tests.tacita", "--json").json["decisions"]) == 6
    assert cli("decisions", "tests.tacita").out.startswith("B takes ")
    assert cli("decisions", "net.tacita").out == "The network has no tests.\n"


def test_sensitivity_and_smallest_change(cli):
    lines = cli("sensitivity", "net.tacita", "-t", "B=yes").out.splitlines()
    assert lines[0] == "Pr(B=yes) = 0.26" and len(lines) == 6
    assert lines[-1].split() == ["Pr(B=yes", "|", "A=yes)", "0.9", "+0.2"]
    slopes = cli("sensitivity", "net.tacita", "-t", "B=yes", "--json").json["slopes"]
    assert slopes["A"]["values"] == pytest.approx([-0.8, 0.8])

    question = "smallest-change", "net.tacita", "-t", "B=yes", "--value"
    assert cli(*question, 0.5, "--among", "A", "-o", "new.tacita").status == 0
    assert tacita.query(tacita.read("new.tacita"), "B")["yes"] == pytest.approx(0.5)
    assert cli(*question, 0.5, "--among", "A", "--json").json["change"][
        "new_value"
    ] == pytest.approx(0.5)
    assert cli(*question, 1, "--json").json["change"] is None
    assert cli(*question, 1, "-o", "none.tacita").status == 1


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("query net.tacita -t A -e B=yes --memory 1", "raise --memory"),
        ("intervene net.tacita --set B=yes --memory 1", "raise --memory"),
        ("sample net.tacita -n 1000000 --memory 1M", "Draw fewer at a time"),
        ("sensitivity net.tacita -t A", "such as 'A=no'"),
        ("most-probable net.tacita t.csv -e B=yes", "pass --ignore 'B'"),
    ],
)
def test_a_remedy_is_in_the_terms_of_the_command(cli, command, remedy):
    run = cli(*command.split(), table="B\nno\n")
    assert run.status == 1 and remedy in run.err


def test_help_lists_the_commands_in_order_with_whole_summaries(cli):
    listed = cli("--help").out.partition("Commands:")[2]
    assert "..." not in listed
    assert listed.index("  conflict ") < listed.index("  convert ") < listed.index("  explain ")
