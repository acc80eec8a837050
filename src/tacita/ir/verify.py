"""Checks the invariants that back ends rely on, since the engine does not check its indices."""

from functools import cache

from tacita.ir import ops
from tacita.ir.ops import Op, Stage
from tacita.ir.patterns import Pattern, Strided
from tacita.ir.program import Program


def verify(program: Program) -> None:
    """Raise AssertionError, naming the operation, if `program` is malformed."""
    reach = cache(_reach)
    for value, op in enumerate(program.ops):
        where = f"%{value} ({type(op).__name__})"
        assert op.size > 0, f"{where} is empty"
        assert all(0 <= x < value for x in op.operands), f"{where} uses a value before it exists"
        sizes = [program.ops[x].size for x in op.operands]
        if isinstance(op, ops.Contract):
            limits = zip(reach(op.pattern), (op.size, *sizes[:2]), strict=True)
            assert all(low >= 0 and high < size for (low, high), size in limits), (
                f"{where} reaches outside a value"
            )
        assert _fits(op, sizes), f"{where} has size {op.size} and operands of sizes {sizes}"

    for value, op in enumerate(program.ops):
        stages = {program.stages[x] for x in op.operands}
        in_rows = Stage.ROW in stages or ops.sums_over_rows(op)
        assert not (in_rows and Stage.TOTAL in stages), f"%{value} needs a total inside the rows"
    for name, value in program.outputs.items():
        assert program.stages[value] != Stage.TOTAL, f"the output {name} is a total"
    for name, value in program.totals.items():
        assert program.stages[value] != Stage.ROW, f"the total {name} differs by row"


def _reach(pattern: Pattern) -> list[tuple[int, int]]:
    """The lowest and highest index of each role."""
    if isinstance(pattern, Strided):
        return [
            (
                min(role, default=0),
                sum((n - 1) * s for n, s in zip(pattern.shape, role, strict=True)),
            )
            for role in (pattern.out, pattern.a, pattern.b)
        ]
    roles = (pattern.out, pattern.a, pattern.b)
    return [(int(role.min(initial=0)), int(role.max(initial=0))) for role in roles]


def _fits(op: Op, sizes: list[int]) -> bool:
    match op:
        case ops.Constant():
            return op.values.shape == (op.size,)
        case ops.Contract():
            return op.onto is None or (sizes[2] == op.size and not op.over_rows)
        case ops.Test() | ops.Pointwise():
            return set(sizes) == {op.size}
        case ops.Concat():
            return sum(sizes) == op.size
        case ops.Indicator():
            return sizes == [1]
        case ops.Gather():
            return sizes[1] == 1 and op.entries.shape[1] == op.size and op.entries.max() < sizes[0]
        case ops.Scatter():
            return sizes == [op.entries.shape[1], 1] and op.entries.max() < op.size
        case ops.Choose():
            return op.size == 1 and sizes[1:] in ([], [1])
    return True
