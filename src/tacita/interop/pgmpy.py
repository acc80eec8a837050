"""pgmpy's `DiscreteBayesianNetwork`, whose tables have the node's own axis first."""

from typing import Any

import networkx as nx
import numpy as np

from tacita.arrays import Floats
from tacita.errors import ModelError, listing, needs_extra
from tacita.interop.tables import table_for
from tacita.model import Network, State


def to_pgmpy(net: Network) -> Any:
    """A `DiscreteBayesianNetwork` with the same states and tables.

    Structured CPTs are spelled out. Testing nodes, continuous ones and unknowns are refused.
    """
    with needs_extra("pgmpy"):
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.name = net.name or ""
    model.add_nodes_from([node.name for node in net])
    model.add_edges_from([(parent, node.name) for node in net for parent in node.parents])
    for node in net:
        columns = table_for("pgmpy", node).reshape(-1, node.size).T
        states = {name: list(net[name].states) for name in (node.name, *node.parents)}
        parents, sizes = list(node.parents), list(node.family.parent_shape)
        model.add_cpds(TabularCPD(node.name, node.size, columns, parents, sizes, states))
    return model


def from_pgmpy(model: Any) -> Network:
    """The network of a `DiscreteBayesianNetwork` in which every node has a `TabularCPD`.

    Names become strings, and so do states that are neither whole numbers nor booleans.
    """
    with needs_extra("pgmpy"):
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

    if not isinstance(model, DiscreteBayesianNetwork):
        raise ModelError(f"Expected pgmpy's DiscreteBayesianNetwork, not {type(model).__name__}.")
    cpds = {cpd.variable: cpd for cpd in model.get_cpds() if isinstance(cpd, TabularCPD)}
    if bare := [name for name in model.nodes if name not in cpds]:
        raise ModelError(
            f"The model has no TabularCPD for {listing(bare)}. Add them, or fit the model first."
        )
    positions = {name: position for position, name in enumerate(model.nodes)}
    net = Network(name=model.name or None)
    for name in nx.lexicographical_topological_sort(model, key=positions.get):
        parents = cpds[name].variables[1:]
        if set(parents) != set(model.predecessors(name)):
            raise ModelError(
                f"The CPD of {name!r} has the parents [{listing(parents)}], but its edges come "
                f"from [{listing(model.predecessors(name))}]. Make the two agree."
            )
        states = map(_state, cpds[name].state_names[name])
        net.add(str(name), states, map(str, parents), _table(cpds[name], cpds))
    return net


def _table(cpd: Any, cpds: dict[Any, Any]) -> Floats:
    """A CPD's table, with each parent's states in the order of that parent's own CPD."""
    values = cpd.values if isinstance(cpd.values, np.ndarray) else cpd.values.numpy(force=True)
    table = np.moveaxis(values.astype(np.float64), 0, -1)
    for axis, parent in enumerate(cpd.variables[1:]):
        listed, own = list(cpd.state_names[parent]), list(cpds[parent].state_names[parent])
        if set(listed) != set(own):
            raise ModelError(
                f"The CPD of {cpd.variable!r} gives {parent!r} the states {listing(listed)}, but "
                f"that node has {listing(own)}. Give both CPDs the same `state_names`."
            )
        if listed != own:
            table = table.take([listed.index(state) for state in own], axis)
    return table


def _state(value: Any) -> State:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, str | int) else str(value)
