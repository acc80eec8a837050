"""The beliefs that tests look at, each compiled once however many tests share it."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np

from tacita.compiler.factor import Factor
from tacita.compiler.parts import Parts
from tacita.compiler.relevance import Mask, Question, cpt_bit, evidence_bit
from tacita.ir import Builder, Value
from tacita.ir.patterns import Terms

Answer: TypeAlias = Callable[[Question], Factor]

_BLOCK = 4


def root_alone(root: int) -> Question:
    return Question((root,), cpt_bit(root) | evidence_bit(root))


class Beliefs:
    def __init__(self, parts: Parts, answer: Answer) -> None:
        self._parts, self._answer = parts, answer
        self.joint, self.alone = cache(self._joint), cache(self._alone)
        self.for_and_against = cache(self._for_and_against)

    def _joint(self, variables: tuple[int, ...], mask: Mask) -> Factor:
        """Pr(variables, the evidence in `mask`), up to scale, in the order given."""
        unsettled = self._parts.graph.unsettled(variables)
        factors = [self._answer(Question(unsettled, mask))] if unsettled else []
        return self._parts.with_settled(factors, variables)

    def _alone(self, x: int) -> Factor:
        """The posterior of a variable that is settled, or a root with no evidence below it."""
        if x in self._parts.graph.settled:
            return self._parts.evidence.indicator(x)
        weights = self._answer(root_alone(x))
        posterior = self._parts.builder.normalise(self._parts.algebra.dense(weights))
        return Factor(posterior, (x,), weights.shape)

    def _for_and_against(self, belief: Factor, state: int | None) -> tuple[Factor, Factor]:
        """The weight of each state, or of just one, and the weight of all the others."""
        b = self._parts.builder
        weights = b.take(belief.value, belief.entries)
        pick = np.arange(belief.size, dtype=np.int32) if state is None else np.array([state])
        return (
            Factor(weights, (), pick.shape, pick),
            Factor(_others(b, weights), (), pick.shape, pick),
        )


def _others(b: Builder, weights: Value) -> Value:
    """For each entry, the sum of all the others: in linear time, and never subtracting."""
    size, one = b.size(weights), b.constant(1)
    within, totals = _block_patterns(size)
    outside = None
    if size > _BLOCK:
        blocks = b.contract(weights, one, totals, -(-size // _BLOCK))
        outside = b.take(_others(b, blocks), totals.out)
    return b.contract(weights, one, within, size, outside)


@lru_cache(64)
def _block_patterns(size: int) -> tuple[Terms, Terms]:
    """The sums of each entry's fellows in its block, and of each block."""
    entries = np.arange(size)
    out = np.repeat(entries, _BLOCK)
    fellow = out - out % _BLOCK + np.tile(np.arange(_BLOCK), size)
    valid = (fellow != out) & (fellow < size)
    return Terms.of(out[valid], fellow[valid], 0), Terms.of(entries // _BLOCK, entries, 0)
