"""Queries on one case. They use the same compiler and engine as batches do."""

import dataclasses
import math
from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tacita.arrays import Bools, Floats
from tacita.compiler import LOG_EVIDENCE, Compilation, Compiled, Finding, Query, compile_query
from tacita.inference.arguments import Evidence, Target, findings, impossible, joint
from tacita.inference.distribution import Distribution, Marginals
from tacita.inference.plan import Compiler, Plan
from tacita.inference.reuse import Outputs, plans_of
from tacita.ir import Value
from tacita.model import Network, TestingCPT

Findings: TypeAlias = Mapping[str, Finding]
"""Evidence that has been matched to states."""

PASSED, BELIEF, LOG_ODDS = "passed", "belief", "log_odds"
"""The outputs of `compile_tests`."""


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
    passed = passed_tests(net, findings(net, evidence), memory)
    return net.with_cpts(
        {
            node.name: node.cpt.selected(passed[node.name], node.family.shape)
            for node in net
            if isinstance(node.cpt, TestingCPT)
        }
    )


def passed_tests(net: Network, found: Findings, memory: int | None) -> dict[str, Bools]:
    """For each testing node, which of its tests select `above`, in the shape of its thresholds."""
    values, _ = answer_found(net, (), found, memory, compile_tests)
    return by_testing_node(net, values[PASSED] > 0) if PASSED in values else {}


def by_testing_node(net: Network, outcomes: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Split one case's output of `compile_tests` into arrays shaped like each node's thresholds."""
    arrays, end = {}, 0
    for node in net:
        if isinstance(node.cpt, TestingCPT):
            start, end = end, end + node.cpt.log_odds.size
            arrays[node.name] = outcomes[0, start:end].reshape(node.cpt.log_odds.shape)
    return arrays


def answer(
    net: Network,
    outputs: Outputs,
    evidence: Evidence | None,
    memory: int | None,
    compiler: Compiler = compile_query,
) -> tuple[dict[Hashable, Floats], float]:
    """Run one case through a circuit that is kept for the next, and refuse impossible evidence."""
    return answer_found(net, outputs, findings(net, evidence), memory, compiler)


def answer_found(
    net: Network,
    outputs: Outputs,
    found: Findings,
    memory: int | None,
    compiler: Compiler = compile_query,
) -> tuple[dict[Hashable, Floats], float]:
    """Like `answer`, for evidence that is already matched to states."""
    return run_plan(net, plans_of(net).plan(net, outputs, found, memory, compiler), found)


def run_plan(net: Network, plan: Plan, found: Findings) -> tuple[dict[Hashable, Floats], float]:
    """A plan's outputs for one case, and log Pr(e), which must be finite."""
    values = plan.run_one(found)
    log_evidence = values[LOG_EVIDENCE].item()
    if log_evidence == -math.inf:
        raise impossible(net, found)
    return values, log_evidence


def compile_tests(query: Query) -> Compiled:
    """The circuit of every test's outcome and belief, end to end in the order of the nodes."""
    compilation = Compilation(dataclasses.replace(query, all_tests=True))
    b, stacks = compilation.builder, list(compilation.tests)
    outputs: dict[Hashable, Value] = {LOG_EVIDENCE: compilation.log_evidence}
    entries, start = {}, 0
    for stack in stacks:
        for node, place in zip(stack.nodes, stack.places, strict=True):
            entries[node.name] = start + np.arange(place.start, place.stop)
        start += stack.size
    if stacks:
        order = np.concatenate([entries[node.name] for node in query.network if node.is_testing])
        outputs[PASSED] = b.take(b.concat(list(compilation.tests.values())), order)
        outputs[BELIEF] = b.take(b.concat([stack.belief() for stack in stacks]), order)
        outputs[LOG_ODDS] = b.take(b.concat([stack.belief_log_odds() for stack in stacks]), order)
    return compilation.finish(outputs)
