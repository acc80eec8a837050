"""Samples a function on a grid that is finest where it is steepest, and bounds it in each cell."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from tacita.arrays import Floats
from tacita.errors import ModelError, TooLarge

RealFunction: TypeAlias = Callable[..., float]

MAX_SAMPLES = 2**24
"""The most points at which a function is sampled."""

MAX_SIZE = 2**16
"""The most steps that an approximation is estimated to need, and the most nodes that it has."""

SPARE = 0.02
"""The share of the error that is held back for what happens between samples."""

_FIRST_CELLS = 4096
_MANY_SAMPLES = 2**21
"""Beyond this many, a coarser grid is worth a larger network."""
_MOST_PARTS = 16
"""Into how many parts a cell is cut at once, so that closing in on a jump takes few samples."""
_NARROWEST = 1e-12
"""In log-odds, the width below which rounding in a test would blur a cell, so it is not cut."""
_ROUNDING = 1e-12
"""How far rounding may take a value outside [0, 1]."""


def values_at(f: RealFunction, points: Callable[[], Iterable[Sequence[float]]]) -> Floats:
    """`f` at each of some points, which are listed again only to name one that is at fault."""
    try:
        values = np.fromiter(itertools.starmap(f, points()), dtype=np.float64)
    except (TypeError, ValueError, ArithmeticError):
        for point in points():
            _checked_call(f, point)
        raise
    bad = ~(np.abs(values - 0.5) <= 0.5 + _ROUNDING)
    if bad.any():
        first = int(bad.argmax())
        point = next(itertools.islice(points(), first, None))
        raise ModelError(
            f"{_call(point)} is {values[first]}. A probability lies from 0 to 1, so f must too, "
            "at every point from 0 to 1: shift and scale it."
        )
    return np.clip(values, 0, 1)


class Survey:
    """The values of `f` on a product grid, in which neighbours differ by a fraction of `error`.

    Attributes:
        target: The error to build for.
        ticks: For each input, its coordinates from 0 to 1.
        values: `f` on the grid, with one axis for each input.
    """

    def __init__(self, f: RealFunction, arity: int, error: float) -> None:
        self._f, self._error = f, error
        self.target = (1 - SPARE) * min(error, 1)
        # A step may span 2 × error, which the inputs share. Finer cells waste less of each
        # step, but their number grows as a power of the arity.
        self._share = 2 * self.target / arity
        self._rise = self._share / max(2, 16 // arity**2)
        # A step must span a cell's rise along each input, and a turn's margin on either side.
        self._most_rise = 2 * self.target / (arity + 2)
        count = max(2, round(_FIRST_CELLS ** (1 / arity))) + 1
        self.check_size(arity * math.log10(count), MAX_SAMPLES, "samples of f")
        self.ticks = [_uneven(count)] * arity
        self.values = self._sample(self.ticks)
        self._refine()

    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of `f` in each cell.

        They are at its corners, unless `f` turns nearby. A peak between samples is taken to
        rise above them by no more than they differ from their neighbours.
        """
        above, below = np.zeros_like(self.values), np.zeros_like(self.values)
        for axis in range(self.values.ndim):
            rises = np.diff(np.moveaxis(self.values, axis, 0), axis=0)
            before, after = rises[:-1], rises[1:]
            reach = np.maximum(np.abs(before), np.abs(after))
            for sign, margin in ((1, above), (-1, below)):
                inner = np.moveaxis(margin, axis, 0)[1:-1]
                turns = (sign * before >= 0) & (sign * after <= 0)
                np.maximum(inner, reach * turns, out=inner)
        lower = _over_corners(np.minimum, self.values - below)
        upper = _over_corners(np.maximum, self.values + above)
        return np.maximum(lower, 0), np.minimum(upper, 1)

    def include(self, points: Floats) -> None:
        """Put some (rows, inputs) points on the grid, and refine it around them."""
        for axis, ticks in enumerate(points.T):
            self._insert(axis, ticks)
        self._refine()

    def _refine(self) -> None:
        while True:
            rises = [np.abs(np.diff(self.values, axis=axis)) for axis in range(self.values.ndim)]
            parts = [self._parts(axis, rise) for axis, rise in enumerate(rises)]
            samples = math.prod(float(counts.sum()) for counts in parts)
            if samples > _MANY_SAMPLES and self._rise < self._most_rise:
                self._rise = self._most_rise
                continue
            self._estimate(rises, parts)
            if all(counts.max() == 1 for counts in parts):
                return
            for axis, counts in enumerate(parts):
                self._insert(axis, _cuts(self.ticks[axis], counts))

    def _parts(self, axis: int, rises: Floats) -> Floats:
        """How many parts each of an input's intervals needs, for the most that `f` rises in it."""
        rises = np.moveaxis(rises, axis, 0).reshape(rises.shape[axis], -1).max(axis=1)
        starts, stops = self.ticks[axis][:-1], self.ticks[axis][1:]
        least = np.maximum(_NARROWEST * starts * (1 - stops), 2 * np.spacing(stops)).clip(1e-300)
        is_narrowest = stops - starts < least
        (jumps,) = np.nonzero(is_narrowest & (rises > self._most_rise))
        if jumps.size:
            raise ModelError(
                f"f jumps by {rises[jumps[0]]:.3g} where x{axis + 1} is {stops[jumps[0]]:.9g}, "
                f"which is too much for an error of {self._error:g}. f must be continuous: "
                "replace the jump by a steep ramp."
            )
        return np.where(is_narrowest, 1, np.ceil(rises / self._rise).clip(min=1))

    def _estimate(self, rises: list[Floats], parts: list[Floats]) -> None:
        """Refuse before sampling further, if the variation seen so far is already too much."""
        variations = [rise.sum(axis).mean() for axis, rise in enumerate(rises)]
        steps = sum(math.log10(max(1, variation / self._share)) for variation in variations)
        self.check_size(steps, MAX_SIZE, "steps")
        samples = sum(math.log10(counts.sum() + 1) for counts in parts)
        self.check_size(samples, MAX_SAMPLES, "samples of f")

    def check_size(self, digits: float, limit: int, what: str) -> None:
        """Refuse a count over its limit. It comes as a base-10 logarithm, since it may be vast."""
        if digits > math.log10(limit):
            count = f"{10**digits:,.0f}" if digits < 12 else f"10^{digits:.0f}"
            raise TooLarge(
                f"Coming within {self._error:g} of f takes about {count} {what} or more, and the "
                f"limit is {limit:,}. Allow a larger error or use fewer inputs, and check that f "
                "is continuous."
            )

    def _insert(self, axis: int, ticks: Floats) -> None:
        new = np.setdiff1d(ticks, self.ticks[axis])
        places = np.searchsorted(self.ticks[axis], new)
        slices = self._sample([*self.ticks[:axis], new, *self.ticks[axis + 1 :]])
        self.values = np.insert(self.values, places, slices, axis)
        self.ticks[axis] = np.insert(self.ticks[axis], places, new)

    def _sample(self, ticks: list[Floats]) -> Floats:
        shape = [len(along) for along in ticks]
        self.check_size(math.log10(math.prod(shape) or 1), MAX_SAMPLES, "samples of f")
        floats = [along.tolist() for along in ticks]
        return values_at(self._f, lambda: itertools.product(*floats)).reshape(shape)


def _uneven(count: int) -> Floats:
    """Ticks from 0 to 1 that are a little irregular, so that no periodic function hides in them."""
    ticks = np.arange(count, dtype=np.float64)
    ticks[1:-1] += np.random.default_rng(0).uniform(-0.25, 0.25, count - 2)
    return ticks / (count - 1)


def _cuts(ticks: Floats, parts: Floats) -> Floats:
    """The ticks that cut each interval into so many equal parts, up to `_MOST_PARTS`."""
    steep = np.flatnonzero(parts > 1)[:, None]
    shares = np.arange(1, _MOST_PARTS) / parts[steep].clip(max=_MOST_PARTS)
    return np.asarray((ticks[steep] + shares * np.diff(ticks)[steep])[shares < 1])


def _over_corners(pick: np.ufunc, values: Floats) -> Floats:
    for axis in range(values.ndim):
        along = np.moveaxis(values, axis, 0)
        values = np.moveaxis(pick(along[:-1], along[1:]), 0, axis)
    return values


def _checked_call(f: RealFunction, point: Sequence[float]) -> None:
    try:
        np.fromiter([f(*point)], dtype=np.float64)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise ModelError(
            f"{_call(point)} gives no number ({error}). f must take as many floats as `arity` "
            "says, each from 0 to 1, and return one."
        ) from error


def _call(point: Sequence[float]) -> str:
    return f"f({', '.join(f'{x:.9g}' for x in point)})"
