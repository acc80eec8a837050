"""What every construction returns, and the two kinds of node that they all use."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tacita import inference
from tacita.arrays import Floats
from tacita.data import Codes
from tacita.errors import DataError, listing
from tacita.model import Gate, Network, State, States

BINARY = States([0, 1])


@dataclass(frozen=True, eq=False, repr=False)
class Construction:
    """A network, and the query on it that computes a function.

    Attributes:
        inputs: Binary roots with the states 0 and 1. A number x enters as the likelihood
            [1 − x, x].
        outputs: The variables to ask about. A binary one's second state carries the value.
        given: Evidence that belongs to every query.
        error: For an approximation, the largest error found when it was checked.
    """

    network: Network
    inputs: list[str]
    outputs: list[str]
    given: dict[str, State] = field(default_factory=dict)
    error: float | None = None
    _circuits: dict[str, inference.Circuit] = field(default_factory=dict, init=False)

    def compile(self, threads: int | None = None, **options: Any) -> inference.Circuit:
        """`tacita.compile` for this query, with any of its options. Circuits are kept for reuse."""
        arguments = self.inputs, self.outputs, self.given, threads
        if (key := repr((arguments, options))) not in self._circuits:
            self._circuits[key] = inference.compile(self.network, *arguments, **options)
        return self._circuits[key]

    def evidence(self, x: ArrayLike) -> Codes | dict[str, Floats]:
        """Points as data for the circuit: hard evidence if all are 0 or 1, and else soft.

        Args:
            x: Numbers from 0 to 1, as (rows, inputs). With one input, (rows,) will do.
        """
        points = self._points(x)
        if points.dtype.kind != "f" or ((points == 0) | (points == 1)).all():
            return Codes(points.astype(np.int8, copy=False))
        columns = zip(self.inputs, points.T.astype(np.float64), strict=True)
        return {name: np.stack([1 - column, column], axis=1) for name, column in columns}

    def _points(self, x: ArrayLike) -> Any:
        points, width = np.asarray(x), len(self.inputs)
        if width == 1 and points.ndim < 2:
            points = points.reshape(-1, 1)
        if points.ndim != 2 or points.shape[1] != width or points.dtype.kind not in "biuf":
            raise DataError(
                f"The points must be numbers of shape (rows, {width}), with a column for each "
                f"input, but they are {points.dtype} of shape {points.shape}."
            )
        if points.size and not 0 <= points.min() <= points.max() <= 1:
            row, column = np.argwhere(~((points >= 0) & (points <= 1)))[0]
            raise DataError(
                f"The input {self.inputs[column]!r} is {points[row, column]} in row {row}. "
                "Scale each input to lie from 0 to 1."
            )
        return points

    def __repr__(self) -> str:
        query = f"{listing(self.inputs, 3)} -> {listing(self.outputs, 3)}"
        return f"<Construction: {query} in {self.network!r}>"


def add_inputs(net: Network, names: list[str]) -> list[str]:
    """Add uniform roots, whose posterior under the likelihood [1 − x, x] is x itself."""
    return [net.add(name, BINARY, cpt=[0.5, 0.5]).name for name in names]


def numbered(prefix: str, count: int) -> list[str]:
    """
    >>> numbered("x", 3)
    ['x1', 'x2', 'x3']
    """
    return [f"{prefix}{i + 1}" for i in range(count)]


def add_step(net: Network, name: str, parent: str, **threshold: Any) -> str:
    """Add the paper's Equation 1: a node that is 1 if Pr(parent = 1) reaches a threshold, else 0.

    Its rows ignore the parent, so the edge is gone once the test is made.
    """
    gate = Gate({parent: 1}, above=[0, 1], below=[1, 0], **threshold)
    return net.add(name, BINARY, [parent], gate).name
