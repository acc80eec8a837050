"""The questions after "how likely is it?": why, what if, and how far the answer can be trusted."""

from tacita.analysis.conflicts import conflict
from tacita.analysis.influence import Contribution, contributions
from tacita.analysis.outcomes import Decision, decisions
from tacita.analysis.slopes import Sensitivity, sensitivity

__all__ = [
    "Contribution",
    "Decision",
    "Sensitivity",
    "conflict",
    "contributions",
    "decisions",
    "sensitivity",
]
