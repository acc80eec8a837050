"""Random cases, and brute-force answers on top of the shared oracle."""

import numpy as np

from tests import oracle

YES_NO = ["no", "yes"]


def possible_case(seed, **options):
    """A generator, a random network, and evidence that has positive probability in it."""
    rng = np.random.default_rng(seed)
    net = oracle.random_network(rng, **options)
    while True:
        evidence = oracle.random_evidence(rng, net)
        if is_possible(net, evidence):
            return rng, net, evidence


def posterior(net, names, evidence):
    return oracle.posterior(net, list(names), oracle.as_likelihoods(net, evidence))[0]


def is_possible(net, evidence):
    return oracle.posterior(net, [], oracle.as_likelihoods(net, evidence))[1] > -np.inf


def random_event(rng, net, most=2):
    nodes = rng.choice(list(net), rng.integers(1, most + 1), replace=False)
    return {node.name: rng.choice(node.states).item() for node in nodes}


def probability(net, event, evidence):
    codes = tuple(net[name].states.index(state) for name, state in event.items())
    return posterior(net, event, evidence)[codes]


def without(evidence, name):
    return {other: value for other, value in evidence.items() if other != name}
