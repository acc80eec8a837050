"""Brings evidence into a circuit, and conditions factors on the variables that are settled."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.compiler.algebra import Algebra
from tacita.compiler.factor import Factor
from tacita.compiler.graph import Graph
from tacita.compiler.query import Query
from tacita.ir import Value, ops
from tacita.model import Sensor

_LOOKUP = 8
"""From this many alternatives on, looking an entry up beats multiplying by indicators."""


class InputLayout:
    """Where each soft input lies among a row's reals, by its position among the inputs.

    A likelihood takes one column for each state. A continuous input takes two: its reading, or 0,
    and then whether there is one.
    """

    def __init__(self, query: Query) -> None:
        self.width = 0
        self.places: dict[int, slice] = {}
        self.continuous: set[int] = set()
        self._checks: dict[int, Callable[[Floats], None]] = {}
        for position, (name, kind) in enumerate(query.inputs.items()):
            if kind == "soft":
                node = query.network[name]
                self.places[position] = self.reserve(node.size or 2)
                if isinstance(node.cpt, Sensor):
                    self.continuous.add(position)
                    if node.cpt not in query.free:
                        self._checks[position] = partial(node.cpt.check_readings, name)

    def reserve(self, size: int) -> slice:
        self.width += size
        return slice(self.width - size, self.width)

    def reals(self, codes: Ints, soft: Mapping[int, Floats]) -> Floats:
        """The (columns, rows) reals of a batch. A soft input that came as codes is spelled out."""
        for position in self._checks.keys() & soft.keys():
            self._checks[position](soft[position][:, 0])
        reals = np.empty((self.width, codes.shape[1]))
        for position, place in self.places.items():
            if position in self.continuous:
                reading = soft[position][:, 0] if position in soft else np.nan
                present = ~np.isnan(reading)
                reals[place.start], reals[place.start + 1] = np.where(present, reading, 0), present
            elif position in soft:
                reals[place] = soft[position].T
            else:
                states = np.arange(place.stop - place.start)[:, None]
                reals[place] = (codes[position] == states) | (codes[position] < 0)
        return reals


class Evidence:
    """The evidence of a query, as factors.

    Attributes:
        decisions: The indicator of each decided gate, filled in as its test is compiled.
    """

    def __init__(self, query: Query, graph: Graph, algebra: Algebra) -> None:
        self.layout = InputLayout(query)
        self.decisions: dict[int, Factor] = {}
        self._graph, self._algebra, self._builder = graph, algebra, algebra.builder
        self._positions = {graph.number[name]: i for i, name in enumerate(query.inputs)}
        self._given = {graph.number[name]: finding for name, finding in query.given.items()}
        self._indicators: dict[int, Factor] = {}

    def varies(self, x: int) -> bool:
        """Whether the evidence or the settled state of `x` differs from row to row."""
        return x in self._positions or x in self._graph.decided

    def has_likelihood(self, x: int) -> bool:
        """Whether `x` has evidence that conditioning on its state does not already account for."""
        if x in self._given:
            return isinstance(self._given[x], np.ndarray)
        return x in self._positions and x not in self._graph.observed

    def slice(self, place: slice) -> Value:
        """Some of a row's reals: an input's, or those reserved in the layout."""
        return self._builder.emit(ops.Reals(place.stop - place.start, place.start))

    def code(self, x: int) -> Value:
        values = range(0 if x in self._graph.observed else -1, self._graph.sizes[x])
        return self._builder.emit(ops.Code(1, self._positions[x], values))

    def reading(self, x: int) -> tuple[Value, Value]:
        """A continuous node's reading, and 1 if it has one or else 0."""
        node = self._graph.nodes[x]
        if x in self._given and isinstance(node.cpt, Sensor):
            node.cpt.check_readings(node.name, np.atleast_1d(self._given[x]))
            return self._builder.constant(self._given[x]), self._builder.constant(1)
        start = self.layout.places[self._positions[x]].start
        return self.slice(slice(start, start + 1)), self.slice(slice(start + 1, start + 2))

    def likelihood(self, x: int) -> Factor:
        size = self._graph.sizes[x]
        if x in self._given:
            return self._algebra.constant(self._given[x], (x,)).as_finding(size)
        if (place := self.layout.places.get(self._positions[x])) is not None:
            return Factor(self.slice(place), (x,), (size,)).as_finding(size)
        return self._indicate(x).as_finding(size)

    def indicator(self, x: int) -> Factor:
        """The distribution of a settled variable."""
        if x in self._graph.decided:
            return self.decisions[x]
        if x not in self._indicators:
            if x in self._graph.fixed:
                table = np.arange(self._graph.sizes[x]) == self._graph.fixed[x]
                self._indicators[x] = self._algebra.constant(table, (x,))
            else:
                self._indicators[x] = self._indicate(x)
        return self._indicators[x]

    def condition(self, factor: Factor) -> Factor:
        """A factor at the states of its settled variables."""
        graph = self._graph
        factor = factor.at(graph.fixed)
        observed = [v for v in factor.variables if v in graph.observed]
        if math.prod(graph.sizes[v] for v in observed) >= _LOOKUP:
            factor = self.look_up(factor, {v: self.code(v) for v in observed})
        for v in factor.variables:
            if v in graph.settled:
                factor = self._algebra.contract(
                    factor, self.indicator(v), {*factor.variables} - {v}
                )
        return factor

    def look_up(self, factor: Factor, codes: Mapping[int, Value]) -> Factor:
        """A factor at the state that each row has for some of its variables."""
        b, sizes = self._builder, self._graph.sizes
        rest = tuple(v for v in factor.variables if v not in codes)
        shape = tuple(sizes[v] for v in rest)
        entries = factor.arranged([*codes, *rest]).reshape(-1, math.prod(shape))
        (_, joint), *others = codes.items()
        for v, code in others:
            joint = b.multiply(joint, b.constant(sizes[v]), onto=code)
        # Instantiations that read the same entries whatever the states need one look-up.
        columns: dict[bytes, int] = {np.full(len(entries), -1, entries.dtype).tobytes(): -1}
        index = np.array([columns.setdefault(c.tobytes(), len(columns) - 1) for c in entries.T])
        distinct, first = np.unique(index, return_index=True)
        kept = first[distinct >= 0] if len(columns) > 1 else first
        value = b.emit(ops.Gather(len(kept), factor.value, joint, entries[:, kept]))
        looked_up = factor.viewed(rest, index.astype(np.int32).reshape(shape))
        return dataclasses.replace(looked_up, value=value, ones=None)

    def _indicate(self, x: int) -> Factor:
        size = self._graph.sizes[x]
        return Factor(self._builder.emit(ops.Indicator(size, self.code(x))), (x,), (size,))
