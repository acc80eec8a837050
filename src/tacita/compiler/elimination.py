"""Greedy elimination orders, by the classical rules: least weighted fill, fill or size."""

import heapq
import math
from typing import Any

import numpy as np

from tacita.arrays import Bools, Floats, Ints
from tacita.jit import kernel

RULES = WEIGHTED_FILL, SWEEP, FILL, SIZE = range(4)
"""`SWEEP` goes by the variables' numbers, which is best for grids and unrolled time slices."""

KEPT = -1
"""The phase of a variable that is not eliminated."""

_CROWDED = 48.0
"""A variable whose neighbours have this many bits of states is ranked without counting fill."""
HOPELESS = 120.0
"""A search stops at a cluster of this many bits."""


@kernel
def greedy_order(
    starts: Ints, members: Ints, bits: Floats, phase: Ints, rule: int, noise: Floats, limit: float
) -> tuple[Ints, float, float]:
    """Eliminate the variables of some scopes one by one, a lower `phase` before a higher.

    Args:
        starts, members: Scope i has the variables `members[starts[i]:starts[i + 1]]`.
        bits: log2 of each variable's number of states.
        noise: What each variable's score is multiplied by.
        limit: Give up at a cluster of more bits than this.

    Returns:
        The order, the summed size of its clusters, and the bits of the largest.
    """
    count = len(bits)
    neighbours: Any = [[np.int64(v) for v in range(0)] for _ in range(count)]
    marks = np.full(count, -1, dtype=np.int64)
    gone = np.zeros(count, dtype=np.bool_)
    load = np.zeros(count)
    for scope in range(len(starts) - 1):
        for i in range(starts[scope], starts[scope + 1]):
            for j in range(starts[scope], starts[scope + 1]):
                if i != j:
                    neighbours[members[i]].append(members[j])
    for v in range(count):
        kept = 0
        for u in neighbours[v]:
            if marks[u] != v:
                marks[u], neighbours[v][kept] = v, u
                load[v] += bits[u]
                kept += 1
        del neighbours[v][kept:]
    marks[:] = -1

    scores = np.full(count, np.nan)
    rescored = np.full(count, -1, dtype=np.int64)
    heap: Any = [(phase[v], 0.0, np.int64(v)) for v in range(0)]
    order = np.empty(count, dtype=np.int64)
    done, total, widest = 0, 0.0, 0.0
    touched: Any = [np.int64(v) for v in range(count)]
    while widest <= limit:
        for v in touched:
            if phase[v] != KEPT and not gone[v] and rescored[v] != done:
                rescored[v] = done
                scores[v] = noise[v] * _score(v, neighbours, gone, marks, bits, load, rule)
                heapq.heappush(heap, (phase[v], scores[v], v))
        touched.clear()
        if not heap:
            break
        _, score, v = heapq.heappop(heap)
        if gone[v] or score != scores[v]:
            continue
        widest = max(widest, load[v] + bits[v])
        total += 2.0 ** min(load[v] + bits[v], 1000.0)
        if widest > limit:
            break
        linked = _links(v, neighbours, gone, marks)
        gone[v], order[done] = True, v
        done += 1
        for i, u in enumerate(neighbours[v]):
            load[u] -= bits[v]
            touched.append(u)
            filled = False
            for j, w in enumerate(neighbours[v]):
                if not linked[i, j]:
                    neighbours[u].append(w)
                    load[u] += bits[w]
                    filled = True
            if filled and rule in (WEIGHTED_FILL, FILL) and load[u] < 4 * _CROWDED:
                for w in neighbours[u]:
                    touched.append(w)
    return order[:done], total, widest


@kernel
def _score(
    v: int,
    neighbours: list[list[int]],
    gone: Bools,
    marks: Ints,
    bits: Floats,
    load: Floats,
    rule: int,
) -> float:
    if rule == SWEEP:
        return float(v)
    if rule == SIZE:
        return float(load[v] + bits[v])
    if load[v] > _CROWDED:
        return float(1e12 * load[v])
    linked = _links(v, neighbours, gone, marks)
    fill = 0.0
    for i, u in enumerate(neighbours[v]):
        for j in range(i):
            if not linked[i, j]:
                fill += 1.0 if rule == FILL else math.exp2(bits[u] + bits[neighbours[v][j]])
    return float(fill + 1e-3 * (load[v] + bits[v]))


@kernel
def _links(v: int, neighbours: list[list[int]], gone: Bools, marks: Ints) -> Ints:
    """Which of the remaining neighbours of `v` are neighbours of each other, or the same."""
    around = neighbours[v]
    count, busiest = 0, 0
    for u in around:
        if not gone[u]:
            around[count], marks[u] = u, count
            if len(neighbours[u]) > len(neighbours[around[busiest]]):
                busiest = count
            count += 1
    del around[count:]
    linked = np.zeros((count, count), dtype=np.int8)
    for i, u in enumerate(around):
        linked[i, i] = 1
        # Each link shows from its other end too, so a hub's long list need not be read.
        if i != busiest:
            for w in neighbours[u]:
                if marks[w] >= 0:
                    linked[i, marks[w]] = linked[marks[w], i] = 1
    for u in around:
        marks[u] = -1
    return linked
