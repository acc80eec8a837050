"""Brings CPTs' numbers into a circuit: as constants, or from the vector that each call passes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tacita.arrays import Bools, Floats
from tacita.compiler.algebra import Algebra
from tacita.compiler.factor import Factor
from tacita.compiler.query import Free
from tacita.errors import ModelError
from tacita.ir import Value, ops
from tacita.model import CPT, Node


@dataclass(frozen=True, eq=False)
class Block:
    """One array of one CPT in the parameter vector, whole, though only `free` entries may vary."""

    cpt: CPT
    name: str
    free: Bools
    place: slice


class ParameterLayout:
    """Where each array with a free entry lies in the parameter vector."""

    def __init__(self, free: Free) -> None:
        self.size = 0
        self.blocks = {
            (cpt, name): Block(cpt, name, np.asarray(mask), self.reserve(np.size(mask)))
            for cpt, masks in free.items()
            for name, mask in masks.items()
            if np.any(mask)
        }

    def reserve(self, size: int) -> slice:
        self.size += size
        return slice(self.size - size, self.size)

    def vector(self) -> Floats:
        """The CPTs' own numbers, NaN where unknown, and 0 in any other reserved place."""
        vector = np.zeros(self.size)
        for block in self.blocks.values():
            vector[block.place] = block.cpt.parameters[block.name].ravel()
        return vector

    def cpts(self, vector: Floats) -> Mapping[CPT, CPT]:
        """Each CPT with its free entries taken from `vector`, and the others bit for bit."""
        arrays: dict[CPT, dict[str, Floats]] = {}
        for (cpt, name), block in self.blocks.items():
            values = vector[block.place].reshape(block.free.shape)
            arrays.setdefault(cpt, {})[name] = np.where(block.free, values, cpt.parameters[name])
        return {cpt: cpt.with_parameters(**changed) for cpt, changed in arrays.items()}


class Parameters:
    def __init__(self, algebra: Algebra, free: Free) -> None:
        self.layout = ParameterLayout(free)
        self._algebra, self._builder = algebra, algebra.builder
        self._factors: dict[tuple[CPT, str], Factor] = {}

    def is_free(self, node: Node, name: str) -> bool:
        return (node.cpt, name) in self.layout.blocks

    def slice(self, place: slice) -> Value:
        """A part of the parameter vector: a block's, or one reserved in the layout."""
        return self._builder.emit(ops.Parameter(place.stop - place.start, place.start))

    def check_known(self, node: Node) -> None:
        """Raise unless each entry of a node's CPT is known or free."""
        if not node.cpt.is_known:
            for name in node.cpt.parameters:
                self.known(node, name)

    def known(self, node: Node, name: str) -> Floats:
        """One of a node's arrays, with NaN at its free entries."""
        values, block = getattr(node.cpt, name), self.layout.blocks.get((node.cpt, name))
        unknown = np.isnan(values) if block is None else np.isnan(values) & ~block.free
        if unknown.any():
            raise ModelError(
                f"The answer depends on the CPT of {node.name!r}, which still has unknown "
                f"entries ({unknown.sum()} in `{name}`). Give them values, or learn them from "
                "data with tacita.fit."
            )
        return values if block is None else np.where(block.free, np.nan, values)

    def value(self, node: Node, name: str) -> Value:
        """One of a node's arrays, flat."""
        known, block = self.known(node, name), self.layout.blocks.get((node.cpt, name))
        return self._builder.constant(known) if block is None else self.slice(block.place)

    def factor(self, node: Node, name: str) -> Factor:
        """One of a node's arrays of probabilities, as a factor with no variables yet."""
        if (node.cpt, name) not in self._factors:
            known = self.known(node, name)
            if self.is_free(node, name):
                entries = np.arange(known.size, dtype=np.int32).reshape(known.shape)
                index = np.where(known == 0, np.int32(-1), entries) if (known == 0).any() else None
                factor = Factor(self.value(node, name), (), known.shape, index)
            else:
                factor = self._algebra.constant(known, ())
            self._factors[node.cpt, name] = factor
        return self._factors[node.cpt, name]
