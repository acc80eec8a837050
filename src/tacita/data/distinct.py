"""Split a column into its distinct values and an index for each cell.

Wherever it can be, a cell is viewed as a record of a few machine words: a number, a NumPy string,
an object's address, a short Arrow string. Equal records are equal values, so one kernel numbers
them all, and unlike a comparison in Python it never merges True with 1.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tacita.arrays import Floats
from tacita.data.kernels import Indices, blank_nulls, frozen, number_records, string_records

Column: TypeAlias = Any
"""A list, or a NumPy, pandas, Polars or Arrow array: it has a length and slices by position."""

Distinct: TypeAlias = tuple[Indices | None, Sequence[Any]]
"""Each cell's index, or -1 for a null, and the values. With no indices, those are the cells."""

FEW_CELLS = 12
"""Up to here, matching every cell is quicker than finding the distinct ones."""

_LONGEST_RECORD = 63  # In bytes. Longer strings are left to Arrow's own hashing.
_LONGEST_INLINE = 12  # A string of up to so many bytes lies within its Arrow view.


def library_of(thing: object) -> str:
    """The package that defines an object's class, which can be had without importing any."""
    return type(thing).__module__.partition(".")[0]


def distinct(column: Column) -> Distinct:
    """The values may repeat, and some may be used by no cell.

    >>> indices, values = distinct([True, 1, "yes"] * 5)
    >>> indices[:4].tolist(), values
    ([0, 1, 2, 0], [True, 1, 'yes'])
    """
    if isinstance(column, list | tuple):
        if len(column) <= FEW_CELLS:
            return None, column
        column = np.fromiter(column, object, len(column))
    if isinstance(column, np.ndarray):
        return _of_numpy(column)
    library = library_of(column)
    if library == "pyarrow":
        return _of_arrow(column)
    if library == "polars":
        return _of_polars(column)
    return _of_pandas(column)


def _numbered(records: NDArray[np.uint64]) -> tuple[Indices, Indices]:
    """Each record's number, and the row where each number first occurs."""
    indices, firsts = np.empty((2, len(records)), np.int32)
    count = number_records(frozen(records), indices, firsts)
    return indices, firsts[:count]


def _scalars(array: NDArray[Any]) -> list[Any]:
    """Python's values, except where they would print differently, as a float32's 0.1 does."""
    if array.dtype.kind == "S":
        return [cell.decode(errors="replace") for cell in array.tolist()]
    return list(array) if array.dtype.kind in "fMm" else array.tolist()


def _of_numpy(array: NDArray[Any]) -> Distinct:
    if hasattr(array, "mask"):
        indices, values = _of_numpy(np.asarray(array))
        cells = np.arange(len(array), dtype=np.int32) if indices is None else indices
        return np.where(array.mask, -1, cells), values
    if array.dtype.kind == "T":
        array = array.astype(object)
    if len(array) <= FEW_CELLS:
        return None, _scalars(array)
    if array.dtype.kind in "SU":
        letter = 4 if array.dtype.kind == "U" else 1
        cells = array.astype(
            f"{array.dtype.kind}{-(-array.itemsize // 8) * 8 // letter}", copy=False
        )
    elif array.itemsize < 8:
        cells = array.view(f"u{array.itemsize}").astype(np.uint64)
    else:
        cells = array.view(np.uint64) if array.dtype.kind in "Mm" else array
    records = np.frombuffer(np.ascontiguousarray(cells), np.uint64).reshape(len(array), -1)
    indices, firsts = _numbered(records)
    return indices, _scalars(array[firsts])


def _of_pandas(array: Column) -> Distinct:
    if not hasattr(array, "categories"):
        indices, values = array.factorize()
        return indices, _scalars(np.asarray(values))
    indices, categories = array.codes, array.categories
    if len(indices) == 1:
        return None, [categories[indices[0]] if indices[0] >= 0 else None]
    is_float = categories.dtype.kind == "f"
    return indices, _scalars(np.asarray(categories)) if is_float else categories.tolist()


def _of_polars(series: Column) -> Distinct:
    import polars as pl
    import pyarrow as pa

    dtype = series.dtype
    if dtype.is_float():
        return _of_numpy(series.to_numpy())
    if len(series) <= FEW_CELLS or isinstance(dtype, pl.Object):
        return None, series.to_list()
    return _of_arrow(pa.chunked_array(series))


def _of_arrow(array: Column) -> Distinct:
    import pyarrow as pa

    kind = array.type
    value_type = kind.value_type if pa.types.is_dictionary(kind) else kind
    if pa.types.is_floating(value_type):
        return _of_numpy(np.asarray(array.cast(value_type)))
    if len(array) <= FEW_CELLS or pa.types.is_nested(kind) or pa.types.is_null(kind):
        return None, array.to_pylist()
    if isinstance(array, pa.ChunkedArray):
        if array.num_chunks > 1 and pa.types.is_dictionary(kind):
            # Merged dictionaries may outgrow their indices, and cannot be of string views.
            merged = pa.large_string() if pa.types.is_string_view(value_type) else value_type
            array = array.cast(pa.dictionary(pa.int32(), merged))
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if (found := _of_short_strings(array)) is None:
        array = array.dictionary_encode()
        index_type = np.dtype(str(array.type.index_type))
        found = _buffer(array, index_type).astype(np.int32), array.dictionary.to_pylist()
    if array.null_count:
        blank_nulls(found[0], frozen(np.frombuffer(array.buffers()[0], np.uint8)), array.offset)
    return found


def floats_of_arrow(array: Column) -> Floats:
    """Arrow's numbers, with NaN for a null. Its own conversions to NumPy import pandas."""
    import pyarrow as pa

    if not len(array):
        return np.empty(0)
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    array = array.cast(pa.float64(), safe=False)
    values = _buffer(array, np.float64)
    if not array.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return np.where(valid[array.offset : array.offset + len(array)], values, np.nan)


def _buffer(array: Column, dtype: Any, width: int = 1, extra: int = 0) -> NDArray[Any]:
    """The part of an Arrow array's second buffer that belongs to it, at `width` items a cell."""
    items = np.frombuffer(array.buffers()[1], dtype, (array.offset + len(array)) * width + extra)
    return items[array.offset * width :]


def _of_short_strings(array: Column) -> tuple[Indices, list[Any]] | None:
    """Arrow strings by way of records, or None for any other array. Nulls are not yet marked."""
    import pyarrow as pa

    if pa.types.is_string_view(array.type):
        if _buffer(array, np.uint32, width=4)[::4].max() > _LONGEST_INLINE:
            return _of_short_strings(array.cast(pa.large_string()))
        views = _buffer(array, np.uint64, width=2).reshape(-1, 2)
        indices, firsts = _numbered(views)
        cells = [view.tobytes() for view in views[firsts]]
        return indices, [cell[4 : 4 + cell[0]].decode(errors="replace") for cell in cells]
    is_large = pa.types.is_large_string(array.type)
    if not is_large and not pa.types.is_string(array.type):
        return None
    offsets = _buffer(array, np.int64 if is_large else np.int32, extra=1)
    longest = int((offsets[1:] - offsets[:-1]).max())
    text = array.buffers()[2]
    if longest > _LONGEST_RECORD or text is None or text.size < 8:
        return None
    words = np.ndarray(text.size - 7, np.uint64, memoryview(text).toreadonly(), strides=1)
    records = np.empty((len(array), longest // 8 + 1), np.uint64)
    string_records(frozen(offsets.astype(np.int64, copy=False)), words, records)
    indices, firsts = _numbered(records)
    cells = [record.tobytes() for record in records[firsts]]
    return indices, [cell[: cell[-1]].decode(errors="replace") for cell in cells]
