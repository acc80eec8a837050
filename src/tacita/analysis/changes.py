"""A new value for one probability of a network, and the posterior that it would bring."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tacita.analysis.entries import Parameter
from tacita.analysis.events import Event
from tacita.analysis.gradient import known_entries
from tacita.analysis.slopes import Slopes
from tacita.arrays import Floats
from tacita.compiler import LOG_EVIDENCE, Query
from tacita.inference.plan import Plan
from tacita.inference.single import Findings
from tacita.model import Network, Node


@dataclass(frozen=True, repr=False)
class Change:
    """A new value for one probability. The rest of its row changes in proportion.

    Attributes:
        before, after: As `parameter`'s array holds them, so in logs for a noisy-and.
        network: The network with the change made.
    """

    parameter: Parameter
    after: float
    network: Network = field(compare=False)

    @property
    def node(self) -> str:
        return self.parameter.node

    @property
    def before(self) -> float:
        return self.parameter.value

    def __repr__(self) -> str:
        return f"Change {self.parameter} from {self.before:.6g} to {self.after:.6g}"


class Entry(NamedTuple):
    """A value for one entry of one of a node's arrays."""

    node: Node
    array: str
    position: int
    after: float

    def moved(self) -> Floats:
        """The array with this value in it, and the rest of its row kept in proportion."""
        values = self.node.cpt.parameters[self.array].copy()
        domain, flat = self.node.cpt.domains[self.array], values.reshape(-1)
        if domain == "rows":
            row, state = divmod(self.position, values.shape[-1])
            others = np.arange(values.shape[-1]) != state
            rest = values.reshape(-1, len(others))[row]
            shares = rest * others if (rest * others).any() else others
            rest[:] = shares / shares.sum() * (1 - self.after)
        with np.errstate(divide="ignore"):
            flat[self.position] = np.log(self.after) if domain == "log_probability" else self.after
        return values

    def made_in(self, net: Network) -> Change:
        node, moved = self.node, self.moved()
        cpt = node.cpt.with_parameters(**{self.array: moved})
        changed = net.with_cpts({user.name: cpt for user in net.cpts[node.cpt]})
        parameter = Parameter.at(node, self.array, self.position)
        return Change(parameter, float(moved[parameter.position]), changed)


class Response:
    """How Pr(event | evidence) responds to one entry: by its slopes, or by trying a value."""

    def __init__(self, net: Network, event: Event, found: Findings, memory: int | None) -> None:
        self._net, self._event, self._found, self._memory = net, event, found, memory
        self.slopes = Slopes(net, event, found, memory, with_evidence=True)

    def posterior(self, entry: Entry) -> float:
        """The posterior with one entry changed, and the tests run anew. NaN if impossible."""
        plan, names = self._plan, self._event.names
        vector = plan.parameters.vector()
        vector[plan.parameters.blocks[entry.node.cpt, entry.array].place] = entry.moved().ravel()
        values = plan.machine(1, parameters=vector)
        if values[LOG_EVIDENCE].item() == -math.inf:
            return math.nan
        return float(values[names].ravel()[self._event.indicator(self._net)].item())

    @cached_property
    def _plan(self) -> Plan:
        net, outputs = self._net, (self._event.names,)
        return Plan(Query(net, {}, self._found, outputs, known_entries(net), memory=self._memory))


def probabilities(node: Node) -> dict[str, Floats]:
    """Those of a node's arrays that hold probabilities which can change, flat."""
    domains, arrays = node.cpt.domains, {}
    for name, values in node.cpt.parameters.items():
        if domains[name] in ("rows", "probability") and node.size > 1:
            arrays[name] = values.ravel()
        elif domains[name] == "log_probability":
            arrays[name] = np.exp(values)
    return arrays
