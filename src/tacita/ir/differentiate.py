"""Reverse-mode differentiation, which writes more operations of the same kinds.

One pass serves all marginals, training, EM and sensitivity. What it writes can be
differentiated again, as training does when its loss is on marginals.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from tacita.ir import ops
from tacita.ir.builder import Builder
from tacita.ir.ops import Op, Stage, Unary, Value
from tacita.ir.patterns import Pattern


def differentiate(
    builder: Builder,
    seeds: Mapping[Value, Value],
    sources: Sequence[Value],
    *,
    over_rows: bool = False,
    held: Collection[Value] = (),
) -> list[Value]:
    """The gradient of Σ seed · value with respect to each of `sources`.

    Args:
        seeds: For each value to differentiate, the weights of its entries, taken as constants.
        over_rows: Sum the gradient over the rows, for sources that are the same in every row.
        held: Values to treat as constants, as marginals must treat the outcome of a test.
    """
    varying = set(sources)
    last = max(seeds)
    first = min(sources, default=last)
    for value in range(first, last + 1):
        if value not in held and not varying.isdisjoint(_smooth_operands(builder.ops[value])):
            varying.add(value)

    sweep = _Sweep(builder, varying, over_rows)
    for value, seed in seeds.items():
        sweep.accumulate(value, seed, Stage.ROW)
    for value in range(last, first, -1):
        if value in sweep.adjoints and value not in held:
            sweep.propagate(value)
    return [
        sweep.adjoints[source]
        if source in sweep.adjoints
        else builder.constant(np.zeros(builder.size(source)))
        for source in sources
    ]


def _smooth_operands(op: Op) -> tuple[Value, ...]:
    match op:
        case ops.Pointwise(function=Unary.HOLD | Unary.RESCALING):
            return ()
        case ops.Contract() | ops.Concat() | ops.Pointwise():
            return op.operands
        case ops.Gather() | ops.Scatter():
            return op.operands[:1]
    return ()


class _Sweep:
    """The adjoints gathered so far, on the way from the seeds back to the sources."""

    def __init__(self, builder: Builder, varying: set[Value], over_rows: bool) -> None:
        self.builder, self.varying, self.over_rows = builder, varying, over_rows
        self.adjoints: dict[Value, Value] = {}

    def propagate(self, value: Value) -> None:
        b, adjoint = self.builder, self.adjoints[value]
        op, stage = b.ops[value], b.stages[value]
        assert stage != Stage.TOTAL, "differentiate a row's value, and sum with `over_rows`"
        if self.varying.isdisjoint(_smooth_operands(op)):
            return
        match op:
            case ops.Contract():
                assert not op.maximise, "a maximum is traced back, not differentiated"
                self._contract(op.a, adjoint, op.b, op.pattern, stage)
                self._contract(op.b, adjoint, op.a, op.pattern.swapped(), stage)
                if op.onto is not None:
                    self.accumulate(op.onto, adjoint, stage)
            case ops.Pointwise():
                self.accumulate(op.a, b.multiply(adjoint, _slope(b, op, value)), stage)
            case ops.Concat():
                start = 0
                for part in op.parts:
                    entries = np.arange(start, start := start + b.size(part))
                    if part in self.varying:
                        self.accumulate(part, b.take(adjoint, entries), stage)
            case ops.Gather():
                summed = self._leaves_rows(op.table, stage)
                scatter = ops.Scatter(b.size(op.table), adjoint, op.code, op.entries, summed)
                self._add(op.table, b.emit(scatter))
            case ops.Scatter():
                gather = ops.Gather(b.size(op.a), adjoint, op.code, op.entries)
                self.accumulate(op.a, b.emit(gather), stage)

    def accumulate(self, value: Value, share: Value, user: Stage) -> None:
        if value in self.varying:
            summed = self._leaves_rows(value, user)
            self._add(value, self.builder.sum_over_rows(share) if summed else share)

    def _contract(self, a: Value, adjoint: Value, b: Value, pattern: Pattern, user: Stage) -> None:
        if a not in self.varying:
            return
        size, backward = self.builder.size(a), pattern.toward_a()
        if self._leaves_rows(a, user):
            share = ops.Contract(size, adjoint, b, backward, over_rows=True)
            self._add(a, self.builder.emit(share))
        else:
            onto = self.adjoints.get(a)
            self.adjoints[a] = self.builder.contract(adjoint, b, backward, size, onto)

    def _leaves_rows(self, operand: Value, user: Stage) -> bool:
        return self.over_rows and user == Stage.ROW and self.builder.stages[operand] == Stage.CALL

    def _add(self, value: Value, share: Value) -> None:
        so_far = self.adjoints.get(value)
        self.adjoints[value] = share if so_far is None else self.builder.add(so_far, share)


def _slope(b: Builder, op: ops.Pointwise, result: Value) -> Value:
    match op.function:
        case Unary.INVERSE:
            return b.multiply(result, b.negate(result))
        case Unary.EXP:
            return result
        case Unary.LOG:
            return b.apply(Unary.INVERSE, op.a)
        case Unary.EXPM1:
            return b.add(result, b.constant(1))
        case Unary.LOG1P:
            return b.apply(Unary.INVERSE, b.add(op.a, b.constant(1)))
        case Unary.SIGMOID:
            return b.multiply(result, b.complement(result))
        case Unary.LOG_SIGMOID:
            return b.apply(Unary.SIGMOID, b.negate(op.a))
        case Unary.LOG_GAMMA:
            return b.apply(Unary.DIGAMMA, op.a)
    raise AssertionError(f"{op.function.name} has no derivative")
