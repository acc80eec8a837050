"""A circuit's answers for a Dask data frame."""

import copy
import math
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
from dask.dataframe.utils import make_meta

from tacita.data import CellError, splits
from tacita.errors import DataError
from tacita.inference import Circuit, Result


class LazyResult(Mapping[Any, Any]):
    """A `Result` whose arrays and frame are Dask's. Nothing runs until they are computed."""

    def __init__(self, empty: Result, frame: Any) -> None:
        self._empty, self._frame = empty, frame

    def __getitem__(self, output: Any) -> Any:
        shape = self._empty[output].shape[1:]
        names = tuple(output) if isinstance(output, tuple | list) else (output,)
        before = list(self)[: list(self).index(names if len(names) > 1 else names[0])]
        start = sum(math.prod(self._empty[other].shape[1:]) for other in before)
        flat = self._frame.to_dask_array()[:, start : start + math.prod(shape)]
        return flat.map_blocks(
            np.reshape,
            (-1, *shape),
            chunks=(flat.chunks[0], *shape),
            new_axis=list(range(2, len(shape) + 1)),
            meta=self._empty[output],
        )

    def __iter__(self) -> Iterator[Any]:
        return iter(self._empty)

    def __len__(self) -> int:
        return len(self._empty)

    @property
    def log_evidence(self) -> Any:
        return self._frame["log_evidence"].to_dask_array()

    def to_frame(self, *, log_evidence: bool = False) -> Any:
        """A Dask frame with the index and partitions of the one that went in."""
        return self._frame[list(self._empty.to_frame(log_evidence=log_evidence).columns)]

    def __repr__(self) -> str:
        return f"<LazyResult: {self._frame.npartitions:,} partitions of {list(self)}>"


def score(circuit: Circuit, frame: Any) -> LazyResult:
    """What `circuit(frame)` gives for a Dask data frame. Wrong column names are refused now."""
    empty = circuit(header(frame))
    scored = only(frame, set(circuit.inputs)).map_partitions(
        _score_partition,
        dask.delayed(for_workers(circuit), traverse=False),
        meta=empty.to_frame(log_evidence=True),
    )
    return LazyResult(empty, scored)


def for_workers(circuit: Circuit) -> Circuit:
    """The circuit with one thread by default, since a worker runs a task on each of its own."""
    twin = copy.copy(circuit)
    twin.threads = circuit.threads or 1
    return twin


def header(frame: Any) -> Any:
    """A pandas frame with the same columns and no rows."""
    if not isinstance(frame, dd.DataFrame):
        raise DataError(f"A Dask {type(frame).__name__} has no named columns. Pass a DataFrame.")
    return make_meta(frame)


def only(frame: Any, variables: Container[str]) -> Any:
    """The columns that could be about `variables`, so that Dask need not read the others."""

    def is_needed(name: str) -> bool:
        return name in variables or any(variable in variables for variable, _ in splits(name))

    needed = [name for name in frame.columns if is_needed(str(name))]
    return frame[needed] if needed else frame


@contextmanager
def in_partition(number: int) -> Iterator[None]:
    """Make errors about cells say which partition their row is counted in."""
    try:
        yield
    except CellError as error:
        place = f"Partition {number}, column {error.column!r}, row {error.row}"
        raise DataError(f"{place}: {error.cause}") from None


def _score_partition(rows: Any, circuit: Circuit, partition_info: Any = None) -> Any:
    with in_partition(partition_info["number"]):
        return circuit(rows).to_frame(log_evidence=True)
