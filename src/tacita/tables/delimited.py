"""CSV and its kin. Arrow parses the rows; `csv` finds the header and the line of a fault."""

import codecs
import collections
import csv
import io
import itertools
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tacita.errors import FormatError, TooLarge
from tacita.files import encoding_of
from tacita.tables.arrow import Rows, holds_any
from tacita.tables.matching import HEADER_ROWS, Matcher, is_blank
from tacita.tables.reader import Reader

MAX_ROW_BYTES = 2**22
"""Also the size of the blocks that Arrow parses, and of the head that holds the header."""

_SEPARATORS = ",;\t|"
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}


class DelimitedReader(Reader):
    def __init__(self, path: Path, label: str, matcher: Matcher, scratch: Path) -> None:
        super().__init__(label)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        self._path = path
        self._recode(scratch / "recoded.csv")
        with self._lines() as text:
            head = _head(text)
        if not any(line.strip("\ufeff \t\r\n") for line in head):
            raise FormatError(f"{label} is empty. It needs a header row that names variables.")
        bom = "\ufeff" * head[0].startswith("\ufeff")
        head[0] = head[0].removeprefix(bom)
        layouts = [_Layout(head, separator, matcher) for separator in _SEPARATORS]
        layout = max(layouts, key=lambda layout: layout.merit)
        header = "".join([bom, *head[: layout.lines]])
        if len(header) >= MAX_ROW_BYTES:
            raise self._too_long(layout.lines)
        if "\0" in header:
            raise FormatError(f"{label} is not a table that can be read. Save it as CSV in UTF-8.")
        self._separator = layout.separator
        self._header_lines = layout.lines
        self._header_bytes = len(header.encode())
        self.schema = pa.schema([(name, pa.string()) for name in layout.names])
        self.decimal = "," if layout.separator == ";" else "."
        if layout.below_title:
            self.notes.append(f"The header is on line {layout.lines}; what is above it is skipped.")

    def batches(self) -> Generator[Rows, None, None]:
        size, done = self._path.stat().st_size, 0
        quotes_checked = False
        with self._bytes() as (file, stream):
            stream.read(self._header_bytes)
            try:
                for rows in self._parse(stream):
                    if not quotes_checked and self._may_have_swallowed_rows(rows):
                        self._find_fault(strict=True)
                        quotes_checked = True
                    # Arrow reads far ahead, so the position tells little unless it is compressed.
                    done += MAX_ROW_BYTES
                    self.progress = min(done if stream is file else file.tell(), size) / size
                    yield rows
            except pa.ArrowInvalid as error:
                if "Empty CSV file" not in str(error):  # Nothing follows the header.
                    self._find_fault(strict=False)
                    raise FormatError(f"{self.label} cannot be read as CSV: {error}") from None

    def place(self, row: int) -> str:
        width = len(self.schema)
        lines = (line for line, cells in self._records(strict=False) if len(cells) == width)
        return f"{self.label}, line {next(itertools.islice(lines, row, None))}"

    def _parse(self, stream: Any) -> Iterable[Rows]:
        def on_ragged(row: Any) -> str:
            return "error" if row.text.replace(self._separator, "").strip('" \t') else "skip"

        batches: Iterable[Rows] = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=self.schema.names, block_size=MAX_ROW_BYTES, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator, newlines_in_values=True, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(default_column_type=pa.string()),
        )
        return batches

    def _may_have_swallowed_rows(self, rows: Rows) -> bool:
        """Arrow lets a quote that is never closed run on, over the rows that follow."""
        mark = f"\\{self._separator}"
        row_within = f"[\r\n]([^{mark}]*{mark}){{{min(len(self.schema), 9) - 1}}}"
        return any(
            holds_any(column, "\r\n")
            and pc.any(pc.match_substring_regex(column, row_within)).as_py()
            for column in rows.columns
        )

    def _find_fault(self, strict: bool) -> None:
        """Raise an error for the first faulty line, if there is one."""
        for line, cells in self._records(strict):
            if len(cells) != len(self.schema) and not is_blank(cells):
                raise FormatError(
                    f"{self.label}, line {line}: the row has {len(cells)} "
                    f"cell{'s' * (len(cells) != 1)}, but the header has {len(self.schema)}. Give "
                    f"each column a cell, put quotes around cells that hold {self._separator!r}, "
                    "and remove any notes beneath the table."
                )

    def _records(self, strict: bool) -> Iterator[tuple[int, list[str]]]:
        """The cells of each row beneath the header, with the line on which it starts."""
        with self._lines() as text:
            lines = iter(lambda: text.readline(MAX_ROW_BYTES), "")
            body = itertools.islice(enumerate(lines, 1), self._header_lines, None)
            records = csv.reader(
                itertools.starmap(self._bounded, body), delimiter=self._separator, strict=strict
            )
            line = self._header_lines + 1
            try:
                for cells in records:
                    yield line, cells
                    line = self._header_lines + records.line_num + 1
            except csv.Error:
                raise FormatError(
                    f"{self.label}, line {line}: a quoted cell is not closed. End it with a quote, "
                    "and double any quote within it."
                ) from None

    def _bounded(self, number: int, line: str) -> str:
        if len(line) >= MAX_ROW_BYTES:
            raise self._too_long(number)
        return line

    def _too_long(self, line: int) -> TooLarge:
        return TooLarge(
            f"{self.label}, line {line}: the row is longer than the limit of "
            f"{MAX_ROW_BYTES >> 20} MiB. Save such a table as Parquet."
        )

    def _recode(self, copy: Path) -> None:
        """Go on with a copy in UTF-8, if the file is in another encoding."""
        with self._bytes() as (_, stream):
            source = io.BufferedReader(stream)
            # Only the first block that is not plain ASCII can tell the encodings apart.
            blocks = iter(lambda: source.read(2**16), b"")
            sample = next((block for block in blocks if b"\0" in block or not block.isascii()), b"")
            if sample and b"\0" not in sample:
                sample += source.readline(MAX_ROW_BYTES)  # Do not end within a character.
        if not sample:
            return
        try:
            encoding = encoding_of(sample)
        except FormatError as error:
            raise FormatError(f"{self.label}: {error}") from None
        if encoding.startswith("utf_8"):
            collections.deque(self._decoded("utf_8"), maxlen=0)  # Only to check it.
            return
        with copy.open("w", encoding="utf-8", newline="") as file:
            file.writelines(self._decoded(encoding))
        self._path = copy

    def _decoded(self, encoding: str) -> Iterator[str]:
        line = 1
        with self._bytes() as (_, stream):
            try:
                for text in codecs.iterdecode(iter(lambda: stream.read(2**20), b""), encoding):
                    line += text.count("\n")
                    yield text
            except UnicodeDecodeError as error:
                line += error.object[: error.start].count(b"\n")
                raise FormatError(
                    f"{self.label}, line {line}: the text is cut off, or not in the encoding of "
                    "the lines before. Save the whole file as UTF-8."
                ) from None

    @contextmanager
    def _bytes(self) -> Iterator[tuple[Any, Any]]:
        """The file, and a stream of its content after any decompression."""
        with pa.OSFile(str(self._path)) as file:
            magic = file.read(4)
            file.seek(0)
            for start, compression in _COMPRESSIONS.items():
                if magic.startswith(start):
                    yield file, pa.CompressedInputStream(file, compression)
                    return
            yield file, file

    @contextmanager
    def _lines(self) -> Iterator[io.TextIOWrapper]:
        with self._bytes() as (_, stream):
            yield io.TextIOWrapper(io.BufferedReader(stream), "utf-8", newline="")


def _head(text: io.TextIOWrapper) -> list[str]:
    """Enough lines to find the header among, even if some cells span several."""
    lines: list[str] = []
    left = MAX_ROW_BYTES
    while len(lines) < 10 * HEADER_ROWS and (line := text.readline(left)):
        lines.append(line)
        left -= len(line)
    return lines


class _Layout:
    """The header that a file has if its cells are split at `separator`."""

    def __init__(self, head: list[str], separator: str, matcher: Matcher) -> None:
        records = csv.reader(head, delimiter=separator)
        rows, ends = [], []
        with suppress(csv.Error):
            for cells in itertools.islice(records, HEADER_ROWS):
                rows.append(cells)
                ends.append(records.line_num)
        rows, ends = rows or [[""]], ends or [len(head)]
        header = matcher.header(rows)
        self.separator = separator
        self.names = rows[header.row]
        self.lines = ends[header.row]
        self.below_title = not all(map(is_blank, rows[: header.row]))
        regular = sum(len(cells) == len(self.names) for cells in rows[header.row :])
        self.merit = header.confirmed, header.named, len(self.names) > 1, regular
