"""Read a slice of one column as codes or as numbers. Only its distinct values meet Python."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tacita.arrays import Floats
from tacita.data.distinct import FEW_CELLS, Column, distinct, floats_of_arrow, library_of
from tacita.data.evidence import reading
from tacita.data.kernels import Indices, translate
from tacita.data.source import BadCell
from tacita.errors import DataError, listing
from tacita.model import Node
from tacita.model.states import MISSING, States

_UNMATCHED = -2


def encode(column: Column, states: States, codes: Indices) -> bool:
    """Write the code of each cell's state into `codes`, and say whether any is missing."""
    indices, values = distinct(column)
    if len(values) > FEW_CELLS:
        table = _match_many(values, indices, states)
    elif indices is None:
        codes[:] = found = _convert(values, indices, states.code)
        return MISSING in found
    else:
        table = np.array([MISSING, *_convert(values, indices, states.code)], np.int32)
    codes[:] = np.arange(len(codes)) if indices is None else indices
    return translate(codes, table)


def numbers(column: Column) -> Floats:
    """The cells as floats, with NaN for a missing one."""
    if (library := library_of(column)) in ("polars", "pyarrow") and _is_numeric(column):
        column = floats_of_arrow(column) if library == "pyarrow" else np.asarray(column)
    if getattr(getattr(column, "dtype", None), "kind", "O") in "biuf":
        if isinstance(column, np.ndarray):
            floats: Floats = column.astype(np.float64, copy=False)
            return np.ma.filled(floats, np.nan) if hasattr(floats, "mask") else floats
        return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))
    if isinstance(column, list | tuple):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            return np.fromiter(column, np.float64, len(column))
    indices, values = distinct(column)
    found = _convert(values, indices, reading)
    return np.array(found, np.float64) if indices is None else np.array([*found, math.nan])[indices]


def holds_rows(column: Column) -> bool:
    """Whether each cell is itself a row of numbers, as a likelihood is."""
    if isinstance(column, np.ndarray) and (column.ndim > 1 or column.dtype.kind != "O"):
        return column.ndim > 1
    if isinstance(column, list | tuple | np.ndarray):
        for cell in column:
            if cell is not None:
                return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0
        return False
    library = library_of(column)
    if library == "pyarrow":
        return hasattr(column.type, "value_field")  # Only the list types have one.
    return library == "polars" and hasattr(column.dtype, "inner")


def rows_of_numbers(column: Column, node: Node) -> Floats:
    """A column that `holds_rows` as an array (rows, states), or (rows, 1) if continuous."""
    width = node.size or 1
    expected = f"one number for each of the states {listing(node.states)}"
    expected = expected if node.states else "one number"
    if not isinstance(column, list | tuple | np.ndarray):
        column = _unpack_lists(column, width)
    if isinstance(column, np.ndarray) and column.ndim > 1:
        if column.shape[1:] != (width,):
            raise DataError(
                f"Each row of {node.name!r} has the shape {column.shape[1:]}. Give a row "
                f"{expected}, or pass a one-dimensional column."
            )
        cells: Column = np.asanyarray(column).reshape(-1)
    else:
        rows = [[None] * width if row is None else row for row in column]
        for i, row in enumerate(rows):
            if isinstance(row, str) or not hasattr(row, "__len__") or len(row) != width:
                raise BadCell(i, f"{row!r} is not {expected}.")
        cells = list(itertools.chain.from_iterable(rows))
    try:
        return numbers(cells).reshape(len(column), width)
    except BadCell as bad:
        raise BadCell(bad.row // width, bad.cause) from None


def _unpack_lists(column: Column, width: int) -> Column:
    """A Polars or Arrow column of lists: as a matrix if it is regular, else as Python's lists."""
    import pyarrow.compute as pc

    lists = column.to_arrow() if library_of(column) == "polars" else column
    if (np.asarray(pc.list_value_length(lists)) == width).all():
        return np.asarray(pc.list_flatten(lists)).reshape(-1, width)
    return lists.to_pylist()


def _is_numeric(column: Column) -> bool:
    if library_of(column) == "polars":
        return bool(column.dtype.is_float() or column.dtype.is_integer())
    import pyarrow as pa

    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


def _convert(
    values: Sequence[Any], indices: Indices | None, convert: Callable[[Any], Any]
) -> list[Any]:
    """Convert each value. One that fails is an error only if a cell holds it."""
    try:
        return list(map(convert, values))
    except (DataError, TypeError):
        pass
    cells = np.arange(len(values)) if indices is None else indices
    found = [MISSING] * len(values)
    for index in np.flatnonzero(np.bincount(cells[cells >= 0])).tolist():
        try:
            found[index] = convert(values[index])
        except DataError as error:
            raise BadCell(int(np.argmax(cells == index)), str(error)) from None
    return found


def _match_many(values: Sequence[Any], indices: Indices | None, states: States) -> Indices:
    """The table for `translate`, from values that may repeat."""
    exact = {str(state): code for code, state in enumerate(states)}
    code = functools.lru_cache(maxsize=4096, typed=True)(states.code)  # Typed: True is not 1.
    table = np.full(len(values) + 1, MISSING, np.int32)
    found = table[1:]
    try:
        looked_up = map(exact.get, values, itertools.repeat(_UNMATCHED))
        found[:] = np.fromiter(looked_up, np.int32, len(values))
        rest = np.flatnonzero(found == _UNMATCHED)
        found[rest] = [code(values[i]) for i in rest.tolist()]
    except (DataError, TypeError):
        found[:] = _convert(values, indices, states.code)
    return table
