"""Turns a table's columns into discrete variables: text by its categories, numbers by bins."""

import itertools
from collections import Counter
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.data.columns import numbers
from tacita.data.distinct import Column, distinct
from tacita.data.source import BadCell
from tacita.errors import DataError
from tacita.model import MISSING, States

MOST_CATEGORIES = 64
"""The commonest so many categories of a column become states. Any other counts as a gap."""
_FEW_NUMBERS = 12
"""Up to so many distinct numbers each get a state, since they are often codes or grades."""
_NO_STATES = States(())


@dataclass(frozen=True)
class Categories:
    states: States

    def codes(self, column: Column) -> Ints:
        indices, values = distinct(column)
        table = np.array([*map(self._code, values), MISSING], dtype=np.int8)
        return table[:-1] if indices is None else table[indices]

    def _code(self, value: Any) -> int:
        try:
            return self.states.code(value)
        except DataError:
            return MISSING


@dataclass(frozen=True)
class Bins:
    """Numbers, cut at `edges`. The outer bins are open, so that any number has one."""

    states: States
    edges: Floats

    def codes(self, column: Column) -> Ints:
        values = _finite(column)
        codes = np.searchsorted(self.edges, values, side="right").astype(np.int8)
        codes[np.isnan(values)] = MISSING
        return codes


Feature = Categories | Bins


def feature(column: Column, weights: Floats, bins: int | None) -> Feature:
    """The variable for a column of training rows, among which those of weight 0 do not count."""
    if getattr(getattr(column, "dtype", None), "kind", "O") not in "iuf":
        indices, values = distinct(column)
        cells = np.arange(len(values)) if indices is None else indices
        totals = np.bincount(cells + 1, weights, len(values) + 1)[1:].tolist()
        seen = [(x, total) for x, total in zip(values, totals, strict=True) if total]
        seen = [(x, total) for x, total in seen if not _is_gap(x)]
        is_numeric = all(isinstance(x, Real) and not isinstance(x, bool) for x, _ in seen)
        if not seen or not is_numeric or hasattr(column, "categories"):
            return _categories(seen)
    return _bins(_finite(column), weights, bins)


def _is_gap(value: Any) -> bool:
    """Blank or null. Text such as NA may be a real category, and loses nothing by being one."""
    if isinstance(value, str):
        return not value.strip()
    try:
        return _NO_STATES.code(value) == MISSING
    except DataError:
        return False


def state_name(value: Any) -> str:
    """The name that both 2 and 2.0 match."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value) if is_whole else value)


def _categories(seen: list[tuple[Any, float]]) -> Categories:
    totals: Counter[str] = Counter()
    for value, total in seen:
        totals[state_name(value)] += total  # type: ignore[assignment]
    commonest = sorted(sorted(totals), key=totals.__getitem__, reverse=True)[:MOST_CATEGORIES]
    return Categories(States(sorted(commonest) or ["any"]))


def _bins(values: Floats, weights: Floats, bins: int | None) -> Bins:
    present = ~np.isnan(values) & (weights > 0)
    levels, groups = np.unique(values[present], return_inverse=True)
    if not len(levels):
        return Bins(States(["any"]), levels)
    running = np.cumsum(np.bincount(groups, weights[present]))
    if len(levels) <= (bins or _FEW_NUMBERS):
        edges = levels[:-1] / 2 + levels[1:] / 2
        return Bins(States(map(state_name, levels.tolist())), edges)
    count = bins or int(np.clip(round(running[-1] ** (1 / 3)), 3, 32))
    last = np.searchsorted(running, running[-1] * np.arange(1, count) / count)
    last = np.unique(np.minimum(last, len(levels) - 2))
    edges = np.unique(levels[last] / 2 + levels[last + 1] / 2)
    return Bins(States(_intervals(edges)), edges)


def _intervals(edges: Floats) -> list[str]:
    """Names for the bins, with the fewest digits that tell the edges apart."""
    spellings = ([f"{edge:.{digits}g}" for edge in edges] for digits in range(4, 18))
    names = next(names for names in spellings if len(set(names)) == len(names))
    return [f"[{low}, {high})" for low, high in itertools.pairwise(["-inf", *names, "inf"])]


def _finite(column: Column) -> Floats:
    values = numbers(column)
    if (is_infinite := np.isinf(values)).any():
        raise BadCell(int(is_infinite.argmax()), "the value is infinity. Use NaN for a gap.")
    return values
