"""pyAgrum's `BayesNet`, whose tensors list their variables from the last axis to the first."""

import warnings
from typing import Any

import networkx as nx
import numpy as np

from tacita.errors import ModelError, needs_extra
from tacita.interop.tables import table_for
from tacita.model import Network, Node


def to_pyagrum(net: Network) -> Any:
    """A `BayesNet` with the same states and tables. Titles become descriptions.

    Structured CPTs are spelled out. Testing nodes, continuous ones and unknowns are refused.
    """
    gum = _pyagrum()
    bn = gum.BayesNet(net.name or "")
    bn.beginTopologyTransformation()  # Or else each arc would copy its child's tensor.
    tables = {node.name: table_for("pyAgrum", node) for node in net}
    for node in net:
        bn.add(_variable(gum, node))
        for parent in reversed(node.parents):
            bn.addArc(parent, node.name)
    bn.endTopologyTransformation()
    for name, table in tables.items():
        bn.cpt(name).fillWith(table.ravel().tolist())
    return bn


def from_pyagrum(bn: Any) -> Network:
    """The network of a `BayesNet`. A table that was never filled is unknown.

    Integer and range variables have integer states, and all others their labels.
    """
    gum = _pyagrum()
    if not isinstance(bn, gum.BayesNet):
        raise ModelError(f"Expected pyAgrum's BayesNet, not {type(bn).__name__}.")
    graph = nx.DiGraph({number: bn.children(number) for number in bn.nodes()})
    net = Network(name=bn.propertyWithDefault("name", "") or None)
    for number in nx.lexicographical_topological_sort(graph):
        variable, tensor = bn.variable(number), _spelled_out(gum, bn.cpt(number))
        name, title = variable.name(), variable.description()
        is_integer = variable.varType() in (gum.VarType_INTEGER, gum.VarType_RANGE)
        axes = list(reversed(tensor.names))
        table = np.moveaxis(tensor.toarray(), axes.index(name), -1)
        net.add(
            name,
            map(int if is_integer else str, variable.labels()),
            [axis for axis in axes if axis != name],
            table if table.any() else None,
            title=title if title not in ("", name) else None,
        )
    return net


def _spelled_out(gum: Any, tensor: Any) -> Any:
    """A plain copy, since `toarray` gives arbitrary memory for noisy nodes and aggregators."""
    copy = gum.Tensor()
    for axis in range(tensor.nbrDim()):
        copy.add(tensor.variable(axis))
    return copy.fillWith(tensor)


def _variable(gum: Any, node: Node) -> Any:
    states, title = list(node.states), node.title or ""
    if all(type(state) is int and abs(state) < 2**31 for state in states) and (
        states == sorted(states)  # pyAgrum would sort them.
    ):
        return gum.IntegerVariable(node.name, title, states)
    return gum.LabelizedVariable(node.name, title, [str(state) for state in states])


def _pyagrum() -> Any:
    # Its import warns, and crashes the interpreter if warnings are errors.
    with needs_extra("pyagrum"), warnings.catch_warnings(action="ignore"):
        import pyagrum
    return pyagrum
