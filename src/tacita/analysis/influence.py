"""How much each finding moved an answer."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tacita.analysis.events import Event, as_written
from tacita.analysis.trials import Trial, run_trials
from tacita.arrays import Bools, Floats
from tacita.compiler import compile_query
from tacita.inference.arguments import Evidence, Target, findings, joint
from tacita.inference.reuse import plans_of
from tacita.inference.single import Findings, answer_found, run_plan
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

    def __str__(self) -> str:
        effect = f"{self.change:+.2%} (without it {self.without:.2%})"
        if math.isnan(self.change):
            effect = "the other findings are impossible without it"
        return f"{self.variable}={self.finding}: {effect}"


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
    names, holds = event.names, event.indicator(net)
    plan = plans_of(net).plan(net, (names,), found, memory, compile_query)
    now = run_plan(net, plan, found)[0][names].reshape(1, -1)
    without = run_trials(net, names, found, [Trial(name, None) for name in found], memory, plan)
    alone = run_trials(net, names, {}, [Trial(*item) for item in found.items()], memory, plan)

    odds, others = _log_odds(now, holds), _log_odds(without, holds)
    weights = np.subtract(odds, others, out=np.zeros(len(found)), where=odds != others)
    columns = without[:, holds], alone[:, holds], (now - without)[:, holds], weights
    rows = np.column_stack(columns).tolist()
    made = [
        Contribution(name, as_written(net[name], found[name]), *numbers)
        for name, numbers in zip(found, rows, strict=True)
    ]
    return sorted(made, key=lambda c: math.inf if math.isnan(c.change) else -abs(c.change))


def event_for(
    net: Network, target: Target | Mapping[str, Any], found: Findings, memory: int | None
) -> Event:
    """The states that a target names, or else the most probable ones of its variables."""
    if isinstance(target, Mapping):
        return Event.of(net, target)
    names = joint(net, target)
    best = answer_found(net, (names,), found, memory)[0][names].argmax()
    return Event(names, tuple(map(int, np.unravel_index(best, [net[x].size for x in names]))))


def _log_odds(posteriors: Floats, holds: Bools) -> Floats:
    """The weight against is summed directly, so a posterior near 1 keeps its log-odds."""
    with np.errstate(divide="ignore"):
        inside, outside = (np.log(posteriors[:, side].sum(axis=1)) for side in (holds, ~holds))
    return np.asarray(inside - outside)
