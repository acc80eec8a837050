"""Drops the entries that nothing reads.

The compiler follows zeros from the leaves up, so it computes a message for every state of its
variables, even those that a zero further on rules out. This pass goes the other way.
"""

import dataclasses

import numpy as np

from tacita.arrays import Bools, Ints
from tacita.ir import ops
from tacita.ir.ops import Stage, Value
from tacita.ir.patterns import Strided, Terms
from tacita.ir.program import Program

_LISTABLE = 2**23
"""The most terms that a dense step may have, to be listed when most of it is unread."""


def prune(program: Program) -> Program:
    """A program with the same results, bit for bit, and perhaps fewer terms."""
    steps = list(program.ops)
    whole = {*program.outputs.values(), *program.totals.values()}
    read: dict[Value, Bools] = {}
    renumbered: dict[Value, Ints] = {}
    for value in reversed(range(len(steps))):
        op = steps[value]
        if not isinstance(op, ops.Contract) or program.stages[value] != Stage.ROW:
            whole.update(op.operands)
            continue
        if value not in whole and op.onto is None and _is_worth_it(op, live := read[value]):
            terms, renumbered[value] = op.pattern.listed(), np.cumsum(live, dtype=np.int32) - 1
            kept = live[terms.out]
            pattern = Terms(renumbered[value][terms.out[kept]], terms.a[kept], terms.b[kept])
            op = steps[value] = dataclasses.replace(op, size=int(live.sum()), pattern=pattern)
        if op.onto is not None:
            whole.add(op.onto)
        if isinstance(op.pattern, Strided):
            whole.update(op.operands)
            continue
        for operand, entries in (op.a, op.pattern.a), (op.b, op.pattern.b):
            if operand not in whole:
                read.setdefault(operand, np.zeros(steps[operand].size, dtype=bool))[entries] = True

    for value, op in enumerate(steps):
        if isinstance(op, ops.Contract) and (op.a in renumbered or op.b in renumbered):
            terms = op.pattern.listed()
            a = renumbered[op.a][terms.a] if op.a in renumbered else terms.a
            b = renumbered[op.b][terms.b] if op.b in renumbered else terms.b
            steps[value] = dataclasses.replace(op, pattern=Terms(terms.out, a, b))
    return Program(tuple(steps), program.outputs, program.totals) if renumbered else program


def _is_worth_it(op: ops.Contract, live: Bools) -> bool:
    count = np.count_nonzero(live)
    if isinstance(op.pattern, Strided):
        return bool(0 < count <= 0.6 * op.size and op.pattern.count <= _LISTABLE)
    return bool(0 < count < op.size)
