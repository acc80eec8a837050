"""A program as the paper draws it: scalar inputs, constants, adders, multipliers and tests.

Units are numbered as they are made, and a vector becomes an array of their numbers, so a whole
operation expands at once. Counting needs only those arrays, and an object for each unit is made
only for whoever asks for the list.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from tacita.arrays import Bools, Floats, Ints
from tacita.errors import TooLarge, counted
from tacita.ir import ops
from tacita.ir.ops import Stage, Unary, Value
from tacita.ir.program import Program

MAX_TERMS = 2**23
"""The most products a row of a program whose units are counted."""

MAX_LISTED = 2**20
"""The most units that are listed one by one."""

UnitKind: TypeAlias = Literal["input", "constant", "adder", "multiplier", "test", "function"]


class Unit(NamedTuple):
    """One scalar operation.

    An adder sums its operands, and a multiplier multiplies its two. A test is 1 if its first
    operand is at least its second, and else 0. A function, such as the "inverse" that normalises
    a posterior, applies what its label names to its one operand.

    Attributes:
        operands: The positions of earlier units.
        label: An input's or a function's name.
        value: A constant's number, which reads 0 if it is too small for a float.
    """

    kind: UnitKind
    operands: tuple[int, ...] = ()
    label: str | None = None
    value: float | None = None


@dataclass(frozen=True)
class Labels:
    """The names of each code column's states, of each column of reals, and of outputs' entries."""

    codes: Sequence[Sequence[str]]
    reals: Mapping[int, str]
    outputs: Mapping[Hashable, Sequence[str]]


@dataclass(frozen=True)
class _Block:
    """Units of one kind, numbered from `start`, where `operands[i]` feeds unit `users[i]`."""

    kind: UnitKind
    start: int
    stop: int
    users: Ints
    operands: Ints
    labels: Sequence[str] = ()
    values: Sequence[float] = ()


class Units:
    """The scalar units that a circuit's outputs depend on."""

    def __init__(self, blocks: Sequence[_Block], outputs: Mapping[str, int]) -> None:
        self._blocks = blocks
        self._is_used: Bools = np.zeros(blocks[-1].stop, dtype=bool)
        self._is_used[list(outputs.values())] = True
        for block in reversed(blocks):
            self._is_used[block.operands[self._is_used[block.users]]] = True
        self._positions = np.cumsum(self._is_used) - 1
        self._outputs = outputs

    @property
    def outputs(self) -> dict[str, int]:
        """For each output's label, such as "A=yes", the position of its unit in `nodes`."""
        return {label: int(self._positions[unit]) for label, unit in self._outputs.items()}

    @property
    def counts(self) -> Counter[UnitKind]:
        """How many units there are of each kind."""
        counts = Counter[UnitKind]()
        for block in self._blocks:
            counts[block.kind] += int(self._is_used[block.start : block.stop].sum())
        return +counts

    @cached_property
    def nodes(self) -> list[Unit]:
        """Every unit, each after its operands."""
        if len(self) > MAX_LISTED:
            raise TooLarge(
                f"The circuit has {len(self):,} units, and at most {MAX_LISTED:,} are listed. "
                "Read `counts`, or compile a smaller query."
            )
        return [unit for block in self._blocks for unit in self._listed(block)]

    def _listed(self, block: _Block) -> Iterator[Unit]:
        order = np.argsort(block.users, kind="stable")
        operands = self._positions[block.operands[order]].tolist()
        ends = np.searchsorted(block.users[order], np.arange(block.start, block.stop + 1)).tolist()
        for i in np.flatnonzero(self._is_used[block.start : block.stop]).tolist():
            label = block.labels[i] if block.labels else None
            value = block.values[i] if block.values else None
            yield Unit(block.kind, tuple(operands[ends[i] : ends[i + 1]]), label, value)

    def __len__(self) -> int:
        return int(self._positions[-1]) + 1

    def __repr__(self) -> str:
        parts = (counted(n, kind) for kind, n in self.counts.items())
        return f"<Units: {', '.join(parts)}>"


def check_expandable(program: Program) -> None:
    """Refuse a program that is too large to expand, by a count that needs no expansion."""
    terms = 0
    for op, stage in zip(program.ops, program.stages, strict=True):
        if stage == Stage.ROW and isinstance(op, ops.Contract):
            terms += op.pattern.count
        elif stage == Stage.ROW and isinstance(op, ops.Gather | ops.Scatter):
            terms += op.entries.size
    if terms > MAX_TERMS:
        raise TooLarge(
            f"The circuit has up to {terms:,} multipliers, and at most {MAX_TERMS:,} are "
            "expanded. Its `cost` counts the work without expanding it."
        )


def expand(program: Program, folded: Mapping[Value, Floats], labels: Labels) -> Units:
    """The units of a query's program, which has no totals and does not maximise.

    Args:
        folded: The numbers in each value that does not depend on the row, but that a row reads.
    """
    expansion = _Expansion(folded, labels)
    for value, (op, stage) in enumerate(zip(program.ops, program.stages, strict=True)):
        if stage == Stage.ROW:
            expansion.add(value, op)
    outputs = {
        label: unit
        for key, names in labels.outputs.items()
        for label, unit in zip(names, expansion.units[program.outputs[key]].tolist(), strict=True)
    }
    return Units(expansion.blocks, outputs)


class _Expansion:
    """Expands operations in order. A code is held as one indicator for each of its values."""

    def __init__(self, folded: Mapping[Value, Floats], labels: Labels) -> None:
        numbers = np.unique(np.concatenate([[0.0, 1.0], *folded.values()]))
        self._zero, self._one = np.searchsorted(numbers, [0, 1])
        self._labels, self._codes = labels, set[Value]()
        self.units: dict[Value, Ints] = {v: np.searchsorted(numbers, x) for v, x in folded.items()}
        none = np.zeros(0, dtype=np.intp)
        self.blocks = [_Block("constant", 0, len(numbers), none, none, values=numbers.tolist())]

    def add(self, value: Value, op: ops.Op) -> None:
        if isinstance(op, ops.Code) or (isinstance(op, ops.Contract) and op.onto in self._codes):
            self._codes.add(value)
        self.units[value] = self._expanded(op)

    def _expanded(self, op: ops.Op) -> Ints:
        units = self.units
        match op:
            case ops.Code():
                return self._inputs(self._labels.codes[op.column])
            case ops.Reals():
                return self._inputs([self._labels.reals[op.start + i] for i in range(op.size)])
            case ops.Indicator():
                return units[op.code]
            case ops.Concat():
                return np.concatenate([units[part] for part in op.parts])
            case ops.Test():
                return self._applied("test", units[op.a], units[op.b])
            case ops.Pointwise(function=Unary.HOLD):
                return units[op.a]
            case ops.Pointwise():
                return self._applied("function", units[op.a], label=op.function.name.lower())
            case ops.Contract(onto=int(low)) if low in self._codes:
                # Two codes become one, high × size + low, whose indicators are all the products.
                pairs = np.meshgrid(units[op.a], units[low], indexing="ij")
                return self._products(pairs[0].ravel(), pairs[1].ravel())
            case ops.Contract(maximise=False):
                terms = op.pattern.listed()
                products = self._products(units[op.a][terms.a], units[op.b][terms.b])
                return self._sums(op.size, terms.out, products, op.onto)
            case ops.Gather():
                codes, places = np.nonzero(op.entries >= 0)
                entries = units[op.table][op.entries[codes, places]]
                return self._sums(op.size, places, self._products(units[op.code][codes], entries))
            case ops.Scatter():
                codes, places = np.nonzero(op.entries >= 0)
                products = self._products(units[op.code][codes], units[op.a][places])
                return self._sums(op.size, op.entries[codes, places], products)
        raise AssertionError(f"a query's program holds no {op}")

    def _products(self, a: Ints, b: Ints) -> Ints:
        products = np.where(a == self._one, b, a)
        needed = (a != self._one) & (b != self._one)
        products[needed] = self._applied("multiplier", a[needed], b[needed])
        return products

    def _sums(self, size: int, places: Ints, terms: Ints, onto: Value | None = None) -> Ints:
        if onto is not None:
            places, terms = np.append(np.arange(size), places), np.append(self.units[onto], terms)
        places, terms = places[terms != self._zero], terms[terms != self._zero]
        sums = np.full(size, self._zero)
        sums[places] = terms
        needed = np.bincount(places, minlength=size) > 1
        start, stop = self._next(int(needed.sum()))
        sums[needed] = np.arange(start, stop)
        feeds = needed[places]
        self.blocks.append(_Block("adder", start, stop, sums[places[feeds]], terms[feeds]))
        return sums

    def _applied(self, kind: UnitKind, *operands: Ints, label: str | None = None) -> Ints:
        start, stop = self._next(len(operands[0]))
        made = np.arange(start, stop)
        users, labels = np.tile(made, len(operands)), [label] * len(made) if label else []
        self.blocks.append(_Block(kind, start, stop, users, np.concatenate(operands), labels))
        return made

    def _inputs(self, labels: Sequence[str]) -> Ints:
        made = np.arange(*(span := self._next(len(labels))))
        self.blocks.append(_Block("input", *span, made[:0], made[:0], labels))
        return made

    def _next(self, count: int) -> tuple[int, int]:
        return self.blocks[-1].stop, self.blocks[-1].stop + count
