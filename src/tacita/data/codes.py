"""Data that is already state indices: the fastest way in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tacita.data.kernels import frozen, pack_codes
from tacita.data.source import Batch, CellError, Source
from tacita.errors import DataError, listing
from tacita.model import Node


class Codes:
    """State indices of shape (rows, inputs), with -1 for a missing cell.

    The columns follow the circuit's inputs. An array of any integer type and layout is used
    where it lies, without a copy.

    >>> Codes([[0, 1], [-1, 0], [1, 1]])
    <Codes: 3 rows of 2 inputs>
    """

    __slots__ = ("array",)

    def __init__(self, array: ArrayLike) -> None:
        if isinstance(array, np.ndarray) and hasattr(array, "mask"):
            array = np.ma.filled(array.astype(np.result_type(array.dtype, np.int8)), -1)
        try:
            values = np.asarray(array)
        except ValueError:
            raise DataError("The rows given to Codes differ in length.") from None
        if values.ndim != 2:
            raise DataError(f"Codes need the shape (rows, inputs), not {values.shape}.")
        if values.dtype.kind == "b":
            values = values.view(np.uint8)
        elif not values.size:
            values = values.astype(np.int64)
        elif values.dtype.kind not in "iu":
            raise DataError(
                f"Codes are integers, with -1 for a missing cell, not {values.dtype}. "
                "To match states by name, pass a data frame or a mapping of columns."
            )
        self.array: NDArray[np.integer[Any]] = values

    def __len__(self) -> int:
        return len(self.array)

    def __repr__(self) -> str:
        return "<Codes: {:,} rows of {:,} inputs>".format(*self.array.shape)


class CodesSource(Source):
    def __init__(self, codes: Codes, nodes: Sequence[Node]) -> None:
        self.rows, columns = codes.array.shape
        if columns != len(nodes):
            raise DataError(
                f"The Codes have {columns} columns, but there are {len(nodes)} inputs. "
                f"Give one column for each of {listing(node.name for node in nodes)}, in order."
            )
        sizes = [len(node.states) for node in nodes]
        if 0 in sizes:
            raise DataError(
                f"{nodes[sizes.index(0)].name!r} is continuous, so it has no codes. "
                "Pass a data frame or a mapping of columns."
            )
        self._array = codes.array
        self._nodes = nodes
        self._sizes = np.array(sizes, np.int64)

    def batch(self, start: int, stop: int) -> Batch:
        values = self._array[start:stop]
        if not values.dtype.isnative:
            values = values.astype(values.dtype.newbyteorder("="))
        codes = np.empty(values.shape[::-1], np.int32)
        if len(values) > 1 and values.strides[0] == values.itemsize:
            # Stored by column, so there is nothing to transpose and NumPy's loops are vectorised.
            codes[:] = values.T
            low, high = values.min(axis=0), values.max(axis=0)
            gaps = low < 0
            valid = bool((low >= -1).all() and (high < self._sizes).all())
        else:
            gaps = np.zeros(len(codes), np.bool_)
            valid = pack_codes(frozen(values), self._sizes, codes, gaps)
        if not valid:
            raise self._out_of_range(values, start)
        return Batch(codes, {}, gaps)

    def _out_of_range(self, values: NDArray[Any], start: int) -> CellError:
        row, column = np.argwhere((values < -1) | (values >= self._sizes))[0]
        node = self._nodes[column]
        return CellError(
            node.name,
            start + int(row),
            f"the code {values[row, column]} is out of range. Use 0 to {node.size - 1} for the "
            f"states {listing(node.states)}, or -1 for a missing cell.",
        )
