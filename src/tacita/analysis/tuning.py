"""The smallest change to one probability that brings a posterior to a wanted value.

Pr(target, e) and Pr(e) are both linear in an entry of one node's CPT, so the slopes of the
posterior and of log Pr(e) give the change that each entry needs, all at once. That fails for a CPT
which nodes share, whose entries are searched instead, and where the change would tip a test. So in
a testing network a change counts only once it has been tried.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from tacita.analysis.entries import Parameter
from tacita.analysis.events import Event
from tacita.analysis.gradient import EVIDENCE_SLOPES, known_entries
from tacita.analysis.slopes import Slopes
from tacita.analysis.structure import ancestry, names_in
from tacita.arrays import Floats
from tacita.compiler import LOG_EVIDENCE, Query
from tacita.errors import DataError
from tacita.inference.arguments import Evidence, Target, findings
from tacita.inference.plan import Plan
from tacita.inference.single import Findings
from tacita.model import Network, Node

Distance: TypeAlias = Literal["difference", "log_odds"]

_REACHED = 1e-9
"""A posterior within this share of the wanted value has reached it."""
_GRID = 24
"""The values tried on each side of a shared entry, to bracket the nearest solution."""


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


def smallest_change(
    net: Network,
    target: Mapping[str, Any],
    value: float,
    evidence: Evidence | None = None,
    *,
    among: Target | None = None,
    by: Distance = "difference",
    memory: int | None = None,
) -> Change | None:
    """The least change to one probability that makes Pr(`target` | evidence) equal `value`.

    It is None if no single entry can do it. Thresholds and sensors are left as they are.

    Args:
        among: The nodes whose CPTs may change. By default, all.
        by: What is to be least: the "difference" of the entry's two values, or of their "log_odds".

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> smallest_change(net, {"rain": "yes"}, 0.8, {"wet": "yes"})
    Change Pr(wet=no | rain=no) from 0.9 to 0.95
    """
    event, found = Event.of(net, target), findings(net, evidence)
    if not isinstance(value, Real) or not 0 <= value <= 1:
        raise DataError(f"The wanted value is a probability from 0 to 1, not {value!r}.")
    if by not in ("difference", "log_odds"):
        raise DataError(f"`by` is 'difference' or 'log_odds', not {by!r}.")
    allowed = ancestry(net, [*event.names, *found])
    relevant = {net[name].cpt for name in allowed if net[name].cpt.is_known}
    nodes = net if among is None else [net[name] for name in names_in(net, among)]
    chosen = {node.cpt: node for node in reversed(list(nodes)) if node.cpt in relevant}
    best = Search(net, event, float(value), found, by, memory).run(list(chosen.values())[::-1])
    return None if best is None else change_of(net, best)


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


class Search:
    def __init__(
        self,
        net: Network,
        event: Event,
        wanted: float,
        found: Findings,
        by: Distance,
        memory: int | None,
    ) -> None:
        self._net, self._event, self._wanted, self._by = net, event, wanted, by
        self._found, self._memory = found, memory
        self.slopes = Slopes(net, event, found, memory, with_evidence=True)
        self._tolerance = _REACHED * (wanted or self.slopes.probability)

    def run(self, nodes: list[Node]) -> Entry | None:
        users = self._net.cpts
        arrays = [(node, name) for node in nodes for name in probabilities(node)]
        if arrays and math.isclose(self.slopes.probability, self._wanted, rel_tol=1e-14):
            return next(_entries(*arrays[0]))
        private = [(node, name) for node, name in arrays if len(users[node.cpt]) == 1]
        shared = [(node, name) for node, name in arrays if len(users[node.cpt]) > 1]
        is_testing = any(node.is_testing for node in self._net)
        solved = (x for x in self._solved(private) if not is_testing or self._reaches(x[1]))
        least, best = next(solved, (math.inf, None))
        starts = (start for array in shared for start in _entries(*array))
        for start, end in itertools.product(starts, (0.0, 1.0)):
            if (entry := self._searched(start, end, least)) is not None:
                distance = float(self._distance(start.after, entry.after))
                if best is None or distance < least:
                    least, best = distance, entry
        return best

    def _solved(self, arrays: list[tuple[Node, str]]) -> Iterator[tuple[float, Entry]]:
        """The entries that reach the value if the tests keep their outcomes, the nearest first."""
        gap = self._wanted - self.slopes.probability
        solutions: list[tuple[float, Entry]] = []
        for node, name in arrays:
            before = probabilities(node)[name]
            slope = self.slopes.of(node, name).ravel()
            growth = self.slopes.of(node, name, EVIDENCE_SLOPES).ravel()
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                step = gap / (slope - gap * growth)
                is_possible = 1 + step * growth > 1e-12
                is_log = node.cpt.domains[name] == "log_probability"
                after = before + step * (before if is_log else 1)
            (valid,) = np.nonzero(is_possible & (np.abs(after - 0.5) <= 0.5 + 1e-12))
            after = after[valid].clip(0, 1)
            distances = self._distance(before[valid], after)
            entries = map(partial(Entry, node, name), valid.tolist(), after.tolist())
            solutions += zip(distances.tolist(), entries, strict=True)
        # The two entries of a binary row need the same change. Rounding must not pick between them.
        return iter(sorted(solutions, key=lambda solution: float(f"{solution[0]:.9e}")))

    def _searched(self, start: Entry, end: float, within: float) -> Entry | None:
        """The nearest solution on the way from `start` to `end`, looking as far as `within`."""
        from scipy.optimize import brentq

        def miss(after: float) -> float:
            return self.posterior(start._replace(after=after)) - self._wanted

        near, near_miss = start.after, self.slopes.probability - self._wanted
        # The last step stops just short, since the evidence may be impossible at the end itself.
        for share in np.minimum(np.linspace(0, 1, _GRID + 1)[1:] ** 2, 1 - 1e-12).tolist():
            if self._distance(start.after, near) > within:
                break
            far = start.after + share * (end - start.after)
            far_miss = miss(far)
            if near_miss * far_miss < 0 or abs(far_miss) <= self._tolerance:
                after = brentq(miss, near, far, xtol=1e-15) if near_miss * far_miss < 0 else far
                if self._reaches(entry := start._replace(after=after)):
                    return entry
            near, near_miss = far, far_miss
        return None

    def _distance(self, before: Any, after: Any) -> Any:
        if self._by == "difference":
            return np.abs(after - before)
        with np.errstate(divide="ignore", invalid="ignore"):
            gap = np.log(after) - np.log1p(-after) - np.log(before) + np.log1p(-before)
        return np.where(after == before, 0, np.abs(gap))

    def _reaches(self, entry: Entry) -> bool:
        return abs(self.posterior(entry) - self._wanted) <= self._tolerance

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


def _entries(node: Node, array: str) -> Iterator[Entry]:
    """Each entry of an array, at the value that it has."""
    values = probabilities(node)[array].tolist()
    return (Entry(node, array, position, value) for position, value in enumerate(values))


def change_of(net: Network, entry: Entry) -> Change:
    node, moved = entry.node, entry.moved()
    cpt = node.cpt.with_parameters(**{entry.array: moved})
    changed = net.with_cpts({user.name: cpt for user in net.cpts[node.cpt]})
    parameter = Parameter.at(node, entry.array, entry.position)
    return Change(parameter, float(moved[parameter.position]), changed)
