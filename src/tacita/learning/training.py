"""What both kinds of training work with, and the moves that they share."""

from functools import cached_property

import numpy as np

from tacita.arrays import Bools, Floats, Ints
from tacita.learning import survey
from tacita.learning.chunks import Chunk
from tacita.learning.objective import Objective, Point
from tacita.learning.rows import total
from tacita.learning.search import Run
from tacita.learning.settings import Settings
from tacita.learning.starts import Starts
from tacita.learning.thresholds import Thresholds

_SAMPLE_ROWS = 2**16
_SAMPLE_BYTES = 2**26


class Training:
    """One fit.

    Attributes:
        whole: The objective on all the rows.
        pulled: The numbers that a gradient through a test has reached.
    """

    def __init__(self, whole: Objective, seen: survey.Survey, settings: Settings) -> None:
        self.whole, self.settings = whole, settings
        self.exact, self.unknowns = whole.exact, whole.unknowns
        self.query = self.exact.parts.query
        self.rng = np.random.default_rng(settings.seed)
        self.share = min(1.0, _SAMPLE_ROWS / seen.rows, _SAMPLE_BYTES / seen.row_bytes)
        self.pulled: Bools = np.zeros(self.unknowns.size, dtype=bool)
        self.has_tests = bool(self.exact.stacks)
        self._seen = seen

    @cached_property
    def sample(self) -> Objective:
        """The objective on which starts compete. It has all the rows of a modest table."""
        return self.resampled()

    def resampled(self) -> Objective:
        rows = self.whole.rows.sample(self.share, self.seed())
        return self.whole.on(rows, total(rows, _count))

    @cached_property
    def has_hidden(self) -> bool:
        """Whether a variable that matters is never observed, so that starts may end apart."""
        inputs = (
            name for name, seen in zip(self.query.inputs, self._seen.seen, strict=True) if seen
        )
        shown = {*inputs, *self.query.given, *(name for (name,) in self.query.outputs)}
        nodes = self.exact.parts.graph.nodes
        return any(nodes[x].name not in shown for x in self.exact.compilation.selection.needed)

    @cached_property
    def starts(self) -> Starts:
        names, net = list(self.query.inputs), self.unknowns.net
        sensors = {name: names.index(name) for name in names if net[name].is_continuous}
        readings = {n: total(self.sample.rows, survey.quantiles, i) for n, i in sensors.items()}
        commonest = {}
        if len(self.unknowns.places("log_probability")):
            states = total(self.sample.rows, survey.commonest).tolist()
            commonest = dict(zip(names, states, strict=True))
        return Starts(self.unknowns, readings, commonest)

    @cached_property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.exact.each_row, self.exact.tests)

    def seed(self) -> int:
        return int(self.rng.integers(2**62))

    def start(
        self, *, noise: float, copying: float = 0.0, apart: float = 0.05, warm: bool = False
    ) -> Floats:
        """A random vector with thresholds that split the rows. `warm` keeps relearned entries."""
        vector = self.starts.random(self.rng, noise, copying, apart)
        places = self.unknowns.places("log_odds")
        if warm:
            vector = self.starts.warm(vector)
            places = places[np.isnan(self.unknowns.layout.vector()[places])]
        return self._scattered(vector, places)

    def _scattered(self, vector: Floats, places: Ints) -> Floats:
        if not self.has_tests or not len(places):
            return vector
        parameters = self.whole.parameters(vector)
        return total(self.sample.rows, self.thresholds.scatter, parameters, places, self.seed())[
            :-1
        ]

    def sweep(self, objective: Objective, vector: Floats) -> Floats:
        """The vector after a line search on each threshold, on the sample."""
        parameters = objective.parameters(vector)
        return total(self.sample.rows, self.thresholds.sweep, parameters, objective.charge)[:-1]

    def minimise(
        self, run: Run, passes: int, start: Point | None = None, gains: Floats | None = None
    ) -> None:
        """Go on by L-BFGS, by default from a run's best point, and note each new low."""
        from scipy.optimize import minimize

        objective, unknowns = run.objective, self.unknowns
        start = start or run.best
        origin, lowest = unknowns.numbers(start.vector), start.loss
        scale = self.starts.gains if gains is None else gains
        left = passes

        def loss(move: Floats) -> tuple[float, Floats]:
            nonlocal lowest, left
            point = objective.at(unknowns.vector(origin + scale * move), slopes=True)
            left -= 1
            if point.loss < lowest:
                lowest = point.loss
                left *= run.record(point)
            if left <= 0:
                raise _Finished
            return point.loss, scale * objective.gradient(point)

        options = {"maxiter": passes, "ftol": 1e-11, "gtol": 1e-9, "maxls": 10}
        try:
            minimize(loss, np.zeros(unknowns.size), jac=True, method="L-BFGS-B", options=options)
        except _Finished:
            return


class _Finished(Exception):
    """Leaves SciPy's loop."""


def _count(chunk: Chunk) -> int:
    return chunk.rows
