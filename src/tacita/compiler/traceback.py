"""Finds whole instantiations: the most probable one, or one drawn from the posterior.

Factors are contracted up a forest as for any query. Then each step is revisited from the root
down. By then a row has states for the variables that the step kept, so it looks up only those few
entries of the step's operands, and chooses states for the variables that the step eliminated.

A maximum does not commute with a sum, so all sums come first: those over the variables that were
not asked for, and over the auxiliary variables of noisy CPTs.
"""

import math
from collections.abc import Collection, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from tacita.compiler.compilation import Compilation
from tacita.compiler.factor import Factor
from tacita.compiler.leaves import Leaf
from tacita.compiler.solver import checked_forest, search
from tacita.compiler.tree import Forest
from tacita.ir import Value, ops


class _Step(NamedTuple):
    operands: list[Factor]
    eliminated: tuple[int, ...]


class Traceback:
    """Chooses states for some variables, in the network that a compilation's tests select.

    Args:
        compilation: It must run the tests that `variables` depend on.
        maximise: Choose the most probable joint state. Otherwise draw one from the posterior,
            using uniform numbers in all the reals that this reserves in the input layout.

    Attributes:
        states: For each of `variables`, the position of its state.
        log_weight: log Pr(those states, e) if maximising, and else log Pr(e).
    """

    def __init__(
        self, compilation: Compilation, variables: Collection[int], *, maximise: bool
    ) -> None:
        self._parts = parts = compilation.parts
        self._maximise = maximise
        mask = parts.relevance.evidence(parts.graph.findings) | parts.relevance.ancestry(variables)
        leaves = compilation.families.leaves(mask)
        present = {v for leaf in leaves for v in leaf.scope} - parts.graph.settled
        self._traced = present.intersection(variables) if maximise else present
        leaves, forest = self._plan(leaves, summed=present - self._traced)

        _ = compilation.tests  # The leaves read the CPTs that they select.
        total, steps = self._contract(leaves, forest)
        self.log_weight = parts.algebra.log_total(total)
        self._codes: dict[int, Value] = {}
        for step in reversed(steps):
            self._choose(step)
        self.states = {v: self._state(v) for v in variables}

    def _plan(self, leaves: list[Leaf], summed: set[int]) -> tuple[list[Leaf], Forest]:
        parts, is_any_order = self._parts, self._maximise and not summed
        if not is_any_order:
            # A step eliminates a variable as soon as it holds all of its leaves. A leaf of ones
            # makes each wait for its own turn: after the sums, and with few states to choose from.
            one = partial(parts.algebra.product, [])
            leaves = leaves + [Leaf(-1, (v,), 0, False, one) for v in sorted(self._traced)]
        leaves, planner = search(parts, leaves, (), late=self._traced)
        return leaves, checked_forest(parts, planner, anneal=is_any_order)

    def _contract(self, leaves: Sequence[Leaf], forest: Forest) -> tuple[Factor, list[_Step]]:
        """What the forest contracts to, and the steps to revisit, each after those below it."""
        algebra, steps = self._parts.algebra, []
        nodes, waiting = [], list(forest.roots)
        while waiting:
            nodes.append(waiting.pop())
            waiting += forest.children[nodes[-1]]
        sent: dict[int, list[Factor]] = {}
        for t in reversed(nodes):
            operands = [factor for child in forest.children[t] for factor in sent.pop(child)]
            if t < len(leaves) and leaves[t].node >= 0:
                operands = [leaves[t].factor]
            keep = forest.scopes[t]
            gone = tuple(
                {v: None for factor in operands for v in factor.variables if v not in keep}
            )
            is_traced = not self._traced.isdisjoint(gone)
            if is_traced:
                assert self._traced.issuperset(gone), "a step either sums or maximises"
                steps.append(_Step(operands, gone))
            maximise = is_traced and self._maximise
            if len(operands) == 2:
                sent[t] = [algebra.contract(operands[0], operands[1], keep, maximise=maximise)]
            else:
                sent[t] = [algebra.marginal(x, keep, maximise=maximise) for x in operands]
        return algebra.product([factor for root in sent.values() for factor in root]), steps

    def _choose(self, step: _Step) -> None:
        parts, b = self._parts, self._parts.builder
        shape = [parts.graph.sizes[v] for v in step.eliminated]
        # Both operands hold every variable that their step eliminates.
        weights = [self._looked_up(factor, step.eliminated) for factor in step.operands]
        uniform = None if self._maximise else parts.evidence.slice(parts.evidence.layout.reserve(1))
        joint = b.emit(ops.Choose(1, reduce(b.multiply, weights), uniform))
        if len(shape) == 1:
            self._codes[step.eliminated[0]] = joint
            return
        positions = np.unravel_index(np.arange(math.prod(shape)), shape)
        for v, size, position in zip(step.eliminated, shape, positions, strict=True):
            entries = position.astype(np.int32)[:, None]
            self._codes[v] = b.emit(ops.Gather(1, b.constant(np.arange(size)), joint, entries))

    def _looked_up(self, factor: Factor, variables: tuple[int, ...]) -> Value:
        """A factor's entries over `variables`, at the states chosen for its others."""
        if codes := {v: self._codes[v] for v in factor.variables if v not in variables}:
            factor = factor.viewed((*codes, *variables), factor.arranged([*codes, *variables]))
            factor = self._parts.evidence.look_up(factor, codes)
        return self._parts.algebra.dense(factor, variables)

    def _state(self, v: int) -> Value:
        parts = self._parts
        if v in parts.graph.observed:
            return parts.evidence.code(v)
        if v in parts.graph.settled:
            indicator = parts.algebra.dense(parts.evidence.indicator(v))
            return parts.builder.emit(ops.Choose(1, indicator))
        return self._codes[v]
