"""Which products a contraction adds up: `out[o] += a[i] * b[j]` for each term (o, i, j).

A pattern is symmetric in its three roles, so the derivative of a contraction is the same
pattern with the roles exchanged.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tacita.arrays import Ints


@dataclass(frozen=True, eq=False, slots=True)
class Terms:
    """Every term listed, for steps that have dropped their zeros or merged equal entries."""

    out: Ints
    a: Ints
    b: Ints

    @classmethod
    def of(cls, out: ArrayLike, a: ArrayLike, b: ArrayLike) -> "Terms":
        """The terms of three index arrays that broadcast together."""
        return cls(*(x.astype(np.int32).ravel() for x in np.broadcast_arrays(out, a, b)))

    @property
    def count(self) -> int:
        return len(self.out)

    def listed(self) -> "Terms":
        return self

    def swapped(self) -> "Terms":
        return Terms(self.out, self.b, self.a)

    def toward_a(self) -> "Terms":
        return Terms(self.a, self.out, self.b)


@dataclass(frozen=True, slots=True)
class Strided:
    """One term for each point of a box, as in an einsum. Each role has a stride along each axis.

    An axis with `out` stride 0 is summed over. Each operand is covered exactly by its axes.
    """

    shape: tuple[int, ...]
    out: tuple[int, ...]
    a: tuple[int, ...]
    b: tuple[int, ...]

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def listed(self) -> Terms:
        return Terms.of(*(offsets(self.shape, role) for role in (self.out, self.a, self.b)))

    def swapped(self) -> "Strided":
        return Strided(self.shape, self.out, self.b, self.a)

    def toward_a(self) -> "Strided":
        return Strided(self.shape, self.a, self.out, self.b)


Pattern: TypeAlias = Terms | Strided


def offsets(shape: tuple[int, ...], strides: tuple[int, ...]) -> Ints:
    """The position of each point of a box, in C order.

    >>> offsets((2, 3), (1, 2)).tolist()
    [0, 2, 4, 1, 3, 5]
    """
    positions = np.zeros(1, dtype=np.int64)
    for size, stride in zip(shape, strides, strict=True):
        positions = np.add.outer(positions, np.arange(size) * stride).ravel()
    return positions
