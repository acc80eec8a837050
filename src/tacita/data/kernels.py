"""The loops over cells that NumPy cannot do in one pass.

Arrays that may be the user's go through `frozen`, so that Numba compiles one version of a
kernel for writable and read-only data alike.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tacita.arrays import Bools, Floats
from tacita.jit import kernel

Indices: TypeAlias = NDArray[np.int32]

_TILE_ROWS = 64
_ONE = np.uint64(1)
_SLOTS = np.uint64(2**11)
_SLOT_SHIFT = np.uint64(64 - 11)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing: 2**64 over the golden ratio.
_LOW_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only, C-contiguous form of `array`, copied only if it is not contiguous."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


@kernel
def pack_codes(values: NDArray[Any], sizes: NDArray[np.int64], codes: Indices, gaps: Bools) -> bool:
    """Transpose `values` (rows, inputs) into `codes`, mark `gaps`, and say if all were in range."""
    rows, inputs = values.shape
    lost = 0
    for start in range(0, rows, _TILE_ROWS):
        tile = values[start : start + _TILE_ROWS]
        for i in range(inputs):
            column, packed = tile[:, i], codes[i, start : start + _TILE_ROWS]
            for row in range(len(column)):
                packed[row] = value = column[row]
                lost |= np.int32(value) != value
    for i in range(inputs):
        low = high = np.int32(0)
        for row in range(rows):
            low, high = min(low, codes[i, row]), max(high, codes[i, row])
        gaps[i] = low < 0
        if low < -1 or high >= sizes[i]:
            lost = 1
    return not lost


@kernel
def number_records(records: NDArray[np.uint64], indices: Indices, firsts: Indices) -> int:
    """Number the distinct rows of `records`, note where each first occurs, and count them.

    The hash table has a fixed size. Once it is half full, further records get a new number at
    each occurrence, which costs the caller time but changes no result.
    """
    slots = np.full(_SLOTS, -1, np.int32)
    rows, width = records.shape
    count = 0
    for row in range(rows):
        digest = np.uint64(0)
        for word in range(width):
            digest = (digest + records[row, word]) * _MULTIPLIER
        slot = digest >> _SLOT_SHIFT
        while slots[slot] >= 0:
            first = firsts[slots[slot]]
            same = True
            for word in range(width):
                same &= records[first, word] == records[row, word]
            if same:
                break
            slot = (slot + _ONE) % _SLOTS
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
def string_records(
    offsets: NDArray[np.int64], words: NDArray[np.uint64], records: NDArray[np.uint64]
) -> None:
    """Copy each of Arrow's strings to a row of `records`, as its bytes, zeros, and its length.

    `words[i]` is the eight bytes of text that start at byte i. The loop does not branch on a
    string's length, which no CPU could predict. Every string must be shorter than a record.
    """
    rows, width = records.shape
    last = len(words) - 1
    for row in range(rows):
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        for word in range(width):
            wanted = start + 8 * word
            readable = min(wanted, last)
            text = words[np.uint64(readable)] >> np.uint64(8 * (wanted - readable) & 63)
            kept = np.uint64(min(max(length - 8 * word, 0), 8))
            records[row, word] = text & _LOW_BYTES[kept]
        records[row, width - 1] |= np.uint64(length) << np.uint64(56)


@kernel
def blank_nulls(indices: Indices, validity: NDArray[np.uint8], offset: int) -> None:
    """Set to -1 each index whose bit in Arrow's validity bitmap is clear."""
    for row in range(len(indices)):
        bit = row + offset
        indices[row] |= (validity[np.uint64(bit >> 3)] >> (bit & 7) & 1) - 1


@kernel
def translate(indices: Indices, table: Indices) -> bool:
    """Replace each index i by `table[i + 1]`, and say whether any result is negative."""
    signs = np.int32(0)
    for row in range(len(indices)):
        code = table[np.uint32(indices[row] + 1)]
        indices[row] = code
        signs |= code
    return bool(signs < 0)


@kernel
def scan_likelihoods(likelihoods: Floats, codes: Indices) -> tuple[int, bool, bool]:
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
