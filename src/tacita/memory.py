"""The memory budget, which is checked before anything large is allocated."""

import math
from functools import cache

import numpy as np
import psutil

from tacita.errors import DataError, TooLarge


@cache
def _half_of_the_machine() -> int:
    return int(psutil.virtual_memory().total) // 2


def budget(memory: float | None) -> int:
    """The bytes that a query may use: `memory`, or half of the machine's."""
    if memory is None:
        return _half_of_the_machine()
    if not isinstance(memory, int | float | np.number) or not 0 < memory < math.inf:
        raise DataError(f"`memory` is a number of bytes, such as 4 * 2**30, not {memory!r}.")
    return int(memory)


def check_budget(needed: float, memory: int, what: str) -> None:
    if needed > memory:
        raise TooLarge(
            f"{what} needs about {in_bytes(needed)}, and the memory budget is "
            f"{in_bytes(memory)}. Ask for fewer variables at once, observe more of those that "
            "join the network together, raise `memory=`, or estimate the answer by sampling."
        )


def check_result(rows: int, columns: int) -> None:
    """A result is outside the budget, but must fit in the machine."""
    if 8 * rows * columns > 2 * _half_of_the_machine():
        raise TooLarge(
            f"A result of {rows:,} rows by {columns:,} needs {in_bytes(8 * rows * columns)}, "
            "which is more than this machine has. Ask for fewer outputs, or fewer rows at a time."
        )


def in_bytes(size: float) -> str:
    """
    >>> in_bytes(3 * 2**20), in_bytes(1e30)
    ('3 MiB', '1e+30 bytes')
    """
    for power, unit in enumerate(["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"]):
        if size < 1000 * 1024**power:
            return f"{size / 1024**power:.3g} {unit}"
    return f"{size:.2g} bytes"
