"""The network as the compiler sees it: numbered, with gates cut and known states marked.

Three rewrites come before any ordering.

- A gate that tests several parents together tests one new node instead, their conjunction.
- A gate loses its edges from the parents that its two CPTs ignore (the paper's Section 5).
- A variable whose state is known in every row is *settled*: it is given, observed, or chosen
  outright by a gate. Factors are conditioned on it, so it joins nothing together.
"""

import numpy as np

from tacita.arrays import Floats
from tacita.compiler.query import Query
from tacita.model import Family, Gate, Node, NoisyAnd, States


class Graph:
    """Variables are numbered parents first, and auxiliary ones follow the nodes.

    Attributes:
        written: Each node's parents in the graph as written.
        parents: Those that its selected CPT depends on.
        tested: For each gate, the one variable and state that it tests.
        findings: The nodes with evidence, in some rows or all.
        fixed: The states that are the same in every row.
        observed: The inputs that have a state in every row.
        decided: The gates whose test picks their state.
    """

    def __init__(self, query: Query) -> None:
        self.nodes: list[Node] = []
        self.number: dict[str, int] = {}
        self.written: list[tuple[int, ...]] = []
        self.parents: list[tuple[int, ...]] = []
        self.tested: dict[int, tuple[int, int]] = {}
        for node in query.network:
            self._add(node, is_free=node.cpt in query.free)
        self.sizes = [node.size for node in self.nodes]

        self.findings = {self.number[name] for name in (*query.inputs, *query.given)}
        self.fixed = {x: 0 for x, size in enumerate(self.sizes) if size == 1} | {
            self.number[name]: code for name, code in query.given.items() if isinstance(code, int)
        }
        self.observed = {
            self.number[name] for name, kind in query.inputs.items() if kind == "observed"
        } - self.fixed.keys()
        is_binary = query.relaxation is None or query.relaxation.is_binary
        self.decided = {
            x
            for x in self.tested.keys() - self.findings - self.fixed.keys()
            if is_binary and not self.parents[x] and _is_certain(self.nodes[x], query)
        }
        self.settled = self.fixed.keys() | self.observed | self.decided

    def new_variable(self, size: int) -> int:
        self.sizes.append(size)
        return len(self.sizes) - 1

    def unsettled(self, variables: tuple[int, ...]) -> tuple[int, ...]:
        return tuple([v for v in variables if v not in self.settled])

    def _add(self, node: Node, is_free: bool) -> None:
        written = parents = tuple([self.number[name] for name in node.parents])
        if isinstance(node.cpt, Gate):
            test = node.cpt.tested(node.family)
            if len(test) == 1:
                ((name, state),) = test.items()
                tested = self.number[name], state
            else:
                among = tuple(self.number[name] for name in test)
                tested = self._append(self._conjunction(node.name, test), among, among), 1
                written += tested[:1]
            tables = node.cpt.above, node.cpt.below
            parents = tuple(
                parent
                for axis, parent in enumerate(parents)
                if any(_depends(table, axis, is_free) for table in tables)
            )
            self.tested[len(self.nodes)] = tested
        self.number[node.name] = self._append(node, written, parents)

    def _append(self, node: Node, written: tuple[int, ...], parents: tuple[int, ...]) -> int:
        self.nodes.append(node)
        self.written.append(written)
        self.parents.append(parents)
        return len(self.nodes) - 1

    def _conjunction(self, name: str, test: dict[str, int]) -> Node:
        states = tuple(self.nodes[self.number[parent]].states for parent in test)
        family = Family(States([False, True]), tuple(test), states)
        passes = [np.arange(len(s)) == code for s, code in zip(states, test.values(), strict=True)]
        return Node(name, family.states, family.parents, NoisyAnd(passes).bind(family), family)


def _depends(table: Floats, axis: int, is_free: bool) -> bool:
    """Whether one of a gate's CPTs can differ along a parent's axis."""
    return table.ndim > 1 and (is_free or bool((table != table.take([0], axis)).any()))


def _is_certain(gate: Node, query: Query) -> bool:
    free, tables = query.free.get(gate.cpt, {}), gate.cpt.parameters
    return all(
        set(tables[name].flat) <= {0, 1} and not np.any(free.get(name, False))
        for name in ("above", "below")
    )
