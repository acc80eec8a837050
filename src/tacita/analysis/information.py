"""Which unobserved variable would tell most about a target."""

import math
from collections.abc import Iterator

import numpy as np

from tacita.analysis.dependence import Dependence
from tacita.analysis.draws import density
from tacita.analysis.structure import names_in
from tacita.analysis.trials import Trial, run_trials
from tacita.arrays import Floats
from tacita.compiler import Finding, Kind, Query
from tacita.errors import DataError, listing
from tacita.inference.arguments import Evidence, Target, findings, joint
from tacita.inference.single import answer_found
from tacita.model import Network, Node

_QUANTILES = (np.arange(32) + 0.5) / 32
"""Where each of a sensor's densities is read, to average over its readings."""


def informative(
    net: Network,
    target: Target,
    evidence: Evidence | None = None,
    among: Target | None = None,
    *,
    memory: int | None = None,
) -> dict[str, float]:
    """The bits that observing each other variable is expected to tell about `target`, most first.

    This is their mutual information given the evidence. Where a test would see the observation,
    the target's posterior is found anew for each outcome, so influence through tests counts. For a
    sensor it is averaged over a grid of readings, and so approximate.

    Args:
        among: The candidates. By default, all without evidence whose CPTs are known.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.5, 0.5]), net.add("wind", [0, 1], cpt=[0.5, 0.5])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[1, 0], [0, 1]])
    >>> informative(net, "rain")
    {'wet': 1.0, 'wind': 0.0}
    """
    names, found = joint(net, target), findings(net, evidence)
    candidates = _candidates(net, among, taken={*names, *found})
    inputs: dict[str, Kind] = dict.fromkeys(candidates, "soft")
    dependence = Dependence(Query(net, inputs, found))
    affecting, seen = dependence.affecting(names), dependence.seen_by_any()
    nodes = [net[name] for name in candidates if name in affecting]
    retried = {node.name for node in nodes if node.name in seen or node.is_continuous}
    asked = {x.name: _causes(x) if x.name in retried else (x.name, *names) for x in nodes}
    outputs = tuple(dict.fromkeys([names, *filter(None, asked.values())]))
    values, _ = answer_found(net, outputs, found, memory)

    joints = {x.name: values.get(asked[x.name], np.ones(1)) for x in nodes}
    outcomes = [
        (Trial(node.name, finding), chance)
        for node in nodes
        if node.name in retried
        for finding, chance in _outcomes(node, joints[node.name].ravel())
    ]
    posteriors = run_trials(net, names, found, [trial for trial, _ in outcomes], memory)
    rows: dict[str, list[Floats]] = {name: [] for name in retried}
    # An outcome counts for nothing if the tests then select a network that rules it out.
    for (trial, chance), posterior in zip(outcomes, np.nan_to_num(posteriors), strict=True):
        rows[trial.variable].append(chance * posterior)

    bits = dict.fromkeys(candidates, 0.0)
    for name, table in (joints | rows).items():
        bits[name] = _mutual_information(np.reshape(table, (-1, values[names].size)))
    return dict(sorted(bits.items(), key=lambda item: -item[1]))


def _candidates(net: Network, among: Target | None, taken: set[str]) -> list[str]:
    """The variables in `among`, or else all that depend on no unknown entry and are not taken."""
    if among is not None:
        names = list(names_in(net, among))
        if clashing := [name for name in names if name in taken]:
            raise DataError(
                f"{listing(clashing)} is observed or a target. Leave it out of `among`."
            )
        return names
    known: dict[str, None] = {}
    for node in net:
        if node.cpt.is_known and all(parent in known for parent in node.parents):
            known[node.name] = None
    return [name for name in known if name not in taken]


def _causes(node: Node) -> tuple[str, ...]:
    """The variables whose posterior says how an observation of `node` will come out."""
    return node.parents if node.is_continuous else (node.name,)


def _outcomes(node: Node, chances: Floats) -> Iterator[tuple[Finding, float]]:
    """The findings that observing a node may give, each with its probability."""
    for state in np.flatnonzero(chances).tolist():
        if node.states:
            yield state, chances[state]
        else:
            for reading in density(node, state).ppf(_QUANTILES).tolist():
                yield reading, chances[state] / len(_QUANTILES)


def _mutual_information(weights: Floats) -> float:
    """In bits, between the two axes of a table."""
    rows, columns = np.nonzero(weights)
    if not len(rows):
        return 0.0
    joint = weights / weights.sum()
    logs = np.log(joint[rows, columns] / joint.sum(1)[rows]) - np.log(joint.sum(0)[columns])
    return max(float(joint[rows, columns] @ logs) / math.log(2), 0.0)
