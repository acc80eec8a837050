"""A directed acyclic graph of named variables, each with a CPT."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from tacita.errors import MissingExtra, ModelError, TooLarge, counted, unknown_variable
from tacita.model.continuous import Sensor
from tacita.model.cpt import CPT, Family, Table
from tacita.model.states import State, States
from tacita.model.testing import TestingCPT

Scope: TypeAlias = Literal["ancestors", "available"]


@dataclass(frozen=True, eq=False)
class Node:
    """A variable and its CPT. A continuous leaf has no states."""

    name: str
    states: States
    parents: tuple[str, ...]
    cpt: CPT
    family: Family = field(repr=False)
    title: str | None = field(default=None, repr=False)
    position: tuple[float, float] | None = field(default=None, repr=False)

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def is_testing(self) -> bool:
        return isinstance(self.cpt, TestingCPT)

    @property
    def is_continuous(self) -> bool:
        return isinstance(self.cpt, Sensor)


def in_order(names: str | Iterable[str], what: str) -> tuple[str, ...]:
    """One name or several. Their order fixes some axes, so a set of them is ambiguous."""
    if isinstance(names, set | frozenset) and len(names) > 1:
        raise ModelError(f"The {what} must come in a definite order. Give a list, not a set.")
    return tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else (names,)


class Network:
    """A Bayesian network, or a Testing Bayesian Network if any node tests.

    Args:
        scope: The evidence that a node's test sees. With "ancestors", the paper's rule, that is
            the evidence on its proper ancestors. With "available" it is the evidence on every
            variable whose own testing ancestors, itself included, are all proper ancestors of
            the node; sequence models need this, since their sensors are leaves.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [None, None]])
    >>> net
    <Network: 2 nodes, 1 edge, 3 free parameters>
    """

    def __init__(self, scope: Scope = "ancestors", *, name: str | None = None) -> None:
        if scope not in ("ancestors", "available"):
            raise ModelError(f"The scope is 'ancestors' or 'available', not {scope!r}.")
        self.name = name
        self._scope = scope
        self._nodes: dict[str, Node] = {}
        self._bound: dict[CPT, tuple[tuple[int, ...], CPT]] = {}

    @property
    def scope(self) -> Scope:
        return self._scope

    def add(
        self,
        name: str,
        states: Iterable[State] | None,
        parents: Iterable[str] = (),
        cpt: Any = None,
        *,
        title: str | None = None,
        position: tuple[float, float] | None = None,
    ) -> Node:
        """Add a node after its parents.

        Args:
            states: Strings, integers or booleans; None for a continuous leaf.
            cpt: A CPT object, or a table with axes (*parents, states). None is unknown.
            title, position: How the node is labelled and placed in drawings and files.
        """
        if not isinstance(name, str) or not name.strip():
            raise ModelError(f"A node's name is a non-blank string, not {name!r}.")
        if name in self._nodes:
            raise ModelError(f"There is already a node {name!r}. Use net.replace to change it.")
        try:
            family = self._family(states, parents)
            bound = self._bind(cpt if isinstance(cpt, CPT) else Table(cpt), family)
        except (ModelError, TooLarge) as error:
            raise type(error)(f"Node {name!r}: {error}") from None
        node = Node(name, family.states, family.parents, bound, family, title, position)
        self._nodes[name] = node
        return node

    def replace(self, name: str, *, cpt: Any) -> "Network":
        """A new network in which `name` has another CPT."""
        return self.with_cpts({name: cpt})

    def with_cpts(self, cpts: Mapping[str, Any]) -> "Network":
        """A new network in which several nodes have other CPTs."""
        changed = self.copy()
        for name, cpt in cpts.items():
            node = self[name]
            try:
                bound = changed._bind(cpt if isinstance(cpt, CPT) else Table(cpt), node.family)
            except (ModelError, TooLarge) as error:
                raise type(error)(f"Node {name!r}: {error}") from None
            changed._nodes[name] = dataclasses.replace(node, cpt=bound)
        in_use = {node.cpt for node in changed}
        changed._bound = {cpt: entry for cpt, entry in changed._bound.items() if entry[1] in in_use}
        return changed

    def copy(self) -> "Network":
        """A network with the same nodes, to which more can be added without changing this one."""
        twin = Network(self.scope, name=self.name)
        twin._nodes, twin._bound = dict(self._nodes), dict(self._bound)
        return twin

    __copy__ = copy

    @property
    def cpts(self) -> dict[CPT, list[Node]]:
        """Each distinct CPT, with the nodes that share it."""
        users: dict[CPT, list[Node]] = {}
        for node in self:
            users.setdefault(node.cpt, []).append(node)
        return users

    @property
    def free_parameters(self) -> int:
        """How many independent numbers specify the CPTs, known or not, without the thresholds."""
        return sum(
            values.size - (values.size // values.shape[-1] if cpt.domains[name] == "rows" else 0)
            for cpt in self.cpts
            for name, values in cpt.parameters.items()
            if cpt.domains[name] != "log_odds"
        )

    @property
    def thresholds(self) -> int:
        """How many thresholds the testing CPTs have."""
        return sum(cpt.log_odds.size for cpt in self.cpts if isinstance(cpt, TestingCPT))

    @property
    def unknown_entries(self) -> int:
        """How many entries and thresholds are still unknown."""
        return sum(int(np.isnan(v).sum()) for cpt in self.cpts for v in cpt.parameters.values())

    def __getitem__(self, name: str) -> Node:
        try:
            return self._nodes[name]
        except (KeyError, TypeError):
            raise unknown_variable(name, self._nodes, "the network") from None

    def __contains__(self, name: object) -> bool:
        return name in self._nodes

    def __iter__(self) -> Iterator[Node]:
        """The nodes, parents first."""
        return iter(self._nodes.values())

    def __len__(self) -> int:
        return len(self._nodes)

    def __repr__(self) -> str:
        counts = {
            "node": len(self),
            "edge": sum(len(node.parents) for node in self),
            "free parameter": self.free_parameters,
        }
        if self.thresholds:
            counts["threshold"] = self.thresholds
        parts = (counted(count, noun) for noun, count in counts.items())
        return f"<Network: {', '.join(parts)}>"

    def _repr_svg_(self) -> str | None:
        """For notebooks: the graph, without running a query. None leaves them the text."""
        from tacita.pictures import draw

        try:
            return draw(self, beliefs=False).svg
        except MissingExtra:
            return None

    def _family(self, states: Iterable[State] | None, parents: Iterable[str]) -> Family:
        names = in_order(parents, "parents")
        if len(set(names)) < len(names):
            raise ModelError(f"the parent {Counter(names).most_common(1)[0][0]!r} is listed twice.")
        for parent in names:
            if parent not in self._nodes:
                raise ModelError(f"its parent {parent!r} is not in the network. Add parents first.")
            if not self._nodes[parent].states:
                raise ModelError(f"its parent {parent!r} is continuous, so must stay a leaf.")
        own = States(() if states is None else states)
        return Family(own, names, tuple(self._nodes[parent].states for parent in names))

    def _bind(self, cpt: CPT, family: Family) -> CPT:
        """Fit a CPT to a family, so that nodes given one object end up with one object."""
        if isinstance(cpt, Sensor) == bool(family.states):
            raise ModelError(
                "a Gaussian or StudentT node has states=None, and any other needs a list of states."
            )
        if not cpt.domains:
            return cpt.bind(family)
        shape, bound = self._bound.get(cpt, (family.shape, cpt))
        try:
            bound = bound.bind(family)
        except ModelError as error:
            if shape == family.shape:
                raise
            raise ModelError(f"it shares a CPT with a node of shape {shape}: {error}") from None
        self._bound[cpt] = shape, bound
        return bound
