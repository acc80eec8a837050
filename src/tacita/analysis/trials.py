"""A posterior under many cases, each of which differs from one base case in a single finding.

One circuit in which the variables that are tried may have gaps serves them all. Where that is too
large, as when the evidence is what cuts the network apart, the variables are split into groups.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tacita.arrays import Floats
from tacita.compiler import LOG_EVIDENCE, Finding, Kind, Query
from tacita.compiler.noisy import is_conjunction
from tacita.errors import TooLarge
from tacita.inference.plan import Plan, kind_of, widest
from tacita.inference.reuse import TERMS_A_NODE
from tacita.inference.single import Findings
from tacita.model import Network


class Trial(NamedTuple):
    """A variable's new finding, or with None the withdrawal of the one it has."""

    variable: str
    finding: Finding | None

    def on(self, base: Findings) -> Findings:
        case = {name: finding for name, finding in base.items() if name != self.variable}
        return case if self.finding is None else {**case, self.variable: self.finding}


def run_trials(
    net: Network,
    names: tuple[str, ...],
    base: Findings,
    trials: Sequence[Trial],
    memory: int | None,
    ready: Plan | None = None,
) -> Floats:
    """The joint posterior of `names` in each trial, flat, or NaN where that is impossible.

    Args:
        ready: A plan for `names` that is already compiled, and may be general enough.
    """
    if ready is not None and all(ready.takes(trial.on(base)) for trial in trials):
        plans: Iterator[Plan] = iter([ready])
    else:
        kinds: dict[str, Kind] = {}
        for name, finding in trials:
            findings = [x for x in (finding, base.get(name)) if x is not None]
            kinds[name] = widest(kinds.get(name, "optional"), *map(kind_of, findings))
        layers = ({x: kinds[x] for x in layer if x in kinds} for layer in _layers(net))
        plans = (plan for x in layers if x for plan in _plans(net, names, base, x, memory))

    posteriors = np.full((len(trials), math.prod(net[name].size for name in names)), np.nan)
    for plan in plans:
        varying = {name: finding for name, finding in base.items() if name in plan.inputs}
        for i, trial in enumerate(trials):
            if trial.variable in plan.inputs:
                values = plan.run_one(trial.on(varying))
                if values[LOG_EVIDENCE].item() > -math.inf:
                    posteriors[i] = values[names]
    return posteriors


def _layers(net: Network) -> list[list[str]]:
    """The variables, by how many wide noisy nodes are at or above them.

    Gaps both at such nodes and at their parents tie all the parents together, and it takes long
    to find out that this is too large.
    """
    depth: dict[str, int] = {}
    layers: dict[int, list[str]] = {}
    for node in net:
        above = max(map(depth.__getitem__, node.parents), default=0)
        depth[node.name] = above + is_conjunction(node)
        layers.setdefault(depth[node.name], []).append(node.name)
    return list(layers.values())


def _plans(
    net: Network,
    names: tuple[str, ...],
    base: Findings,
    inputs: Mapping[str, Kind],
    memory: int | None,
) -> Iterator[Plan]:
    """Plans whose inputs together make up `inputs`."""
    given = {name: finding for name, finding in base.items() if name not in inputs}
    most = TERMS_A_NODE * len(net) if len(inputs) > 1 else math.inf
    try:
        plan = Plan(Query(net, inputs, given, (names,), memory=memory, most_terms=most))
    except TooLarge:
        if len(inputs) == 1:
            raise
    else:
        yield plan
        return
    items, half = list(inputs.items()), len(inputs) // 2
    for group in items[:half], items[half:]:
        yield from _plans(net, names, base, dict(group), memory)
