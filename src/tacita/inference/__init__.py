"""Posteriors: for one case, for every variable, and for millions of rows."""

from tacita.inference.circuit import Circuit, compile
from tacita.inference.distribution import Distribution, Marginals
from tacita.inference.result import Result
from tacita.inference.single import marginals, query, select

__all__ = [
    "Circuit",
    "Distribution",
    "Marginals",
    "Result",
    "compile",
    "marginals",
    "query",
    "select",
]
