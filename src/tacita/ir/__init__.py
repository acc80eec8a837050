"""The circuit as data: operations on flat vectors, and the passes over them."""

from tacita.ir.builder import Builder
from tacita.ir.cost import Cost, cost
from tacita.ir.differentiate import differentiate
from tacita.ir.ops import Stage, Value
from tacita.ir.program import Program
from tacita.ir.prune import prune
from tacita.ir.verify import verify

__all__ = [
    "Builder",
    "Cost",
    "Program",
    "Stage",
    "Value",
    "cost",
    "differentiate",
    "prune",
    "verify",
]
