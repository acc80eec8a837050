"""Networks with part of the graph cut away."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tacita.analysis.structure import ancestry
from tacita.data import finding
from tacita.errors import DataError, ModelError
from tacita.model import Network, Node


def intervene(net: Network, settings: Mapping[str, Any]) -> Network:
    """The network after do(`settings`): each variable loses its parents and takes the state given.

    A distribution in place of a state sets the variable at random. Tests further down see the
    new network, and so may select differently.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> wet = intervene(net, {"wet": "yes"})["wet"]
    >>> wet.parents, wet.cpt
    ((), Table(values=[0., 1.]))
    """
    if not hasattr(settings, "items"):
        raise DataError(
            f"An intervention maps variables to states, like {{'A': 'yes'}}, not {settings!r}."
        )
    tables = {}
    for name, value in settings.items():
        if net[name].is_continuous:
            raise ModelError(f"{name!r} is a continuous leaf, so setting it would change nothing.")
        if (setting := finding(net[name], value)) is None:
            raise DataError(f"The intervention on {name!r} needs a state, not {value!r}.")
        tables[name] = np.arange(net[name].size) == setting if isinstance(setting, int) else setting
    return _rebuilt(net, net, roots=tables)


def ancestral_part(net: Network, names: Iterable[str]) -> Network:
    """Some variables and their ancestors. Questions about just them have the same answers there."""
    kept = ancestry(net, names)
    return net if len(kept) == len(net) else _rebuilt(net, (x for x in net if x.name in kept), {})


def _rebuilt(net: Network, nodes: Iterable[Node], roots: Mapping[str, Any]) -> Network:
    """A network of some of the nodes, in which `roots` have new tables and no parents."""
    built = Network(net.scope, name=net.name)
    for node in nodes:
        parents, cpt = ((), roots[node.name]) if node.name in roots else (node.parents, node.cpt)
        built.add(node.name, node.states, parents, cpt, title=node.title, position=node.position)
    return built
