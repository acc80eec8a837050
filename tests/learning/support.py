import numpy as np

import tacita
from tests import oracle


def blank(net):
    return net.with_cpts({node.name: None for node in net})


def soft(values):
    return np.stack([1 - values, values], axis=1)


def with_gaps(frame, share, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def rows_of(net, frame):
    """Each row of a frame as the oracle's likelihoods."""
    for row in frame.astype(object).to_dict("records"):
        yield oracle.as_likelihoods(net, {name: v for name, v in row.items() if v == v})


def forgetful(net, rng, share=0.5):
    """The network with a random part of each array unknown."""
    cpts = {}
    for node in net:
        arrays = node.cpt.parameters.items()
        holes = {name: np.where(rng.random(v.shape) < share, np.nan, v) for name, v in arrays}
        cpts[node.name] = node.cpt.with_parameters(**holes)
    return net.with_cpts(cpts)


def entries(net):
    return np.concatenate([v.ravel() for node in net for v in node.cpt.parameters.values()])


def pair(cpt=None, prior=None):
    net = tacita.Network()
    net.add("A", ["no", "yes"], cpt=prior)
    net.add("B", ["no", "yes"], ["A"], cpt)
    return net
