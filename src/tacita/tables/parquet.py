"""A Parquet file, or a folder of them that is read as one table."""

import copy
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from tacita.errors import FormatError, listing
from tacita.tables.arrow import Rows
from tacita.tables.reader import Reader

_BATCH_CELLS = 2**21
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class ParquetReader(Reader):
    """Folders named `key=value` add a column of text, as Hive, Spark and Dask mean them to."""

    may_have_blank_rows = False

    def __init__(self, path: Path, label: str) -> None:
        super().__init__(label)
        self._root = path
        self._rows: dict[Path, int] = {}
        schemas: list[Any] = []
        for part in parquet_files(path) if path.is_dir() else [path]:
            with self._open(part) as file:
                self._rows[part] = file.metadata.num_rows
                schema = file.schema_arrow
            for key in self._partition(part):
                if key not in schema.names:
                    schema = schema.append(pa.field(key, pa.string()))
            if schemas and (odd := set(schema.names) ^ set(schemas[0].names)):
                raise FormatError(
                    f"{self._name(part)} differs from the files before it in the columns "
                    f"{listing(sorted(odd))}. Give all files of a folder the same columns."
                )
            schemas.append(schema)
        self.schema = self._common(schemas)

    def batches(self) -> Generator[Rows, None, None]:
        done, total = 0, sum(self._rows.values())
        size = max(1, _BATCH_CELLS // max(len(self.schema), 16))
        for part in self._rows:
            partition = self._partition(part)
            with self._open(part) as file:
                for rows in file.iter_batches(size):
                    rows.validate(full=True)  # Parquet does not check that text is UTF-8.
                    for key, value in partition.items():
                        if key not in rows.schema.names:
                            column = pa.repeat(pa.scalar(value, pa.string()), rows.num_rows)
                            rows = rows.append_column(key, column)
                    if rows.schema != self.schema:
                        rows = rows.select(self.schema.names).cast(self.schema)
                    done += rows.num_rows
                    self.progress = done / total
                    yield rows

    def place(self, row: int) -> str:
        for part, rows in self._rows.items():
            if row < rows:
                return f"{self._name(part)}, row {row + 1}"
            row -= rows
        raise AssertionError("the row is beyond the table")

    def parts(self) -> list["ParquetReader"]:
        """A reader for each file, with the folder's schema, that works from any directory."""
        readers = [copy.copy(self) for _ in self._rows]
        for reader, (part, rows) in zip(readers, self._rows.items(), strict=True):
            reader._root, reader._rows = self._root.absolute(), {part.absolute(): rows}
        return readers

    def _common(self, schemas: list[Any]) -> Any:
        if all(schema == schemas[0] for schema in schemas):
            return schemas[0]
        try:
            return pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise FormatError(
                f"{self.label}: its files differ in a column's type ({error}). Give it one type."
            ) from None

    def _name(self, part: Path) -> str:
        return self.label if part == self._root else str(part)

    def _partition(self, part: Path) -> dict[str, str | None]:
        folders = part.relative_to(self._root).parent.parts
        pairs = [folder.split("=", 1) for folder in folders if "=" in folder]
        return {unquote(k): None if v == _NULL_PARTITION else unquote(v) for k, v in pairs}

    @contextmanager
    def _open(self, part: Path) -> Iterator[Any]:
        try:
            # Buffered reads keep a huge row group from being loaded whole.
            with pq.ParquetFile(part, buffer_size=2**16, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise FormatError(
                f"{self._name(part)} is cut off, damaged or not Parquet: {str(error).strip()}"
            ) from None


def parquet_files(folder: Path) -> list[Path]:
    """The data files within a folder, with part.2 before part.10."""
    files = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".parquet", ".parq", ".pq", "")
        and not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
        and path.is_file()
    ]
    if not files:
        raise FormatError(f"{folder} is a folder with no Parquet files. Name a table file.")
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))
