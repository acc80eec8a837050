"""One face for the containers of named columns: pandas, Polars, Arrow and mappings."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from tacita.arrays import Floats
from tacita.data.distinct import Column, library_of
from tacita.data.source import plain_frame
from tacita.errors import DataError


class Frame(ABC):
    """Named columns of equal length. Names may repeat, so columns are fetched by position."""

    names: list[str]
    rows: int | None  # None for a mapping, whose unused entries may be anything.

    @abstractmethod
    def column(self, position: int) -> Column: ...

    def alike(self, columns: Mapping[str, Floats], rows: int) -> Any:
        """A frame of this kind that holds `columns`, or else a pandas frame."""
        return plain_frame(columns, rows)


def as_frame(data: Any) -> Frame:
    if frame := _library_frame(data):
        return frame
    if isinstance(data, Mapping):
        return _Mapping(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _Mapping({name: data[name] for name in data.dtype.names})
    if library_of(data) == "polars" and hasattr(data, "collect"):
        remedy = "Call its collect() first."
    elif isinstance(data, np.ndarray):
        remedy = "If it holds state indices, wrap it in tacita.Codes."
    else:
        remedy = "Pass a data frame, a mapping from variable to column, or tacita.Codes."
    raise DataError(f"The data ({type(data).__name__}) has no named columns. {remedy}")


def _library_frame(data: Any) -> Frame | None:
    """A library that was never imported cannot have made the data."""
    if (pd := sys.modules.get("pandas")) and isinstance(data, pd.DataFrame):
        return _Pandas(data)
    if (pl := sys.modules.get("polars")) and isinstance(data, pl.DataFrame):
        return _Polars(data)
    if (pa := sys.modules.get("pyarrow")) and isinstance(data, pa.Table | pa.RecordBatch):
        return _Arrow(data)
    return None


class _Pandas(Frame):
    def __init__(self, data: Any) -> None:
        self._data = data
        self.names = list(map(str, data.columns.tolist()))
        self.rows = len(data)

    def column(self, position: int) -> Column:
        # Building a Series takes longer than answering a row, so skip that where pandas allows.
        if fetch := getattr(self._data, "_get_column_array", None):
            return _pandas_storage(fetch(position))
        return _pandas_storage(self._data.iloc[:, position])

    def alike(self, columns: Mapping[str, Floats], rows: int) -> Any:
        import pandas as pd

        return pd.DataFrame(dict(columns), index=self._data.index)


class _Polars(Frame):
    def __init__(self, data: Any) -> None:
        self._data = data
        self.names = data.columns
        self.rows = data.height

    def column(self, position: int) -> Column:
        return self._data.to_series(position)

    def alike(self, columns: Mapping[str, Floats], rows: int) -> Any:
        import polars as pl

        return pl.DataFrame(dict(columns))


class _Arrow(Frame):
    def __init__(self, data: Any) -> None:
        self._data = data
        self.names = data.schema.names
        self.rows = data.num_rows

    def column(self, position: int) -> Column:
        return self._data.column(position)

    def alike(self, columns: Mapping[str, Floats], rows: int) -> Any:
        return type(self._data).from_pydict(dict(columns))


class _Mapping(Frame):
    def __init__(self, data: Mapping[Any, Any]) -> None:
        self.names, self._entries, self.rows = [], [], None
        for key, entry in data.items():
            name = str(key)
            if inner := _library_frame(entry):
                # A frame of likelihoods names its states, and names count for more than order.
                for position, state in enumerate(inner.names):
                    self.names.append(f"{name}={state.removeprefix(f'{name}=')}")
                    self._entries.append(inner.column(position))
            else:
                self.names.append(name)
                self._entries.append(entry)

    def column(self, position: int) -> Column:
        entry = self._entries[position]
        if isinstance(entry, list | tuple):
            return entry
        library = library_of(entry)
        if library == "pandas" and hasattr(entry, "dtype"):
            return _pandas_storage(entry)
        if library in ("polars", "pyarrow") and hasattr(entry, "__len__"):
            return entry
        array = np.asanyarray(entry)
        if not array.ndim:
            raise DataError(
                f"{self.names[position]!r} needs a column with a value for each row, not "
                f"{entry!r}. For one case use tacita.query; to fix evidence for all rows, given=."
            )
        return array


def _pandas_storage(column: Any) -> Column:
    """The NumPy, Arrow or extension array beneath a Series or an Index."""
    import pandas as pd

    if isinstance(column.dtype, np.dtype):
        return np.asarray(column)
    array = getattr(column, "array", column)
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return array.__arrow_array__()
    return np.asarray(array) if isinstance(array, pd.arrays.NumpyExtensionArray) else array
