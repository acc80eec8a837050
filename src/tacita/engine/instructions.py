"""The flat code that the kernel interprets.

An instruction is a row of integers: (opcode, out, a, b, at, count, mode). `out`, `a` and `b`
are cells of the workspace, `count` is how many cells are written, and `at` points into a shared
pool of indices. Values that are the same in every row live in a second, one-lane workspace, the
*scalars*; an instruction names scalar cell i as ~i, unless its mode already says so.
"""

from enum import IntEnum

FIELDS = 7

LIVE = 0
"""The cell that is 1 in lanes that hold a row, and 0 in those that pad the last tile."""


class Opcode(IntEnum):
    TERMS = 0
    """A contraction. For each output the pool has (out, n), then n pairs (a, b)."""
    STRIDED = 1
    """A contraction. The pool has four lengths, then the offsets along each of four loops: two
    outer ones of (a, b, out), one of (b, out) that reuses `a`, and the summed one of (a, b)."""
    ZERO = 2
    COPY = 3
    CODE = 4
    """Reads column `at` of the codes."""
    REALS = 5
    """Reads `count` columns of the reals, from `at`."""
    INDICATE = 6
    TEST = 7
    NOT = 8
    POINTWISE = 9
    """`mode` is the function."""
    GATHER = 10
    """`b` is the code. The pool has the number of codes, then `count` entries for each."""
    LOOK_UP = 11
    """A `GATHER` from scalars that are laid out in `at` rows of `count`."""
    SCATTER = 12
    CHOOSE = 13
    """`count` is the number of weights."""
    OUTPUT = 14
    """Writes `a` to the (rows, count) block of the results that follows `at` earlier columns."""


# The bits of `mode`.
SCALAR_B = 1
"""`b` is a cell of the scalars."""
ONTO = 2
"""Add to what `out` holds."""
OVER_ROWS = 4
"""`out` is a cell of the scalars, and gets the sum over the live lanes added to it."""
MAXIMISE = 8
