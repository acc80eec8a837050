"""Replaces a variable that is a function of its parents by those parents, in its children's CPTs.

Many functions of a few variables look like a wide network, though they take few joint states. Ten
indicators of an interval have 1,024 instantiations, and only 55 can occur. Once they are inlined
the ordering sees the few variables, and merging finds the few distinct entries.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tacita.arrays import Ints
from tacita.compiler.factor import Factor
from tacita.compiler.leaves import Leaf
from tacita.compiler.parts import Parts
from tacita.model import Function, Table

_LARGEST = 2**20
"""The most instantiations that a factor may grow to."""


class _Lookup(NamedTuple):
    """An array of integers with an axis for each variable."""

    variables: tuple[int, ...]
    table: Ints


def inline_functions(leaves: Sequence[Leaf], parts: Parts) -> list[Leaf] | None:
    """Leaves with the same product, or None if there is nothing to inline."""
    inliner = _Inliner(parts.graph.sizes)
    for x in sorted({leaf.node for leaf in leaves} - parts.graph.settled - {-1}):
        if (codes := _function(x, parts)) is not None:
            lookup = _Lookup(parts.graph.parents[x], codes)
            scope = inliner.scope(lookup.variables, x)
            inliner.functions[x] = _Lookup(scope, inliner.substitute(lookup, scope))

    def build(leaf: Leaf, scope: tuple[int, ...]) -> Factor:
        lookup = _Lookup(leaf.factor.variables, leaf.factor.entries)
        return leaf.factor.viewed(scope, inliner.substitute(lookup, scope))

    inlined = []
    for leaf in leaves:
        scope = inliner.scope(leaf.scope, leaf.node) if leaf.node >= 0 else leaf.scope
        changed = Leaf(leaf.node, scope, leaf.mask, leaf.varies, partial(build, leaf, scope))
        inlined.append(leaf if scope == leaf.scope else changed)
    return None if inlined == list(leaves) else inlined


def _function(x: int, parts: Parts) -> Ints | None:
    """The state of `x` for each state of its parents, if they determine it."""
    node = parts.graph.nodes[x]
    if isinstance(node.cpt, Function):
        return node.cpt.codes
    if isinstance(node.cpt, Table) and not parts.parameters.is_free(node, "values"):
        table = node.cpt.values
        if np.count_nonzero(table) * node.size == table.size and table.max(axis=-1).min() == 1:
            return np.asarray(table.argmax(axis=-1))
    return None


class _Inliner:
    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes = sizes
        self.functions: dict[int, _Lookup] = {}

    def scope(self, variables: tuple[int, ...], own: int) -> tuple[int, ...]:
        """`variables` with each function but `own` replaced, unless that is too large."""
        groups = [
            self.functions[v].variables if v in self.functions and v != own else (v,)
            for v in variables
        ]
        scope = tuple(dict.fromkeys(v for group in groups for v in group))
        return scope if math.prod(self.sizes[v] for v in scope) <= _LARGEST else variables

    def substitute(self, lookup: _Lookup, scope: tuple[int, ...]) -> Ints:
        """The same array as a function of `scope`."""
        shape = [self.sizes[v] for v in scope]
        states = dict(zip(scope, np.indices(shape, sparse=True), strict=True))
        for v in set(lookup.variables) - set(scope):
            function = self.functions[v]
            states[v] = function.table[tuple(states[u] for u in function.variables)]
        return np.broadcast_to(lookup.table[tuple(states[v] for v in lookup.variables)], shape)
