"""Answers many questions on one forest, computing each message once.

A question switches on some of the leaves, by a mask, and asks for the message at one place.
A message depends only on the leaves behind it that are on, so it is cached by just those. The
tests of a chain each add a step to the message of the test before, and the chain costs linear
time. The walk keeps its own stack, since a tree can be as deep as the network is long.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

from tacita.compiler.algebra import Algebra
from tacita.compiler.factor import Factor
from tacita.compiler.leaves import Leaf
from tacita.compiler.relevance import Mask
from tacita.compiler.tree import Forest

_Edge: TypeAlias = int
"""Node t's message to its parent is t, and the one that it receives from there is ~t."""


class Messages:
    """The messages of one forest.

    Args:
        is_shared: Whether questions with different masks will be asked. If not, all leaves are on.
    """

    def __init__(
        self, forest: Forest, leaves: Sequence[Leaf], algebra: Algebra, is_shared: bool
    ) -> None:
        self.forest = forest
        self._leaves, self._algebra, self._is_shared = leaves, algebra, is_shared
        self._sent: dict[tuple[_Edge, Mask], Factor | None] = {}

    def at_roots(self, mask: Mask, roots: Sequence[int]) -> list[Factor]:
        """What some of the trees contract to."""
        return [factor for root in roots if (factor := self._message(root, mask)) is not None]

    def at_leaf(self, leaf: int, mask: Mask) -> list[Factor]:
        """The marginal on a leaf's scope, up to scale: the other trees are left out."""
        return self.at_roots(mask, [~leaf])

    def _message(self, goal: _Edge, mask: Mask) -> Factor | None:
        def key(edge: _Edge) -> tuple[_Edge, Mask]:
            return edge, mask & self._behind[edge] if self._is_shared else 1

        stack = [key(goal)]
        while stack:
            edge, on = top = stack[-1]
            if not on or top in self._sent:
                stack.pop()
                continue
            sources = [key(source) for source in self._sources(edge)]
            if waiting := [source for source in sources if source[1] and source not in self._sent]:
                stack += reversed(waiting)
            else:
                self._sent[top] = self._send(edge, [self._sent.get(source) for source in sources])
        return self._sent.get(key(goal))

    def _send(self, edge: _Edge, received: list[Factor | None]) -> Factor | None:
        factors = [factor for factor in received if factor is not None]
        keep = self.forest.scopes[max(edge, ~edge)]
        if 0 <= edge < len(self._leaves):
            return self._algebra.marginal(self._leaves[edge].factor, keep)
        if len(factors) == 2:
            return self._algebra.contract(factors[0], factors[1], keep)
        return self._algebra.marginal(factors[0], keep) if factors else None

    def _sources(self, edge: _Edge) -> tuple[_Edge, ...]:
        return self._children[edge] if edge >= 0 else self._outside.get(~edge, ())

    @cached_property
    def _upward(self) -> list[int]:
        """All nodes, children before their parent."""
        nodes = list(self.forest.roots)
        for t in nodes:
            nodes += self.forest.children[t]
        return nodes[::-1]

    @cached_property
    def _children(self) -> list[tuple[int, ...]]:
        """The deeper child first, so that few messages wait in the workspace at a time."""
        children, depth = list(self.forest.children), [0] * len(self.forest.children)
        for t in self._upward:
            if children[t]:
                children[t] = first, second = tuple(sorted(children[t], key=lambda c: -depth[c]))
                depth[t] = max(depth[first], depth[second] + 1)
        return children

    @cached_property
    def _outside(self) -> dict[int, tuple[_Edge, _Edge]]:
        pairs = [(t, pair) for t, pair in enumerate(self.forest.children) if pair]
        return {pair[i]: (~t, pair[1 - i]) for t, pair in pairs for i in (0, 1)}

    @cached_property
    def _behind(self) -> list[Mask]:
        """The leaves behind each edge. A negative edge indexes from the end."""
        behind = [0] * (2 * len(self.forest.children))
        for t in self._upward:
            pair = self.forest.children[t]
            behind[t] = behind[pair[0]] | behind[pair[1]] if pair else self._leaves[t].mask
        for t in reversed(self._upward):
            if t in self._outside:
                behind[~t] = behind[self._outside[t][0]] | behind[self._outside[t][1]]
        return behind
