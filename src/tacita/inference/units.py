"""A compiled query as the paper's scalar units, for counting and drawing."""

import itertools
from collections.abc import Hashable

from tacita.arrays import Floats
from tacita.compiler import LOG_EVIDENCE
from tacita.engine import Machine
from tacita.inference.circuit import Circuit
from tacita.ir import Program, Stage, Value
from tacita.ir.scalar import Labels, Units, check_expandable, expand
from tacita.model import Node


def units(circuit: Circuit, *, log_evidence: bool = False) -> Units:
    """Expand a circuit to scalar inputs, constants, adders, multipliers and testing units.

    Work on parameters alone is folded into constants. The input "A=yes" is the likelihood of that
    state, so 1 or 0 for hard evidence, and 1 if A is missing. A continuous input has two units:
    its reading, or 0, and whether it has one.

    Args:
        log_evidence: Whether log Pr(e) is an output too. It is if the circuit has no other.

    >>> import tacita
    >>> expanded = units(tacita.compile(tacita.examples.figure_3b(), ["A"], ["B"]))
    >>> expanded.counts["test"], list(expanded.outputs)
    (2, ['B=no', 'B=yes'])
    """
    check_expandable(program := circuit.program)
    return expand(program, _folded(program), _labels(circuit, log_evidence))


def _folded(program: Program) -> dict[Value, Floats]:
    """The values that rows read, but that are computed before them."""
    stages = program.stages
    read = set(program.outputs.values())
    for op, stage in zip(program.ops, stages, strict=True):
        if stage == Stage.ROW:
            read.update(op.operands)
    once = [value for value, stage in enumerate(stages) if stage == Stage.CALL]
    if not once:
        return {}
    names = {value: name for name, value in enumerate(once)}
    steps = tuple(program.ops[value].renamed(names) for value in once)
    wanted = read.intersection(once)
    results = Machine(Program(steps, {}, {value: names[value] for value in wanted}))(1)
    return {value: results[value] for value in wanted}


def _labels(circuit: Circuit, log_evidence: bool) -> Labels:
    net = circuit.network
    inputs = [_entries(net[name]) for name in circuit.inputs]
    reals = {
        place.start + i: label
        for position, place in circuit._variants.general().layout.places.items()
        for i, label in enumerate(inputs[position])
    }
    outputs: dict[Hashable, list[str]] = {}
    for output in circuit.outputs:
        names = (output,) if isinstance(output, str) else output
        states = itertools.product(*(_entries(net[name]) for name in names))
        outputs[names] = list(map(",".join, states))
    if log_evidence or not outputs:
        outputs[LOG_EVIDENCE] = [LOG_EVIDENCE]
    return Labels(inputs, reals, outputs)


def _entries(node: Node) -> list[str]:
    if node.is_continuous:
        return [node.name, f"{node.name} is observed"]
    return [f"{node.name}={state}" for state in node.states]
