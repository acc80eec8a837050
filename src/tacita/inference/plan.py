"""A compiled query on the engine, and the evidence that it can take."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import TypeAlias

import numpy as np

from tacita.arrays import Floats
from tacita.compiler import Compiled, Finding, Kind, Query, compile_query
from tacita.data import Batch
from tacita.engine import ENOUGH_ROWS, Machine, tabulate
from tacita.ir import Cost, Program, cost
from tacita.ir.backend import Backend
from tacita.memory import budget

Compiler: TypeAlias = Callable[[Query], Compiled]

_TABLE_BYTES = 2**25
"""The most memory that building look-up tables takes."""

GENERALITY: dict[Kind, int] = {"observed": 0, "optional": 1, "soft": 2}
"""An input of one kind takes the evidence of any less general kind."""


def kinds_in(batch: Batch) -> tuple[Kind, ...]:
    """The least general kind of each input that takes a batch."""
    kinds: list[Kind] = ["optional" if gap else "observed" for gap in batch.gaps.tolist()]
    for position in batch.reals:
        kinds[position] = "soft"
    return tuple(kinds)


def kind_of(finding: Finding) -> Kind:
    return "observed" if isinstance(finding, int) else "soft"


def covers(kinds: Iterable[Kind], others: Iterable[Kind]) -> bool:
    return all(GENERALITY[a] >= GENERALITY[b] for a, b in zip(kinds, others, strict=True))


def widest(*kinds: Kind) -> Kind:
    return max(kinds, key=GENERALITY.__getitem__)


class Plan:
    def __init__(self, query: Query, compiler: Compiler = compile_query) -> None:
        self.inputs = query.inputs
        compiled = compiler(query)
        self.program, self.layout = compiled.program, compiled.inputs
        self.parameters = compiled.parameters
        self._memory, self._device = query.memory, query.device
        self.machine = self._machine(compiled.program)
        self._rows_seen = 0
        self._tabulate_at = 8192 if budget(query.memory) >= _TABLE_BYTES else math.inf
        self._positions = {name: i for i, name in enumerate(query.inputs)}
        self._needed = {name for name, kind in query.inputs.items() if kind == "observed"}
        self._no_codes = np.full((len(query.inputs), 1), -1, dtype=np.int32)

    @cached_property
    def cost(self) -> Cost:
        return cost(self.program)

    def expect(self, rows: int) -> None:
        """Move to a machine with larger tables, each time the rows seen have grown fourfold."""
        self._rows_seen += rows
        if self._tabulate_at <= self._rows_seen and self.cost.multiply_adds * self._rows_seen > 1e7:
            self._tabulate_at = (
                min(4 * self._rows_seen, ENOUGH_ROWS) if self._rows_seen < ENOUGH_ROWS else math.inf
            )
            if (quicker := tabulate(self.program, self._rows_seen)) is not None:
                self.machine = self._machine(quicker)

    def _machine(self, program: Program) -> Backend:
        if self._device is None:
            return Machine(program, self._memory)
        from tacita.torch import TorchMachine

        return TorchMachine(program, self._memory, self._device)

    def takes(self, found: Mapping[str, Finding]) -> bool:
        """Whether this plan can answer one case."""
        inputs = self.inputs
        return (
            found.keys() <= inputs.keys()
            and found.keys() >= self._needed
            and all(isinstance(x, int) or inputs[name] == "soft" for name, x in found.items())
        )

    def run_one(self, found: Mapping[str, Finding]) -> dict[Hashable, Floats]:
        """The outputs for one case, each as a (1, size) array."""
        codes, soft = self._no_codes.copy(), {}
        for name, value in found.items():
            if isinstance(value, int):
                codes[self._positions[name], 0] = value
            else:
                soft[self._positions[name]] = np.reshape(value, (1, -1))
        return self.machine(1, codes, self.layout.reals(codes, soft))

    def run(self, batch: Batch, results: Floats, offset: int) -> None:
        """Write a batch's outputs into `results`, from row `offset` on."""
        reals = self.layout.reals(batch.codes, batch.reals)
        self.machine.run(batch.rows, batch.codes, reals, results, offset)
