"""The questions after "how likely is it?": why, what if, and how far the answer can be trusted."""

from tacita.analysis.assurance import Guarantees, guarantees
from tacita.analysis.best import (
    MostProbable,
    MostProbableCircuit,
    MostProbableRows,
    compile_most_probable,
    most_probable,
)
from tacita.analysis.changes import Change
from tacita.analysis.conflicts import conflict
from tacita.analysis.entries import Parameter
from tacita.analysis.explanation import Explanation, explain
from tacita.analysis.influence import Contribution, contributions
from tacita.analysis.information import informative
from tacita.analysis.outcomes import Decision, decisions
from tacita.analysis.sampling import sample
from tacita.analysis.slopes import Sensitivity, sensitivity
from tacita.analysis.structure import Independence, d_separated, independencies, markov_blanket
from tacita.analysis.surgery import intervene
from tacita.analysis.tuning import smallest_change
from tacita.analysis.weighting import Estimate, estimate

__all__ = [
    "Change",
    "Contribution",
    "Decision",
    "Estimate",
    "Explanation",
    "Guarantees",
    "Independence",
    "MostProbable",
    "MostProbableCircuit",
    "MostProbableRows",
    "Parameter",
    "Sensitivity",
    "compile_most_probable",
    "conflict",
    "contributions",
    "d_separated",
    "decisions",
    "estimate",
    "explain",
    "guarantees",
    "independencies",
    "informative",
    "intervene",
    "markov_blanket",
    "most_probable",
    "sample",
    "sensitivity",
    "smallest_change",
]
