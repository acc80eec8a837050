"""Keeps the best network that training has come across, so that it can stop at any moment."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from tacita.learning.objective import Objective, Point
from tacita.progress import progress_bar

Progress: TypeAlias = Callable[[float, float], None]
"""Told the share of the work that is done, and the lowest loss so far."""


class Run:
    """The course of one start. It is judged on the validation rows if there are any.

    Attributes:
        best, last: The point with the lowest `score`, and the latest.
        history, validation_history: The loss at each point so far.
    """

    best: Point
    last: Point

    def __init__(self, search: "Search", objective: Objective) -> None:
        self.objective, self._search = objective, search
        self.history: list[float] = []
        self.validation_history: list[float] = []
        self.score = math.inf
        self._stale = 0

    def record(self, point: Point) -> bool:
        """Note a point, and say whether to go on from it."""
        search, score = self._search, point.loss
        if search.validation is not None:
            checked = search.validation.at(point.vector)
            lost = 1 - checked.weight / checked.all_weight
            score = checked.plain + 1000 * lost if checked.weight else 1e9
            self.validation_history.append(checked.plain)
        self._stale += 1
        if score < self.score or not self.history:
            self.best, self.score, self._stale = point, score, 0
        self.last = point
        self.history.append(point.loss)
        search.report()
        if search.validation is None or self._stale < search.patience:
            return True
        self._stale = 0
        return False


class Search:
    """The runs that compete, which are all judged on the same rows."""

    def __init__(self, validation: Objective | None, patience: int, progress: Progress) -> None:
        self.validation, self.patience, self._progress = validation, patience, progress
        self.runs: list[Run] = []
        self.done = 0.0

    @property
    def ranked(self) -> list[Run]:
        return sorted(self.runs, key=lambda run: run.score)

    def start(self, objective: Objective, point: Point) -> Run:
        run = Run(self, objective)
        run.record(point)
        self.runs.append(run)
        return run

    def promote(self, objective: Objective) -> Run:
        """End the competition, and carry the winner on to other rows."""
        winner = self.ranked[0]
        if objective is not winner.objective:
            run = Run(self, objective)
            run.record(objective.at(winner.best.vector))
            winner = run
        self.runs = [winner]
        return winner

    def aside(self) -> "Search":
        """A search for a starting point, whose losses do not compare with this one's."""
        return Search(None, self.patience, lambda *_: self.report())

    def report(self) -> None:
        self._progress(self.done, min((run.score for run in self.runs), default=math.nan))


@contextmanager
def loss_bar(wanted: bool) -> Iterator[Progress]:
    """A bar that shows only once a fit has taken a moment."""
    with progress_bar(wanted, clock="{elapsed}", delay=0.5) as show:
        yield lambda done, loss: show(done, "starting" if math.isnan(loss) else f"loss {loss:.6g}")
