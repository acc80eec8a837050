"""One answer, with the reasons for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tacita.analysis.conflicts import conflict
from tacita.analysis.events import as_written, spelled
from tacita.analysis.influence import Contribution, contributions, event_for
from tacita.analysis.information import informative
from tacita.analysis.outcomes import Decision, decisions
from tacita.analysis.surgery import ancestral_part
from tacita.errors import ImpossibleEvidence
from tacita.inference import Distribution, query
from tacita.inference.arguments import Evidence, Target, findings, joint
from tacita.model import Network, State

_SHOWN = 12
"""The most lines in each part of the printed explanation."""


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why a posterior is what it is. Printing it gives a summary.

    Attributes:
        states: The states of the target whose `probability` is explained.
        contributions: What each finding did to that probability, the largest change first.
        decisions: The tests at or above the target and the evidence.
        informative: The bits that observing each other variable would tell, most first.
    """

    posterior: Distribution
    states: dict[str, State]
    probability: float
    contributions: list[Contribution]
    decisions: list[Decision]
    informative: dict[str, float]

    def __repr__(self) -> str:
        findings = list(map(str, self.contributions))
        tests = list(map(str, sorted(self.decisions, key=lambda test: abs(test.margin))))
        useful = [
            f"{name}: {bits:.3g} bits" for name, bits in self.informative.items() if bits > 1e-12
        ]
        parts = {
            f"What each finding adds to Pr({spelled(self.states)})": findings,
            "Tests, the closest first": tests,
            "What to observe next": useful,
        }
        sections = (_section(title, lines) for title, lines in parts.items() if lines)
        return "\n\n".join([repr(self.posterior), *sections])


def explain(
    net: Network,
    target: Target | Mapping[str, Any],
    evidence: Evidence | None = None,
    *,
    among: Target | None = None,
    memory: int | None = None,
) -> Explanation:
    """A posterior with what each finding contributed, the tests, and what to observe next.

    Args:
        target: States, like `{"A": "yes"}`. A bare variable stands for its most probable state.
        among: The variables that could be observed next. By default, all.

    Raises:
        ImpossibleEvidence: Naming a minimal set of findings that conflict.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> explain(net, "rain", {"wet": "yes"})
    rain
      no    33.33%  ████████
      yes   66.67%  ████████████████
    <BLANKLINE>
    What each finding adds to Pr(rain=yes)
      wet=yes: +46.67% (without it 20.00%)
    """
    names, found = joint(net, target), findings(net, evidence)
    try:
        posterior = query(net, names, evidence, memory=memory)
    except ImpossibleEvidence:
        raise _conflicting(conflict(net, evidence, memory=memory)) from None
    asked = target if isinstance(target, Mapping) else names
    states = event_for(net, asked, found, memory).states(net)
    # Tests further down cannot matter, and may be unknown or dear.
    part = ancestral_part(net, [*names, *found])
    observed = {name: as_written(net[name], finding) for name, finding in found.items()}
    return Explanation(
        posterior,
        states,
        posterior[tuple(states.values())],
        contributions(net, states, evidence, memory=memory),
        decisions(part, observed, memory=memory) if part.thresholds else [],
        informative(net, names, evidence, among, memory=memory),
    )


def _conflicting(culprits: Mapping[str, Any]) -> ImpossibleEvidence:
    verdict = "cannot all hold, though any fewer can" if len(culprits) > 1 else "cannot hold"
    return ImpossibleEvidence(
        f"The evidence has probability zero, so there is no posterior: {spelled(culprits)} "
        f"{verdict}. Check those findings against the zeros in the CPTs."
    )


def _section(title: str, lines: list[str]) -> str:
    rest = [f"and {len(lines) - _SHOWN:,} more"] if len(lines) > _SHOWN else []
    return "\n  ".join([title, *lines[:_SHOWN], *rest])
