"""Small operations on Arrow arrays.

Values are built from buffers, because `pa.scalar` and `pa.array` import pandas, which takes as
long as scoring 200,000 rows.
"""

import json
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tacita.arrays import Ints

Array: TypeAlias = Any
Rows: TypeAlias = Any
"""A `pyarrow.RecordBatch`."""


def scalar(text: str) -> Any:
    data = text.encode()
    offsets = np.array([0, len(data)], np.int32)
    return pa.StringArray.from_buffers(1, pa.py_buffer(offsets), pa.py_buffer(data))[0]


def from_numpy(values: NDArray[Any]) -> Array:
    """Numbers as an Arrow array, in which NaN is null."""
    values = np.ascontiguousarray(values)
    known = ~np.isnan(values)
    validity = None if known.all() else pa.py_buffer(np.packbits(known, bitorder="little"))
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [validity, pa.py_buffer(values)])


def is_text(column: Array) -> bool:
    return column.type in (pa.string(), pa.large_string(), pa.string_view())


def as_text(column: Array) -> Array:
    """Any column as strings. Floats get the fewest digits that read back as the same number."""
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.array(map(_spelt_out, column.to_pylist()), pa.string())


def _spelt_out(cell: Any) -> str | None:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=_spelt_out)
    if isinstance(cell, bytes):
        return cell.hex()
    return None if cell is None else str(cell)


def text_of(strings: Array) -> memoryview:
    """The cells of an array of type `string`, end to end, as UTF-8."""
    _, offsets, data = strings.buffers()
    if not len(strings) or data is None:
        return memoryview(b"")
    ends = np.frombuffer(offsets, np.int32, strings.offset + len(strings) + 1)
    return memoryview(data)[ends[strings.offset] : ends[-1]]


def holds_any(strings: Array, characters: str) -> bool:
    """Whether any cell has one of some ASCII characters. Far quicker than asking each cell."""
    text = text_of(strings).tobytes()
    return any(character in text for character in characters.encode())


def blank_rows(rows: Rows) -> Ints:
    """The positions of the rows in which every cell is null or spaces."""
    positions = np.arange(rows.num_rows)
    for column in rows.columns:
        if not len(positions):
            break
        cells = column if len(positions) == len(column) else column.take(from_numpy(positions))
        blank = cells.is_null()
        if is_text(cells):
            empty = pc.equal(pc.utf8_ltrim_whitespace(cells), scalar(""))
            blank = pc.or_kleene(blank, empty)
        positions = positions[np.from_dlpack(pc.indices_nonzero(blank)).astype(np.intp)]
    return positions
