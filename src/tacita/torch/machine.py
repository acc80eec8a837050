"""Runs a program on a PyTorch device, always in float64."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any, Generic

import numpy as np
import torch
from torch import Tensor

from tacita.arrays import Floats, Ints
from tacita.errors import DataError
from tacita.ir import Program, Stage, Value, ops
from tacita.ir.backend import Backend
from tacita.memory import budget, check_budget
from tacita.torch.arithmetic import Arithmetic, N
from tacita.torch.contractions import Contraction
from tacita.torch.plain import OutOfRange, Plain
from tacita.torch.wide import Wide

_CPU_BYTES, _DEVICE_BYTES = 2**26, 2**30
"""What the rows that run together may take, beyond which more of them gain nothing."""


class TorchMachine(Backend):
    """A program on a PyTorch device. `evaluate` takes and gives tensors there.

    >>> from tacita.ir import Builder
    >>> b = Builder()
    >>> x = b.emit(ops.Reals(1, start=0))
    >>> program = b.finish({"log": b.apply(ops.Unary.LOG, b.multiply(x, x))})
    >>> TorchMachine(program)(1, reals=np.array([[1e-300]]))["log"].round(2).tolist()
    [[-1381.55]]
    """

    def __init__(
        self, program: Program, memory: int | None = None, device: str | torch.device = "cpu"
    ) -> None:
        super().__init__(program)
        self.program, self.device = program, usable_device(device)
        self._memory = budget(memory)
        self._schedule = _Schedule(program, self.device)
        check_budget(self._schedule.row_bytes(wide=False), self._memory, "The circuit")

    @property
    def workspace_bytes(self) -> int:
        return self._step(wide=False) * self._schedule.row_bytes(wide=False)

    def allocate(self, rows: int) -> Floats:
        return np.empty((rows, self.output_size))

    def outputs(self, results: Floats) -> dict[Hashable, Floats]:
        return {key: results[:, at] for key, at in self._outputs.items()}

    def run(
        self,
        rows: int,
        codes: Ints,
        reals: Floats,
        results: Floats,
        offset: int = 0,
        parameters: Floats | None = None,
    ) -> Floats:
        arrays = [torch.tensor(x, device=self.device) for x in (codes, reals)]
        vector = None if parameters is None else torch.tensor(parameters, device=self.device)
        outputs, totals = self.evaluate(rows, arrays[0], arrays[1], vector)
        if self._outputs:
            torch.from_numpy(results)[offset : offset + rows] = outputs
        return totals.cpu().numpy()

    @torch.no_grad()
    def evaluate(
        self, rows: int, codes: Tensor, reals: Tensor, parameters: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The outputs side by side as (rows, columns), and the totals end to end.

        Codes and reals have the axes (columns, rows).
        """
        inputs = rows, codes, reals, parameters
        with suppress(OutOfRange):
            return _Run(self._schedule, Plain()).all_rows(*inputs, self._step(wide=False))
        check_budget(self._schedule.row_bytes(wide=True), self._memory, "Avoiding underflow")
        return _Run(self._schedule, Wide()).all_rows(*inputs, self._step(wide=True))

    def _step(self, wide: bool) -> int:
        room = min(self._memory // 4, _CPU_BYTES if self.device.type == "cpu" else _DEVICE_BYTES)
        return max(1, room // self._schedule.row_bytes(wide))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.program, self._memory, self.device)


def usable_device(device: str | torch.device) -> torch.device:
    """A device that exists here and computes in float64."""
    try:
        probe = torch.zeros(1, dtype=torch.float64, device=device)
        probe.item()
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise DataError(
            f"PyTorch cannot compute in float64 on the device {device!r}: {cause}. "
            "Use 'cpu', or a CUDA device with a PyTorch built for it."
        ) from None
    return probe.device


class _Schedule:
    """The order of a program's steps, their arrays on the device, and when each value dies."""

    def __init__(self, program: Program, device: torch.device) -> None:
        self.program, self.device = program, device
        self.steps: list[list[Value]] = [[], [], []]
        self.arrays: dict[Value, Tensor] = {}
        self.contractions: dict[Value, Contraction] = {}
        self.folded: dict[type, dict[Value, Any]] = {}
        self.has_parameters = any(isinstance(op, ops.Parameter) for op in program.ops)
        last_use: dict[Value, Value] = {}
        for value, op in enumerate(program.ops):
            self.steps[Stage.ROW if ops.sums_over_rows(op) else program.stages[value]].append(value)
            last_use.update({x: value for x in op.operands if program.stages[x] == Stage.ROW})
            match op:
                case ops.Constant():
                    self.arrays[value] = torch.tensor(op.values, device=device)[:, None]
                case ops.Gather() | ops.Scatter():
                    # Shifted, so that −1 becomes a first entry that is added to be 0, or dropped.
                    self.arrays[value] = torch.tensor(op.entries.T + 1, device=device).long()
                case ops.Contract():
                    self.contractions[value] = Contraction(op, device)
        self.dying: dict[Value, list[Value]] = {}
        for value in last_use.keys() - program.outputs.values():
            self.dying.setdefault(last_use[value], []).append(value)

        alive = self._most_alive = 1
        for value in self.steps[Stage.ROW]:
            alive += program.ops[value].size * (program.stages[value] == Stage.ROW)
            self._most_alive = max(self._most_alive, alive)
            alive -= sum(program.ops[x].size for x in self.dying.get(value, ()))
        steps = [self.contractions[x] for x in self.steps[Stage.ROW] if x in self.contractions]
        self._most_terms = max((step.op.pattern.count for step in steps), default=0)

    def row_bytes(self, wide: bool) -> int:
        """About the most that one row takes at once."""
        return 8 * (2 * self._most_alive + (8 if wide else 1) * self._most_terms)


class _Run(Generic[N]):
    """One call of a program, in one arithmetic."""

    def __init__(self, schedule: _Schedule, arithmetic: Arithmetic[N]) -> None:
        self.schedule, self.program, self.arithmetic = schedule, schedule.program, arithmetic
        self.values: dict[Value, N] = {}
        self.rows = 1
        self.codes = self.reals = torch.zeros(0, 1, dtype=torch.float64, device=schedule.device)

    def all_rows(
        self, rows: int, codes: Tensor, reals: Tensor, parameters: Tensor | None, step: int
    ) -> tuple[Tensor, Tensor]:
        program, nothing = self.program, self.reals
        self._before_the_rows(parameters)
        width = sum(program.ops[x].size for x in program.outputs.values())
        outputs = nothing.new_empty(rows, width)
        for start in range(0, rows, step):
            part = slice(start, start + step)
            self.rows = min(step, rows - start)
            self.codes, self.reals = codes[:, part].double(), reals[:, part].double()
            self._run(Stage.ROW)
            if width:
                outputs[part] = torch.cat(self._stored(program.outputs.values())).T
        self.rows = 1
        self._run(Stage.TOTAL)
        return outputs, torch.cat([nothing, *self._stored(program.totals.values())])[:, 0]

    def _before_the_rows(self, parameters: Tensor | None) -> None:
        schedule, kind = self.schedule, type(self.arithmetic)
        if kind in schedule.folded:
            self.values = dict(schedule.folded[kind])
            return
        for value in schedule.steps[Stage.ROW]:
            if ops.sums_over_rows(op := self.program.ops[value]):
                self.values[value] = self.arithmetic.load(self.reals.new_zeros(op.size, 1))
        if parameters is not None:
            self.reals = parameters.double()[:, None]
        self._run(Stage.CALL)
        if not schedule.has_parameters:
            schedule.folded[kind] = dict(self.values)

    def _run(self, stage: Stage) -> None:
        values = self.values
        for value in self.schedule.steps[stage]:
            result = self._compute(value, op := self.program.ops[value])
            if ops.sums_over_rows(op):
                result = self.arithmetic.add(values[value], result)
            values[value] = result
            for dead in self.schedule.dying.get(value, ()):
                del values[dead]

    def _compute(self, value: Value, op: ops.Op) -> N:
        numbers, values = self.arithmetic, self.values
        match op:
            case ops.Contract():
                a = self._for_each_row(op.a) if self._sums_constants(op) else values[op.a]
                result = numbers.contract(self.schedule.contractions[value], a, values[op.b])
                return (
                    result if op.onto is None else numbers.add(result, values[op.onto], op.maximise)
                )
            case ops.Constant():
                return numbers.load(self.schedule.arrays[value])
            case ops.Parameter() | ops.Reals():
                return numbers.load(self.reals[op.start : op.start + op.size])
            case ops.Code():
                return numbers.load(self.codes[op.column : op.column + 1])
            case ops.Indicator():
                code = numbers.store(values[op.code])
                states = torch.arange(op.size, device=code.device)[:, None]
                return numbers.truth((code == states) | (code < 0))
            case ops.Test():
                left, right = numbers.aligned([values[op.a], values[op.b]], together=False)
                return numbers.truth(left >= right)
            case ops.Pointwise(function=ops.Unary.HOLD):
                return values[op.a]
            case ops.Pointwise():
                return numbers.apply(op.function, values[op.a])
            case ops.Concat():
                return numbers.concat([self._for_each_row(part) for part in op.parts])
            case ops.Gather():
                places = self._places(value, op.code)
                return numbers.moved(values[op.table], lambda table: _gather(table, places))
            case ops.Scatter():
                places = self._places(value, op.code).expand(-1, self.rows)
                sums = numbers.scatter(self._for_each_row(op.a), places, op.size + 1, op.over_rows)
                return numbers.moved(sums, lambda x: x[1:])
            case ops.Choose():
                return numbers.load(self._choose(op))
        raise AssertionError(f"{type(op).__name__} is not implemented")

    def _sums_constants(self, op: ops.Contract) -> bool:
        return op.over_rows and all(self.program.stages[x] != Stage.ROW for x in op.operands)

    def _choose(self, op: ops.Choose) -> Tensor:
        (weights,) = self.arithmetic.aligned([self.values[op.weights]], together=True)
        if op.uniform is None:
            return weights.argmax(0, keepdim=True).double()
        running = weights.cumsum(0)
        goal = running[-1:] * self.arithmetic.store(self.values[op.uniform])
        return (goal >= running[:-1]).sum(0, keepdim=True).double()

    def _places(self, value: Value, code: Value) -> Tensor:
        return self.schedule.arrays[value][:, self.arithmetic.store(self.values[code])[0].long()]

    def _for_each_row(self, value: Value) -> N:
        if self.program.stages[value] == Stage.ROW:
            return self.values[value]
        return self.arithmetic.moved(self.values[value], lambda x: x.expand(-1, self.rows))

    def _stored(self, values: Iterable[Value]) -> list[Tensor]:
        return [self.arithmetic.store(self.values[x]).expand(-1, self.rows) for x in values]


def _gather(table: Tensor, places: Tensor) -> Tensor:
    rows = max(table.shape[1], places.shape[1])
    padded = torch.nn.functional.pad(table, (0, 0, 1, 0))
    return padded.expand(-1, rows).gather(0, places.expand(-1, rows))
