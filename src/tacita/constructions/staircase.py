"""A step function that stays between two bounds, with few steps."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tacita.arrays import Floats


@dataclass(frozen=True)
class Steps:
    """A step function of one input: `levels[i]` holds from `edges[i - 1]` up to `edges[i]`."""

    edges: Floats
    levels: Floats

    def monotone_pieces(self) -> list["Steps"]:
        """The runs that only rise or only fall. Each starts at the level where the last ended.

        >>> steps = Steps(np.array([0.2, 0.4, 0.6]), np.array([0.0, 0.5, 1.0, 0.25]))
        >>> [piece.levels.tolist() for piece in steps.monotone_pieces()]
        [[0.0, 0.5, 1.0], [1.0, 0.25]]
        """
        turns = np.flatnonzero(np.diff(np.diff(self.levels) > 0)) + 1
        runs = itertools.pairwise([0, *turns, len(self.edges)])
        return [Steps(self.edges[a:b], self.levels[a : b + 1]) for a, b in runs]


@dataclass(frozen=True)
class Slabs:
    """A function of several inputs, whose last picks a function of the others by `edges`."""

    edges: Floats
    slices: list["Steps | Slabs"]

    def monotone_pieces(self) -> list[Steps]:
        """Those of every slice."""
        return [piece for part in self.slices for piece in part.monotone_pieces()]


def staircase(ticks: Sequence[Floats], lower: Floats, upper: Floats, error: float) -> Steps | Slabs:
    """A step function within `error` of both bounds in each cell of a grid.

    For a monotone function the edges are its inverse at evenly spaced levels, as in Theorem 3.
    Levels sit midway between the bounds, which takes half as many steps as rounding down.
    """
    arity = len(ticks)
    # What the cells leave of a step's span is shared between this input and those before it.
    used = float((upper - lower).max())
    span = used + (2 * error - used) / arity
    starts = list(_runs(lower, upper, span))
    lower = np.minimum.reduceat(lower, starts, axis=-1)
    upper = np.maximum.reduceat(upper, starts, axis=-1)
    edges = ticks[-1][starts[1:]]
    if arity > 1:
        bounds = zip(np.moveaxis(lower, -1, 0), np.moveaxis(upper, -1, 0), strict=True)
        return Slabs(edges, [staircase(ticks[:-1], *pair, error) for pair in bounds])
    levels = (lower + upper) / 2
    changes = np.diff(levels) != 0
    return Steps(edges[changes], levels[np.append(True, changes)])


def _runs(lower: Floats, upper: Floats, span: float) -> Iterator[int]:
    """Where each longest run of cells along the last axis starts, within which bounds span so."""
    cells = lower.shape[-1]
    lower, upper = lower.reshape(-1, cells), upper.reshape(-1, cells)
    start = 0
    while start < cells:
        yield start
        ahead = length = 16
        while length == ahead:
            ahead *= 2
            window = np.s_[:, start : start + ahead]
            highest = np.maximum.accumulate(upper[window], axis=1)
            lowest = np.minimum.accumulate(lower[window], axis=1)
            length = int(np.count_nonzero((highest - lowest).max(axis=0) <= span))
        start += max(1, length)
