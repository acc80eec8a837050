"""The entries that training may change, and unconstrained numbers that stand for them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from tacita.arrays import Bools, Floats, Ints
from tacita.compiler import Block, Free, ParameterLayout
from tacita.learning import kernels
from tacita.model import Network
from tacita.model.cpt import Domain

Learn: TypeAlias = Iterable[str] | Literal["all"] | None

_ORDER: tuple[Domain, ...] = (
    "rows",
    "probability",
    "log_probability",
    "positive",
    "real",
    "log_odds",
)


class Unknowns:
    """A network's free entries, as a vector for circuits and as numbers for optimisers.

    The *vector* follows `layout`, and holds whole arrays with their known entries. The *numbers*
    are grouped by domain, and any finite values give a valid network:

    - "rows": the free entries of a row are its share times the softmax of their numbers;
    - "probability": σ(x); "positive": exp(x); "real" and "log_odds": x;
    - "log_probability": x up to −1, and −exp(−1 − x) beyond.

    Args:
        learn: Nodes whose known entries are free too, or "all". Unknown entries always are.

    Attributes:
        free: The masks to compile with.
        base: The vector with each entry that has a number set to NaN. An unknown that its row
            determines has none.
        segments: The numbers of each domain.
        row_of: For each number of the "rows" domain, which of `links.shares` is its row's.

    >>> net = Network()
    >>> _ = net.add("die", [1, 2, 3], cpt=[0.5, None, None])
    >>> unknowns = Unknowns(net)
    >>> unknowns.network(unknowns.vector(np.log([1, 3])))["die"].cpt
    Table(values=[0.5 , 0.125, 0.375])
    """

    def __init__(self, net: Network, learn: Learn = None) -> None:
        self.net = net.copy()
        self.free = _free_entries(net, learn)
        self.layout = ParameterLayout(self.free)
        self.base = self.layout.vector()
        places: dict[Domain, list[Ints]] = {domain: [np.zeros(0, int)] for domain in _ORDER}
        counts, shares = [np.zeros(1, int)], [np.zeros(0)]
        for block in self.layout.blocks.values():
            domain, mask = block.cpt.domains[block.name], block.free
            if domain == "rows":
                mask, row_counts, row_shares = self._open_rows(block)
                counts.append(row_counts)
                shares.append(row_shares)
            places[domain].append(block.place.start + np.flatnonzero(mask))

        joined = [np.concatenate(places[domain]) for domain in _ORDER]
        ends = np.cumsum([len(part) for part in joined])
        self.segments = {
            domain: slice(int(end) - len(part), int(end))
            for domain, part, end in zip(_ORDER, joined, ends, strict=True)
        }
        starts = np.cumsum(np.concatenate(counts))
        self.links = kernels.Links(
            np.concatenate(joined), starts, np.concatenate(shares), ends[1:4]
        )
        self.row_of = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        self.size = len(self.links.places)
        self.base[self.links.places] = np.nan

    @cached_property
    def uses(self) -> Floats:
        """For each entry of the vector, how many nodes share it."""
        users, blocks = self.net.cpts, self.layout.blocks.values()
        return np.repeat([len(users[b.cpt]) for b in blocks], [b.free.size for b in blocks])

    def places(self, domain: Domain) -> Ints:
        """Where a domain's numbers go in the vector."""
        return self.links.places[self.segments[domain]]

    def vector(self, numbers: Floats) -> Floats:
        vector = self.base.copy()
        kernels.constrain(self.links, numbers, vector)
        return vector

    def numbers(self, vector: Floats) -> Floats:
        """Finite numbers for a vector. Each row's free entries count only in proportion."""
        numbers, least = vector[self.links.places], np.exp(-kernels.LIMIT)
        rows, chances, logs, scales, _, odds = (numbers[self.segments[d]] for d in _ORDER)
        rows[:] = np.log(np.maximum(rows, 1e-300))
        chances[:] = np.log(np.maximum(chances, least) / np.maximum(1 - chances, least))
        logs[:] = np.where(
            logs <= -1, np.nan_to_num(logs, neginf=-kernels.LIMIT), -1 - np.log(least - logs)
        )
        scales[:] = np.log(scales)
        odds[:] = np.nan_to_num(odds, posinf=kernels.LIMIT, neginf=-kernels.LIMIT)
        return numbers

    def pull_back(self, vector: Floats, slopes: Floats, smoothing: float = 0.0) -> Floats:
        """A gradient by the vector, plus that of `smoothing` × `log_prior`, by the numbers."""
        out = np.empty(self.size)
        kernels.pull_back(self.links, vector, slopes, smoothing, out)
        return out

    def log_prior(self, vector: Floats) -> float:
        """The log-likelihood of one count for each free probability, at most 0."""
        sizes = np.diff(self.links.starts)
        rows = vector[self.places("rows")] * (sizes / self.links.shares)[self.row_of]
        chances = vector[self.places("probability")]
        return float(np.log(rows).sum() + np.log(4 * chances * (1 - chances)).sum())

    def network(self, vector: Floats) -> Network:
        """The network with a vector's entries. Known ones keep their bits, and CPTs their ties."""
        vector = vector.copy()
        for block in self.layout.blocks.values():
            if block.cpt.domains[block.name] == "rows":
                # A network rescales a row that misses 1 by a few ulps, known entries and all.
                rows = vector[block.place].reshape(-1, block.free.shape[-1])
                free = rows * block.free.reshape(rows.shape)
                missing = (1 - rows.sum(axis=1)) * (free.max(axis=1) > 1e-12)
                rows[np.arange(len(rows)), free.argmax(axis=1)] += missing
        cpts = self.layout.cpts(vector)
        return self.net.with_cpts({n.name: cpts[n.cpt] for n in self.net if n.cpt in cpts})

    def _open_rows(self, block: Block) -> tuple[Bools, Ints, Floats]:
        """Settle the rows that leave no choice, and give the others' entries, sizes and shares."""
        rows = self.base[block.place].reshape(-1, block.free.shape[-1])
        free = block.free.reshape(rows.shape)
        counts = free.sum(axis=1)
        shares = 1 - np.where(free, 0, rows).sum(axis=1)
        shares[shares <= np.finfo(float).eps * 4] = 0
        rows[free] = np.repeat(shares, counts)
        is_open = (counts > 1) & (shares > 0)
        return free & is_open[:, None], counts[is_open], shares[is_open]


def _free_entries(net: Network, learn: Learn) -> Free:
    if isinstance(learn, str):
        learn = [node.name for node in net] if learn == "all" else [learn]
    relearned = {net[name].cpt for name in (() if learn is None else learn)}
    return {
        cpt: {name: np.isnan(v) | (cpt in relearned) for name, v in cpt.parameters.items()}
        for cpt in net.cpts
        if cpt.domains and (cpt in relearned or not cpt.is_known)
    }
