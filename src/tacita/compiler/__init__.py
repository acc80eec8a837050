"""From a query on a network to a circuit. `compilation` tells how the parts fit together."""

from tacita.compiler.compilation import LOG_EVIDENCE, Compilation, Compiled, compile_query
from tacita.compiler.evidence import InputLayout
from tacita.compiler.parameters import Block, ParameterLayout
from tacita.compiler.query import Finding, Free, Kind, Query, Relaxation
from tacita.compiler.stacks import Stack

__all__ = [
    "LOG_EVIDENCE",
    "Block",
    "Compilation",
    "Compiled",
    "Finding",
    "Free",
    "InputLayout",
    "Kind",
    "ParameterLayout",
    "Query",
    "Relaxation",
    "Stack",
    "compile_query",
]
