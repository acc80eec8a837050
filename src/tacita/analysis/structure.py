"""What the graph alone says, and networks with part of the graph cut away.

The answers hold within whichever network the tests select, since that has the same graph.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tacita.data import finding
from tacita.errors import DataError, ModelError
from tacita.inference.arguments import Target
from tacita.model import Network, Node


class Independence(NamedTuple):
    """That `variable` is independent of the variables `of`, given the variables `given`."""

    variable: str
    of: tuple[str, ...]
    given: tuple[str, ...]

    def __str__(self) -> str:
        given = f" | {', '.join(self.given)}" if self.given else ""
        return f"{self.variable} ⊥ {', '.join(self.of)}{given}"


def d_separated(net: Network, first: Target, second: Target, given: Target = ()) -> bool:
    """Whether every path between two sets of variables is blocked once `given` is observed.

    Each argument is a variable or several. One that is given is separated from everything.

    >>> net = Network()
    >>> _ = net.add("A", [0, 1]), net.add("B", [0, 1]), net.add("C", [0, 1], ["A", "B"])
    >>> d_separated(net, "A", "B"), d_separated(net, "A", "B", given="C")
    (True, False)
    """
    import networkx as nx

    observed = set(names_in(net, given))
    one, other = (set(names_in(net, side)) - observed for side in (first, second))
    graph = nx.DiGraph({node.name: node.parents for node in net}).reverse(copy=False)
    return one.isdisjoint(other) and bool(nx.is_d_separator(graph, one, other, observed))


def markov_blanket(net: Network, variable: Target) -> set[str]:
    """The parents, children and children's other parents of a variable, or of several.

    >>> net = Network()
    >>> _ = net.add("A", [0, 1]), net.add("B", [0, 1]), net.add("C", [0, 1], ["A", "B"])
    >>> sorted(markov_blanket(net, "A"))
    ['B', 'C']
    """
    inside = set(names_in(net, variable))
    families = ({node.name, *node.parents} for node in net)
    return {name for family in families if family & inside for name in family} - inside


def independencies(net: Network, variables: Target | None = None) -> list[Independence]:
    """The local Markov independencies: each variable from its non-descendants, given its parents.

    A variable whose only non-descendants are its parents has none.

    >>> net = Network()
    >>> _ = net.add("A", [0, 1]), net.add("B", [0, 1], ["A"]), net.add("C", [0, 1], ["B"])
    >>> print(*independencies(net))
    C ⊥ A | B
    """
    children: dict[str, list[str]] = {node.name: [] for node in net}
    for node in net:
        for parent in node.parents:
            children[parent].append(node.name)
    statements = []
    for name in children if variables is None else names_in(net, variables):
        related = _closure([name], children).union(net[name].parents)
        if others := tuple(other for other in children if other not in related):
            statements.append(Independence(name, others, net[name].parents))
    return statements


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


def ancestry(net: Network, names: Iterable[str]) -> set[str]:
    """Some variables and their ancestors."""
    return _closure(names, {node.name: node.parents for node in net})


def names_in(net: Network, variables: Target) -> tuple[str, ...]:
    """One variable or any number, checked, and each named once."""
    is_one = isinstance(variables, str) or not isinstance(variables, Iterable)
    names: Iterable[Any] = [variables] if is_one else variables
    return tuple({net[name].name: None for name in names})


def _closure(names: Iterable[str], neighbours: Mapping[str, Iterable[str]]) -> set[str]:
    reached = set(names)
    waiting = list(reached)
    while waiting:
        new = set(neighbours[waiting.pop()]) - reached
        reached |= new
        waiting += new
    return reached


def _rebuilt(net: Network, nodes: Iterable[Node], roots: Mapping[str, Any]) -> Network:
    """A network of some of the nodes, in which `roots` have new tables and no parents."""
    built = Network(net.scope, name=net.name)
    for node in nodes:
        parents, cpt = ((), roots[node.name]) if node.name in roots else (node.parents, node.cpt)
        built.add(node.name, node.states, parents, cpt, title=node.title, position=node.position)
    return built
