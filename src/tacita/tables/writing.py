"""Write a table, a batch at a time, in the format that its name's suffix gives."""

import gzip
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tacita.errors import FormatError
from tacita.files import replacing
from tacita.tables.arrow import Array, Rows, as_text, holds_any, scalar, text_of

Write: TypeAlias = Callable[[Rows], None]

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": ",", "": ","}


@contextmanager
def writing_table(target: str | os.PathLike[str] | IO[bytes], schema: Any) -> Iterator[Write]:
    """Yield a function that writes Arrow record batches of `schema`.

    A file is replaced only if the block succeeds. A stream, or `-` for standard output, gets CSV.
    """
    if not isinstance(target, str | os.PathLike) or str(target) == "-":
        stream = sys.stdout.buffer if isinstance(target, str | os.PathLike) else target
        yield _delimited(stream, schema, ",")
        stream.flush()
        return
    check_table_name(target)
    with replacing(target) as draft, _file_writer(Path(target), draft, schema) as write:
        yield write


def check_table_name(path: str | os.PathLike[str]) -> None:
    """Refuse a name that `writing_table` would, before any work is done."""
    if _separator(Path(path)) is None and Path(path).suffix.lower() not in (".parquet", ".xlsx"):
        raise FormatError(
            f"Cannot write {path}: its suffix names no table format. "
            "Use .csv or .tsv, with or without .gz after it, or .parquet or .xlsx."
        )


def _separator(path: Path) -> str | None:
    return _SEPARATORS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _file_writer(target: Path, draft: Path, schema: Any) -> AbstractContextManager[Write]:
    if separator := _separator(target):
        return _delimited_file(draft, schema, separator, target.suffix.lower() == ".gz")
    if target.suffix.lower() == ".parquet":
        return _parquet_file(draft, schema)
    from tacita.tables.sheet import writing_sheet

    return writing_sheet(draft, schema, str(target))


@contextmanager
def _parquet_file(path: Path, schema: Any) -> Iterator[Write]:
    import pyarrow.parquet as pq

    # A dictionary of probabilities costs more to build than it saves.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with (
        path.open("wb") as file,
        pq.ParquetWriter(file, schema, use_dictionary=repeating) as writer,
    ):
        yield writer.write_batch


@contextmanager
def _delimited_file(path: Path, schema: Any, separator: str, zipped: bool) -> Iterator[Write]:
    with path.open("wb") as file:
        if not zipped:
            yield _delimited(file, schema, separator)
            return
        with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
            yield _delimited(packed, schema, separator)


def _delimited(stream: IO[bytes] | gzip.GzipFile, schema: Any, separator: str) -> Write:
    """Arrow's writer quotes either every string or none, so it serves only for the latter."""
    special = f'"\r\n{separator}'
    unquoted = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="none"
    )

    def write_columns(columns: list[Array]) -> None:
        cells = list(map(as_text, columns))
        if len(cells) == 1:  # An empty line would be read as no row at all.
            cells = [_quoted(cells[0].fill_null(scalar("")), f"^$|[{special}]")]
        elif any(holds_any(text, special) for text in cells):
            cells = [_quoted(t, f"[{special}]") if holds_any(t, special) else t for t in cells]
        else:
            lines = pa.BufferOutputStream()
            pyarrow.csv.write_csv(pa.record_batch(cells, schema.names), lines, unquoted)
            stream.write(lines.getvalue())
            return
        cells[-1] = _joined([cells[-1], scalar("\n")], "")
        stream.write(text_of(_joined(cells, separator)))

    write_columns([pa.repeat(scalar(name), 1) for name in schema.names])
    return lambda rows: write_columns(rows.columns)


def _quoted(text: Array, pattern: str) -> Array:
    """Put the cells that match in quotes."""
    quoted = _joined([scalar('"'), pc.replace_substring(text, '"', '""'), scalar('"')], "")
    return pc.if_else(pc.match_substring_regex(text, pattern), quoted, text)


def _joined(cells: list[Array], separator: str) -> Array:
    return pc.binary_join_element_wise(*cells, scalar(separator), null_handling="replace")
