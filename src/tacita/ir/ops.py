"""The operations of a circuit.

Each defines one value: a flat vector of `size` real numbers, named by the operation's position
in its program. Variables and axes belong to the compiler; by now they have become patterns of
indices. A back end must behave as if numbers had unbounded range.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, Self, TypeAlias

from tacita.arrays import Floats, Ints
from tacita.ir.patterns import Pattern

Value: TypeAlias = int

FARTHEST = 2.0**40
"""A finite argument of `Unary.EXP` is clipped here, so that exponents still add up exactly."""


class Stage(IntEnum):
    """When a value is computed."""

    CALL = 0
    """Once, before the rows: it depends on constants and parameters alone."""
    ROW = 1
    """For each row."""
    TOTAL = 2
    """Once, after the rows: it depends on a sum over them."""


class Unary(IntEnum):
    """The functions that `Pointwise` applies."""

    HOLD = 0
    """The identity, with no derivative."""
    INVERSE = 1
    """1 / x, but 0 at 0, so that an impossible row adds nothing to a gradient."""
    EXP = 2
    LOG = 3
    EXPM1 = 4
    LOG1P = 5
    SIGMOID = 6
    """The logistic function of x clipped to ±80. For relaxed tests, which need no more range."""
    LOG_SIGMOID = 7
    RESCALING = 8
    """The power of two that brings x near 1, or 1 at 0. It has no derivative."""
    LOG_GAMMA = 9
    DIGAMMA = 10


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    size: int
    operand_fields: ClassVar[tuple[str, ...]] = ()

    @property
    def operands(self) -> tuple[Value, ...]:
        values = [getattr(self, name) for name in self.operand_fields]
        return tuple([value for value in values if value is not None])

    def renamed(self, names: Mapping[Value, Value] | Sequence[Value]) -> Self:
        """The same operation on other values."""
        changes: dict[str, Any] = {
            field: names[value]
            for field in self.operand_fields
            if (value := getattr(self, field)) is not None
        }
        return dataclasses.replace(self, **changes) if changes else self


@dataclass(frozen=True, slots=True, eq=False)
class Constant(Op):
    values: Floats


@dataclass(frozen=True, slots=True)
class Parameter(Op):
    """A slice of the parameter vector that each call passes in."""

    start: int


@dataclass(frozen=True, slots=True)
class Code(Op):
    """A row's state index in one column of the codes, or −1 if it is missing."""

    column: int
    values: range


@dataclass(frozen=True, slots=True)
class Reals(Op):
    """Adjacent columns of a row's real inputs: a likelihood, a reading, a label or noise."""

    start: int


@dataclass(frozen=True, slots=True)
class Indicator(Op):
    """1 at the position `code` and 0 elsewhere, or 1 everywhere if `code` is negative."""

    code: Value
    operand_fields = ("code",)


@dataclass(frozen=True, slots=True)
class Contract(Op):
    """The paper's adders and multipliers: `out[o] += a[i] * b[j]` for each term of `pattern`.

    `out` starts from `onto`, or from zero. With `maximise` the terms are not negative, and the
    largest is taken. With `over_rows` the result is also summed over the rows.
    """

    a: Value
    b: Value
    pattern: Pattern
    onto: Value | None = None
    maximise: bool = False
    over_rows: bool = False
    operand_fields = ("a", "b", "onto")

    @property
    def operands(self) -> tuple[Value, ...]:  # Spelled out, as the compiler's hottest call.
        return (self.a, self.b) if self.onto is None else (self.a, self.b, self.onto)


@dataclass(frozen=True, slots=True)
class Test(Op):
    """The paper's testing unit: 1 where `a` ≥ `b`, else 0. It has no derivative."""

    __test__ = False
    a: Value
    b: Value
    operand_fields = ("a", "b")


@dataclass(frozen=True, slots=True)
class Pointwise(Op):
    function: Unary
    a: Value
    operand_fields = ("a",)


@dataclass(frozen=True, slots=True)
class Concat(Op):
    parts: tuple[Value, ...]

    @property
    def operands(self) -> tuple[Value, ...]:
        return self.parts

    def renamed(self, names: Mapping[Value, Value] | Sequence[Value]) -> Self:
        return dataclasses.replace(self, parts=tuple(names[part] for part in self.parts))


@dataclass(frozen=True, slots=True, eq=False)
class Gather(Op):
    """`out[j] = table[entries[code, j]]`, or 0 where that entry is −1.

    As in Python, a negative code counts from the last row of `entries`.
    """

    table: Value
    code: Value
    entries: Ints
    operand_fields = ("table", "code")


@dataclass(frozen=True, slots=True, eq=False)
class Scatter(Op):
    """The transpose of `Gather`: `out[entries[code, j]] += a[j]`."""

    a: Value
    code: Value
    entries: Ints
    over_rows: bool = False
    operand_fields = ("a", "code")


@dataclass(frozen=True, slots=True)
class Choose(Op):
    """A position in `weights`: the first largest, or one drawn by a `uniform` number in [0, 1)."""

    weights: Value
    uniform: Value | None = None
    operand_fields = ("weights", "uniform")


def sums_over_rows(op: Op) -> bool:
    return isinstance(op, Contract | Scatter) and op.over_rows


def stage_of(op: Op, stages: Sequence[Stage]) -> Stage:
    """The stage of an operation's value, given those of the values before it."""
    if isinstance(op, Code | Reals):
        return Stage.ROW
    if sums_over_rows(op):
        return Stage.TOTAL
    return max([stages[value] for value in op.operands], default=Stage.CALL)
