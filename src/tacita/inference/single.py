"""Queries on one case. They use the same compiler and engine as batches do."""

import dataclasses
import math
from collections.abc import Hashable

import numpy as np

from tacita.arrays import Floats
from tacita.compiler import LOG_EVIDENCE, Compilation, Compiled, Query, compile_query
from tacita.inference.arguments import Evidence, Target, findings, impossible, joint
from tacita.inference.distribution import Distribution, Marginals
from tacita.inference.plan import Compiler
from tacita.inference.reuse import Outputs, plans_of
from tacita.ir import Value
from tacita.model import Network, TestingCPT


def query(
    net: Network, target: Target, evidence: Evidence | None = None, *, memory: int | None = None
) -> Distribution:
    """The exact posterior of a variable, or the joint posterior of a tuple of them.

    Args:
        evidence: For each variable a state, or a likelihood as a list or a dict by state.
        memory: The budget in bytes, by default half of the machine's.

    Raises:
        ImpossibleEvidence: If the evidence has probability zero.
        TooLarge: If the answer would not fit in the budget.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> query(net, "rain", {"wet": "yes"})
    rain
      no    33.33%  ████████
      yes   66.67%  ████████████████
    """
    names = joint(net, target)
    values, log_evidence = answer(net, (names,), evidence, memory)
    return Distribution([net[name] for name in names], values[names], log_evidence)


def marginals(
    net: Network, evidence: Evidence | None = None, *, memory: int | None = None
) -> Marginals:
    """The posterior of every discrete variable, from one forward and one reverse pass."""
    nodes = {node.name: node for node in net if node.states}
    return Marginals(nodes, *answer(net, tuple([(name,) for name in nodes]), evidence, memory))


def select(net: Network, evidence: Evidence | None = None, *, memory: int | None = None) -> Network:
    """The classical network that the tests select under some evidence. It has the same graph."""
    outcomes, _ = answer(net, (), evidence, memory, _compile_tests)
    tables = {}
    for node in net:
        if isinstance(node.cpt, TestingCPT):
            passed = np.asarray(outcomes["passed", node.name] > 0).reshape(node.cpt.log_odds.shape)
            tables[node.name] = node.cpt.selected(passed, node.family.shape)
    return net.with_cpts(tables)


def answer(
    net: Network,
    outputs: Outputs,
    evidence: Evidence | None,
    memory: int | None,
    compiler: Compiler = compile_query,
) -> tuple[dict[Hashable, Floats], float]:
    """Run one case through a circuit that is kept for the next, and refuse impossible evidence."""
    found = findings(net, evidence)
    values = plans_of(net).plan(net, outputs, found, memory, compiler).run_one(found)
    log_evidence = values[LOG_EVIDENCE].item()
    if log_evidence == -math.inf:
        raise impossible(net, found)
    return values, log_evidence


def _compile_tests(query: Query) -> Compiled:
    compilation = Compilation(dataclasses.replace(query, all_tests=True))
    outputs: dict[Hashable, Value] = {LOG_EVIDENCE: compilation.log_evidence}
    for stack, passed in compilation.tests.items():
        for node, place in zip(stack.nodes, stack.places, strict=True):
            entries = np.arange(place.start, place.stop)
            outputs["passed", node.name] = compilation.builder.take(passed, entries)
    return compilation.finish(outputs)
