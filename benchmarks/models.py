"""Synthetic networks of any size, with random CPTs."""

import numpy as np

import tacita


def random_table(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.dirichlet(np.ones(shape[-1]), shape[:-1])


def testing_chain(steps: int, rng: np.random.Generator, states: int = 4) -> tacita.Network:
    """Hidden states h0, h1, ... that test the belief in the one before, each with a sensor."""
    net = tacita.Network("available")
    for t in range(steps):
        if t:
            tables = [random_table(rng, states, states) for _ in range(2)]
            cpt = tacita.Testing(rng.random(states) * 2 / states, *tables)
            net.add(f"h{t}", range(states), [f"h{t - 1}"], cpt)
        else:
            net.add("h0", range(states), cpt=random_table(rng, states))
        net.add(f"e{t}", range(states), [f"h{t}"], random_table(rng, states, states))
    return net


def grid(side: int, rng: np.random.Generator) -> tacita.Network:
    """Binary nodes "i,j", each a child of the one above it and the one to its left."""
    net = tacita.Network()
    for i, j in np.ndindex(side, side):
        parents = [f"{a},{b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
        net.add(f"{i},{j}", [0, 1], parents, random_table(rng, *[2] * (len(parents) + 1)))
    return net


def band(nodes: int, rng: np.random.Generator, width: int = 4) -> tacita.Network:
    """Nodes v0, v1, ... of three states, each a child of two of the `width` before it."""
    net = tacita.Network()
    for i in range(nodes):
        nearby = range(max(0, i - width), i)
        parents = [f"v{j}" for j in rng.permutation(nearby)[:2]]
        net.add(f"v{i}", range(3), parents, random_table(rng, *[3] * (len(parents) + 1)))
    return net
