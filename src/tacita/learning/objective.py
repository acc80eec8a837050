"""The loss that training lowers, always with the paper's hard tests."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from tacita.arrays import Floats
from tacita.learning.circuits import Exact
from tacita.learning.rows import Rows, total
from tacita.learning.unknowns import Unknowns


@dataclass(frozen=True, eq=False)
class Point:
    """A parameter vector, and how it does on some rows.

    Attributes:
        loss: What is minimised: `plain`, with smoothing and the charge for impossible rows.
        plain: The loss of a possible row, on average, in nats.
        impossible: How many rows have probability zero.
        weight: That of the possible rows, and `all_weight` that of all.
        sums: Where they were asked for, the rest of the totals of `Exact.slopes`.
    """

    vector: Floats
    loss: float
    plain: float
    impossible: int
    weight: float
    all_weight: float
    sums: Floats


@dataclass(frozen=True, eq=False)
class Objective:
    """The mean loss over `rows`, of which there are `count`.

    Attributes:
        prior: The pseudo-count of each free probability, for each unit of the rows' weight.
        generative: How much the inputs' log-probability counts beside the labels', from 0 to 1.
    """

    exact: Exact
    unknowns: Unknowns
    rows: Rows
    count: int
    prior: float
    generative: float

    @property
    def charge(self) -> float:
        """The loss of an impossible row. Without tests no step can change which those are."""
        return 0.0 if not self.exact.stacks else 1000.0 if self.generative == 1 else 30.0

    @property
    def effort(self) -> int:
        """That of a gradient."""
        return self.exact.slopes.effort(self.count)

    def on(self, rows: Rows, count: int) -> "Objective":
        return dataclasses.replace(self, rows=rows, count=count)

    def parameters(self, vector: Floats) -> Floats:
        return np.append(vector, self.generative)

    def at(self, vector: Floats, *, slopes: bool = False) -> Point:
        circuit = self.exact.slopes if slopes else self.exact.counts
        sums = total(self.rows, circuit, self.parameters(vector))
        score, impossible, lost, whole = sums[: Exact.COUNTS].tolist()
        loss = (self.charge * lost - score) / whole
        if self.prior:
            loss -= self.prior * self.unknowns.log_prior(vector)
        weight = whole - lost
        plain = (0.0 - score) / weight if weight > 0 else np.inf
        return Point(vector, loss, plain, round(impossible), weight, whole, sums[Exact.COUNTS :])

    def gradient(self, point: Point) -> Floats:
        """That of the loss, by the numbers, at a point with slopes."""
        return -self.unknowns.pull_back(point.vector, point.sums / point.all_weight, self.prior)
