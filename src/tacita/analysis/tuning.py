"""The smallest change to one probability that brings a posterior to a wanted value.

Pr(target, e) and Pr(e) are both linear in an entry of one node's CPT, so the slopes of the
posterior and of log Pr(e) give the change that each entry needs, all at once. That fails for a CPT
which nodes share, whose entries are searched instead, and where the change would tip a test. So in
a testing network a change counts only once it has been tried.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from functools import partial
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from tacita.analysis.changes import Change, Entry, Response, probabilities
from tacita.analysis.events import Event
from tacita.analysis.gradient import EVIDENCE_SLOPES
from tacita.analysis.structure import ancestry, names_in
from tacita.errors import DataError
from tacita.inference.arguments import Evidence, Target, findings
from tacita.model import Network, Node

Distance: TypeAlias = Literal["difference", "log_odds"]

_REACHED = 1e-9
"""A posterior within this share of the wanted value has reached it."""
_GRID = 24
"""The values tried on each side of a shared entry, to bracket the nearest solution."""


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
    search = _Search(net, Response(net, event, found, memory), float(value), by)
    best = search.run(list(chosen.values())[::-1])
    return None if best is None else best.made_in(net)


class _Search:
    def __init__(self, net: Network, response: Response, wanted: float, by: Distance) -> None:
        self._net, self._wanted, self._by = net, wanted, by
        self._slopes, self._posterior = response.slopes, response.posterior
        self._tolerance = _REACHED * (wanted or self._slopes.probability)

    def run(self, nodes: list[Node]) -> Entry | None:
        users = self._net.cpts
        arrays = [(node, name) for node in nodes for name in probabilities(node)]
        if arrays and math.isclose(self._slopes.probability, self._wanted, rel_tol=1e-14):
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
        gap = self._wanted - self._slopes.probability
        solutions: list[tuple[float, Entry]] = []
        for node, name in arrays:
            before = probabilities(node)[name]
            slope = self._slopes.of(node, name).ravel()
            growth = self._slopes.of(node, name, EVIDENCE_SLOPES).ravel()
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
            return self._posterior(start._replace(after=after)) - self._wanted

        near, near_miss = start.after, self._slopes.probability - self._wanted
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
        return abs(self._posterior(entry) - self._wanted) <= self._tolerance


def _entries(node: Node, array: str) -> Iterator[Entry]:
    """Each entry of an array, at the value that it has."""
    values = probabilities(node)[array].tolist()
    return (Entry(node, array, position, value) for position, value in enumerate(values))
