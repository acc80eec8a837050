"""Turns a program into code for the kernel: a part before the rows, one for them, one after."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.engine.fusion import Fusion, find_fusions
from tacita.engine.instructions import MAXIMISE, ONTO, OVER_ROWS, SCALAR_B, Opcode
from tacita.engine.pool import Pool, is_better_swapped
from tacita.engine.slots import Slots
from tacita.ir import Program, Stage, Value, ops
from tacita.ir.patterns import Pattern, Strided, Terms


@dataclass(frozen=True)
class Lowered:
    """Code for each stage. That of `Stage.CALL` reads [*constants, *parameters] as its reals.

    Attributes:
        is_dense: Whether most of a row's terms are in dense steps whose operands both vary.
    """

    code: tuple[Ints, ...]
    indices: Ints
    constants: Floats
    cells: int
    scalar_cells: int
    is_dense: bool


def lower(program: Program) -> Lowered:
    return _Lowering(program).run()


class _Lowering:
    def __init__(self, program: Program) -> None:
        self.program, self.ops, self.homes = program, program.ops, program.stages
        self.pool = Pool()
        self.lanes, self.scalars = Slots(), Slots()
        self.cell: dict[Value, int] = {}
        self.code: list[list[int]] = [[], [], []]
        self.constants: list[Floats] = [np.zeros(0)]
        self.constants_size = 0
        self.parameters_start = sum(op.size for op in self.ops if isinstance(op, ops.Constant))
        self.stage = Stage.CALL
        self.terms = Counter[bool]()
        self.uses = [0] * len(self.ops)
        self.fusions: dict[Value, Fusion] = {}
        self.nested: dict[Value, tuple[Value, int]] = {}
        self.borrowed: list[tuple[int, int]] = []

    def run(self) -> Lowered:
        schedule: list[list[Value]] = [[], [], []]
        for value, op in enumerate(self.ops):
            schedule[Stage.ROW if ops.sums_over_rows(op) else self.homes[value]].append(value)
            for operand in op.operands:
                self.uses[operand] += 1
        for value in (*self.program.outputs.values(), *self.program.totals.values()):
            self.uses[value] += 1
        self.fusions = find_fusions(self.program, self.uses)
        self._nest_parts()

        self._stage(Stage.CALL, schedule[Stage.CALL], {})
        # The code for the rows runs many times, so it must claim no scalar cell of its own.
        for value in schedule[Stage.ROW]:
            if self.homes[value] == Stage.TOTAL:
                self.cell[value] = self.scalars.claim(self.ops[value].size)
                self._emit(Opcode.ZERO, self.cell[value], count=self.ops[value].size)
        self._stage(Stage.ROW, schedule[Stage.ROW], self.program.outputs)
        self._stage(Stage.TOTAL, schedule[Stage.TOTAL], self.program.totals)
        return Lowered(
            code=tuple(np.array(code, dtype=np.int64) for code in self.code),
            indices=self.pool.indices(),
            constants=np.concatenate(self.constants),
            cells=self.lanes.size,
            scalar_cells=self.scalars.size,
            is_dense=self.terms[True] > self.terms[False],
        )

    def _nest_parts(self) -> None:
        """Have the parts of a concatenation written straight into it, which then outlives them."""
        for value, op in enumerate(self.ops):
            start = 0
            for part in op.parts if isinstance(op, ops.Concat) else ():
                is_free = part not in self.nested and not isinstance(self.ops[part], ops.Concat)
                if is_free and self.homes[part] == self.homes[value] != Stage.TOTAL:
                    self.nested[part] = value, start
                    self.uses[value] += self.uses[part]
                start += self.ops[part].size

    def _stage(self, stage: Stage, values: list[Value], named: Mapping[Hashable, Value]) -> None:
        self.stage = stage
        leaving: dict[Value, list[slice]] = {}
        for name, place in self.program.end_to_end(named).items():
            leaving.setdefault(named[name], []).append(place)
        for value in leaving.keys() - set(values):
            self._output(value, leaving[value])
        deferred = {fusion.intermediate for fusion in self.fusions.values()}
        for value in values:
            if value in self.fusions:
                self._fused(value, self.fusions[value])
            elif value not in deferred:
                self._lower(value)
                self._used(*self.ops[value].operands)
            self._output(value, leaving.get(value, []))

    def _output(self, value: Value, places: list[slice]) -> None:
        for place in places:
            size = self.ops[value].size
            self._emit(Opcode.OUTPUT, a=self._in_lanes(value), at=place.start, count=size)
            self._used(value)

    def _lower(self, value: Value) -> None:
        op = self.ops[value]
        if isinstance(op, ops.Contract) and not self._negates_a_test(op):
            self._contract(value, op)
            return
        out, size = self._claim(value), op.size
        match op:
            case ops.Contract():
                self._emit(Opcode.NOT, out, self.cell[op.a], count=size)
            case ops.Constant():
                self._emit(Opcode.REALS, out, at=self.constants_size, count=size)
                self.constants.append(op.values)
                self.constants_size += size
            case ops.Parameter():
                self._emit(Opcode.REALS, out, at=self.parameters_start + op.start, count=size)
            case ops.Code():
                self._emit(Opcode.CODE, out, at=op.column)
            case ops.Reals():
                self._emit(Opcode.REALS, out, at=op.start, count=size)
            case ops.Indicator():
                self._emit(Opcode.INDICATE, out, self.cell[op.code], count=size)
            case ops.Test():
                self._emit(Opcode.TEST, out, self._address(op.a), self._address(op.b), count=size)
            case ops.Pointwise(function=ops.Unary.HOLD):
                self._emit(Opcode.COPY, out, self.cell[op.a], count=size)
            case ops.Pointwise():
                self._emit(Opcode.POINTWISE, out, self.cell[op.a], count=size, mode=op.function)
            case ops.Concat():
                for part in op.parts:
                    if self._address(part) != out:
                        self._emit(Opcode.COPY, out, self._address(part), count=self.ops[part].size)
                    out += self.ops[part].size
            case ops.Gather():
                table, code = self._address(op.table), self._in_lanes(op.code)
                if table < 0 and np.array_equal(op.entries.ravel(), np.arange(op.entries.size)):
                    self._emit(Opcode.LOOK_UP, out, ~table, code, len(op.entries), size)
                else:
                    self._emit(Opcode.GATHER, out, table, code, self.pool.entries(op.entries), size)
            case ops.Scatter():
                if not op.over_rows:
                    self._emit(Opcode.ZERO, out, count=size)
                a, code = self._in_lanes(op.a), self._in_lanes(op.code)
                at, mode = self.pool.entries(op.entries), OVER_ROWS if op.over_rows else ONTO
                self._emit(Opcode.SCATTER, out, a, code, at, op.entries.shape[1], mode)
            case ops.Choose():
                uniform = 0 if op.uniform is None else self._in_lanes(op.uniform)
                mode = MAXIMISE if op.uniform is None else 0
                count = self.ops[op.weights].size
                self._emit(Opcode.CHOOSE, out, self._in_lanes(op.weights), uniform, 0, count, mode)

    def _negates_a_test(self, op: ops.Contract) -> bool:
        """Whether a step is `1 - test`, which takes half the time as an instruction of its own."""
        if op.onto is None or not isinstance(self.ops[op.a], ops.Test):
            return False
        constants = self.ops[op.onto], self.ops[op.b]
        values = [set(x.values.tolist()) for x in constants if isinstance(x, ops.Constant)]
        diagonal = Strided((op.size,), (1,), (int(op.size > 1),), (0,))
        return values == [{1}, {-1}] and op.pattern == diagonal

    def _contract(self, value: Value, op: ops.Contract) -> None:
        is_nested = value in self.nested or op.onto in self.nested
        if (
            op.onto is not None
            and self.uses[op.onto] == 1
            and not (is_nested or self._is_scalar(op.onto))
        ):
            # Nothing else needs the sum so far, so it grows in place and is never released.
            out = self.cell[value] = self.cell[op.onto]
            self.uses[op.onto] += 1
        else:
            out = self._claim(value)
            if op.onto is not None:
                self._emit(Opcode.COPY, out, self._address(op.onto), count=op.size)
        self._run_pattern(op, op.pattern, out)

    def _fused(self, value: Value, fusion: Fusion) -> None:
        producer, consumer = self.ops[fusion.intermediate], self.ops[value]
        assert isinstance(producer, ops.Contract) and isinstance(consumer, ops.Contract)
        between = self.cell[fusion.intermediate] = self.lanes.claim(fusion.size)
        out = self._claim(value)
        for first, second in zip(fusion.first.starts, fusion.second.starts, strict=True):
            self._run_pattern(producer, fusion.first.pattern, between, first)
            self._run_pattern(consumer, fusion.second.pattern, out, second)
        self.borrowed.append((between, fusion.size))
        self._used(*producer.operands, *(x for x in consumer.operands if x != fusion.intermediate))

    def _run_pattern(
        self, op: ops.Contract, pattern: Pattern, out: int, starts: tuple[int, int, int] = (0, 0, 0)
    ) -> None:
        swap = self._is_scalar(op.a)
        if not swap and not self._is_scalar(op.b) and isinstance(pattern, Strided):
            swap = is_better_swapped(pattern)
        (a, a_start), (b, b_start) = ((op.a, starts[1]), (op.b, starts[2]))[:: -1 if swap else 1]
        loop = self.pool.loop(pattern, op.size, swap)
        is_dense = loop.opcode == Opcode.STRIDED and not (self._is_scalar(b) or op.over_rows)
        self.terms[is_dense] += pattern.count * (self.stage == Stage.ROW)
        is_fresh = op.onto is None and not op.over_rows
        if is_fresh and isinstance(pattern, Terms) and loop.outputs < op.size:
            self._emit(Opcode.ZERO, out, count=op.size)
        mode = SCALAR_B * self._is_scalar(b) | ONTO * (op.onto is not None)
        mode |= MAXIMISE * op.maximise | OVER_ROWS * op.over_rows
        cells = out + starts[0], self._in_lanes(a) + a_start, self.cell[b] + b_start
        self._emit(loop.opcode, *cells, loop.at, loop.outputs, mode)

    def _emit(
        self,
        opcode: Opcode,
        out: int = 0,
        a: int = 0,
        b: int = 0,
        at: int = 0,
        count: int = 1,
        mode: int = 0,
    ) -> None:
        self.code[self.stage] += (opcode, out, a, b, at, count, mode)

    def _slots(self, value: Value) -> Slots:
        return self.lanes if self.homes[value] == Stage.ROW else self.scalars

    def _claim(self, value: Value) -> int:
        if value in self.nested:
            whole, start = self.nested[value]
            self.cell[value] = self._claim(whole) + start
        elif value not in self.cell:
            self.cell[value] = self._slots(value).claim(self.ops[value].size)
        return self.cell[value]

    def _used(self, *values: Value) -> None:
        for part in values:
            value = self.nested[part][0] if part in self.nested else part
            self.uses[value] -= 1
            if not self.uses[value]:
                self._slots(value).release(self.cell[value], self.ops[value].size)
        while self.borrowed:
            self.lanes.release(*self.borrowed.pop())

    def _is_scalar(self, value: Value) -> bool:
        """Whether a value lies outside the workspace that this stage runs in."""
        return self.stage == Stage.ROW and self.homes[value] != Stage.ROW

    def _address(self, value: Value) -> int:
        return ~self.cell[value] if self._is_scalar(value) else self.cell[value]

    def _in_lanes(self, value: Value) -> int:
        """A value's place in this stage's workspace, where a scalar is copied for one step."""
        if not self._is_scalar(value):
            return self.cell[value]
        size = self.ops[value].size
        cell = self.lanes.claim(size)
        self.borrowed.append((cell, size))
        self._emit(Opcode.COPY, cell, self._address(value), count=size)
        return cell
