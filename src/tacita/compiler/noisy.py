"""Noisy-or, noisy-and and noisy-max: each parent draws a state, and the most severe one wins.

They are never spelled out as tables. In general they become a chain that keeps the worst draw so
far (see `families`). Two shortcuts here serve wide binary nodes, which are true or false
according to whether every draw *passes*:

- If the parents are independent, the probability that all pass is a product.
- If their states are settled too, its log is linear in their indicators, so a layer of such nodes
  is one matrix product.

The chance that some draw fails is always summed directly, never taken from 1.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tacita.arrays import Ints
from tacita.compiler.algebra import Algebra
from tacita.compiler.evidence import Evidence
from tacita.compiler.factor import Factor
from tacita.compiler.graph import Graph
from tacita.compiler.parameters import Parameters
from tacita.ir import Value
from tacita.ir.ops import Unary
from tacita.ir.patterns import Strided, Terms
from tacita.model import Node, NoisyAnd, NoisyMax, NoisyOr

WIDE = 4
"""The number of parents from which the shortcuts pay."""
_CANCELLING = 4e4
"""Logs that add up to more than this could move a tie by their rounding, if they cancelled."""


def is_conjunction(node: Node) -> bool:
    return isinstance(node.cpt, NoisyAnd | NoisyOr) and len(node.parents) >= WIDE


def passing_state(node: Node) -> int:
    """The state of a binary noisy node when every draw passes."""
    return int(isinstance(node.cpt, NoisyAnd))


def severity(node: Node) -> Ints:
    if isinstance(node.cpt, NoisyMax):
        return node.cpt.severity(node.size)
    return np.array([1, 0] if passing_state(node) else [0, 1])


def link_sizes(node: Node) -> tuple[int, ...]:
    """How many states each parent has. A leak counts as a last parent with one state."""
    return node.family.parent_shape + (() if isinstance(node.cpt, NoisyAnd) else (1,))


def _magnitude_of_logs(node: Node) -> float:
    """The summed size of the logs of a binary node's known passes."""
    values = np.concatenate([array.ravel() for array in node.cpt.parameters.values()])
    with np.errstate(divide="ignore", over="ignore"):
        return -float(np.nansum(values if passing_state(node) else np.log1p(-values)))


class Noisy:
    def __init__(
        self, graph: Graph, algebra: Algebra, parameters: Parameters, evidence: Evidence
    ) -> None:
        self._graph, self._algebra, self._builder = graph, algebra, algebra.builder
        self._parameters, self._evidence = parameters, evidence
        self._layers: dict[int, list[int]] = {}
        self._exact: set[int] = set()
        self._log_passes: dict[int, Factor] = {}
        self._draws: dict[object, Factor] = {}

    def draws(self, node: Node) -> Factor:
        """What each state of each parent draws from, as (all such states, states)."""
        if node.cpt not in self._draws:
            if isinstance(node.cpt, NoisyMax):
                parts = [self._parameters.factor(node, name) for name in ("strengths", "leak")]
                joined = self._algebra.join(parts)
                index = joined.entries.reshape(-1, node.size)
            else:
                links = self._and(node) if passing_state(node) else self._or(node)
                joined = self._algebra.join(links)
                index = joined.entries.reshape(2, -1).T
            self._draws[node.cpt] = joined.viewed((), index)
        return self._draws[node.cpt]

    def _and(self, node: Node) -> list[Factor]:
        """Fails, then passes. The circuit takes the exponentials, since it cannot underflow."""
        b, logs = self._builder, self._parameters.value(node, "log_passes")
        known = self._parameters.known(node, "log_passes")
        fails, passes = b.negate(b.apply(Unary.EXPM1, logs)), b.apply(Unary.EXP, logs)
        entries = np.arange(known.size, dtype=np.int32)
        return [
            Factor(fails, (), known.shape, np.where(known == 0, -1, entries), known == -np.inf),
            Factor(passes, (), known.shape, np.where(known == -np.inf, -1, entries), known == 0),
        ]

    def _or(self, node: Node) -> list[Factor]:
        """Passes, then fails. A parent that is false always passes."""
        causes = self._algebra.join(
            [self._parameters.factor(node, n) for n in ("strengths", "leak")]
        )
        count = causes.size
        index = np.full(2 * count - 1, -1, dtype=np.int32)
        index[1::2], index[-1] = causes.entries[:-1], causes.entries[-1]
        fails = causes.viewed((), index)
        passes = self._builder.complement(self._algebra.dense(fails.over((0,))))
        return [Factor(passes, (), index.shape, None, index < 0), fails]

    def independent(self, node: Node, parents: Sequence[Factor]) -> Factor:
        """A binary node's distribution, from those of its independent parents."""
        b, algebra, sizes = self._builder, self._algebra, link_sizes(node)
        beliefs = algebra.join([*parents, algebra.one][: len(sizes)])
        draws = self.draws(node)
        order = [passing_state(node), 1 - passing_state(node)]
        # Entries 2i and 2i + 1 are the chances that group i all passes, and that it does not.
        link = np.repeat(np.arange(len(sizes)), sizes)[:, None]
        terms = np.broadcast_arrays(
            2 * link + [0, 1], beliefs.entries[:, None], draws.entries[:, order]
        )
        present = (terms[1] >= 0) & (terms[2] >= 0)
        pattern = Terms.of(*(role[present] for role in terms))
        pairs = b.contract(beliefs.value, draws.value, pattern, 2 * len(sizes))
        while (count := b.size(pairs) // 2) > 1:
            if count % 2:
                pairs = b.concat([pairs, b.constant([1, 0])])
            pairs = b.contract(pairs, pairs, _both((count + 1) // 2), count + count % 2)
        return Factor(pairs, (), (2,), np.array(order, dtype=np.int32))

    def plan_layers(self, nodes: Sequence[int]) -> None:
        """Group those of `nodes` that can be stacked, by their kind and parents."""
        graph, layers = self._graph, dict[object, list[int]]()
        for x in nodes:
            node = graph.nodes[x]
            if is_conjunction(node) and graph.settled.issuperset(graph.parents[x]):
                magnitude = _magnitude_of_logs(node)
                if magnitude < np.inf:  # A draw that never passes has no finite log.
                    self._layers[x] = layers.setdefault((type(node.cpt), graph.parents[x]), [])
                    self._layers[x].append(x)
                if magnitude > _CANCELLING:
                    self.keep_exact(x)

    def is_stacked(self, x: int) -> bool:
        return x in self._layers

    def keep_exact(self, x: int) -> None:
        """Say beforehand that the log for `x` must be accurate even when it is very near 0."""
        self._exact.add(x)

    def log_pass(self, x: int) -> Factor:
        """The log of the chance that all draws of a stacked node pass."""
        if x not in self._log_passes:
            layer = self._layers[x]
            value = self._layer(layer)
            for i, member in enumerate(layer):
                self._log_passes[member] = Factor(value, (), (), np.array(i, dtype=np.int32))
        return self._log_passes[x]

    def stacked(self, x: int) -> Factor:
        """The distribution of a stacked node."""
        b, log = self._builder, self._algebra.dense(self.log_pass(x))
        pair = [b.apply(Unary.EXP, log), b.negate(b.apply(Unary.EXPM1, log))]
        return Factor(b.concat(pair[:: 1 - 2 * passing_state(self._graph.nodes[x])]), (x,), (2,))

    def _layer(self, layer: list[int]) -> Value:
        b, algebra, graph = self._builder, self._algebra, self._graph
        sizes = link_sizes(graph.nodes[layer[0]])
        indicators = [self._evidence.indicator(p) for p in graph.parents[layer[0]]]
        inputs = algebra.join([*indicators, algebra.one][: len(sizes)])
        weights = b.concat([self._logs(graph.nodes[x]) for x in layer])
        entries, height, bias = inputs.entries, len(layer), None
        if self._exact.isdisjoint(layer) and max(sizes) > 1:
            # Weights relative to each parent's first state halve the work, but can cancel.
            firsts = np.cumsum(sizes) - sizes
            first = np.repeat(firsts, sizes)
            (others,) = np.nonzero(first != np.arange(len(first)))
            rows = np.arange(height)[:, None]
            starts = rows * len(first)
            bias = b.contract(weights, b.constant(1), Terms.of(rows, starts + firsts, 0), height)
            weights = b.subtract(
                b.take(weights, starts + others), b.take(weights, starts + first[others])
            )
            entries = entries[others]
        width = len(entries)
        pattern = Strided((height, width), (1, 0), (0, 1), (width, 1))
        return b.contract(b.take(inputs.value, entries), weights, pattern, height, bias)

    def _logs(self, node: Node) -> Value:
        if passing_state(node):
            return self._parameters.value(node, "log_passes")
        fails = self._algebra.dense(self._or(node)[1].over((0,)))
        return self._builder.apply(Unary.LOG1P, self._builder.negate(fails))


@lru_cache(64)
def _both(count: int) -> Terms:
    """Joins neighbouring (pass, fail) pairs: both pass, or else one of the other three cases."""
    pair = np.arange(count)[:, None]
    return Terms.of(2 * pair + [0, 1, 1, 1], 4 * pair + [0, 0, 1, 1], 4 * pair + [2, 3, 2, 3])
