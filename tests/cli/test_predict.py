import math
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tacita.tables import reading, scoring

PREDICT = ("predict", "net.tacita", "t.csv", "--target", "A")


def test_own_columns_as_typed_then_probabilities(cli):
    outcome = cli(*PREDICT, table='id, b,A\n007,Yes,junk\n"x,y",,no\n')
    header, first, second = outcome.rows
    assert header == ["id", " b", "A", "A=no", "A=yes"]
    assert (first[:3], second[:3]) == (["007", "Yes", "junk"], ["x,y", "", "no"])
    assert [float(p) for p in first[3:] + second[3:]] == approx([4 / 13, 9 / 13, 0.8, 0.2], 1e-15)
    assert outcome.err.splitlines() == [
        "Evidence: ' b' (as 'B').",
        "Not used as evidence, being a target: 'A'.",
        "Not used as evidence: 'id'.",
    ]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("o.csv", pd.read_csv),
        ("o.parquet", pd.read_parquet),
        ("o.xlsx", partial(pd.read_excel, engine="openpyxl")),
    ],
)
def test_rows_keep_their_order_across_chunks(cli, monkeypatch, name, read):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 100)
    monkeypatch.setattr(scoring, "_ANSWERS_AT_ONCE", 64)
    heat = np.random.default_rng(0).normal(size=450)
    table = "id;heat\n" + "".join(f"{i};{x}\n" for i, x in enumerate(heat)).replace(".", ",")
    summary = cli(*PREDICT, "-o", name, "--json", table=table).json
    assert (summary["rows"], summary["evidence"]) == (450, {"heat": ["heat"]})
    scored = read(name)
    assert scored["id"].astype(int).tolist() == list(range(450))
    assert scored["A=yes"].to_numpy() == approx(1 / (1 + 4 * np.exp(0.5 - heat)))


def test_impossible_rows_are_reported_once_and_left_empty(cli, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 2)
    outcome = cli(*PREDICT, "-q", "--log-evidence", table="B,C\nno,0\n\nno,1\nyes,0\n")
    assert outcome.status == 0
    assert float(outcome.rows[1][4]) == approx(math.log(0.74))
    assert [row[2:] for row in outcome.rows[2:]] == [["", "", "-inf"]] * 2
    assert outcome.err.splitlines() == [
        "Warning: impossible evidence in 2 rows, first at t.csv, line 4. "
        "Such rows have empty probabilities."
    ]


def test_several_targets_with_soft_and_fixed_evidence(cli):
    (row,) = cli(*PREDICT, "-t", "c", "-e", "heat=0.5", "--json", table="B=no,B=yes\n4,1\n").json
    assert row["A=yes"] == approx(0.26 / 3.22)
    assert row["C=1"] == approx(0.26 / 3.22)


def test_a_header_alone_gives_a_header(cli):
    assert cli(*PREDICT, table="B\n").out == "B,A=no,A=yes\n"
    assert cli(*PREDICT, "--json").json == []


def test_renaming_and_ignoring(cli):
    outcome = cli(*PREDICT, "--rename", "x=y=B", "--ignore", "C", table="x=y,C\nyes,0\n")
    assert float(outcome.rows[1][3]) == approx(9 / 13)


def test_the_input_may_be_the_output(cli):
    cli(*PREDICT, "-o", "t.csv", table="B\nyes\n")
    assert pd.read_csv("t.csv")["A=yes"].tolist() == approx([9 / 13])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("B\n" + "no\n" * 70_000 + "maybe\n", [], "t.csv, line 70002, column 'B': 'maybe'"),
        ("A,id\nno,1\n", [], "no column is evidence"),
        ("B,A=no\nno,1\n", [], "already has the columns 'A=no'"),
        ("B\nno\n", ["-e", "B=no"], "both --evidence and a column"),
        ("B\nno\n", ["-t", "heat"], "continuous"),
    ],
    ids=["late fault", "no evidence", "clash", "evidence twice", "continuous target"],
)
def test_a_failed_run_leaves_the_old_output(cli, table, options, message):
    Path("old.csv").write_text("old")
    outcome = cli(*PREDICT, "-o", "old.csv", *options, table=table)
    assert outcome.status == 1
    assert message in outcome.err
    assert Path("old.csv").read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"net.tacita", "old.csv", "t.csv"}


def test_on_a_terminal_cells_are_harmless_and_progress_shows(cli, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert cli(*PREDICT, table="note,B\n\x1b[2J,no\n").rows[1][0] == r"\x1b[2J"
    assert "0% |" in cli(*PREDICT, "-o", "o.csv").err
