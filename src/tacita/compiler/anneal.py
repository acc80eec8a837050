"""Improves a contraction tree by simulated annealing over rotations.

A rotation turns ((a, b), c) into (a, (b, c)), and changes the cost of just those two steps. Unlike
an elimination order, it sees which steps depend on the row: the others are nearly free.
"""

import math

import numpy as np

from tacita.arrays import Bools, Floats, Ints
from tacita.jit import kernel

STORE = 2.0
"""Writing an entry takes as long as this many multiply-adds."""


@kernel
def anneal(
    children: Ints,
    scopes: Ints,
    widths: Ints,
    varies: Bools,
    sizes: Floats,
    folded: float,
    coldness: Floats,
    seed: int,
) -> None:
    """Rotate a forest in place, one sweep for each entry of `coldness`.

    Args:
        children: (nodes, 2), with −1 at leaves.
        scopes, widths: Node t keeps the variables `scopes[t, :widths[t]]`.
        varies: Whether each node depends on the row.
        folded: The weight of a step that does not.
    """
    np.random.seed(seed)  # noqa: NPY002 - Numba's own generator, private to this thread.
    marks = np.zeros(len(sizes), dtype=np.int64)
    scope = np.empty(3 * scopes.shape[1], dtype=np.int64)
    stamp = 0
    for beta in coldness:
        for top in range(len(children)):
            if children[top, 0] < 0:
                continue
            draw = int(4 * np.random.random())  # noqa: NPY002
            side = draw & 1 if children[children[top, draw & 1], 0] >= 0 else 1 - (draw & 1)
            inner, c = children[top, side], children[top, 1 - side]
            if children[inner, 0] < 0:
                continue
            a, b = children[inner, draw >> 1], children[inner, 1 - (draw >> 1)]

            # Each variable of a, b or c gets four bits: which of a, b, c and the result hold it.
            stamp += 16
            count = 0
            for bit, node in enumerate((a, b, c, top)):
                for i in range(widths[node]):
                    v = scopes[node, i]
                    if marks[v] < stamp:
                        marks[v], scope[count] = stamp, v
                        count += 1
                    marks[v] |= 1 << bit
            old_terms = old_size = old_top = new_terms = new_size = new_top = 1.0
            width, result = 0, 1.0
            for i in range(count):
                held, size = marks[scope[i]] & 15, sizes[scope[i]]
                was_kept, is_kept = held & 3 and held & 12, held & 6 and held & 9
                old_terms *= size if held & 3 else 1.0
                old_size *= size if was_kept else 1.0
                old_top *= size if was_kept or held & 4 else 1.0
                new_terms *= size if held & 6 else 1.0
                new_top *= size if is_kept or held & 1 else 1.0
                result *= size if held & 8 else 1.0
                if is_kept:
                    new_size *= size
                    scope[width] = scope[i]
                    width += 1

            weight, now_varies = 1.0 if varies[top] else folded, varies[b] or varies[c]
            old = (old_terms + STORE * old_size) * (1.0 if varies[inner] else folded)
            new = (new_terms + STORE * new_size) * (1.0 if now_varies else folded)
            ratio = (new + weight * (new_top + result)) / (old + weight * (old_top + result))
            accept = ratio <= 1 or np.random.random() < math.exp(-beta * math.log(ratio))  # noqa: NPY002
            if accept and width <= scopes.shape[1]:
                children[inner, 0], children[inner, 1] = b, c
                children[top, 1 - side] = a
                widths[inner], varies[inner] = width, now_varies
                for i in range(width):
                    scopes[inner, i] = scope[i]
