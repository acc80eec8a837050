"""The factors that each node puts into the network's product, by the kind of its CPT."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np

from tacita.arrays import Bools
from tacita.compiler.factor import Factor
from tacita.compiler.leaves import Leaf
from tacita.compiler.noisy import Noisy, link_sizes, severity
from tacita.compiler.parts import Parts
from tacita.compiler.relevance import Mask, cpt_bit, evidence_bit, nodes_in
from tacita.compiler.selection import Selection
from tacita.compiler.sensors import density
from tacita.model import Function, Selector, Table

_Piece: TypeAlias = tuple[tuple[int, ...], bool, Callable[[], Factor]]
"""A factor's variables, whether it depends on the row, and how to build it."""

_DRAW = -2
"""The state that one parent of a noisy node draws."""


class Families:
    def __init__(self, parts: Parts, noisy: Noisy, selection: Selection) -> None:
        self._parts, self._noisy, self._selection = parts, noisy, selection
        self._graph, self._algebra = parts.graph, parts.algebra
        self._leaves: dict[int, list[Leaf]] = {}

    def leaves(self, mask: Mask) -> list[Leaf]:
        """The factors in a part of the network, not yet conditioned on settled variables."""
        return [leaf for x in nodes_in(mask) for leaf in self._of(x) if leaf.mask & mask]

    def _of(self, x: int) -> list[Leaf]:
        if x not in self._leaves:
            self._leaves[x] = [
                Leaf(x, scope, bit, varies, build)
                for bit, pieces in ((cpt_bit(x), self._cpt(x)), (evidence_bit(x), self._finding(x)))
                for scope, varies, build in pieces
            ]
        return self._leaves[x]

    def _finding(self, x: int) -> Iterator[_Piece]:
        evidence = self._parts.evidence
        if self._graph.nodes[x].is_continuous:
            if x in self._graph.findings:
                yield self._graph.parents[x], evidence.varies(x), partial(density, self._parts, x)
        elif evidence.has_likelihood(x):
            yield (x,), evidence.varies(x), partial(evidence.likelihood, x)

    def _cpt(self, x: int) -> Iterator[_Piece]:
        graph, node = self._graph, self._graph.nodes[x]
        family, has_rows = (*graph.parents[x], x), bool(self._parts.query.inputs)
        if node.is_continuous or x in graph.decided:
            return
        if node.is_testing:
            # Left apart, the outcome of the test can be multiplied in wherever that is cheapest.
            branch, rows = graph.new_variable(2), () if x in graph.tested else graph.parents[x]
            yield (branch, *rows), has_rows, partial(self._selection.branch, x, branch)
            yield (branch, *family), False, partial(self._selection.candidates, x, branch)
        elif isinstance(node.cpt, Table):
            yield family, False, lambda: self._parts.parameters.factor(node, "values").over(family)
        elif isinstance(node.cpt, Function):
            codes = node.cpt.codes[..., None]
            yield family, False, lambda: self._relation(family, codes == np.arange(node.size))
        elif isinstance(node.cpt, Selector):
            yield from self._selector(x)
        elif self._noisy.is_stacked(x):
            self._noisy.keep_exact(x)
            yield (x,), has_rows, partial(self._noisy.stacked, x)
        else:
            yield from self._chain(x)

    def _relation(self, variables: tuple[int, ...], holds: Bools) -> Factor:
        """A factor that is 1 where a condition holds, and else 0."""
        return self._algebra.one.viewed(variables, holds.astype(np.int32) - 1)

    def _selector(self, x: int) -> Iterator[_Piece]:
        """Each candidate must equal the node if it is the one chosen.

        The settled candidates make one factor together, so Theorem 3 costs linear time.
        """
        graph, size = self._graph, self._graph.sizes[x]
        choice, *candidates = graph.parents[x]

        def settled() -> Factor:
            anything = self._relation((x,), np.ones(size, dtype=bool))
            indicator = self._parts.evidence.indicator
            rows = [indicator(v).over((x,)) if v in graph.settled else anything for v in candidates]
            return self._algebra.stack(rows, choice)

        def copies(i: int) -> Factor:
            is_other = np.arange(len(candidates))[:, None, None] != i
            return self._relation((choice, x, candidates[i]), is_other | np.eye(size, dtype=bool))

        if not graph.settled.isdisjoint(candidates):
            yield (choice, x), any(map(self._parts.evidence.varies, candidates)), settled
        for i, candidate in enumerate(candidates):
            if candidate not in graph.settled:
                yield (choice, x, candidate), False, partial(copies, i)

    def _chain(self, x: int) -> Iterator[_Piece]:
        """One link for each parent of a noisy node, which passes on the worst draw so far."""
        graph, node = self._graph, self._graph.nodes[x]
        sizes, rank = link_sizes(node), severity(node)
        starts = np.cumsum((0, *sizes)).tolist()
        worst = [*(graph.new_variable(node.size) for _ in sizes[1:]), x]

        def link(i: int) -> Factor:
            draws, parent = self._noisy.draws(node), graph.parents[x][i : i + 1]
            index = draws.entries[starts[i] : starts[i + 1]] if parent else draws.entries[-1]
            draw = draws.viewed((*parent, _DRAW if i else worst[0]), index)
            if not i:
                return draw
            is_worse = np.maximum.outer(rank, rank)[..., None] == rank
            update = self._relation((worst[i - 1], _DRAW, worst[i]), is_worse)
            return self._algebra.contract(draw, update, {*parent, worst[i - 1], worst[i]})

        for i in range(len(sizes)):
            yield (
                (*graph.parents[x][i : i + 1], *worst[max(i - 1, 0) : i + 1]),
                False,
                partial(link, i),
            )
