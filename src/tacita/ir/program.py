"""A finished circuit."""

import dataclasses
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from tacita.ir.ops import Op, Stage, Value, stage_of
from tacita.ir.patterns import Strided, Terms


@dataclass(frozen=True, eq=False)
class Program:
    """Operations in an order in which they can run, and the values that leave the circuit.

    Attributes:
        outputs: Values returned for each row, by any name.
        totals: Values returned once a call, such as a loss and its gradient.
    """

    ops: tuple[Op, ...]
    outputs: Mapping[Hashable, Value]
    totals: Mapping[Hashable, Value]

    @cached_property
    def stages(self) -> list[Stage]:
        stages: list[Stage] = []
        for op in self.ops:
            stages.append(stage_of(op, stages))
        return stages

    def end_to_end(self, named: Mapping[Hashable, Value]) -> dict[Hashable, slice]:
        """Where each of some values lies when they are concatenated."""
        end = 0
        return {name: slice(end, end := end + self.ops[x].size) for name, x in named.items()}

    def __str__(self) -> str:
        lines = [
            f"%{value} = {type(op).__name__}[{op.size}] {_arguments(op)}  # {stage.name.lower()}"
            for value, (op, stage) in enumerate(zip(self.ops, self.stages, strict=True))
        ]
        lines += [f"output {name} = %{value}" for name, value in self.outputs.items()]
        lines += [f"total {name} = %{value}" for name, value in self.totals.items()]
        return "\n".join(lines)


def _arguments(op: Op) -> str:
    words = [f"%{value}" for value in op.operands]
    for field in dataclasses.fields(op)[1:]:
        item = getattr(op, field.name)
        if isinstance(item, Terms | Strided):
            words.append(f"{item.count} {type(item).__name__.lower()}")
        elif isinstance(item, Enum):
            words.append(item.name.lower())
        elif isinstance(item, np.ndarray):
            words.append(" ".join(np.array2string(item, threshold=8, precision=4).split()))
        elif item is True:
            words.append(field.name)
        elif type(item) is int and field.name not in op.operand_fields:
            words.append(f"{field.name}={item}")
    return " ".join(words)
