"""What the engine asks of data, whatever form it came in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tacita.arrays import Bools, Floats
from tacita.errors import DataError


@dataclass(frozen=True)
class Batch:
    """Validated evidence for a run of rows.

    Attributes:
        codes: State indices, (inputs, rows) and C-contiguous, with -1 for a missing cell.
            The rows of inputs that are in `reals` mean nothing.
        reals: By input position, likelihoods (rows, states) in which a missing row is all
            ones, or a continuous node's readings (rows, 1) in which it is NaN. They may share
            memory with the user's data.
        gaps: Whether each input has a missing cell in this batch, (inputs,).
    """

    codes: NDArray[np.int32]
    reals: dict[int, Floats]
    gaps: Bools

    @property
    def rows(self) -> int:
        return int(self.codes.shape[1])


class Source(ABC):
    """Data matched to a list of inputs. Several threads may ask for batches at once."""

    rows: int

    @abstractmethod
    def batch(self, start: int, stop: int) -> Batch:
        """Encode the rows `start:stop`, and no others."""

    def frame(self, columns: Mapping[str, Floats]) -> Any:
        """Result columns as the kind of frame that came in, or else as a pandas frame."""
        return plain_frame(columns, self.rows)


def plain_frame(columns: Mapping[str, Floats], rows: int) -> Any:
    import pandas as pd

    return pd.DataFrame(dict(columns), index=pd.RangeIndex(rows))


class BadCell(Exception):
    """A fault in a slice of one column, found by code that knows neither its name nor offset."""

    def __init__(self, row: int, cause: str) -> None:
        self.row, self.cause = row, cause


class CellError(DataError):
    """A cell does not suit its variable. Readers of files turn `row`, from 0, into a line."""

    def __init__(self, column: str, row: int, cause: str) -> None:
        super().__init__(column, row, cause)
        self.column, self.row, self.cause = column, row, cause

    def __str__(self) -> str:
        return f"Column {self.column!r}, row {self.row}: {self.cause}"
