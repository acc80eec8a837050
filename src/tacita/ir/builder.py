"""Writes a program one operation at a time, and never writes the same one twice."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from tacita.arrays import Ints
from tacita.ir import ops
from tacita.ir.ops import Op, Stage, Unary, Value
from tacita.ir.patterns import Pattern, Strided, Terms
from tacita.ir.program import Program


class Builder:
    """A growing list of operations, with the arithmetic that they can spell.

    In `add`, `multiply` and their kin, an operand of size 1 stands for every entry.

    >>> b = Builder()
    >>> x = b.emit(ops.Reals(2, start=0))
    >>> print(b.finish({"squares": b.sum(b.multiply(x, x))}))
    %0 = Reals[2] start=0  # row
    %1 = Contract[2] %0 %0 2 strided  # row
    %2 = Constant[1] [1.]  # call
    %3 = Contract[1] %1 %2 2 strided  # row
    output squares = %3
    """

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.stages: list[Stage] = []
        self._seen: dict[Op, Value] = {}
        self._constants: dict[bytes, Value] = {}
        self._takes: dict[bytes, Terms] = {}

    def emit(self, op: Op) -> Value:
        value = self._seen.setdefault(op, len(self.ops))
        if value == len(self.ops):
            self.stages.append(ops.stage_of(op, self.stages))
            self.ops.append(op)
        return value

    def size(self, value: Value) -> int:
        return self.ops[value].size

    def constant(self, values: ArrayLike) -> Value:
        flat = np.asarray(values, dtype=np.float64).ravel()
        key = flat.tobytes()
        if key not in self._constants:
            self._constants[key] = self.emit(ops.Constant(len(flat), flat))
        return self._constants[key]

    def contract(
        self, a: Value, b: Value, pattern: Pattern, size: int, onto: Value | None = None
    ) -> Value:
        return self.emit(ops.Contract(size, a, b, pattern, onto))

    def apply(self, function: Unary, a: Value) -> Value:
        return self.emit(ops.Pointwise(self.size(a), function, a))

    def test(self, a: Value, b: Value) -> Value:
        return self.emit(ops.Test(self.size(a), a, b))

    def concat(self, parts: Sequence[Value]) -> Value:
        if len(parts) == 1:
            return parts[0]
        return self.emit(ops.Concat(sum(map(self.size, parts)), tuple(parts)))

    def take(self, a: Value, entries: Ints) -> Value:
        """`a[entries]`, flattened, with 0 where an entry is −1."""
        entries = entries.astype(np.int32, copy=False).ravel()
        size = len(entries)
        if size == self.size(a) and (entries == np.arange(size)).all():
            return a
        key = entries.tobytes()
        if key not in self._takes:
            (present,) = np.nonzero(entries >= 0)
            self._takes[key] = Terms.of(present, entries[present], 0)
        return self.contract(a, self.constant(1), self._takes[key], size)

    def multiply(self, a: Value, b: Value, onto: Value | None = None) -> Value:
        """`a * b`, plus `onto`."""
        size = max(self.size(value) for value in (a, b, onto) if value is not None)
        if onto is not None and self.size(onto) < size:
            onto = self.take(onto, np.zeros(size, dtype=np.int32))
        pattern = Strided((size,), (1,), (int(self.size(a) > 1),), (int(self.size(b) > 1),))
        return self.contract(a, b, pattern, size, onto)

    def scale(self, a: Value, weights: Value) -> Value:
        """`a * weights`. If `a` only adds entries up, the weights go into that very step."""
        op, one = self.ops[a], self.constant(1)
        if isinstance(op, ops.Contract) and isinstance(terms := op.pattern, Terms):
            is_plain = op.onto is None and not op.maximise and not op.over_rows
            if is_plain and op.b == one and op.size == self.size(weights):
                return self.contract(op.a, weights, Terms(terms.out, terms.a, terms.out), op.size)
        return self.multiply(a, weights)

    def add(self, a: Value, b: Value) -> Value:
        return self.multiply(b, self.constant(1), onto=a)

    def subtract(self, a: Value, b: Value) -> Value:
        return self.multiply(b, self.constant(-1), onto=a)

    def negate(self, a: Value) -> Value:
        return self.multiply(a, self.constant(-1))

    def complement(self, a: Value) -> Value:
        """`1 - a`."""
        return self.subtract(self.constant(np.ones(self.size(a))), a)

    def divide(self, a: Value, b: Value) -> Value:
        """`a / b`, but 0 where `b` is 0."""
        return self.multiply(a, self.apply(Unary.INVERSE, b))

    def sum(self, a: Value, *, maximise: bool = False) -> Value:
        """The sum of the entries of `a`, or the largest."""
        if self.size(a) == 1:
            return a
        pattern = Strided((self.size(a),), (0,), (1,), (0,))
        return self.emit(ops.Contract(1, a, self.constant(1), pattern, maximise=maximise))

    def normalise(self, a: Value) -> Value:
        return self.divide(a, self.sum(a))

    def sum_over_rows(self, a: Value) -> Value:
        pattern = Strided((self.size(a),), (1,), (1,), (0,))
        return self.emit(ops.Contract(self.size(a), a, self.constant(1), pattern, over_rows=True))

    def finish(
        self,
        outputs: Mapping[Hashable, Value] | None = None,
        totals: Mapping[Hashable, Value] | None = None,
    ) -> Program:
        """The program of just those operations that the named values need."""
        return extract(self.ops, outputs or {}, totals or {})


def extract(
    steps: Sequence[Op], outputs: Mapping[Hashable, Value], totals: Mapping[Hashable, Value]
) -> Program:
    """The program of just those of `steps` that the named values need."""
    waiting = list({*outputs.values(), *totals.values()})
    needed = set(waiting)
    for value in waiting:
        found = set(steps[value].operands) - needed
        needed |= found
        waiting += found
    names = {value: name for name, value in enumerate(sorted(needed))}
    return Program(
        tuple(steps[value].renamed(names) for value in names),
        {key: names[value] for key, value in outputs.items()},
        {key: names[value] for key, value in totals.items()},
    )
