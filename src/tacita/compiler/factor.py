"""A function of some variables, whose numbers a circuit will compute."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tacita.arrays import Bools, Ints
from tacita.ir import Value


@dataclass(frozen=True, eq=False, slots=True)
class Factor:
    """A view of a circuit's value as an array with one axis for each variable.

    Attributes:
        index: For each instantiation, its entry in `value`, or −1 if it is known to be zero.
            Instantiations that are known to be equal share an entry. None means C order.
        ones: Which entries of `value` are known to be exactly 1, if any are.
        shift: The log of what the factor has been multiplied by to keep it in range.
        fall: An estimate of how many bits it has shrunk by since then.
    """

    value: Value
    variables: tuple[int, ...]
    shape: tuple[int, ...]
    index: Ints | None = None
    ones: Bools | None = None
    shift: Value | None = None
    fall: float = 0.0

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def entries(self) -> Ints:
        if self.index is None:
            return np.arange(self.size, dtype=np.int32).reshape(self.shape)
        return self.index

    def arranged(self, variables: tuple[int, ...] | list[int]) -> Ints:
        """`entries` with its axes in another order."""
        return self.entries.transpose([self.variables.index(v) for v in variables])

    def viewed(self, variables: tuple[int, ...], index: Any) -> "Factor":
        """The same numbers under another index."""
        index = np.asarray(index)
        return Factor(self.value, variables, index.shape, index, self.ones, self.shift, self.fall)

    def at(self, states: dict[int, int]) -> "Factor":
        """The factor with those of its variables that are in `states` held there."""
        if states.keys().isdisjoint(self.variables):
            return self
        pick = tuple([states.get(v, slice(None)) for v in self.variables])
        return self.viewed(tuple(v for v in self.variables if v not in states), self.entries[pick])

    def over(self, variables: tuple[int, ...]) -> "Factor":
        """The same array, as a function of other variables."""
        return dataclasses.replace(self, variables=variables)

    def as_finding(self, states: int) -> "Factor":
        """The same factor, marked as one finding among `states`, which makes products shrink."""
        return dataclasses.replace(self, fall=self.fall + math.log2(states) + 0.5)
