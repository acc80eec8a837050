"""One number of a CPT, named so that people can find it."""

from typing import NamedTuple

import numpy as np

from tacita.analysis.events import spelled
from tacita.model import Node, State


class Parameter(NamedTuple):
    """The entry `net[node].cpt.parameters[array][position]`. A table's array is "values".

    Attributes:
        states: For an entry of a whole table, the states of the parents and of the node. For a
            sensor's, those of the parents.

    >>> from tacita.model import Network
    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"]), net.add("wet", ["no", "yes"], ["rain"])
    >>> print(Parameter.at(net["wet"], "values", 1))
    Pr(wet=yes | rain=no)
    """

    node: str
    array: str
    position: tuple[int, ...]
    states: dict[str, State]
    value: float

    @classmethod
    def at(cls, node: Node, array: str, flat: int) -> "Parameter":
        values, family = node.cpt.parameters[array], node.family
        position = tuple(map(int, np.unravel_index(flat, values.shape)))
        states = {}
        if array in ("values", "above", "below"):
            # A gate's single row has only the node's own axis.
            axes = [
                *zip(family.parents, family.parent_states, strict=True),
                (node.name, node.states),
            ]
            pairs = zip(axes[-len(position) :], position, strict=True)
            states = {name: choices[i] for (name, choices), i in pairs}
        elif node.is_continuous and values.shape == family.parent_shape:
            rows = zip(family.parents, family.parent_states, position, strict=True)
            states = {name: choices[i] for name, choices, i in rows}
        return cls(node.name, array, position, states, float(values[position]))

    def __str__(self) -> str:
        if not self.states:
            return f"{self.array}{list(self.position) or ''} of {self.node}"
        parents = {name: state for name, state in self.states.items() if name != self.node}
        given = f" | {spelled(parents)}" if parents else ""
        if self.node not in self.states:
            return f"{self.array} of {self.node}{given}"
        table = "" if self.array == "values" else f" in {self.array}"
        return f"Pr({self.node}={self.states[self.node]}{given}){table}"
