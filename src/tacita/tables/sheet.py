"""Write a table as a workbook, in which text stays text and is never a formula or a link."""

import datetime
import math
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import xlsxwriter

from tacita.errors import TooLarge
from tacita.tables.arrow import Array, Rows, as_text

MAX_ROWS = 2**20
MAX_COLUMNS = 2**14
MAX_CHARACTERS = 2**15 - 1


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, one too few for them to read back the same."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self)


@contextmanager
def writing_sheet(path: Path, schema: Any, label: str) -> Iterator[Callable[[Rows], None]]:
    if len(schema) > MAX_COLUMNS:
        raise _beyond(label, f"{MAX_COLUMNS:,} columns")
    with tempfile.TemporaryDirectory(prefix="tacita-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(str(path), options)
        sheet = _Sheet(book, label)
        try:
            sheet.write_row(schema.names)
            yield sheet.write
        except BaseException:
            with suppress(Exception):
                book.close()  # The only way to have it close its scratch files.
            raise
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


class _Sheet:
    def __init__(self, book: Any, label: str) -> None:
        self._sheet = book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._label = label
        self._row = 0
        self._formats = {
            datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }

    def write(self, rows: Rows) -> None:
        if self._row + rows.num_rows > MAX_ROWS:
            raise _beyond(self._label, f"{MAX_ROWS:,} rows")
        for cells in zip(*map(_cells, rows.columns), strict=True):
            self.write_row(cells)

    def write_row(self, cells: Any) -> None:
        sheet, row = self._sheet, self._row
        for column, cell in enumerate(cells):
            if cell is None or cell == "":
                continue
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif isinstance(cell, float) and math.isfinite(cell):
                sheet.write_number(row, column, _Exact(cell))
            elif isinstance(cell, int) and abs(cell) < 10**15:
                sheet.write_number(row, column, cell)
            elif isinstance(cell, datetime.date) and cell.year > 1900:
                sheet.write_datetime(row, column, cell, self._formats[type(cell)])
            elif len(text := str(cell)) <= MAX_CHARACTERS:
                sheet.write_string(row, column, text)
            else:
                raise _beyond(self._label, f"{MAX_CHARACTERS:,} characters in a cell")
        self._row += 1


def _cells(column: Array) -> list[Any]:
    """Numbers, booleans and dates as such, and whatever else as text."""
    kind = column.type
    if pa.types.is_timestamp(kind) and kind.tz is None:
        column = column.cast(pa.timestamp("us"), safe=False)
    elif not any(
        test(kind)
        for test in (
            pa.types.is_floating,
            pa.types.is_integer,
            pa.types.is_boolean,
            pa.types.is_date,
        )
    ):
        column = as_text(column)
    cells: list[Any] = column.to_pylist()
    return cells


def _beyond(label: str, limit: str) -> TooLarge:
    return TooLarge(
        f"Cannot write {label}: a workbook holds at most {limit}. Write CSV or Parquet."
    )
