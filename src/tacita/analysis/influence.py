"""How much each finding moved an answer."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tacita.analysis.events import Event, as_written
from tacita.arrays import Floats
from tacita.errors import ImpossibleEvidence
from tacita.inference.arguments import Evidence, Target, findings, joint
from tacita.inference.single import Findings, answer_found
from tacita.model import Network


class Contribution(NamedTuple):
    """What one finding does to the probability of the target.

    In a testing network, part of the evidence can be impossible though the whole is not. The
    numbers that depend on such a part are NaN.

    Attributes:
        finding: The state, likelihood or reading.
        without: The target's probability given all the other findings.
        alone: Its probability given this finding and no other.
        change: The posterior less `without`.
        weight: The same difference in natural log-odds: the weight of evidence.
    """

    variable: str
    finding: Any
    without: float
    alone: float
    change: float
    weight: float


def contributions(
    net: Network,
    target: Target | Mapping[str, Any],
    evidence: Evidence | None = None,
    *,
    memory: int | None = None,
) -> list[Contribution]:
    """What each finding contributed to an answer, the largest change first.

    Args:
        target: States, like `{"A": "yes"}`. A bare variable stands for its most probable state.

    Tests select anew without each finding, so influence through a test counts.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> (wet,) = contributions(net, {"rain": "yes"}, {"wet": "yes"})
    >>> round(wet.without, 3), round(wet.change, 3), round(math.exp(wet.weight), 3)
    (0.2, 0.467, 8.0)
    """
    found = findings(net, evidence)
    event = event_for(net, target, found, memory)
    holds = event.indicator(net)

    def for_and_against(some: Findings) -> tuple[float, float]:
        try:
            posterior = _posterior(net, event.names, some, memory)
        except ImpossibleEvidence:
            return math.nan, math.nan
        return posterior[holds].item(), posterior[~holds].sum().item()

    posterior = _posterior(net, event.names, found, memory)
    now = posterior[holds].item(), posterior[~holds].sum().item()
    made = []
    for name, finding in found.items():
        without = for_and_against({other: x for other, x in found.items() if other != name})
        alone, _ = for_and_against({name: finding})
        odds = _log_odds(*now), _log_odds(*without)
        weight = 0.0 if odds[0] == odds[1] else odds[0] - odds[1]
        written = as_written(net[name], finding)
        made.append(Contribution(name, written, without[0], alone, now[0] - without[0], weight))
    return sorted(made, key=lambda c: math.inf if math.isnan(c.change) else -abs(c.change))


def event_for(
    net: Network, target: Target | Mapping[str, Any], found: Findings, memory: int | None
) -> Event:
    """The states that a target names, or else the most probable ones of its variables."""
    if isinstance(target, Mapping):
        return Event.of(net, target)
    names = joint(net, target)
    best = _posterior(net, names, found, memory).argmax()
    return Event(names, tuple(map(int, np.unravel_index(best, [net[x].size for x in names]))))


def _posterior(net: Network, names: tuple[str, ...], found: Findings, memory: int | None) -> Floats:
    return answer_found(net, (names,), found, memory)[0][names].ravel()


def _log_odds(weight: float, against: float) -> float:
    with np.errstate(divide="ignore"):
        return float(np.log(weight) - np.log(against))
