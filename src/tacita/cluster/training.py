"""Training on rows that stay on the workers. Only sums and parameters travel back."""

import itertools
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, reduce
from typing import Any, TypeVar

import dask
import numpy as np

from tacita.cluster.frames import header, in_partition, only
from tacita.errors import DataError
from tacita.learning import Chunk, Columns, Dataset, Rows
from tacita.tables import TableStream

T = TypeVar("T")


class FrameDataset(Dataset):
    """A Dask data frame, as `fit` takes it."""

    def __init__(self, frame: Any) -> None:
        self._frame, self._header = frame, header(frame)

    @property
    def header(self) -> Any:
        return self._header

    def rows(self, columns: Columns) -> Rows:
        if columns.weights is not None and not isinstance(columns.weights, str):
            raise DataError("With a Dask frame, `weights` is the name of one of its columns.")
        columns.chunks(self._header)  # Wrong column names need no worker to find them.
        needed = only(self._frame, {str(columns.weights), *(node.name for node in columns.nodes)})
        read, shared = dask.delayed(_read_partition), _whole(columns)
        partitions = enumerate(needed.to_delayed())
        return _Partitions([read(rows, number, shared) for number, rows in partitions], {})


class TableDataset(Dataset):
    """A Parquet file or a folder of them, of which each worker reads some, as `fit` takes it."""

    def __init__(self, table: TableStream) -> None:
        self._files, self._header = table.parts(), table.header

    @property
    def header(self) -> Any:
        return self._header

    def rows(self, columns: Columns) -> Rows:
        read, shared = dask.delayed(_read_file), _whole(columns)
        return _Partitions([read(_whole(file), shared) for file in self._files], {})


class _Partitions:
    """`Rows` as lists of chunks, each of which is read once and then kept by a worker.

    Args:
        sent: The tasks that the cluster already has, which samples share with their table.
    """

    def __init__(self, partitions: Sequence[Any], sent: dict[Hashable, tuple[Any, Any]]) -> None:
        self._partitions, self._sent = dask.persist(*partitions), sent

    def map(self, task: Callable[..., T], *arguments: Any) -> Iterator[T]:
        """Results are only ever added up, so each partition sends back one sum."""
        # A method is a new object each time, so it is known by its owner, which the entry keeps.
        key = id(getattr(task, "__self__", task)), getattr(task, "__name__", None)
        if key not in self._sent:
            self._sent[key] = task, dask.persist(_whole(task))[0]
        run, there, shared = dask.delayed(_summed), self._sent[key][1], _whole(list(arguments))
        sums = dask.compute(*(run(chunks, there, shared) for chunks in self._partitions))
        return itertools.chain.from_iterable(sums)

    def sample(self, share: float, seed: int) -> "_Partitions":
        """The very rows that would be drawn if the table were in this process."""
        starts = self._starts if share < 1 else [0] * len(self._partitions)
        draw = dask.delayed(_drawn)
        parts = [draw(*place, share, seed) for place in zip(self._partitions, starts, strict=True)]
        return _Partitions([dask.delayed(_joined)(*parts)], self._sent)

    @cached_property
    def _starts(self) -> list[int]:
        counts = dask.compute(*map(dask.delayed(_count), self._partitions))
        return list(itertools.accumulate(counts[:-1], initial=0))


def _whole(thing: object) -> Any:
    """An object as one node of the graph, which Dask does not look inside."""
    return dask.delayed(thing, traverse=False, pure=False)


def _read_partition(rows: Any, number: int, columns: Columns) -> list[Chunk]:
    with in_partition(number):
        return [read() for read in columns.chunks(rows)]


def _read_file(file: TableStream, columns: Columns) -> list[Chunk]:
    chunks = []
    for part in file:
        with file.placing(part.positions):
            chunks += [read() for read in columns.chunks(part.evidence)]
    return chunks


def _summed(chunks: list[Chunk], task: Callable[..., Any], arguments: list[Any]) -> list[Any]:
    return [reduce(operator.add, (task(chunk, *arguments) for chunk in chunks))] if chunks else []


def _count(chunks: list[Chunk]) -> int:
    return sum(chunk.rows for chunk in chunks)


def _drawn(chunks: list[Chunk], start: int, share: float, seed: int) -> list[Chunk]:
    # Each row takes one number from the stream, so a partition can skip to its own.
    rng = np.random.Generator(np.random.PCG64(seed).advance(start))
    return [chunk.take(np.flatnonzero(rng.random(chunk.rows) < share)) for chunk in chunks]


def _joined(*parts: list[Chunk]) -> list[Chunk]:
    return [Chunk.joined(list(itertools.chain.from_iterable(parts)))]
