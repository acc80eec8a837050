"""Where training starts, and how far a step moves each number."""

import math
from collections.abc import Mapping

import numpy as np

from tacita.arrays import Floats
from tacita.compiler import Block
from tacita.learning.unknowns import Unknowns
from tacita.model import CPT, Gate, Node, Selector

_WIDE = 4
_DEEP = -2.0
"""The log-pass at which a neuron's links start. It leaves them room to move either way."""


class Starts:
    """Random parameter vectors. Thresholds start at one half, until the data places them.

    Args:
        readings: For sensors, their readings at 0, 1, ... 100%.
        commonest: For inputs, their most frequent state.

    Attributes:
        gains: For each number, the size of a step as a multiple of the rate.
        spreads: For each sensor's CPT, the spread of its readings.
        neurons: The wide noisy-ands that only gates and selectors read. Their probabilities
            count in proportion to others, and so may be tiny.

    >>> from tacita.model import Network
    >>> net = Network()
    >>> _ = net.add("die", [1, 2, 3], cpt=[0.5, None, None])
    >>> vector = Starts(Unknowns(net)).random(np.random.default_rng(0))
    >>> float(vector[0]), float(vector.sum().round(12))
    (0.5, 1.0)
    """

    def __init__(
        self,
        unknowns: Unknowns,
        readings: Mapping[str, Floats] | None = None,
        commonest: Mapping[str, int] | None = None,
    ) -> None:
        self._unknowns, net = unknowns, unknowns.net
        self._users, self._commonest = net.cpts, commonest or {}
        self._readers: dict[str, list[Node]] = {node.name: [] for node in net}
        for node in net:
            for parent in node.parents:
                self._readers[parent].append(node)
        self._readings = {net[name].cpt: values for name, values in (readings or {}).items()}
        self.spreads = {cpt: _spread(self._readings.get(cpt)) for cpt in unknowns.free}
        self.neurons = {cpt for cpt in unknowns.free if self._is_neuron(cpt)}
        gains = np.ones(unknowns.layout.size)
        for block in unknowns.layout.blocks.values():
            gains[block.place] = self._gains(block)
        self.gains = gains[unknowns.links.places]

    def random(
        self,
        rng: np.random.Generator,
        noise: float = 1.0,
        copying: float = 0.0,
        apart: float = 0.05,
    ) -> Floats:
        """A valid vector.

        Args:
            noise: The deviation of the tables' logits.
            copying: How strongly each node follows its parents, so that a signal can get through
                a long chain of hidden variables.
            apart: The deviation of the logits of `below` from those of `above`.
        """
        unknowns = self._unknowns
        vector, above = np.zeros(unknowns.layout.size), dict[CPT, Floats]()
        for block in unknowns.layout.blocks.values():
            values = self._draw(block, rng, noise, copying)
            if block.name == "above":
                above[block.cpt] = values
            elif block.name == "below" and above.get(block.cpt, np.zeros(0)).shape == values.shape:
                values = above[block.cpt] * rng.lognormal(0, apart, values.shape)
            vector[block.place] = values.ravel()
        return unknowns.vector(unknowns.numbers(vector))

    def warm(self, vector: Floats) -> Floats:
        """`vector`, with the entries that are relearned put back close to their old values."""
        unknowns = self._unknowns
        old = unknowns.layout.vector()
        chances = np.concatenate([unknowns.places("rows"), unknowns.places("probability")])
        old[chances] += 1e-3 * (vector[chances] - old[chances])
        for (cpt, name), block in unknowns.layout.blocks.items():
            if name == "log_passes" and cpt not in self.neurons:
                old[block.place] = np.clip(old[block.place], -7, -1e-3)
        return unknowns.vector(unknowns.numbers(np.where(np.isnan(old), vector, old)))

    def resolution(self, cpt: CPT) -> float:
        """About the deviation that rounding adds to a sensor's readings, if they were rounded."""
        gaps = np.diff(self._readings[cpt])
        return float(gaps[gaps > 0].min() / math.sqrt(12)) if gaps.any() else 0.0

    def _draw(self, block: Block, rng: np.random.Generator, noise: float, copying: float) -> Floats:
        cpt, shape = block.cpt, block.free.shape
        node, normal = self._users[cpt][0], rng.normal(size=shape)
        match cpt.domains[block.name]:
            case "rows":
                logits = noise * normal
                if node.parents and shape == node.family.shape:
                    logits -= copying * _distances(shape, rng)
                return np.asarray(np.exp(np.maximum(logits, -6)))
            case "probability":
                return np.asarray(1 / (1 + (len(node.parents) + 1) / 2 * np.exp(normal)))
            case "log_probability" if cpt in self.neurons:
                return np.asarray(_DEEP + 0.1 * normal / math.sqrt(len(node.parents)))
            case "log_probability":
                return np.asarray(-np.exp(0.5 * normal) / len(node.parents))
            case "real" if cpt in self._readings:
                ranks = 50 + min(noise, 1) * rng.uniform(-48, 48, shape)
                jitter = 0.01 * normal * self.spreads[cpt]
                return np.asarray(np.interp(ranks, np.arange(101), self._readings[cpt]) + jitter)
            case "real":
                return np.asarray(noise * normal)
            case "positive":
                return np.full(shape, 4.0 if block.name == "df" else self.spreads[cpt])
        return np.zeros(shape)

    def _is_neuron(self, cpt: CPT) -> bool:
        node = self._users[cpt][0]
        readers = [reader.cpt for reader in self._readers[node.name]]
        is_compared = bool(readers) and all(isinstance(r, Gate | Selector) for r in readers)
        return "log_passes" in cpt.domains and len(node.parents) >= _WIDE and is_compared

    def _gains(self, block: Block) -> Floats | float:
        node, net = self._users[block.cpt][0], self._unknowns.net
        if block.name == "mean":
            return self.spreads[block.cpt]
        if block.name == "log_odds" and net[node.parents[0]].cpt in self.neurons:
            return 0.3 / math.sqrt(len(net[node.parents[0]].parents))
        if block.name != "log_passes":
            return 1.0
        gains = np.full(block.free.size, 0.3 / math.sqrt(len(node.parents)))
        readers = [reader.cpt for reader in self._readers[node.name]]
        if block.cpt in self.neurons and all(map(self._has_free_threshold, readers)):
            # Moving all of a parent's links only moves the threshold, and hundreds of parents
            # doing so at once would swamp it. So each parent's usual state stays put.
            sizes = np.array(node.family.parent_shape)
            gains[np.cumsum(sizes) - sizes + [self._commonest.get(p, 0) for p in node.parents]] = 0
        return gains

    def _has_free_threshold(self, cpt: CPT) -> bool:
        return (cpt, "log_odds") in self._unknowns.layout.blocks


def _distances(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """How far each state is from a random blend of its parents' states, all spread over 0 to 1."""
    *parents, own = np.meshgrid(*(np.linspace(0, 1, n) for n in shape), indexing="ij", sparse=True)
    shares = rng.dirichlet(np.full(len(parents), 2.0))
    blend = sum(share * parent for share, parent in zip(shares, parents, strict=True))
    return np.asarray(np.abs(own - blend) * (shape[-1] - 1))


def _spread(readings: Floats | None) -> float:
    """A standard deviation that outliers do not inflate."""
    if readings is None:
        return 1.0
    return float((readings[84] - readings[16]) / 2 or (readings[100] - readings[0]) / 4 or 1.0)
