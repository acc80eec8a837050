"""Networks to and from pgmpy and pyAgrum, and their graphs in NetworkX.

A peer is imported only when a function needs it.
"""

from tacita.interop.graphs import to_networkx
from tacita.interop.pgmpy import from_pgmpy, to_pgmpy
from tacita.interop.pyagrum import from_pyagrum, to_pyagrum

__all__ = ["from_pgmpy", "from_pyagrum", "to_networkx", "to_pgmpy", "to_pyagrum"]
