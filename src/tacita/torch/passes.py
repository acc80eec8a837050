"""Runs a layer's circuits on tensors: with our own engine on the CPU, or else with PyTorch."""

import dataclasses
import itertools
import math
import weakref
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tacita.arrays import Floats, Ints
from tacita.compiler import Kind, Query, Relaxation
from tacita.data import Batch, Codes, open_source
from tacita.inference.batches import map_slices
from tacita.inference.circuit import impossible_rows
from tacita.inference.plan import Plan
from tacita.inference.variants import Variants
from tacita.learning import Unknowns
from tacita.torch.machine import TorchMachine
from tacita.torch.programs import EACH_ROW, Programs

CODES, LIKELIHOODS, READINGS = FORMS = "clr"
"""The forms that an input takes. Circuits take their inputs in this order."""

_CELLS = 2**18
"""The numbers that go in and out of a slice of rows, which keeps them in cache."""
_WORK = 3e7
"""Multiply-adds that are worth a thread."""

_ROWS = 100_000
"""The rows that a backward circuit is expected to see."""

_HANDLES = itertools.count()
_BY_HANDLE: weakref.WeakValueDictionary[str, "Passes"] = weakref.WeakValueDictionary()


class Mode(NamedTuple):
    """What decides the circuits of a call. `forms` has one of `FORMS` for each input."""

    forms: str
    training: bool
    log: bool


class _Circuits:
    """The plans of one mode. Which of them a call takes depends on the gaps in its codes."""

    def __init__(self, query: Query, mode: Mode) -> None:
        pairs = list(zip(query.inputs, mode.forms, strict=True))
        self.codes, self.likelihoods, self.readings = groups = [
            [query.network[name] for name, its in pairs if its == form] for form in FORMS
        ]
        kinds: dict[str, Kind] = {node.name: "soft" for group in groups for node in group}
        kinds.update({node.name: "optional" for node in self.codes})
        self.query = dataclasses.replace(query, inputs=kinds)
        self._programs = Programs(mode.log)
        self._variants = Variants(self.query, is_declared=False, compiler=self._programs.forward)
        self._backward: dict[Plan, Plan] = {}

    def forward(self, codes: Tensor) -> tuple[Plan, Ints]:
        """The plan for some codes, and those as it takes them, once they are checked."""
        rows, inputs = len(codes), len(self.query.inputs)
        batch = open_source(Codes(codes.numpy(force=True)), self.codes).batch(0, rows)
        gaps = np.concatenate([batch.gaps, np.zeros(inputs - len(self.codes), bool)])
        soft = dict.fromkeys(range(len(self.codes), inputs), np.zeros(0))
        return self._variants.first(Batch(batch.codes, soft, gaps), rows), batch.codes

    def backward(self, forward: Plan) -> Plan:
        if forward not in self._backward:
            query = dataclasses.replace(self.query, inputs=forward.inputs, rows=_ROWS)
            self._backward[forward] = Plan(query, self._programs.backward)
        return self._backward[forward]

    def checked(self, reals: Tensor) -> Tensor:
        """The reals with ones for each missing likelihood, unless one of them is malformed."""
        width = sum(node.size for node in self.likelihoods)
        likelihoods, readings = reals[:, :width], reals[:, width:]
        if _within(likelihoods, 0) and _within(readings, -torch.finfo(reals.dtype).max):
            return reals
        # A circuit's own reader knows the rules, and gives the same messages.
        nodes = self.likelihoods + self.readings
        parts = reals.double().cpu().split([node.size or 2 for node in nodes], dim=1)
        columns = {n.name: x.numpy()[:, : n.size or 1] for n, x in zip(nodes, parts, strict=True)}
        open_source(columns, nodes).batch(0, len(reals))
        return reals.nan_to_num(1)


def _within(x: Tensor, least: float) -> bool:
    return not x.numel() or (x.amin().item() >= least and x.amax().item() < math.inf)


class Passes:
    """A layer's forward and backward passes. PyTorch's operators know it by its `handle`.

    Codes, reals and answers have the axes (rows, columns).
    """

    def __init__(
        self, query: Query, unknowns: Unknowns, relaxation: Relaxation | None, use_engine: bool
    ) -> None:
        self.query, self.unknowns = dataclasses.replace(query, free=unknowns.free), unknowns
        self._relaxation, self._use_engine = relaxation, use_engine
        self._has_tests = any(node.is_testing for node in query.network)
        self._circuits: dict[tuple[Mode, torch.device], _Circuits] = {}
        self.handle = str(next(_HANDLES))
        _BY_HANDLE[self.handle] = self

    @staticmethod
    def named(handle: str) -> "Passes":
        return _BY_HANDLE[handle]

    def circuits(self, mode: Mode, device: torch.device) -> _Circuits:
        mode = Mode(mode.forms, mode.training and self._has_tests, mode.log)
        if (mode, device) not in self._circuits:
            query = dataclasses.replace(
                self.query,
                relaxation=self._relaxation if mode.training else None,
                device=None if self._use_engine and device.type == "cpu" else device,
            )
            self._circuits[mode, device] = _Circuits(query, mode)
        return self._circuits[mode, device]

    def vector(self, numbers: Tensor) -> Floats:
        return self.unknowns.vector(numbers.double().contiguous().numpy(force=True))

    def forward(self, codes: Tensor, reals: Tensor, numbers: Tensor, mode: Mode) -> Tensor:
        circuits = self.circuits(mode, reals.device)
        plan, packed = circuits.forward(codes)
        plan.expect(len(codes))
        vector = self.vector(numbers) if self.unknowns.free else None
        reals = circuits.checked(reals.detach())
        answers, _ = _run(plan, packed, [reals], vector)
        if not len(answers) or answers[:, 0].amin().item() > -math.inf:
            return answers
        # A logarithm that is merely too low for its type must not pass for an impossible row.
        answers, _ = _run(plan, packed, [reals.double()], vector)
        answers[impossible_rows(answers[:, 0].numpy(force=True)), 1:] = math.nan
        lowest = torch.finfo(reals.dtype).min
        return answers.where(answers.isinf(), answers.clamp(min=lowest)).to(reals.dtype)

    def backward(
        self, codes: Tensor, reals: Tensor, numbers: Tensor, seeds: Tensor, mode: Mode
    ) -> tuple[Tensor, Tensor]:
        """The gradients by `reals` and by `numbers`, given the gradient by the answers."""
        circuits = self.circuits(mode, reals.device)
        plan, packed = circuits.forward(codes)
        vector = self.vector(numbers) if self.unknowns.free else None
        filled = circuits.checked(reals := reals.detach())
        parts = [filled, seeds.detach()]
        by_reals, by_vector = _run(circuits.backward(plan), packed, parts, vector)
        if filled is not reals:
            by_reals.masked_fill_(reals.isnan(), 0)
        by_numbers = np.zeros(0) if vector is None else self.unknowns.pull_back(vector, by_vector)
        return (
            by_reals if reals.shape[1] else torch.zeros_like(reals),
            torch.from_numpy(by_numbers).to(numbers),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Passes, (self.query, self.unknowns, self._relaxation, self._use_engine)


def _run(
    plan: Plan, codes: Ints, parts: list[Tensor], vector: Floats | None
) -> tuple[Tensor, Floats]:
    """A plan's output in the type of `parts`, which side by side are its reals, and its totals."""
    machine, like = plan.machine, parts[0]
    if isinstance(machine, TorchMachine):
        there = torch.from_numpy(codes).to(like.device)
        parameters = None if vector is None else torch.from_numpy(vector).to(like.device)
        reals = torch.cat(parts, dim=1).T.contiguous()
        out, totals = machine.evaluate(len(like), there, reals, parameters)
        return out.to(like.dtype), totals.numpy(force=True)

    arrays = [(x if x.dtype == torch.float64 else x.float()).numpy() for x in parts]
    width = plan.program.ops[plan.program.outputs[EACH_ROW]].size
    results = np.empty((len(like), width), arrays[0].dtype)

    def run(start: int, stop: int) -> Floats:
        rows = stop - start
        reals, room = np.empty((plan.layout.width, rows)), machine.allocate(rows)
        np.concatenate([array[start:stop].T for array in arrays], out=reals)
        totals = machine.run(
            rows, np.ascontiguousarray(codes[:, start:stop]), reals, room, 0, vector
        )
        with np.errstate(over="ignore"):
            results[start:stop] = machine.outputs(room)[EACH_ROW]
        return totals

    work = max(_WORK, 20 * plan.cost.folded) / (plan.cost.multiply_adds + 1)
    step = 32 + int(min(work, _CELLS / (plan.layout.width + len(codes) + width))) // 32 * 32
    sums = map_slices(run, len(like), step, torch.get_num_threads())
    nothing = np.zeros(0 if vector is None else len(vector))
    return torch.from_numpy(results).to(like.dtype), sum(filter(len, sums), nothing)
