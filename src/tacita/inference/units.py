"""A compiled query as the paper's scalar units, for counting and drawing."""

import itertools
from collections.abc import Hashable

from tacita.arrays import Floats
from tacita.compiler import LOG_EVIDENCE, InputLayout, Query
from tacita.engine import Machine
from tacita.inference.plan import Plan
from tacita.ir import Program, Stage, Value
from tacita.ir.builder import extract
from tacita.ir.scalar import Labels, Units, check_expandable, expand
from tacita.model import Node


def units(query: Query, plan: Plan, log_evidence: bool) -> Units:
    check_expandable(plan.program)
    return expand(plan.program, _folded(plan.program), _labels(query, plan.layout, log_evidence))


def _folded(program: Program) -> dict[Value, Floats]:
    """The values that rows read, but that are computed before them."""
    stages = program.stages
    read = set(program.outputs.values())
    for op, stage in zip(program.ops, stages, strict=True):
        if stage == Stage.ROW:
            read.update(op.operands)
    once = [value for value in read if stages[value] == Stage.CALL]
    if not once:
        return {}
    results = Machine(extract(program.ops, {}, {value: value for value in once}))(1)
    return {value: results[value] for value in once}


def _labels(query: Query, layout: InputLayout, log_evidence: bool) -> Labels:
    net = query.network
    inputs = [_entries(net[name]) for name in query.inputs]
    reals = {
        place.start + i: label
        for position, place in layout.places.items()
        for i, label in enumerate(inputs[position])
    }
    outputs: dict[Hashable, list[str]] = {}
    for names in query.outputs:
        states = itertools.product(*(_entries(net[name]) for name in names))
        outputs[names] = list(map(",".join, states))
    if log_evidence or not outputs:
        outputs[LOG_EVIDENCE] = [LOG_EVIDENCE]
    return Labels(inputs, reals, outputs)


def _entries(node: Node) -> list[str]:
    if node.is_continuous:
        return [node.name, f"{node.name} is observed"]
    return [f"{node.name}={state}" for state in node.states]
