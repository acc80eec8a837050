"""What the reader of each format provides."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import Any

from tacita.tables.arrow import Rows


class Reader(ABC):
    """The rows beneath a file's header, as they were typed.

    Attributes:
        label: The file, as messages name it.
        schema: Arrow's description of the columns.
        notes: What the user should know about how the file was read.
        may_have_blank_rows: Whether people lay such files out by hand.
        decimal: The decimal mark that the file's layout suggests.
        progress: The share of the file that has been read.
    """

    schema: Any
    may_have_blank_rows = True
    decimal = "."
    progress = 0.0

    def __init__(self, label: str) -> None:
        self.label = label
        self.notes: list[str] = []

    @abstractmethod
    def batches(self) -> Generator[Rows, None, None]: ...

    @abstractmethod
    def place(self, row: int) -> str:
        """The file and its line, for a row counted from 0 over all the batches."""
