"""Narrows impossible evidence down to the findings that are to blame."""

from collections.abc import Sequence
from typing import Any

from tacita.analysis.events import as_written
from tacita.errors import ImpossibleEvidence
from tacita.inference.arguments import Evidence, findings
from tacita.inference.single import answer_found
from tacita.model import Network


def conflict(
    net: Network, evidence: Evidence | None, *, memory: int | None = None
) -> dict[str, Any]:
    """A minimal set of findings that cannot all hold. It is empty if the evidence is possible.

    The set is impossible by itself, and becomes possible without any one of its members. There
    may be other such sets. Tests select anew for each set that is tried.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wind", ["no", "yes"], cpt=[0.5, 0.5])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0, 1]])
    >>> conflict(net, {"rain": "yes", "wind": "no", "wet": "no"})
    {'rain': 'yes', 'wet': 'no'}
    """
    found = findings(net, evidence)

    def is_impossible(names: Sequence[str]) -> bool:
        try:
            answer_found(net, (), {name: found[name] for name in names}, memory)
        except ImpossibleEvidence:
            return True
        return False

    kept = list(found)
    if not is_impossible(kept):
        return {}
    # Dropping runs of halving length finds k culprits among n findings in about k log n queries.
    run = len(kept)
    while True:
        run, before = (run + 1) // 2, len(kept)
        for start in reversed(range(0, len(kept), run)):
            rest = kept[:start] + kept[start + run :]
            if rest and is_impossible(rest):
                kept = rest
        # Through a test, dropping one finding can free another, so the last pass must drop none.
        if run == 1 and len(kept) == before:
            return {name: as_written(net[name], found[name]) for name in kept}
