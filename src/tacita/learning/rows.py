"""The one way that training reaches data, and its implementation for a table in this process."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, Protocol, TypeVar

import numpy as np

from tacita.data.distinct import library_of
from tacita.inference.batches import map_slices
from tacita.learning.chunks import Chunk, Columns

T = TypeVar("T")

_KEPT = 2**26
"""The most bytes of chunks that are kept. The others are read again on each pass."""
_WAVE = 16
"""Chunks for each thread in one pool, which bounds the results that wait to be summed."""


class Rows(Protocol):
    """A table's chunks, wherever they are."""

    def map(self, task: Callable[..., T], *arguments: Any) -> Iterable[T]:
        """`task(chunk, *arguments)` for each chunk, always in the same order.

        All of it can be pickled. The same few task objects, which hold the circuits, come back
        throughout a fit, while the arguments are small and change. Results are only ever added
        up, so those of neighbouring chunks may come as one sum.
        """

    def sample(self, share: float, seed: int) -> "Rows":
        """One chunk that holds each row with probability `share`, which may be 1."""


class Dataset(ABC):
    """A table that is not in this process, which `fit` takes as its `data` or `validation`."""

    @property
    @abstractmethod
    def header(self) -> Any:
        """A frame with the same columns, and perhaps no rows."""

    @abstractmethod
    def rows(self, columns: Columns) -> Rows: ...


class LocalRows:
    """The chunks of a frame, a mapping or `Codes`, which are read when first needed."""

    def __init__(self, readers: Sequence[Callable[[], Chunk]], threads: int = 1) -> None:
        self._readers, self._threads = readers, threads if len(readers) >= 4 else 1
        self._kept: dict[int, Chunk] = {}
        self._room = _KEPT

    def map(self, task: Callable[..., T], *arguments: Any) -> Iterator[T]:
        for first in range(0, len(self._readers), wave := _WAVE * self._threads):

            def run(i: int, _: int, first: int = first) -> T:
                return task(self._chunk(first + i), *arguments)

            yield from map_slices(run, min(wave, len(self._readers) - first), 1, self._threads)

    def sample(self, share: float, seed: int) -> "LocalRows":
        rng = np.random.default_rng(seed)
        chunks = map(self._chunk, range(len(self._readers)))
        whole = Chunk.joined([c.take(np.flatnonzero(rng.random(c.rows) < share)) for c in chunks])
        return LocalRows([lambda: whole])

    def _chunk(self, i: int) -> Chunk:
        if (chunk := self._kept.get(i)) is None:
            chunk = self._readers[i]()
            if chunk.nbytes <= self._room:
                self._room -= chunk.nbytes
                self._kept[i] = chunk
        return chunk


def header_of(data: Any) -> Any:
    data = _as_dataset(data)
    return data.header if isinstance(data, Dataset) else data


def open_rows(data: Any, columns: Columns, threads: int) -> Rows:
    data = _as_dataset(data)
    if isinstance(data, Dataset):
        return data.rows(columns)
    return LocalRows(columns.chunks(data), threads)


def _as_dataset(data: Any) -> Any:
    if library_of(data) != "dask":
        return data
    from tacita.cluster import FrameDataset

    return FrameDataset(data)


def total(rows: Rows, task: Callable[..., T], *arguments: Any) -> T:
    """The sum of a task's results, or the one result for a sample."""
    return reduce(operator.add, rows.map(task, *arguments))
