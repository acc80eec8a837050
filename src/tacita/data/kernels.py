"""The loops over cells that NumPy cannot do in one pass.

Arrays that may be the user's go through `frozen`, so that Numba compiles one version of a
kernel for writable and read-only data alike.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tacita.arrays import Bools, Floats
from tacita.jit import kernel

_TILE_ROWS = 64
_HASH_BITS = 11
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only, C-contiguous form of `array`, copied only if it is not contiguous."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


@kernel
def pack_codes(
    values: NDArray[Any], sizes: NDArray[np.int64], codes: NDArray[np.int32], gaps: Bools
) -> bool:
    """Transpose `values` (rows, inputs) into `codes`, mark `gaps`, and say if all were in range."""
    rows, inputs = values.shape
    valid = True
    for start in range(0, rows, _TILE_ROWS):
        tile = values[start : start + _TILE_ROWS]
        for i in range(inputs):
            packed = codes[i, start : start + _TILE_ROWS]
            low = high = tile[0, i]
            for row in range(len(tile)):
                value = tile[row, i]
                packed[row] = value
                low = min(low, value)
                high = max(high, value)
            gaps[i] |= low < 0
            valid &= low >= -1 and high < sizes[i]
    return valid


@kernel
def number_records(
    records: NDArray[np.uint32], indices: NDArray[np.intp], firsts: NDArray[np.intp]
) -> int:
    """Number the distinct rows of `records`, note where each first occurs, and count them.

    The hash table has a fixed size. Once it is half full, further records get a new number at
    each occurrence, which costs the caller time but changes no result.
    """
    slots = np.full(1 << _HASH_BITS, -1, np.intp)
    rows, width = records.shape
    count = 0
    for row in range(rows):
        digest = np.uint64(0)
        for word in range(width):
            digest = (digest + np.uint64(records[row, word])) * _HASH_MULTIPLIER
        slot = np.intp(digest >> np.uint64(64 - _HASH_BITS))
        while slots[slot] >= 0:
            first = firsts[slots[slot]]
            same = True
            for word in range(width):
                same &= records[first, word] == records[row, word]
            if same:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] >= 0:
            indices[row] = slots[slot]
            continue
        if 2 * count < len(slots):
            slots[slot] = count
        indices[row] = count
        firsts[count] = row
        count += 1
    return count


@kernel
def scan_likelihoods(likelihoods: Floats, codes: NDArray[np.int32]) -> tuple[int, bool, bool]:
    """Find the first invalid row (or -1), whether all rows are hard, and whether any is missing.

    A row is hard if it is a 1 among zeros, or all NaN. `codes` gets the 1's position, or -1.
    """
    rows, states = likelihoods.shape
    hard, gaps = True, False
    for row in range(rows):
        valid = nans = zeros = ones = position = 0
        for state in range(states):
            value = likelihoods[row, state]
            valid += (value >= 0) & (value < np.inf)
            nans += value != value
            zeros += value == 0
            ones += value == 1
            position += state * (value == 1)
        if nans == states:
            gaps = True
            codes[row] = -1
        elif valid < states:
            return row, False, gaps
        else:
            hard &= (ones == 1) & (zeros == states - 1)
            codes[row] = position
    return -1, hard, gaps
