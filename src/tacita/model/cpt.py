"""What every CPT kind shares, and the plain table."""

import copy
import math
import sys
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from tacita.arrays import Floats
from tacita.errors import ModelError, TooLarge, listing
from tacita.model.states import States

ROW_TOLERANCE = 1e-3
"""A row that sums to within this of 1 is normalised; a worse one is an error."""

MAX_ENTRIES = 2**27
"""The largest table that is ever spelled out (1 GiB)."""

Domain: TypeAlias = Literal[
    "rows", "probability", "log_probability", "log_odds", "real", "positive"
]
"""What a parameter array holds. The last axis of "rows" is a distribution."""


@dataclass(frozen=True)
class Family:
    """The variables that a CPT must fit. A continuous node has no states."""

    states: States
    parents: tuple[str, ...]
    parent_states: tuple[States, ...]

    @property
    def parent_shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.parent_states))

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.parent_shape, len(self.states))


class CPT:
    """An immutable conditional distribution. Nodes given the same object share its parameters.

    Parameters are named arrays in which NaN marks an unknown entry. A CPT learns its shape when
    a network binds it to a family, so `Table()` can be written before the states are known.
    """

    domains: ClassVar[dict[str, Domain]] = {}

    def bind(self, family: Family) -> Self:
        """Check this CPT against a family, and return it with every array at full shape."""
        raise NotImplementedError

    def table(self) -> Floats:
        """The CPT spelled out, with axes (*parents, states)."""
        raise ModelError(f"A {type(self).__name__} CPT is not a single table.")

    @property
    def parameters(self) -> dict[str, Floats]:
        """The parameter arrays of a bound CPT, by name."""
        return {name: getattr(self, name) for name in self.domains}

    @property
    def is_known(self) -> bool:
        return not any(np.isnan(values).any() for values in self.parameters.values())

    def with_parameters(self, **arrays: Floats) -> Self:
        """A copy with some of `parameters` replaced. A network checks it when it binds it."""
        return self._changed(**{name: numbers(values, name) for name, values in arrays.items()})

    def _changed(self, **fields: object) -> Self:
        """A copy with other fields, or this very object if they are the ones it has."""
        if all(vars(self).get(name) is value for name, value in fields.items()):
            return self
        changed = copy.copy(self)
        changed._set(**fields)
        return changed

    def _set(self, **fields: object) -> None:
        for value in fields.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update(fields)

    def __setstate__(self, state: dict[str, object]) -> None:
        self._set(**state)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("CPTs are immutable. Use net.replace(name, cpt=...).")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Any:
        return np.array(self.table(), dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        arrays = (
            f"{name}={np.array2string(values, separator=', ', threshold=64)}"
            for name, values in self.parameters.items()
        )
        return f"{type(self).__name__}({' '.join(', '.join(arrays).split())})"


class Table(CPT):
    """A table with axes (*parents, states). None or NaN entries are unknown.

    >>> Table([[1, 0], [None, None]])
    Table(values=[[ 1., 0.], [nan, nan]])
    """

    domains: ClassVar[dict[str, Domain]] = {"values": "rows"}
    values: Floats

    def __init__(self, values: Any = None) -> None:
        self._set(values=numbers(values, "the table"))

    def bind(self, family: Family) -> Self:
        return self._changed(values=distributions(self.values, family, "the table"))

    def table(self) -> Floats:
        return self.values


def numbers(values: Any, what: str) -> Floats:
    """A private float copy of `values`, with NaN for None."""
    for labels in getattr(values, "axes", ()):
        if [str(label) for label in labels] != [str(i) for i in range(len(labels))]:
            raise ModelError(
                f"Numbers for {what} are read by position, so their labels ({listing(labels, 4)}) "
                "would be ignored. Put them in the order of the states, and pass `.to_numpy()`."
            )
    try:
        return np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ModelError(
            f"Cannot read {what} as numbers in rows of equal length ({error}). "
            "Write None for an unknown entry."
        ) from None


def left_out(values: Floats) -> bool:
    """Whether a whole argument was left unknown."""
    return values.ndim == 0 and bool(np.isnan(values))


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse to spell out a table that is too large."""
    if math.prod(shape) > MAX_ENTRIES or len(shape) > 60:
        raise TooLarge(
            f"a table over {len(shape)} variables with about 10^"
            f"{sum(map(math.log10, shape)):.0f} entries is over the limit of {MAX_ENTRIES:,} "
            "entries and 60 variables. Use fewer parents, or keep a structured CPT such as NoisyOr."
        )


def spread(values: Floats, shape: tuple[int, ...], what: str) -> Floats:
    """`values` at `shape`, where a single number stands for all."""
    if values.shape == shape:
        return values
    if values.ndim:
        raise ModelError(f"{what} has shape {values.shape}, not {shape} as the parents call for.")
    check_size(shape)
    return np.full(shape, values)


def check_probabilities(values: Floats, what: str, slack: float = 0.0) -> None:
    bad = (values < 0) | (values > 1 + slack)
    if bad.any():
        raise ModelError(f"{what} holds {values[bad][0]:.9g}. Probabilities lie from 0 to 1.")


def distributions(values: Floats, family: Family, what: str) -> Floats:
    """Check `values` as one distribution for each parent state, and normalise near misses."""
    if left_out(values):
        return spread(values, family.shape, what)
    if values.shape != family.shape:
        axes = ", ".join(map(repr, family.parents))
        raise ModelError(
            f"{what} has shape {values.shape}, not {family.shape}. Its axes must be "
            + (f"the parents in order ({axes}), then " if axes else "")
            + "the node's own states."
        )
    # Rows that miss 1 by rounding alone keep their bits, so normalising twice changes nothing.
    rounding = sys.float_info.epsilon * max(4, values.shape[-1])
    if values.min() >= 0 and values.max() <= 1 and abs(values.sum(axis=-1) - 1).max() <= rounding:
        return values
    totals = np.nansum(values, axis=-1)
    complete = ~np.isnan(values).any(axis=-1)
    excess = np.where(complete, np.abs(totals - 1), totals - 1)
    if (bad := excess > ROW_TOLERANCE * (1 + 1e-9)).any():
        row = tuple(np.argwhere(bad)[0])
        states = zip(family.parents, family.parent_states, row, strict=True)
        place = ", ".join(f"{parent}={names[i]}" for parent, names, i in states)
        raise ModelError(
            f"{f'the row for {place} of ' if place else ''}{what} sums to {totals[row]:.9g}, "
            "not 1. The last axis must range over the node's own states; if these are counts, "
            "divide each row by its sum."
        )
    check_probabilities(values, what, ROW_TOLERANCE)
    off = excess > rounding
    return values / np.where(off, totals, 1.0)[..., None] if off.any() else values
