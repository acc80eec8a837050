"""Random queries, with rows sampled from the network so that every one is possible."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

import tacita
from tacita.model import State

NETWORKS = (
    *("alarm", "insurance", "hailfinder", "hepar2", "win95pts", "andes"),
    *("pigs", "pathfinder", "water", "barley", "munin"),
)
GAPS = 0.2


@dataclass(frozen=True)
class Workload:
    """A target, and codes (rows, inputs) with −1 for a missing cell."""

    path: Path
    net: tacita.Network
    inputs: list[str]
    target: str
    codes: np.ndarray

    def rows(self, count: int) -> np.ndarray:
        """`count` rows of codes, repeating the sample if need be."""
        return np.resize(self.codes, (count, len(self.inputs)))

    def evidence(self, row: int) -> dict[str, State]:
        cells = zip(self.inputs, self.codes[row], strict=True)
        return {name: self.net[name].states[code] for name, code in cells if code >= 0}


def sample_codes(net: tacita.Network, rows: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Forward samples of a classical network, by the textbook method."""
    codes: dict[str, np.ndarray] = {}
    for node in net:
        chances = np.asarray(node.cpt)[tuple(codes[parent] for parent in node.parents)]
        below = np.cumsum(chances, axis=-1)
        codes[node.name] = (rng.random((rows, 1)) * below[..., -1:] >= below).sum(axis=-1)
    return codes


def draw(folder: Path, name: str, seed: int, rows: int | None = None) -> Workload:
    """All leaves and a tenth of the inner variables as inputs, and another inner one as target.

    By default a small network gets many rows, so that repeats do not flatter its look-up tables.
    """
    path = folder / "networks" / f"{name}.bif.gz"
    net, rng = tacita.read(path), np.random.default_rng(seed)
    parents = {parent for node in net for parent in node.parents}
    target, *inner = rng.permutation([node.name for node in net if node.name in parents]).tolist()
    inputs = [node.name for node in net if node.name not in parents] + inner[: len(parents) // 10]
    sample = sample_codes(net, rows or (2**17 if len(net) < 120 else 4096), rng)
    codes = np.stack([sample[name] for name in inputs], axis=1).astype(np.int32)
    codes[rng.random(codes.shape) < GAPS] = -1
    return Workload(path, net, inputs, target, codes)
