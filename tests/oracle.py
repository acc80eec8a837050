"""Definitions 1 and 2 by brute force, on the joint table. It shares nothing with the compiler.

Evidence here is a likelihood vector for each variable that has any.
"""

import itertools

import numpy as np

import tacita


def ancestors(net, name):
    found = set(net[name].parents)
    for parent in net[name].parents:
        found |= ancestors(net, parent)
    return found


def is_visible(net, finding, name):
    """Whether the test of `name` sees evidence on `finding`."""
    if net.scope == "ancestors":
        return finding in ancestors(net, name)
    testing = {x for x in ancestors(net, finding) | {finding} if net[x].is_testing}
    return testing <= ancestors(net, name)


def weights(net, tables, likelihoods, keep):
    """Pr(keep, evidence) in the classical network made of `tables`."""
    axis = {node.name: i for i, node in enumerate(net)}
    operands = [np.ones(()), []]
    for name, table in tables.items():
        operands += [table, [axis[x] for x in (*net[name].parents, name)]]
    for name, likelihood in likelihoods.items():
        operands += [np.asarray(likelihood, dtype=float), [axis[name]]]
    return np.einsum(*operands, [axis[name] for name in keep])


def selected_tables(net, likelihoods):
    tables = {}

    def table(name):
        if name not in tables:
            node = net[name]
            tables[name] = select(node) if node.is_testing else np.asarray(node.cpt)
        return tables[name]

    def select(node):
        seen = {x: value for x, value in likelihoods.items() if is_visible(net, x, node.name)}
        part = ancestors(net, node.name).union(seen, *(ancestors(net, x) for x in seen))
        belief = weights(net, {x: table(x) for x in part}, seen, node.parents)
        belief = belief / (belief.sum() or 1)
        if isinstance(node.cpt, tacita.Gate):
            test = dict(node.cpt.test)
            pick = [
                net[p].states.index(test[p]) if p in test else slice(None) for p in node.parents
            ]
            belief = belief[tuple(pick)].sum()
        passed = np.asarray(belief >= node.cpt.threshold)[..., None]
        return np.broadcast_to(np.where(passed, node.cpt.above, node.cpt.below), node.family.shape)

    return {node.name: table(node.name) for node in net}


def posterior(net, targets, likelihoods):
    """The joint posterior of `targets`, and log Pr(e)."""
    mass = weights(net, selected_tables(net, likelihoods), likelihoods, targets)
    with np.errstate(divide="ignore", invalid="ignore"):
        return mass / mass.sum(), np.log(mass.sum())


def as_likelihoods(net, evidence):
    """Evidence as `tacita.query` takes it, as vectors."""
    return {
        name: value if isinstance(value, list) else [s == value for s in net[name].states]
        for name, value in evidence.items()
        if value is not None
    }


def random_rows(rng, shape, zeros=0.2):
    """Distributions along the last axis, with some zeros and some repeated rows."""
    table = rng.random(shape) + 0.02
    table *= (rng.random(shape) > zeros) | (table == table.max(axis=-1, keepdims=True))
    if len(shape) > 1 and rng.random() < 0.2:
        table[:] = table[0]
    return table / table.sum(axis=-1, keepdims=True)


def random_cpt(rng, kind, parents, size):
    shape = (*(parent.size for parent in parents), size)
    if kind == "testing":
        threshold = rng.random(shape[:-1]) * 2 / (np.prod(shape[:-1]) + 1)
        return tacita.Testing(threshold, random_rows(rng, shape), random_rows(rng, shape))
    if kind == "gate":
        count = 1 + (len(parents) > 1 and rng.random() < 0.3)
        test = {parent.name: rng.choice(parent.states).item() for parent in parents[:count]}
        style = rng.integers(4)
        shapes = [(shape, shape), (shape, (size,)), ((size,), (size,))][min(style, 2)]
        tables = np.eye(size)[[0, -1]] if style == 3 else [random_rows(rng, s) for s in shapes]
        return tacita.Gate(test, rng.random() ** 2, *tables)
    if kind == "function":
        return np.eye(size)[rng.integers(size, size=shape[:-1])]
    if kind == "noisy" and set(shape) == {2} and rng.random() < 0.5:
        strengths = np.where(rng.random(len(parents)) < 0.1, 1, rng.random(len(parents)))
        return tacita.NoisyOr(strengths, leak=rng.choice([0, rng.random()]))
    if kind == "noisy" and size == 2:
        return tacita.NoisyAnd([np.clip(rng.uniform(-0.1, 1.3, n), 0, 1) for n in shape[:-1]])
    if kind == "noisy":
        strengths = [random_rows(rng, (n, size)) for n in shape[:-1]]
        leak = random_rows(rng, (size,))
        return tacita.NoisyMax(strengths, leak, severe=rng.choice(["first", "last"]))
    return random_rows(rng, shape)


KINDS = ("table", "table", "testing", "gate", "gate", "function", "noisy", "selector")


def random_network(rng, nodes=7, kinds=KINDS, scope=None, sizes=(1, 2, 2, 2, 2, 3, 3, 4)):
    """A network with zeros, one-state variables and, often, several components."""
    net = tacita.Network(scope or str(rng.choice(["ancestors", "available"])))
    for i in range(nodes):
        kind, size = rng.choice(kinds), rng.choice(sizes)
        count = min(i, rng.integers(6 if kind == "noisy" else 4))
        parents = [net[f"v{j}"] for j in rng.permutation(i)[:count]]
        cpt = random_cpt(rng, kind if parents else "table", parents, size)
        if kind == "selector" and parents:
            alike = [node for node in net if node.size == size and node is not parents[0]]
            if len(alike) >= parents[0].size:
                parents, cpt = [parents[0], *alike[: parents[0].size]], tacita.Selector()
        net.add(f"v{i}", [f"s{j}" for j in range(size)], [p.name for p in parents], cpt)
    return net


def random_finding(rng, node, kind):
    if kind == "soft":
        return (random_rows(rng, (node.size,)) * rng.choice([1, 7.5, 1e-3])).tolist()
    return None if kind == "optional" and rng.random() < 0.4 else rng.choice(node.states).item()


def random_evidence(rng, net, share=0.4):
    chosen = [node for node in net if rng.random() < share]
    return {
        node.name: random_finding(rng, node, rng.choice(["soft", "observed"])) for node in chosen
    }


def shuffled(rng, net):
    """The same network, with its nodes added in another order."""
    twin = tacita.Network(net.scope)
    for node in itertools.cycle(rng.permutation(list(net))):
        if len(twin) == len(net):
            return twin
        if node.name not in twin and all(parent in twin for parent in node.parents):
            twin.add(node.name, node.states, node.parents, node.cpt)
    return twin
