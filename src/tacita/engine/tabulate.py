"""Replaces the parts of a program that depend on only a few codes by look-ups in a table.

The table is that very part, run once on every combination of its codes. So a tabulated program
gives the same bits, and can take over whenever enough rows have come to pay for it.
"""

import dataclasses
import math
from collections.abc import Hashable, Iterable

import numpy as np

from tacita.arrays import Floats
from tacita.engine.machine import Machine
from tacita.ir import Builder, Program, Stage, Value, ops
from tacita.ir.builder import extract
from tacita.ir.cost import time_of
from tacita.ir.patterns import Strided

ENOUGH_ROWS = 2**18
"""More rows than this do not make the tables any larger."""

_TABLE = 2**18
"""The most entries in one table."""
_ALL_TABLES = 2**19
_NEAR = 2**15
"""Entries up to which a table stays in a near cache."""


def tabulate(program: Program, rows: int) -> Program | None:
    """A quicker program for `rows` rows, or None if tables would not help."""
    codes = _codes_beneath(program, min(rows, ENOUGH_ROWS) // 8)
    room = _TABLE
    while True:
        chosen = _choose(program, codes, room)
        if sum(_combinations(codes[x]) * program.ops[x].size for x in chosen) <= _ALL_TABLES:
            break
        room //= 4
    tables = {x: table for x in chosen if (table := _table(program, x, codes[x])) is not None}
    if not tables:
        return None

    b, names = Builder(), list[Value]()
    for value, op in enumerate(program.ops):
        if value in tables:
            names.append(_look_up(b, tables[value], codes[value]))
        else:
            names.append(b.emit(op.renamed(names)))
    return b.finish({key: names[value] for key, value in program.outputs.items()})


def _combinations(codes: Iterable[ops.Code]) -> int:
    return math.prod(len(code.values) for code in codes)


def _codes_beneath(program: Program, most: int) -> dict[Value, tuple[ops.Code, ...]]:
    """For each value that depends on nothing but codes with few combinations, those codes."""
    beneath: dict[Value, tuple[ops.Code, ...]] = {}
    for value, op in enumerate(program.ops):
        if not isinstance(op, ops.Reals | ops.Parameter) and all(x in beneath for x in op.operands):
            own = [op] if isinstance(op, ops.Code) else []
            codes = tuple(dict.fromkeys(own + [code for x in op.operands for code in beneath[x]]))
            if _combinations(codes) <= most:
                beneath[value] = codes
    return beneath


def _choose(program: Program, codes: dict[Value, tuple[ops.Code, ...]], room: int) -> list[Value]:
    """The values that are cheaper to look up. One that has several users costs each a share."""
    uses = [0] * len(program.ops)
    for value in (*program.outputs.values(), *(x for op in program.ops for x in op.operands)):
        uses[value] += 1
    effort, cheaper = [0.0] * len(program.ops), set[Value]()
    for value, op in enumerate(program.ops):
        if program.stages[value] == Stage.ROW and not isinstance(op, ops.Code):
            effort[value] = time_of(op) + sum(effort[x] / uses[x] for x in op.operands)
            if value in codes and (entries := _combinations(codes[value]) * op.size) <= room:
                look_up = (4 * op.size + 16) * (1 if entries <= _NEAR else 2) + 4 * len(
                    codes[value]
                )
                if look_up < effort[value]:
                    effort[value] = look_up
                    cheaper.add(value)
    needed = set(program.outputs.values())
    for value in reversed(range(len(program.ops))):
        if value in needed and value not in cheaper:
            needed.update(program.ops[value].operands)
    return sorted(needed & cheaper)


def _table(program: Program, value: Value, codes: tuple[ops.Code, ...]) -> Floats | None:
    """A value for every combination of its codes, unless that leaves the range of a float."""
    outputs: dict[Hashable, Value] = {"table": value}
    part = extract(program.ops, outputs, {})
    steps = [
        dataclasses.replace(op, column=codes.index(op)) if isinstance(op, ops.Code) else op
        for op in part.ops
    ]
    grids = np.meshgrid(*(code.values for code in codes), indexing="ij")
    columns = np.array(grids, dtype=np.int32).reshape(len(codes), -1)
    machine = Machine(dataclasses.replace(part, ops=tuple(steps)))
    table = machine(columns.shape[1], columns)["table"]
    return None if machine.has_left_range else table


def _look_up(b: Builder, table: Floats, codes: tuple[ops.Code, ...]) -> Value:
    strides = [_combinations(codes[i + 1 :]) for i in range(len(codes))]
    row = b.concat([b.emit(code) for code in codes])
    if len(codes) > 1:
        row = b.contract(row, b.constant(strides), Strided((len(codes),), (0,), (1,), (1,)), 1)
    # Gaps can make that sum negative, and a negative row counts from the end.
    lowest = sum(stride * code.values.start for stride, code in zip(strides, codes, strict=True))
    values = b.emit(ops.Constant(table.size, np.roll(table, lowest, axis=0).ravel()))
    entries = np.arange(table.size, dtype=np.int32).reshape(table.shape)
    return b.emit(ops.Gather(table.shape[1], values, row, entries))
