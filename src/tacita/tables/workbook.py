"""One sheet of a workbook, read with calamine."""

import datetime
import itertools
import re
import zipfile
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import python_calamine as calamine
from xlsxwriter.utility import xl_cell_to_rowcol

from tacita.errors import FormatError, TooLarge, listing
from tacita.tables.arrow import Array, Rows
from tacita.tables.matching import HEADER_ROWS, Matcher, cell_text, is_blank
from tacita.tables.reader import Reader

MAX_UNPACKED_BYTES = 2**31
MAX_CELLS = 50_000_000

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3}\d{1,9})"')
_TYPES = {float: pa.float64(), datetime.date: pa.date32(), datetime.datetime: pa.timestamp("us")}


class WorkbookReader(Reader):
    """A column of numbers alone, or of dates alone, keeps its type. Any other is text."""

    progress = 1.0

    def __init__(self, path: Path, label: str, matcher: Matcher, sheet: str | None) -> None:
        super().__init__(label)
        try:
            self._check_size(path)
            with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
                chosen = self._choose(book, matcher, sheet)
        except (calamine.CalamineError, *_ZIP_FAULTS) as error:
            raise FormatError(
                f"{label} is cut off, damaged, locked by a password or not a workbook: {error}"
            ) from None
        rows = list(_rows(chosen))
        header = matcher.header(rows[:HEADER_ROWS]).row
        if not all(map(is_blank, rows[:header])):
            self.notes.append(f"The header is in row {header + 1}; what is above it is skipped.")
        _fill_merged(chosen, rows, header)
        self._sheet = chosen.name
        self._first_row = header + 2
        columns = zip(*rows[header:], strict=True)
        named = [(cell_text(cells[0]), _column(cells[1:])) for cells in columns]
        self._rows = pa.record_batch([column for _, column in named], [name for name, _ in named])
        self.schema = self._rows.schema

    def batches(self) -> Generator[Rows, None, None]:
        yield self._rows

    def place(self, row: int) -> str:
        return f"{self.label}, sheet {self._sheet!r}, row {self._first_row + row}"

    def _choose(self, book: Any, matcher: Matcher, wanted: str | None) -> Any:
        if wanted is not None and wanted not in book.sheet_names:
            raise FormatError(
                f"{self.label} has no sheet {wanted!r}. It has {listing(book.sheet_names)}."
            )
        visible = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        sheets = (_load(book, name) for name in (visible if wanted is None else [wanted]))
        best = max(
            (sheet for sheet in sheets if sheet.height),
            key=lambda sheet: matcher.header(list(itertools.islice(_rows(sheet), HEADER_ROWS)))[1:],
            default=None,
        )
        if best is None:
            raise FormatError(f"{self.label} is empty. It needs a header row that names variables.")
        if wanted is None and len(visible) > 1:
            self.notes.append(f"Of the sheets {listing(visible)}, only {best.name!r} is read.")
        return best

    def _check_size(self, path: Path) -> None:
        """A sheet is held as a full rectangle, so one stray, far cell could fill the memory."""
        if not zipfile.is_zipfile(path):
            return
        with zipfile.ZipFile(path) as archive:
            parts = archive.infolist()
            if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
                raise TooLarge(
                    f"{self.label} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} "
                    "GiB. Save it as CSV."
                )
            for part in (part for part in parts if part.filename.startswith("xl/worksheets/")):
                with archive.open(part) as xml:
                    extent = _EXTENT.search(xml.read(4096))
                corner = extent[1].decode() if extent else "A1"
                row, column = xl_cell_to_rowcol(corner)
                if (row + 1) * (column + 1) > MAX_CELLS:
                    raise TooLarge(
                        f"{self.label} has a sheet that reaches {corner}, beyond the limit of "
                        f"{MAX_CELLS:,} cells. Delete any stray cells, or save it as CSV."
                    )


def _load(book: Any, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _fill_merged(sheet: Any, rows: list[list[Any]], header: int) -> None:
    """A cell merged down over several rows is stored in the first, and holds for them all."""
    with suppress(calamine.MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            column = left - sheet.start[1]
            if header < top < len(rows) and 0 <= column < sheet.width:
                for row in rows[top + 1 : bottom + 1]:
                    row[column] = rows[top][column]


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """The rows from the sheet's first, without the empty columns to the left of the table."""
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
    return rows


def _column(cells: Sequence[Any]) -> Array:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {float} and all(c is None or (c.is_integer() and abs(c) < 2**53) for c in cells):
        return pa.array(cells, pa.float64()).cast(pa.int64())
    if len(kinds) == 1 and (kind := _TYPES.get(*kinds)):
        return pa.array(cells, kind)
    if kinds != {str}:
        cells = [None if c is None else cell_text(getattr(c, "value", c)) for c in cells]
    return pa.array(cells, pa.string())
