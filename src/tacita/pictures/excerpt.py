"""Chooses the part of a network to show, and arranges it."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tacita.errors import TooLarge, listing
from tacita.model import Network, Node
from tacita.pictures.layout import Edge, Layout, Pair, layered, pinned
from tacita.pictures.text import label

MOST_NODES, MOST_EDGES = 1000, 2000
"""The largest graph that is ever laid out."""

NEIGHBOURS = 24
"""How many nodes stand for a network that is too large to show."""


@dataclass(frozen=True)
class Excerpt:
    """Some nodes, parents first, and the edges among them as positions in that list.

    Attributes:
        hidden: For each node, how many of its parents and children are left out.
        note: Says that nodes are left out, if any are.
    """

    nodes: list[Node]
    edges: list[Edge]
    hidden: Counter[str]
    note: str | None

    def arrange(self, sizes: Sequence[Pair], positions: bool = True) -> Layout:
        """Lay out boxes of `sizes`. A whole network keeps its own positions, if it has them."""
        centres = [node.position for node in self.nodes if node.position is not None]
        centres = [(x, y) for x, y in centres if math.isfinite(x + y)]
        if positions and self.note is None and 1 < len(set(centres)) == len(self.nodes):
            return pinned(sizes, self.edges, centres)
        return layered(sizes, self.edges)


def fits(net: Network, nodes: int) -> bool:
    """Whether a network has at most `nodes` nodes, and no more edges than suit that many."""
    return len(net) <= nodes and sum(len(node.parents) for node in net) <= min(
        5 * nodes, MOST_EDGES
    )


def excerpt(net: Network, around: Sequence[str], count: int) -> Excerpt:
    """The `count` nodes nearest to those `around`, or else to the one with the most neighbours."""
    kept, note = {node.name for node in net}, None
    if count < len(net):
        neighbours = _neighbours(net)
        around = around or [max(neighbours, key=lambda name: len(neighbours[name]))]
        kept = _nearest(neighbours, around, count)
        centre = listing(map(label, around), most=3)
        note = f"Showing {len(kept):,} of {len(net):,} nodes, those nearest to {centre}."
    nodes = [node for node in net if node.name in kept]
    place = {node.name: i for i, node in enumerate(nodes)}
    edges, hidden = [], Counter[str]()
    for node in net:
        for parent in node.parents:
            if parent in kept and node.name in kept:
                edges.append((place[parent], place[node.name]))
            else:
                hidden.update((parent, node.name))
    if len(nodes) > MOST_NODES or len(edges) > MOST_EDGES:
        raise TooLarge(
            f"A drawing holds at most {MOST_NODES:,} nodes and {MOST_EDGES:,} edges, but this has "
            f"{len(nodes):,} and {len(edges):,}. Ask for fewer nodes, around a target."
        )
    return Excerpt(nodes, edges, hidden, note)


def _neighbours(net: Network) -> dict[str, list[str]]:
    neighbours = {node.name: list(node.parents) for node in net}
    for node in net:
        for parent in node.parents:
            neighbours[parent].append(node.name)
    return neighbours


def _nearest(neighbours: dict[str, list[str]], around: Sequence[str], count: int) -> set[str]:
    """Search by breadth. Neighbours of several nodes take turns, so that no hub fills the page."""
    kept: set[str] = set()
    waiting = [(0, turn, name) for turn, name in enumerate(around)]
    while waiting and len(kept) < count:
        distance, _, name = heapq.heappop(waiting)
        if name not in kept:
            kept.add(name)
            for turn, other in enumerate(neighbours[name]):
                heapq.heappush(waiting, (distance + 1, turn, other))
    return kept
