import csv
import datetime
import gzip
import io

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tacita.errors import FormatError, TooLarge
from tacita.tables import sheet, writing_table

TEXT = ["007", "=1+1", "a,b", 'q"', "two\nlines", "tab\t", "<r>x</r>", "http://a.b", " é ", "{=A1}"]
NUMBERS = [*np.random.default_rng(0).random(7) ** 9, 0.1 + 0.2, 5e-324, None]
ROWS = pa.record_batch({"=text, too": TEXT, "p": NUMBERS})


def write(target, rows=ROWS):
    with writing_table(target, rows.schema) as append:
        append(rows[:3])
        append(rows[3:])
    return target


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "T.CSV.GZ"])
def test_delimited_text_reads_back_exactly(name, tmp_path):
    opener = gzip.open if name.endswith("GZ") else open
    with opener(write(tmp_path / name), "rt", newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, delimiter="\t" if "tsv" in name else ",")
    assert header == ROWS.schema.names
    assert [text for text, _ in rows] == TEXT
    assert [float(p) if p else None for _, p in rows] == NUMBERS


def test_only_cells_that_need_quotes_get_them():
    rows = pa.record_batch({"a": ["007", "x,y", None], "b": [[1], None, []], "c": [b"\xff"] * 3})
    assert write(io.BytesIO(), rows).getvalue() == b'a,b,c\n007,[1],ff\n"x,y",,ff\n,[],ff\n'


def test_a_lone_empty_cell_is_still_a_row():
    assert write(io.BytesIO(), pa.record_batch({"a": ["x", None]})).getvalue() == b'a\nx\n""\n'


def test_parquet_reads_back_exactly(tmp_path):
    assert pq.read_table(write(tmp_path / "t.parquet")).to_pydict() == ROWS.to_pydict()


def test_text_in_a_workbook_stays_text(tmp_path):
    header, *rows = openpyxl.load_workbook(write(tmp_path / "t.xlsx")).active.iter_rows()
    assert [(cell.value, cell.data_type) for cell in header] == [("=text, too", "s"), ("p", "s")]
    assert [(cell.value, cell.data_type) for cell, _ in rows] == [(text, "s") for text in TEXT]
    assert [cell.value for _, cell in rows] == NUMBERS


def test_a_workbook_keeps_dates_and_long_integers(tmp_path):
    noon = datetime.datetime(2024, 5, 1, 12)
    rows = pa.record_batch({"when": [noon], "id": [2**60 + 1], "n": [3], "ok": [True]})
    values = list(openpyxl.load_workbook(write(tmp_path / "t.xlsx", rows)).active.values)
    assert values[1] == (noon, str(2**60 + 1), 3, True)


@pytest.mark.parametrize("cells", [["x"] * 9, ["x" * 40_000]])
def test_what_a_workbook_cannot_hold_is_refused(cells, tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_ROWS", 9)
    with pytest.raises(TooLarge, match="Write CSV or Parquet"):
        write(tmp_path / "t.xlsx", pa.record_batch({"a": cells}))


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_a_failure_leaves_the_old_file(name, tmp_path):
    path = tmp_path / name
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), writing_table(path, ROWS.schema) as append:
        append(ROWS)
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(FormatError, match="names no table format"):
        write(tmp_path / "t.xls")
