"""Which unobserved variable would tell most about a target."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from tacita.analysis.dependence import Dependence
from tacita.analysis.draws import density
from tacita.analysis.events import discrete_joint
from tacita.analysis.structure import names_in
from tacita.arrays import Floats
from tacita.compiler import Finding, Kind, Query
from tacita.errors import DataError, ImpossibleEvidence, listing
from tacita.inference.arguments import Evidence, Target, findings
from tacita.inference.single import Findings, answer_found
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
    names, found = discrete_joint(net, target), findings(net, evidence)
    taken = {*names, *found}
    candidates = (
        [x for x in _known(net) if x not in taken] if among is None else names_in(net, among)
    )
    if clashing := taken.intersection(candidates):
        raise DataError(
            f"{listing(sorted(clashing))} cannot be a candidate: it is observed or a target."
        )

    inputs: dict[str, Kind] = dict.fromkeys(candidates, "soft")
    dependence = Dependence(Query(net, inputs, found))
    affecting, seen = dependence.affecting(names), dependence.seen_by_any()
    nodes = [net[name] for name in candidates if name in affecting]
    retried = {node.name for node in nodes if node.name in seen or node.is_continuous}
    asked = {x.name: _causes(x) if x.name in retried else (x.name, *names) for x in nodes}
    outputs = tuple(dict.fromkeys([names, *filter(None, asked.values())]))
    values, _ = answer_found(net, outputs, found, memory)

    bits = dict.fromkeys(candidates, 0.0)
    for node in nodes:
        joint = values.get(asked[node.name], np.ones(1))
        if node.name in retried:
            joint = _retried(net, names, found, node, _outcomes(node, joint.ravel()), memory)
        bits[node.name] = _mutual_information(joint.reshape(-1, values[names].size))
    return dict(sorted(bits.items(), key=lambda item: -item[1]))


def _known(net: Network) -> list[str]:
    """The variables that depend on no unknown entry."""
    known: dict[str, None] = {}
    for node in net:
        if node.cpt.is_known and all(parent in known for parent in node.parents):
            known[node.name] = None
    return list(known)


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


def _retried(
    net: Network,
    names: tuple[str, ...],
    found: Findings,
    node: Node,
    outcomes: Iterable[tuple[Finding, float]],
    memory: int | None,
) -> Floats:
    """The joint of an observation's outcome and the target, from a query for each outcome."""
    rows = []
    for finding, chance in outcomes:
        try:
            values, _ = answer_found(net, (names,), {**found, node.name: finding}, memory)
        except ImpossibleEvidence:  # The tests select a network that rules it out.
            continue
        rows.append(chance * values[names])
    return np.array(rows)


def _mutual_information(weights: Floats) -> float:
    """In bits, between the two axes of a table."""
    rows, columns = np.nonzero(weights)
    if not len(rows):
        return 0.0
    joint = weights / weights.sum()
    logs = np.log(joint[rows, columns] / joint.sum(1)[rows]) - np.log(joint.sum(0)[columns])
    return max(float(joint[rows, columns] @ logs) / math.log(2), 0.0)
