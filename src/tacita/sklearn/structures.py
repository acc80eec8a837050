"""Naive Bayes and its tree-augmented forms, trained to predict the class."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from tacita.arrays import Floats, Ints
from tacita.data import Codes
from tacita.learning import fit
from tacita.model import Network, Node, States, Testing

STRUCTURES = ("naive", "tree", "testing")
"""From the simplest. In "testing", some of the tree's deeper nodes are testing nodes."""

_FOLDS = 5
_CHECKED_ROWS = 500
"""Folds are held out in turn until they have had this many rows."""
_TESTING_STEPS = 300
_MOST_THRESHOLDS = 64
"""Training takes passes over the rows for each threshold."""


class Candidate(NamedTuple):
    structure: str
    smoothing: float


@dataclass(frozen=True)
class Examples:
    """Distinct rows of codes, each with its class last, and how many times each counts."""

    names: Sequence[str]
    states: Sequence[States]
    codes: Ints
    weights: Floats

    @classmethod
    def merged(
        cls, names: Sequence[str], states: Sequence[States], codes: Ints, weights: Floats
    ) -> "Examples":
        """Equal rows become one, so neither their order nor repeating for weighting matters."""
        rows = np.ascontiguousarray(codes).view(f"V{codes.itemsize * codes.shape[1]}").ravel()
        _, first, groups = np.unique(rows, return_index=True, return_inverse=True)
        totals = np.bincount(groups, weights).astype(np.float64)
        return cls(names, states, codes[first], totals).weighted(totals)

    def weighted(self, weights: Floats) -> "Examples":
        return Examples(self.names, self.states, self.codes[weights > 0], weights[weights > 0])

    def folds(self, seed: int) -> Iterator[tuple["Examples", "Examples"]]:
        """Training and held-out rows. The copies of a row part ways, as separate rows would."""
        rng, even = np.random.default_rng(seed), [1 / _FOLDS] * _FOLDS
        copies = np.ceil(self.weights).astype(np.int64)
        needed = int(np.ceil(_CHECKED_ROWS * _FOLDS / copies.sum()))
        for held in rng.multinomial(copies, even).T[:needed]:
            share = held / copies
            yield self.weighted(self.weights * (1 - share)), self.weighted(self.weights * share)


def trained(examples: Examples, candidate: Candidate, seed: int, threads: int) -> Network:
    """A network of the candidate's structure. Testing nodes start from the trained tree."""
    *features, label = examples.names
    options: dict[str, Any] = {
        "data": Codes(examples.codes),
        "target": label,
        "inputs": features,
        "weights": examples.weights,
        "smoothing": candidate.smoothing,
        "seed": seed,
        "restarts": 1,
        "progress": False,
        "threads": threads,
    }
    net = fit(_network(examples, is_tree=candidate.structure != "naive"), **options).network
    tables = {node.name: np.asarray(node.cpt) for node in _worth_testing(net)}
    if candidate.structure != "testing" or not tables:
        return net
    net = net.with_cpts({name: Testing(None, table, table) for name, table in tables.items()})
    return fit(net, learn="all", steps=_TESTING_STEPS, **options).network


def _worth_testing(net: Network) -> Iterator[Node]:
    """The nodes whose test would see evidence beyond their own parents, as many as fit."""
    room = _MOST_THRESHOLDS
    for node in net:
        thresholds = math.prod(node.family.parent_shape)
        if any(len(net[parent].parents) > 1 for parent in node.parents) and thresholds <= room:
            room -= thresholds
            yield node


def _network(examples: Examples, is_tree: bool) -> Network:
    *features, label = examples.names
    net = Network()
    net.add(label, examples.states[-1])
    parents = _tree(examples) if is_tree else dict.fromkeys(range(len(features)))
    for child, parent in parents.items():
        others = [] if parent is None else [features[parent]]
        net.add(features[child], examples.states[child], [label, *others])
    return net


def _tree(examples: Examples) -> dict[int, int | None]:
    """Each feature's other parent, parents first, as in Friedman, Geiger and Goldszmidt's TAN.

    It is the spanning tree with the most mutual information given the class, by Prim's method.
    """
    count = len(examples.names) - 1
    columns = np.ascontiguousarray(examples.codes.T).astype(np.intp)
    parents: dict[int, int | None] = {}
    best: dict[int, tuple[float, int | None]] = dict.fromkeys(range(count), (0.0, None))
    while best:
        newest = max(best, key=lambda i: best[i][0])
        parents[newest] = best.pop(newest)[1]
        for other in best:
            gain = _information(examples, columns, newest, other)
            if gain > best[other][0]:
                best[other] = gain, newest
    return parents


def _information(examples: Examples, columns: Ints, i: int, j: int) -> float:
    """The weight times I(i; j | class), over the rows that have both."""
    shape = len(examples.states[-1]), len(examples.states[i]) + 1, len(examples.states[j]) + 1
    cells = (columns[-1] * shape[1] + columns[i] + 1) * shape[2] + columns[j] + 1
    counts = np.bincount(cells, examples.weights, np.prod(shape)).reshape(shape)[:, 1:, 1:]
    both, first, second, neither = (
        xlogy(sums := counts.sum(axes), sums).sum() for axes in ((), 2, 1, (1, 2))
    )
    return float(both - first - second + neither)
