import datetime
from contextlib import suppress

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tacita.errors import DataError, Error, FormatError, TooLarge
from tacita.tables import TableOptions, read_table
from tests.tables.support import evidence, typed


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def parquet(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return path


def test_a_workbook_as_people_lay_it_out(net, tmp_path):
    day = datetime.date(2024, 5, 1)
    rows = [
        [],
        [None, "Survey"],
        [None, "id", "n", "day", "SMOKE", "Größe", "heat"],
        [None, "007", 1, day, "yes", True, 1.5],
        [],
        [None, 8, 2, None, None, "01", "2,5"],
    ]
    path = workbook(tmp_path / "t.xlsx", About=[["smoke", "Whether they smoke"]], Data=rows, New=[])
    assert evidence(path, net) == {"smoke": [1, -1], "Größe": [2, 3], "heat": [1.5, 2.5]}
    passed = [typed(path, net, name) for name in ("id", "n", "day")]
    assert passed == [["007", "8"], [1, 2], [day, None]]
    assert "only 'Data' is read" in read_table(path, net).notes[0]


@pytest.mark.parametrize("cell", ["maybe", "#DIV/0!"])
def test_errors_name_the_sheets_own_row(cell, net, tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[[], [], ["id", "smoke"], [1, "no"], [], [2, cell]])
    with pytest.raises(DataError, match=f"sheet 'Data', row 6, column 'smoke': '{cell}' is not"):
        read_table(path, net)


def test_the_user_picks_a_sheet(net, tmp_path):
    path = workbook(tmp_path / "t.xlsx", May=[["smoke"], ["no"]], June=[["smoke"], ["yes"]])
    assert evidence(path, net, sheet="June") == {"smoke": [1]}
    with pytest.raises(FormatError, match=r"no sheet 'July'. It has 'May', 'June'"):
        read_table(path, net, TableOptions(sheet="July"))


def test_a_merged_cell_holds_for_all_its_rows(net, tmp_path):
    book = openpyxl.Workbook()
    for row in ([], [None, "id", "smoke"], [None, 1, "yes"], [None, 2], [None, 3]):
        book.active.append(row)
    book.active.merge_cells("C3:C4")
    book.save(tmp_path / "t.xlsx")
    assert evidence(tmp_path / "t.xlsx", net) == {"smoke": [1, 1, -1]}


def test_a_stray_far_cell_is_refused(net, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD9999"] = "smoke", "oops"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(TooLarge, match="reaches XFD9999"):
        read_table(tmp_path / "t.xlsx", net)


def test_parquet_keeps_its_types_and_its_empty_rows(net, tmp_path):
    columns = {
        "id": [7, None],
        "Größe": [True, None],
        "lung": pa.array(["yes", None]).dictionary_encode(),
    }
    path = parquet(tmp_path / "t.parquet", **columns)
    assert evidence(path, net) == {"Größe": [2, -1], "lung": [1, -1]}
    assert typed(path, net, "id") == [7, None]


def test_a_folder_of_parquet_files_is_one_table(net, tmp_path):
    parquet(tmp_path / "Größe=01/part.10.parquet", smoke=[None], id=[10])
    parquet(tmp_path / "Größe=01/part.2.parquet", id=[2], smoke=["yes"])
    parquet(tmp_path / "Größe=__HIVE_DEFAULT_PARTITION__/part.0.parquet", id=[11], smoke=["no"])
    (tmp_path / "_SUCCESS").touch()
    assert evidence(tmp_path, net) == {"smoke": [1, -1, 0], "Größe": [3, 3, -1]}
    assert typed(tmp_path, net, "id") == [2, 10, 11]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"smoke": ["no", "maybe"]}, r"1.parquet, row 2, column 'smoke'"),
        ({"lung": ["no"]}, r"1.parquet differs .* 'lung', 'smoke'"),
        ({"smoke": [1]}, "differ in a column's type"),
    ],
)
def test_errors_name_the_file_within_a_folder(second, message, net, tmp_path):
    parquet(tmp_path / "0.parquet", smoke=["no"] * 3)
    parquet(tmp_path / "1.parquet", **second)
    with pytest.raises(Error, match=message):
        read_table(tmp_path, net)


def test_cut_and_mutated_files_give_a_table_or_an_error(net, tmp_path, save):
    rng = np.random.default_rng(0)
    for path in (
        workbook(tmp_path / "t.xlsx", Data=[["id", "smoke"], [1, "no"]]),
        parquet(tmp_path / "t.parquet", id=[1, 2], smoke=["no", "yes"]),
    ):
        content = path.read_bytes()
        with pytest.raises(FormatError, match="cut off"):
            read_table(save(content[:-40]), net)
        for _ in range(150):
            data = bytearray(content)
            data[rng.integers(len(data))] = rng.integers(256)
            with suppress(Error):
                read_table(save(bytes(data)), net)
