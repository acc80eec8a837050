"""What a program costs, counted without running it."""

from dataclasses import dataclass

from tacita.ir import ops
from tacita.ir.ops import Stage
from tacita.ir.program import Program


@dataclass(frozen=True)
class Cost:
    """The work of a circuit for each row, and what is done only once.

    Attributes:
        steps: Vector operations.
        multiply_adds: Products added up.
        lookups: Numbers read from the inputs, or from a table by an input.
        tests: Beliefs compared with a threshold.
        largest: Entries in the largest intermediate result.
        folded: Multiply-adds that do not depend on the row, and so run once.
    """

    steps: int
    multiply_adds: int
    lookups: int
    tests: int
    largest: int
    folded: int

    def __str__(self) -> str:
        counts = {
            "multiply-adds a row": self.multiply_adds,
            "lookups a row": self.lookups,
            "tests a row": self.tests,
            "steps a row": self.steps,
            "entries in the largest step": self.largest,
            "multiply-adds done once": self.folded,
        }
        width = len(f"{max(counts.values()):,}")
        return "\n".join(f"  {count:>{width},}  {what}" for what, count in counts.items())


def cost(program: Program) -> Cost:
    each_row: list[ops.Op] = []
    once: list[ops.Op] = []
    for op, stage in zip(program.ops, program.stages, strict=True):
        (each_row if stage == Stage.ROW or ops.sums_over_rows(op) else once).append(op)
    reads = (ops.Gather, ops.Indicator, ops.Reals)
    return Cost(
        steps=len(each_row),
        multiply_adds=sum(op.pattern.count for op in each_row if isinstance(op, ops.Contract)),
        lookups=sum(op.size for op in each_row if isinstance(op, reads)),
        tests=sum(op.size for op in each_row if isinstance(op, ops.Test)),
        largest=max((op.size for op in each_row), default=0),
        folded=sum(op.pattern.count for op in once if isinstance(op, ops.Contract)),
    )


def time_of(op: ops.Op) -> float:
    """Roughly how long an operation takes on a CPU, in multiply-adds."""
    if isinstance(op, ops.Contract):
        return 4 + op.pattern.count + 2 * op.size
    return 4 + op.size * {ops.Pointwise: 60, ops.Gather: 8}.get(type(op), 3)
