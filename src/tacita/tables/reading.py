"""Open a table file against a network, and stream its rows with the evidence in them."""

import copy
import itertools
import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tacita.arrays import Ints
from tacita.data import CellError, open_source
from tacita.errors import DataError, FormatError, listing
from tacita.model import Network
from tacita.tables.arrow import Rows, blank_rows, from_numpy, is_text
from tacita.tables.matching import Matcher, TableOptions
from tacita.tables.numbers import NumberReader
from tacita.tables.reader import Reader

CHUNK_ROWS = 2**16

_DEFAULTS = TableOptions()
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Chunk:
    """A run of a table's rows.

    Attributes:
        rows: All the columns, as they were typed.
        evidence: The columns that are evidence, named as the network names them. A circuit
            takes it as its data.
        positions: For each row, what `TableStream.place` needs to find it in the file.
    """

    rows: Rows
    evidence: Rows
    positions: Ints


class TableStream:
    """A table's rows, a chunk at a time. It can be iterated once.

    Attributes:
        variables: The variables that it has evidence on, in the order of its columns.
        schema: Arrow's description of its columns.
    """

    def __init__(
        self,
        reader: Reader,
        batches: Iterator[Rows],
        matcher: Matcher,
        net: Network,
        options: TableOptions,
        withhold: Collection[str],
    ) -> None:
        first = next(batches, None)
        if first is None:
            first = pa.record_batch([pa.nulls(0, f.type) for f in reader.schema], reader.schema)
        self._reader = reader
        self._batches: Iterator[Rows] | None = itertools.chain([first], batches)
        self._empty_rows = 0
        self.schema = reader.schema
        try:
            self._match = match = matcher.match(first, withhold)
            self.variables = match.variables
            self._nodes = [net[name] for name in self.variables]
            self._names = [meaning.name for meaning in match.evidence.values()]
            open_source(self.header, self._nodes)
        except DataError as error:
            raise DataError(f"{reader.label}: {error}") from None
        self._numeric = {
            i
            for i, meaning in match.evidence.items()
            if is_text(first[i]) and (meaning.state is not None or not net[meaning.variable].states)
        }
        samples = (first[i] for i in self._numeric)
        self._numbers = NumberReader(samples, reader.decimal, options.decimal)

    @property
    def columns(self) -> dict[str, list[str]]:
        """For each variable, the columns that hold its evidence, as the file names them."""
        names = self.schema.names
        columns: dict[str, list[str]] = {variable: [] for variable in self.variables}
        for i, meaning in self._match.evidence.items():
            columns[meaning.variable].append(names[i])
        return columns

    @property
    def header(self) -> dict[str, tuple[()]]:
        """The evidence columns as the network names them, with no rows."""
        return dict.fromkeys(self._names, ())

    @property
    def progress(self) -> float:
        return self._reader.progress

    @property
    def notes(self) -> list[str]:
        """Sentences for the user on how the table has been read so far."""
        names, match = self.schema.names, self._match
        used = (
            f"{names[i]!r}" + ("" if names[i] == meaning.name else f" (as {meaning.name!r})")
            for i, meaning in match.evidence.items()
        )
        notes = [*self._reader.notes, f"Evidence: {_shortened(list(used))}."]
        if match.withheld:
            withheld = listing(names[i] for i in match.withheld)
            notes.append(f"Not used as evidence, being a target: {withheld}.")
        if others := [repr(names[i]) for i in match.others if names[i].strip()]:
            notes.append(f"Not used as evidence: {_shortened(others)}.")
        for i, variable in match.lookalikes.items():
            notes.append(f"{names[i]!r} resembles {variable!r}, but does not hold its states.")
        if self._empty_rows:
            notes.append(f"Rows of empty cells, kept with nothing observed: {self._empty_rows:,}.")
        return notes

    def place(self, position: int) -> str:
        """The file and line of one of a chunk's `positions`. It may read the file again."""
        return self._reader.place(int(position))

    @contextmanager
    def placing(self, positions: Ints) -> Iterator[None]:
        """Make errors about the cells of a chunk name the file's own line and column."""
        try:
            yield
        except CellError as error:
            names = self.schema.names
            typed = {meaning.name: names[i] for i, meaning in self._match.evidence.items()}
            column = typed.get(error.column, error.column)
            place = self.place(positions[error.row])
            raise DataError(f"{place}, column {column!r}: {error.cause}") from None

    def __iter__(self) -> Iterator[Chunk]:
        done = 0
        for batch in self._batches or _named_batches(self._reader):
            pieces = -(-batch.num_rows // CHUNK_ROWS)
            for positions in np.array_split(np.arange(batch.num_rows), pieces) if pieces else ():
                rows = batch.slice(positions[0], len(positions))
                rows, positions = self._without_blanks(rows, positions + done)
                if rows.num_rows:
                    yield Chunk(rows, self._evidence(rows, positions), positions)
            done += batch.num_rows

    def parts(self) -> list["TableStream"]:
        """A stream for each Parquet file, matched as this is, that can be pickled and reread."""
        from tacita.tables.parquet import ParquetReader

        if not isinstance(self._reader, ParquetReader):
            raise DataError(
                f"{self._reader.label} is not Parquet. A cluster needs a Parquet file, or a folder "
                "of them, that its workers see at the same path."
            )
        streams = []
        for reader in self._reader.parts():
            streams.append(stream := copy.copy(self))
            stream._reader, stream._batches = reader, None
        return streams

    def check(self, chunk: Chunk) -> None:
        """Raise an error for any cell of the chunk that does not suit its variable."""
        with self.placing(chunk.positions):
            open_source(chunk.evidence, self._nodes).batch(0, chunk.rows.num_rows)

    def _without_blanks(self, rows: Rows, positions: Ints) -> tuple[Rows, Ints]:
        """Where every column is a variable, a row of empty cells is a case, and so stays."""
        if not self._reader.may_have_blank_rows or not len(blank := blank_rows(rows)):
            return rows, positions
        names = self.schema.names
        if not any(names[i].strip() for i in self._match.others):
            self._empty_rows += len(blank)
            return rows, positions
        kept = np.delete(np.arange(rows.num_rows), blank)
        return rows.take(from_numpy(kept)), positions[kept]

    def _evidence(self, rows: Rows, positions: Ints) -> Rows:
        with self.placing(positions):
            columns = [
                self._numbers.column(rows[i], meaning.name) if i in self._numeric else rows[i]
                for i, meaning in self._match.evidence.items()
            ]
        return pa.record_batch(columns, names=self._names)


@dataclass(frozen=True)
class Cases:
    """The evidence in a whole table, with every cell checked.

    Attributes:
        data: An Arrow table, named as the network names things, for `fit` or a circuit.
        columns: For each variable that has evidence, the file's names for its columns.
        notes: Sentences for the user on how the table was read.
    """

    data: Any
    columns: dict[str, list[str]]
    notes: list[str]


@contextmanager
def open_table(
    path: str | os.PathLike[str],
    net: Network,
    options: TableOptions = _DEFAULTS,
    withhold: Collection[str] = (),
) -> Iterator[TableStream]:
    """Open a table file, a folder of Parquet files, or standard input (`-`), to stream it.

    The format is told from the content. Columns for the variables `withhold` are not evidence.
    """
    label = "Standard input" if str(path) == "-" else str(path)
    matcher = Matcher(net, options)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tacita-")))
        with _naming(label):
            reader = _reader(_on_disk(path, scratch), label, matcher, options, scratch)
        batches = stack.enter_context(closing(_named_batches(reader)))
        yield TableStream(reader, batches, matcher, net, options, withhold)


def read_table(
    path: str | os.PathLike[str],
    net: Network,
    options: TableOptions = _DEFAULTS,
    withhold: Collection[str] = (),
) -> Cases:
    """Read all the evidence in a table. The arguments are those of `open_table`."""
    with open_table(path, net, options, withhold) as table:
        batches = []
        for chunk in table:
            table.check(chunk)
            columns = [c.dictionary_encode() if is_text(c) else c for c in chunk.evidence.columns]
            batches.append(pa.record_batch(columns, names=chunk.evidence.schema.names))
    if not batches:
        raise DataError(f"{path} has no rows beneath its header.")
    return Cases(pa.Table.from_batches(batches).combine_chunks(), table.columns, table.notes)


def _on_disk(path: str | os.PathLike[str], scratch: Path) -> Path:
    """A path that can be read more than once, which a pipe cannot."""
    if str(path) != "-" and (Path(path).is_file() or Path(path).is_dir()):
        return Path(path)
    copy = scratch / "input"
    with ExitStack() as stack:
        source = (
            sys.stdin.buffer if str(path) == "-" else stack.enter_context(Path(path).open("rb"))
        )
        shutil.copyfileobj(source, stack.enter_context(copy.open("wb")))
    return copy


def _reader(
    path: Path, label: str, matcher: Matcher, options: TableOptions, scratch: Path
) -> Reader:
    magic = b"PAR1"
    if not path.is_dir():
        with path.open("rb") as file:
            magic = file.read(4)
    if magic in _WORKBOOK_MAGIC:
        from tacita.tables.workbook import WorkbookReader

        return WorkbookReader(path, label, matcher, options.sheet)
    if options.sheet is not None:
        raise FormatError(f"{label} is not a workbook, so it has no sheet {options.sheet!r}.")
    if magic == b"PAR1":
        from tacita.tables.parquet import ParquetReader

        return ParquetReader(path, label)
    from tacita.tables.delimited import DelimitedReader

    return DelimitedReader(path, label, matcher, scratch)


def _named_batches(reader: Reader) -> Any:
    with _naming(reader.label):
        yield from reader.batches()


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FormatError(f"Cannot read {label}: {error.strerror or error}.") from None


def _shortened(items: list[str], most: int = 40) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
