"""Chooses the forests on which a query's main question and its tests' questions are answered.

One forest for all lets them share messages, which is what makes a testing chain linear. But their
union can be far wider than any one of them, as in a layered network of gates. Then each gets a
forest of its own.
"""

import math
from collections.abc import Collection, Sequence
from functools import partial, reduce
from operator import or_

from tacita.compiler.elimination import HOPELESS
from tacita.compiler.factor import Factor
from tacita.compiler.families import Families
from tacita.compiler.inline import inline_functions
from tacita.compiler.leaves import Leaf
from tacita.compiler.messages import Messages
from tacita.compiler.parts import Parts
from tacita.compiler.relevance import Question
from tacita.compiler.tree import Forest, Planner
from tacita.errors import TooLarge
from tacita.ir import Stage, prune
from tacita.ir.cost import time_of
from tacita.memory import budget, check_budget

_ADDRESSABLE = 2**34
"""Entries are numbered in 32 bits, which bounds the bytes of a step whatever the budget."""


class Solver:
    """Plans at once, so that `TooLarge` comes before any large allocation, and builds on demand.

    Args:
        extra: More leaves for the main question alone.
    """

    def __init__(
        self,
        parts: Parts,
        families: Families,
        main: Question,
        questions: Sequence[Question],
        extra: Sequence[Leaf] = (),
    ) -> None:
        self._parts, self._families = parts, families
        self._main_mask = reduce(or_, (leaf.mask for leaf in extra), main.mask)
        self._places: dict[tuple[int, ...], int] = {}
        self._apart: dict[Question, Messages] = {}
        leaves, planner = search(parts, [*families.leaves(main.mask), *extra], main.variables)
        shared = self._share(main, questions, extra, planner.widest) if questions else None
        if shared is not None:
            self._mains = [shared]
        else:
            self._mains = [
                Messages(f, leaves, parts.algebra, False) for f in _rivals(parts, planner)
            ]
            for question in sorted(questions, key=lambda question: -question.mask.bit_count()):
                leaves, planner = search(parts, families.leaves(question.mask), question.variables)
                forest = checked_forest(parts, planner)
                self._apart[question] = Messages(forest, leaves, parts.algebra, False)

    def main(self) -> Factor:
        """Pr(the main question's variables, its evidence)."""
        algebra = self._parts.algebra
        built = [algebra.product(m.at_roots(self._main_mask, m.forest.roots)) for m in self._mains]
        return min(built, key=self._work) if len(built) > 1 else built[0]

    def _work(self, factor: Factor) -> float:
        program = prune(self._parts.builder.finish({"main": factor.value}))
        steps = zip(program.ops, program.stages, strict=True)
        return sum(time_of(op) for op, stage in steps if stage == Stage.ROW)

    def answer(self, question: Question) -> Factor:
        """Pr(a question's variables, its evidence), up to scale."""
        if question in self._apart:
            forest = self._apart[question].forest
            roots = [root for root in forest.roots if forest.scopes[root]]
            return self._parts.algebra.product(self._apart[question].at_roots(question.mask, roots))
        place = self._places[tuple(sorted(question.variables))]
        return self._parts.algebra.product(self._mains[0].at_leaf(place, question.mask))

    def _share(
        self, main: Question, questions: Sequence[Question], extra: Sequence[Leaf], widest: float
    ) -> Messages | None:
        parts = self._parts
        union = reduce(or_, (question.mask for question in questions), main.mask)
        leaves = [*self._families.leaves(union), *extra]
        # A question is asked at a leaf that is never switched on.
        for scope in dict.fromkeys(tuple(sorted(question.variables)) for question in questions):
            self._places[scope] = len(leaves)
            leaves.append(Leaf(-1, scope, 0, False, partial(parts.algebra.product, [])))
        sizes = parts.graph.sizes
        scopes = (parts.graph.unsettled(leaf.scope) for leaf in leaves)
        largest = max(sum(math.log2(sizes[v]) for v in scope) for scope in scopes)
        limit = min(max(12, widest, largest) + 2, HOPELESS)
        leaves, planner = search(parts, leaves, main.variables, limit=limit)
        if planner.widest > limit:
            return None
        # Annealing serves the main question. Many questions do better on a tree that stays a chain.
        forest = checked_forest(parts, planner, anneal=len(questions) <= 2)
        return Messages(forest, leaves, parts.algebra, True)


def search(
    parts: Parts,
    leaves: Sequence[Leaf],
    keep: Collection[int],
    *,
    late: Collection[int] = (),
    limit: float = HOPELESS,
) -> tuple[list[Leaf], Planner]:
    """Condition leaves and look for an order, with functions inlined if that is much cheaper."""

    def plan(candidates: Sequence[Leaf]) -> tuple[list[Leaf], Planner]:
        ready = [leaf.conditioned(parts) for leaf in candidates]
        scopes, varies = [leaf.scope for leaf in ready], [leaf.varies for leaf in ready]
        sizes, rows = parts.graph.sizes, parts.query.rows
        return ready, Planner(scopes, varies, sizes, keep, rows=rows, late=late, limit=limit)

    plain = plan(leaves)
    is_dear = plain[1].widest > min(12, limit)
    if is_dear and (inlined := inline_functions(leaves, parts)) is not None:
        other = plan(inlined)
        if other[1].widest <= limit and (
            plain[1].widest > limit or 2 * other[1].terms < plain[1].terms
        ):
            return other
    return plain


def _rivals(parts: Parts, planner: Planner) -> list[Forest]:
    """The best forest and, for many rows, those near enough that their zeros may decide.

    The search cannot see zeros or equal entries, so each of these is built and then counted.
    """
    best = checked_forest(parts, planner)
    if parts.query.free:
        return [best]
    # Building takes as long as a million multiply-adds a step, and as 100 rows.
    building = 1e6 * len(best.children) / 2 + 100 * best.cost
    count = int(min(best.cost * parts.query.rows / 5, 1.5e9) / (building + 1))
    return [best, *(f for f in planner.candidates[1:count] if f.cost < 1.6 * best.cost)]


def checked_forest(parts: Parts, planner: Planner, *, anneal: bool = True) -> Forest:
    """The planner's forest, if its largest step fits in the memory budget."""
    memory = min(budget(parts.query.memory), _ADDRESSABLE)
    if 8 * 2**planner.widest > 1024 * memory:
        check_budget(8 * 2**planner.widest, memory, "Exact inference")
    forest = planner.annealed() if anneal else planner.forest()
    check_budget(12 * forest.peak, memory, "Exact inference")
    if forest.cost > parts.query.most_terms:
        raise TooLarge(f"The query takes {forest.cost:.2g} multiply-adds a row.")
    return forest
