"""The ways in which files spell out a CPT: in one run, row by row, or as a function."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tacita.arrays import Floats
from tacita.errors import listing
from tacita.formats.draft import Family, Variable
from tacita.formats.source import Fault, floats, whole
from tacita.model import Function


class Row(NamedTuple):
    """One distribution. Without parent states it is the default for the rows not listed."""

    states: Sequence[str] | None
    words: list[str]
    line: int


def check_count(found: int, shape: Sequence[int], family: Family, line: int) -> None:
    if found != math.prod(shape):
        raise Fault(
            line,
            f"the table of {family.child.key!r} has {found:,} entries, but its shape "
            f"({' × '.join(map(str, shape))}) calls for {math.prod(shape):,}. "
            "Check its parents and states, and that decimals are written with a point.",
        )


def state_at(variable: Variable, index: str, line: int) -> str:
    """The state whose position, from 0, is written as `index`."""
    states = variable.states or ()
    code = whole(index, line, f"the position of a state of {variable.key!r}")
    if code >= len(states):
        raise Fault(
            line,
            f"{variable.key!r} has no state number {code}. Use 0 to {len(states) - 1}.",
        )
    return states[code]


def function_of(states: list[str], line: int, family: Family) -> Function:
    """A deterministic CPT from the child's state for each instantiation of the parents."""
    check_count(len(states), family.shape[:-1], family, line)
    codes = [family.child.code(state, line) for state in states]
    return Function.from_codes(np.reshape(codes, family.shape[:-1]))


def child_last(words: list[str], line: int, family: Family) -> Floats:
    """A table from one run of numbers in which the child's state changes fastest."""
    check_count(len(words), family.shape, family, line)
    return floats(words, line).reshape(family.shape)


def child_first(words: list[str], line: int, family: Family) -> Floats:
    """A table from one run of numbers in which the child's state changes slowest."""
    by_state = child_last(words, line, family).reshape(family.shape[-1], *family.shape[:-1])
    return np.moveaxis(by_state, 0, -1)


def by_rows(rows: Sequence[Row], family: Family, table: Floats | None = None) -> Floats | None:
    """A table from rows in any order, laid over `table` if there is one. Nothing is unknown."""
    if not rows:
        return table
    *parent_shape, size = family.shape
    places = _places(rows, family)
    values = _values(rows, family)
    if table is None:
        table = np.empty(family.shape)
        if None in places:
            table[...] = values[places[None]]
        elif len(places) < math.prod(parent_shape):
            absent = next(place for place in itertools.count() if place not in places)
            raise Fault(
                family.line,
                f"the table of {family.child.key!r} has no row for ({_spelled(absent, family)}). "
                "Add that row, or a default one.",
            )
    listed = {place: row for place, row in places.items() if place is not None}
    flat = table.reshape(-1, size)
    flat[list(listed)] = values[list(listed.values())]
    return flat.reshape(family.shape)


def _places(rows: Sequence[Row], family: Family) -> dict[int | None, int]:
    """Which of `rows` fills each row of the flattened table."""
    parents = family.parents
    axes = [parent.codes for parent in parents]
    places: dict[int | None, int] = {}
    for number, (states, _, line) in enumerate(rows):
        place = None
        if states is not None:
            place = 0
            try:
                for codes, state in zip(axes, states, strict=True):
                    place = place * len(codes) + codes[state]
            except (KeyError, ValueError):
                if len(states) == len(parents):
                    for parent, state in zip(parents, states, strict=True):
                        parent.code(state, line)
                raise Fault(
                    line,
                    f"a row of {family.child.key!r} is for ({listing(states)}), but needs one "
                    f"state for each of the parents ({listing(p.key for p in parents)}).",
                ) from None
        if places.setdefault(place, number) != number:
            which = "default row" if place is None else f"row for ({_spelled(place, family)})"
            raise Fault(
                line,
                f"the table of {family.child.key!r} gives its {which} twice, first on line "
                f"{rows[places[place]].line}. Give each row once.",
            )
    return places


def _values(rows: Sequence[Row], family: Family) -> Floats:
    """The rows' numbers, (rows, states). One conversion for all is many times quicker."""
    size = family.shape[-1]
    words = []
    for row in rows:
        if len(row.words) != size:
            raise Fault(
                row.line,
                f"a row of {family.child.key!r} has {len(row.words)} entries, but needs {size}, "
                "one for each state. Check too that decimals are written with a point.",
            )
        words += row.words
    try:
        return floats(words, family.line).reshape(-1, size)
    except Fault:
        return np.array([floats(row.words, row.line) for row in rows])  # Finds the line.


def _spelled(place: int, family: Family) -> str:
    codes = np.unravel_index(place, family.shape[:-1])
    pairs = zip(family.parents, codes, strict=True)
    return ", ".join(f"{parent.key}={list(parent.codes)[code]}" for parent, code in pairs)
