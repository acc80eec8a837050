"""A network's graph in NetworkX."""

from typing import Any

import networkx as nx

from tacita.model import Network


def to_networkx(net: Network) -> Any:
    """A `DiGraph` with an edge from each parent to its child.

    Each node has the attributes `states`, `parents` (in the order of its CPT's axes), `cpt` and
    `is_testing`.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"]), net.add("wet", ["no", "yes"], parents=["rain"])
    >>> list(to_networkx(net).edges)
    [('rain', 'wet')]
    """
    graph = nx.DiGraph(name=net.name or "")
    for node in net:
        graph.add_node(
            node.name,
            states=tuple(node.states),
            parents=node.parents,
            cpt=node.cpt,
            is_testing=node.is_testing,
        )
        graph.add_edges_from((parent, node.name) for parent in node.parents)
    return graph
