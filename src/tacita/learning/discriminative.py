"""Trains a network for one query: the cross-entropy of its targets, given its inputs.

Without tests the loss is smooth, and L-BFGS minimises it from a generative start and some random
ones. With tests it is a staircase in the thresholds, and has many poor minima:

1. Several starts run Adam with sampled tests (`descent`), which are hard going forward.
2. The best few are polished: a line search on each threshold, L-BFGS on the rest, and a gentler
   course of Adam, each kept only if it lowers the loss with hard tests.

Starts compete on a sample. If the table is larger, the winner then trains on all of it.
"""

import dataclasses
from functools import cached_property

import numpy as np

from tacita.arrays import Floats
from tacita.learning import likelihood
from tacita.learning.circuits import sampled_slopes
from tacita.learning.descent import Descent, Schedule
from tacita.learning.rows import total
from tacita.learning.search import Run, Search
from tacita.learning.settings import affordable
from tacita.learning.training import Training

_BUDGET = 1e11
"""The multiply-adds that a stage may spend on optional work: some seconds."""
_BURSTS = 10
_WIDTHS = 0.5, 0.02


def train(training: Training, search: Search) -> None:
    recipe = _Recipe(training, search)
    if training.has_tests or training.settings.input_noise:
        recipe.with_minibatches()
    else:
        recipe.smooth()


class _Recipe:
    def __init__(self, training: Training, search: Search) -> None:
        self._training, self._search = training, search
        self._settings, self._sample = training.settings, training.sample

    def smooth(self) -> None:
        training, search, settings = self._training, self._search, self._settings
        passes = settings.steps or affordable(_BUDGET, self._sample.effort, 50, 1000)
        most = affordable(_BUDGET / 2, passes * self._sample.effort, 1, 8)
        count = settings.restarts or (most if training.has_hidden else 1)
        for i in range(count):
            training.minimise(self._begin(i), passes)
            search.done = 0.9 * (i + 1) / count
        if training.share < 1:
            passes = settings.steps or affordable(_BUDGET, training.whole.effort, 20, 200)
            training.minimise(search.promote(training.whole), passes)

    def with_minibatches(self) -> None:
        training, search, settings = self._training, self._search, self._settings
        effort, rate = self._descent.effort, settings.rate
        wanted = max(2000, min(30 * self._sample.count // settings.batch, 8000))
        steps = settings.steps or affordable(30 * _BUDGET, effort, 200, wanted)
        count = settings.restarts or affordable(_BUDGET, steps * effort, 1, 24)
        for i in range(count):
            self._descend(self._begin(i), Schedule(steps, (rate, rate / 20), _WIDTHS))
            search.done = 0.7 * (i + 1) / count

        gentle = Schedule(max(steps // 3, 1), (rate / 5, rate / 50), (0.1, 0.01))
        finalists = search.ranked[: max(1, count // 4)]
        for run in finalists:
            self._polish(run, gentle, _BUDGET / len(finalists))
            search.done += 0.25 / len(finalists)
        if training.share < 1:
            self._descend(search.promote(training.whole), gentle)

    @cached_property
    def _descent(self) -> Descent:
        training, settings = self._training, self._settings
        return Descent(
            sampled_slopes(training.query),
            training.exact.tests,
            training.unknowns,
            training.starts.gains,
            settings.batch,
            training.whole.prior,
            settings.input_noise,
        )

    def _begin(self, number: int) -> Run:
        """Relearned entries first start as they were. Every fourth start is generative."""
        training = self._training
        old = training.unknowns.layout.vector()[training.unknowns.links.places]
        is_warm = not np.isnan(old).all()
        if number == 0 and is_warm:
            vector = training.start(noise=0.3, warm=True)
        elif (
            number % 4 == is_warm
            and len(training.query.outputs) == 1
            and not training.starts.neurons
        ):
            vector = self._generative(is_first=number == is_warm)
        else:
            vector = training.start(noise=0.5, copying=3.0)
        return self._search.start(self._sample, self._sample.at(vector))

    def _generative(self, is_first: bool) -> Floats:
        """Hidden variables find their meaning far more surely when they must explain the inputs."""
        training, aside = self._training, self._search.aside()
        prior = self._sample.prior or 0.01 / self._sample.count
        objective = dataclasses.replace(self._sample, generative=True, prior=prior)
        likelihood.compete(
            training, aside, objective, None if is_first and training.has_hidden else 1
        )
        return aside.ranked[0].best.vector

    def _descend(self, run: Run, schedule: Schedule) -> None:
        training, unknowns = self._training, self._training.unknowns
        state = self._descent.begin(unknowns.numbers(run.best.vector))
        bursts = _BURSTS * (3 if self._search.validation else 1)
        for stop in np.unique(np.linspace(0, schedule.steps, bursts + 1).astype(int))[1:].tolist():
            rows = (self._sample if run.objective is self._sample else training.resampled()).rows
            state = total(rows, self._descent, state, schedule, stop, training.seed())
            training.pulled |= state.moments[1] > 1e-20
            if not run.record(run.objective.at(unknowns.vector(state.numbers))):
                return

    def _polish(self, run: Run, gentle: Schedule, budget: float) -> None:
        training, sample = self._training, self._sample
        if not training.has_tests or self._settings.input_noise:
            return  # Fitting the clean rows exactly would undo what the noise is for.
        effort = (
            training.thresholds.sweep_effort(sample.count)
            + 50 * sample.effort
            + gentle.steps * self._descent.effort
        )
        for i in range(affordable(budget, effort, 0, 4)):
            if i:
                self._descend(run, gentle)
            for _ in range(2):
                run.record(sample.at(training.sweep(sample, run.best.vector)))
                training.minimise(run, 50)
