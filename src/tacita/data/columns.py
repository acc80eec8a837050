"""Read a slice of one column, from NumPy, pandas, Polars, Arrow or a list.

A column is split into its distinct values and an index for each cell, by whatever is fastest
for its storage. Only the distinct values then meet Python code.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tacita.arrays import Floats, Ints
from tacita.data.evidence import reading
from tacita.data.kernels import frozen, number_records
from tacita.data.source import BadCell
from tacita.errors import DataError
from tacita.model.states import MISSING, States

Column: TypeAlias = Any
"""Anything one-dimensional that has a length and can be sliced by position."""

_FEW_CELLS = 12  # Up to here, matching each cell is quicker than finding the distinct ones.
_UNMATCHED = -2


def library_of(thing: object) -> str:
    """The package that defines an object's class, which can be had without importing any."""
    return type(thing).__module__.partition(".")[0]


def encode(column: Column, states: States, codes: NDArray[np.int32]) -> bool:
    """Write the code of each cell's state into `codes`, and say whether any is missing."""
    indices, values = _distinct(column)
    if len(values) <= _FEW_CELLS:
        found = _convert(values, indices, states.code)
    else:
        found = _match_many(values, indices, states)
    if indices is None:
        codes[:] = found
        return MISSING in found
    found.append(MISSING)
    np.array(found, np.int32).take(indices, out=codes, mode="wrap")
    return bool(codes.min() < 0)


def numbers(column: Column) -> Floats:
    """The cells as floats, with NaN for a missing one."""
    if library_of(column) in ("polars", "pyarrow") and _is_numeric(column):
        column = np.asarray(column)
    if getattr(getattr(column, "dtype", None), "kind", "O") in "biuf":
        if isinstance(column, np.ndarray):
            floats: Floats = column.astype(np.float64, copy=False)
            return np.ma.filled(floats, np.nan) if hasattr(floats, "mask") else floats
        return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))
    indices, values = _distinct(column)
    found = _convert(values, indices, reading)
    return np.array(found, np.float64) if indices is None else np.array([*found, math.nan])[indices]


def _is_numeric(column: Column) -> bool:
    if library_of(column) == "polars":
        return bool(column.dtype.is_float() or column.dtype.is_integer())
    import pyarrow as pa

    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


def _convert(
    values: Sequence[Any], indices: Ints | None, convert: Callable[[Any], Any]
) -> list[Any]:
    """Convert each value. One that fails is an error only if a cell holds it."""
    try:
        return list(map(convert, values))
    except (DataError, TypeError):
        pass
    cells = np.arange(len(values)) if indices is None else indices
    used, firsts = np.unique(cells, return_index=True)
    found = [MISSING] * len(values)
    for row, index in sorted(zip(firsts.tolist(), used.tolist(), strict=True)):
        if index >= 0:
            try:
                found[index] = convert(values[index])
            except DataError as error:
                raise BadCell(row, str(error)) from None
    return found


def _match_many(values: Sequence[Any], indices: Ints | None, states: States) -> list[int]:
    """Match values that may repeat. A typed cache keeps True apart from 1."""
    exact = {str(state): code for code, state in enumerate(states)}
    try:
        found = list(map(exact.get, values, itertools.repeat(_UNMATCHED)))
        if _UNMATCHED not in found:
            return found
        return list(map(functools.lru_cache(maxsize=4096, typed=True)(states.code), values))
    except (DataError, TypeError):
        return _convert(values, indices, states.code)


def _distinct(column: Column) -> tuple[Ints | None, Sequence[Any]]:
    """Each cell's index, -1 for a null, into a list of values. None if the list is the cells."""
    if isinstance(column, list | tuple):
        if len(column) <= _FEW_CELLS:
            return None, column
        column = np.fromiter(column, object, len(column))
    if isinstance(column, np.ndarray):
        return _distinct_numpy(column)
    library = library_of(column)
    if library == "pyarrow":
        return _distinct_arrow(column)
    if library == "polars":
        return _distinct_polars(column)
    return _distinct_pandas(column)


def _scalars(array: NDArray[Any]) -> list[Any]:
    """Python's values, except where they would print differently, as a float32's 0.1 does."""
    if array.dtype.kind == "S":
        return [cell.decode(errors="replace") for cell in array.tolist()]
    return list(array) if array.dtype.kind in "fMm" else array.tolist()


def _distinct_numpy(array: NDArray[Any]) -> tuple[Ints | None, Sequence[Any]]:
    if hasattr(array, "mask"):
        cells = np.asarray(array)
        indices, values = _distinct_numpy(cells)
        return np.where(
            array.mask, -1, np.arange(len(cells)) if indices is None else indices
        ), values
    if array.dtype.kind == "T":
        array = array.astype(object)
    if len(array) <= _FEW_CELLS:
        return None, _scalars(array)
    # Cells with equal bytes are equal. For objects those are pointers, which usually repeat.
    cells = frozen(array)
    if cells.itemsize % 4:
        is_text = cells.dtype.kind == "S"
        cells = frozen(cells.astype(f"S{-(-cells.itemsize // 4) * 4}" if is_text else np.float32))
    records = np.frombuffer(cells.view(np.int64) if cells.dtype.kind in "Mm" else cells, np.uint32)
    indices, firsts = np.empty((2, len(array)), np.intp)
    count = number_records(records.reshape(len(array), -1), indices, firsts)
    return indices, _scalars(array[firsts[:count]])


def _distinct_arrow(array: Column) -> tuple[Ints | None, Sequence[Any]]:
    import pyarrow as pa

    if pa.types.is_floating(array.type):
        return _distinct_numpy(np.asarray(array))
    if len(array) <= _FEW_CELLS or pa.types.is_nested(array.type) or pa.types.is_null(array.type):
        return None, array.to_pylist()
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    encoded = array.dictionary_encode()
    indices = encoded.indices
    if indices.null_count:
        indices = indices.cast(pa.int64()).fill_null(-1)
    return indices.to_numpy(), encoded.dictionary.to_pylist()


def _distinct_polars(series: Column) -> tuple[Ints | None, Sequence[Any]]:
    import polars as pl

    if series.dtype.is_float():
        return _distinct_numpy(series.to_numpy())
    if len(series) <= _FEW_CELLS or series.dtype == pl.Object:
        return None, series.to_list()
    return _distinct_arrow(series.to_arrow())


def _distinct_pandas(array: Column) -> tuple[Ints | None, Sequence[Any]]:
    indices, values = (
        (array.codes, array.categories) if hasattr(array, "codes") else array.factorize()
    )
    return (indices, _scalars(np.asarray(values))) if len(indices) else (None, [])
