"""Which CPTs and which evidence enter each question. The rest of the network sums to 1.

A question's part of the network is a *mask*: an integer with one bit for each node's CPT and
one for its evidence. Masks make the thousands of nested questions of a testing chain cheap to
state and to compare.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from tacita.compiler.graph import Graph
from tacita.model import Scope

Mask: TypeAlias = int


class Question(NamedTuple):
    """The joint marginal of some variables, in one part of the network."""

    variables: tuple[int, ...]
    mask: Mask


def cpt_bit(x: int) -> Mask:
    return 1 << 2 * x


def evidence_bit(x: int) -> Mask:
    return 2 << 2 * x


def nodes_in(mask: Mask) -> list[int]:
    """The nodes whose CPT is in a mask.

    >>> nodes_in(cpt_bit(0) | evidence_bit(1) | cpt_bit(9))
    [0, 9]
    """
    octets = np.frombuffer(mask.to_bytes(mask.bit_length() // 8 + 1, "little"), dtype=np.uint8)
    return list(np.flatnonzero(np.unpackbits(octets, bitorder="little")[::2]).tolist())


class Relevance:
    """The masks of a query's questions, and the order in which its tests can run.

    Attributes:
        level: For each node, the most testing nodes on a path that ends just above it. Tests of
            one level do not depend on each other.
    """

    def __init__(self, graph: Graph, scope: Scope) -> None:
        self._graph = graph
        self._above: list[Mask] = []
        self.level: list[int] = []
        testing = [node.is_testing for node in graph.nodes]
        for written, parents in zip(graph.written, graph.parents, strict=True):
            self._above.append(self.ancestry(parents))
            self.level.append(max([self.level[p] + testing[p] for p in written], default=0))
        self._seen: list[Mask] = []
        if any(testing):
            self._seen = self._ancestral() if scope == "ancestors" else self._available(testing)

    def ancestry(self, variables: Iterable[int]) -> Mask:
        """The CPTs of `variables` and of their ancestors, once gates are cut."""
        mask = 0
        for x in variables:
            mask |= self._above[x] | cpt_bit(x)
        return mask

    def evidence(self, findings: Iterable[int]) -> Mask:
        """Some evidence, and the CPTs that give it its probability."""
        mask = 0
        for x in findings:
            mask |= self._above[x] | 3 << 2 * x
        return mask

    def seen_by(self, x: int) -> Mask:
        """The evidence that the test of `x` sees."""
        return self._seen[x]

    def _ancestral(self) -> list[Mask]:
        seen: list[Mask] = []
        for parents in self._graph.written:
            mask = self.evidence(self._graph.findings.intersection(parents))
            for p in parents:
                mask |= seen[p]
            seen.append(mask)
        return seen

    def _available(self, testing: list[bool]) -> list[Mask]:
        """Evidence is available to the nodes that are below all of its own testing ancestors.

        Each group of findings waits at the last of those, and is handed down the graph until
        it reaches a node that is below the others too.
        """
        written = self._graph.written
        tests: list[int] = []  # Each node's testing ancestors, itself included, as bits.
        for x, parents in enumerate(written):
            tests.append(testing[x] << x)
            for p in parents:
                tests[x] |= tests[p]
        groups: dict[int, dict[int, Mask]] = {}
        for x in self._graph.findings:
            group = groups.setdefault(tests[x].bit_length() - 1, {})
            group[tests[x]] = group.get(tests[x], 0) | self.evidence([x])

        everywhere = groups.get(-1, {}).get(0, 0)
        seen: list[Mask] = []
        waiting: list[dict[int, Mask]] = []
        for parents in written:
            mask, above, arrived = everywhere, 0, dict[int, Mask]()
            for p in parents:
                mask |= seen[p]
                above |= tests[p]
                arrived |= waiting[p] | groups.get(p, {})
            for needs in [needs for needs in arrived if not needs & ~above]:
                mask |= arrived.pop(needs)
            seen.append(mask)
            waiting.append(arrived)
        return seen
