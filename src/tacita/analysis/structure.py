"""What the graph alone says.

The answers hold within whichever network the tests select, since that has the same graph.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tacita.inference.arguments import Target
from tacita.model import Network


class Independence(NamedTuple):
    """That `variable` is independent of the variables `of`, given the variables `given`."""

    variable: str
    of: tuple[str, ...]
    given: tuple[str, ...]

    def __str__(self) -> str:
        given = f" | {', '.join(self.given)}" if self.given else ""
        return f"{self.variable} ⊥ {', '.join(self.of)}{given}"


def d_separated(net: Network, first: Target, second: Target, given: Target | None = None) -> bool:
    """Whether every path between two sets of variables is blocked once `given` is observed.

    Each argument is a variable or several. One that is given is separated from everything.

    >>> net = Network()
    >>> _ = net.add("A", [0, 1]), net.add("B", [0, 1]), net.add("C", [0, 1], ["A", "B"])
    >>> d_separated(net, "A", "B"), d_separated(net, "A", "B", given="C")
    (True, False)
    """
    import networkx as nx

    observed = set(names_in(net, () if given is None else given))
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
