"""Plans the order in which factors are multiplied: a binary tree for each connected part."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tacita.compiler.anneal import STORE, anneal
from tacita.compiler.elimination import (
    FILL,
    HOPELESS,
    KEPT,
    RULES,
    SIZE,
    WEIGHTED_FILL,
    greedy_order,
)

Scope = tuple[int, ...]


@dataclass(frozen=True)
class Forest:
    """Nodes are the leaves in the order given, and then the steps that join them.

    Attributes:
        children: Each node's two children, or none.
        scopes: The variables that each node shares with the rest of its tree, or must keep.
        varies: Whether each node depends on the row.
        folded: What a step that does not counts for, next to one that does.
    """

    children: list[tuple[int, ...]]
    scopes: list[Scope]
    varies: list[bool]
    roots: list[int]
    sizes: Sequence[int]
    folded: float

    @cached_property
    def _entries(self) -> list[float]:
        return [math.prod([self.sizes[v] for v in scope], start=1.0) for scope in self.scopes]

    @cached_property
    def cost(self) -> float:
        """The time of a row, in multiply-adds, if no zero is dropped."""
        total = 0.0
        for t, pair in enumerate(self.children):
            if pair:
                cluster = {*self.scopes[pair[0]], *self.scopes[pair[1]]}
                terms = math.prod([self.sizes[v] for v in cluster], start=1.0)
                total += (terms + STORE * self._entries[t]) * (1 if self.varies[t] else self.folded)
        return total

    @cached_property
    def peak(self) -> float:
        """The most entries that one step reads and writes."""
        entries = self._entries
        steps = (entries[t] + sum(entries[c] for c in pair) for t, pair in enumerate(self.children))
        return max(steps, default=0.0)


class Planner:
    """Searches for a cheap forest over some scopes, with an effort that follows the work expected.

    Args:
        varies: Whether each leaf depends on the row.
        keep: The variables that are not summed out.
        late: Variables to eliminate only after all the others, as maximising calls for.
        limit: Give up on clusters of more bits than this.

    Attributes:
        widest: The bits of the largest cluster of the best order. Past `limit` there is no forest.
    """

    def __init__(
        self,
        scopes: Sequence[Scope],
        varies: Sequence[bool],
        sizes: Sequence[int],
        keep: Collection[int] = (),
        *,
        rows: int = 1,
        late: Collection[int] = (),
        limit: float = HOPELESS,
    ) -> None:
        self._scopes, self._varies, self._sizes = scopes, varies, sizes
        self._keep, self._rows = set(keep), rows
        self._variables = sorted({v for scope in scopes for v in scope})
        self._local = {v: i for i, v in enumerate(self._variables)}
        self._order, self.terms, self.widest = self._search(set(late), limit)

    def forest(self) -> Forest:
        """The forest of the best elimination order. Along a chain it is a chain too."""
        occurrences = Counter(itertools.chain(self._keep, *self._scopes))
        # For each open subtree, how often it holds each variable that also occurs outside it.
        held = [{v: 1 for v in scope if occurrences[v] > 1} for scope in self._scopes]
        children: list[tuple[int, ...]] = [()] * len(held)
        varies, is_open = list(self._varies), [True] * len(held)
        holders: dict[int, list[int]] = {v: [] for v in self._variables}
        for leaf, scope in enumerate(held):
            for v in scope:
                holders[v].append(leaf)

        for v in itertools.chain(self._order, sorted(self._keep & holders.keys())):
            bucket = [t for t in holders[v] if is_open[t]]
            bucket.sort(key=lambda t: (math.prod([self._sizes[u] for u in held[t]]), varies[t]))
            for other in bucket[1:]:
                first, counts = bucket[0], dict(held[bucket[0]])
                for u, count in held[other].items():
                    counts[u] = counts.get(u, 0) + count
                is_open[first] = is_open[other] = False
                bucket[0] = len(held)
                held.append({u: count for u, count in counts.items() if count < occurrences[u]})
                children.append((first, other))
                varies.append(varies[first] or varies[other])
                is_open.append(True)
            if len(bucket) > 1:
                for u in held[-1]:
                    holders[u].append(bucket[0])
        roots = list(itertools.compress(itertools.count(), is_open))
        folded = min(1.0, max(8 / self._rows, 0.02))
        return Forest(
            children, [tuple(counts) for counts in held], varies, roots, self._sizes, folded
        )

    def annealed(self) -> Forest:
        """A forest that is no dearer than `forest()`, and often much cheaper."""
        return self.candidates[0]

    @cached_property
    def candidates(self) -> list[Forest]:
        """`forest()` and what annealing makes of it, the cheapest first."""
        start = self.forest()
        # A rotation takes as long as 500 multiply-adds. Spend up to a tenth of the rows' time.
        steps = max(1, len(start.children) - len(self._scopes))
        sweeps = int(min(start.cost * max(self._rows, 8) / 5000, 3e6) / steps)
        if sweeps < 8 or steps < 3:
            return [start]
        # Past a point, starting afresh finds more than cooling more slowly does.
        runs = min(1 + sweeps // 1000, 8)
        results = (self._anneal(start, min(sweeps // runs, 1000), seed) for seed in range(runs))
        return sorted([start, *results], key=lambda forest: forest.cost)

    def _anneal(self, start: Forest, sweeps: int, seed: int) -> Forest:
        width = max(map(len, start.scopes)) + 2
        scopes = np.zeros((len(start.scopes), width), dtype=np.int64)
        for t, scope in enumerate(start.scopes):
            scopes[t, : len(scope)] = [self._local[v] for v in scope]
        widths = np.array([len(scope) for scope in start.scopes])
        children = np.array([pair or (-1, -1) for pair in start.children])
        varies = np.array(start.varies)
        sizes = np.array([float(self._sizes[v]) for v in self._variables])
        coldness = np.geomspace(max(3.0, 40 / math.sqrt(sweeps)), 60.0, sweeps)
        anneal(children, scopes, widths, varies, sizes, start.folded, coldness, seed)
        return Forest(
            [tuple(pair) if pair[0] >= 0 else () for pair in children.tolist()],
            [
                tuple([self._variables[v] for v in row[:n]])
                for row, n in zip(scopes.tolist(), widths.tolist(), strict=True)
            ],
            varies.tolist(),
            start.roots,
            self._sizes,
            start.folded,
        )

    def _search(self, late: set[int], limit: float) -> tuple[list[int], float, float]:
        variables = self._variables
        starts = np.cumsum([0, *map(len, self._scopes)])
        members = np.array(
            [self._local[v] for scope in self._scopes for v in scope], dtype=np.int64
        )
        bits = np.log2([float(self._sizes[v]) for v in variables])
        phase = np.array(
            [KEPT if v in self._keep else v in late for v in variables], dtype=np.int64
        )
        random = np.random.default_rng(0)
        best: tuple[list[int], float, float] = [], math.inf, math.inf
        for trial, rule in enumerate([*RULES, *[WEIGHTED_FILL, FILL, SIZE] * 15]):
            noise = random.lognormal(0, 0.25 * (trial >= len(RULES)), len(variables))
            # An order is abandoned as soon as one cluster outweighs the whole of the best.
            bound = limit if best[2] > limit else min(limit, math.log2(best[1] + 1))
            order, terms, widest = greedy_order(starts, members, bits, phase, rule, noise, bound)
            if (widest > limit, terms) < (best[2] > limit, best[1]):
                best = order.tolist(), terms, widest
            # A trial takes as long as 50,000 multiply-adds for each variable.
            spent = 5e4 * len(variables) * (trial + 1)
            worth = min(best[1] * max(self._rows, 8) / 20, 2e9)
            is_lost = best[2] > min(limit, 44)
            if (is_lost and trial + 1 >= len(RULES)) or (not is_lost and spent >= worth):
                break
        return [variables[v] for v in best[0]], best[1], best[2]
