"""Trains a network for one query: the cross-entropy of its targets, given its inputs.

Without tests the loss is smooth, and L-BFGS minimises it from a generative start and some random
ones. With tests it is a staircase, and has many poor minima:

1. Several starts run Adam with sampled tests (`descent`), and then *settle*: a line search on
   each threshold, and L-BFGS on the rest.
2. The best few, and then fewer, are shaken: by a short course of Adam, or by a kick to some of
   their numbers. The result settles, and is kept if it lowers the loss with hard tests.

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
"""The multiply-adds that a stage may spend on optional work: about ten seconds."""
_BURSTS = 10
_SETTLING = 15
"""The gradients that L-BFGS takes when a point settles."""
_KICKS = 4
_HEATS = (6, 3), (3, 4), (1, 6)
"""How many runs stay in each heat, and how many times they are shaken."""


def train(training: Training, search: Search) -> None:
    if training.has_tests or training.settings.input_noise:
        _Minibatches(training, search).train()
    else:
        _Smooth(training, search).train()


class _Recipe:
    def __init__(self, training: Training, search: Search) -> None:
        self._training, self._search = training, search
        self._settings, self._sample = training.settings, training.sample

    def _begin(self, number: int) -> Run:
        """Relearned entries first start as they were. Every fourth start is generative."""
        training = self._training
        old = training.unknowns.layout.vector()[training.unknowns.links.places]
        is_warm = not np.isnan(old).all()
        has_likelihood = len(training.query.outputs) == 1 and not training.starts.neurons
        if number == 0 and is_warm:
            vector = training.start(noise=0.3, warm=True)
        elif number % 4 == is_warm and has_likelihood:
            vector = self._generative(is_first=number == is_warm)
        elif number % 4 == 3:
            vector = training.start(noise=1.0, copying=2.0, apart=1.0)
        else:
            vector = training.start(noise=0.5, copying=2.5)
        return self._search.start(self._sample, self._sample.at(vector))

    def _generative(self, is_first: bool) -> Floats:
        """Hidden variables find their meaning far more surely when they must explain the inputs."""
        training, aside = self._training, self._search.aside()
        prior = self._sample.prior or 0.01 / self._sample.count
        objective = dataclasses.replace(self._sample, generative=1.0, prior=prior)
        restarts = None if is_first and training.has_hidden else 1
        try:
            likelihood.compete(training, aside, objective, restarts)
        except KeyboardInterrupt:
            if aside.runs:
                self._search.start(self._sample, self._sample.at(aside.ranked[0].best.vector))
            raise
        return aside.ranked[0].best.vector


class _Smooth(_Recipe):
    def train(self) -> None:
        training, search, settings = self._training, self._search, self._settings
        if training.has_hidden:
            # A few labels are fitted in many ways, and smoothing alone would pick the blandest.
            # So the inputs' probability counts too, by default as much as one row in all.
            weight = min(10 * self._sample.prior, 0.1)
            self._sample = dataclasses.replace(self._sample, generative=weight)
        passes = settings.steps or affordable(_BUDGET, self._sample.effort, 50, 1000)
        most = affordable(_BUDGET / 2, passes * self._sample.effort, 1, 4)
        count = settings.restarts or (most if training.has_hidden else 1)
        for i in range(count):
            training.minimise(self._begin(i), passes)
            search.done = 0.9 * (i + 1) / count
        if training.share < 1:
            passes = settings.steps or affordable(_BUDGET, training.whole.effort, 20, 200)
            training.minimise(search.promote(training.whole), passes)


class _Minibatches(_Recipe):
    def train(self) -> None:
        training, search, settings = self._training, self._search, self._settings
        effort, rate, size = self._descent.effort, settings.rate, training.unknowns.size
        # More numbers need more steps, and a very great many need whole passes over the rows.
        wanted = max(
            min(200 + 20 * size, 3500), min(30 * training.whole.count // settings.batch, size, 8000)
        )
        steps = settings.steps or affordable(30 * _BUDGET, effort, 200, wanted)
        count = settings.restarts or affordable(_BUDGET, steps * effort, 1, 20)
        course = Schedule(steps, (rate, rate / 20), (0.5, 0.02))
        for i in range(count):
            run = self._begin(i)
            self._descend(run, course, (0.5 if count > 1 else 1) / count, is_alone=count == 1)
            if self._settling * count < _BUDGET:
                self._settle(run)
            if run.score < 1e-12:
                return

        shaking = steps // 3 * effort + (1 + _KICKS) * self._settling
        for runs, shakes in _HEATS:
            finalists = search.ranked[: min(runs, -(-count // 2))]
            for run in finalists:
                most = affordable(_BUDGET / 2, len(finalists) * shaking, 0, shakes)
                self._shake(run, most, steps // 3 + 1)
                search.done += 0.15 / len(finalists)
        if self._settling < _BUDGET:
            self._settle(search.ranked[0], affordable(_BUDGET / 10, self._sample.effort, 15, 200))
        if training.share < 1 and count > 1:
            gentle = Schedule(steps, (rate / 5, rate / 50), (0.04, 0.02))
            self._descend(search.promote(training.whole), gentle, 0.05, is_alone=True)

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

    @cached_property
    def _settling(self) -> float:
        """The effort of settling. With input noise it is ruled out, since it would undo that."""
        if self._settings.input_noise:
            return np.inf
        sweeping = self._training.thresholds.sweep_effort(self._sample.count)
        return sweeping + _SETTLING * self._sample.effort

    def _descend(self, run: Run, course: Schedule, work: float, is_alone: bool) -> None:
        """A course of Adam, which is a share `work` of the whole. A lone run draws on all rows."""
        training, unknowns = self._training, self._training.unknowns
        state = self._descent.begin(unknowns.numbers(run.best.vector))
        bursts = min(course.steps // 100 + 1, _BURSTS) * (3 if self._search.validation else 1)
        for stop in np.unique(np.linspace(0, course.steps, bursts + 1).astype(int))[1:].tolist():
            rows = (training.resampled() if is_alone and training.share < 1 else self._sample).rows
            state = total(rows, self._descent, state, course, stop, training.seed())
            training.pulled |= state.moments[1] > 1e-20
            self._search.done += work / bursts
            if not run.record(run.objective.at(unknowns.vector(state.numbers))):
                return

    def _settle(self, run: Run, passes: int = _SETTLING) -> None:
        run.record(self._sample.at(self._training.sweep(self._sample, run.best.vector)))
        self._training.minimise(run, passes)

    def _shake(self, run: Run, times: int, steps: int) -> None:
        """Try other points near a run's best, until that has twice brought next to nothing."""
        losses = [np.inf, run.best.loss]
        for _ in range(times):
            for kick in range(1 + _KICKS):
                numbers = self._training.unknowns.numbers(run.best.vector)
                numbers = self._kicked(numbers) if kick else self._reheated(numbers, steps)
                point = self._sample.at(self._training.unknowns.vector(numbers))
                self._settle(trial := self._search.aside().start(self._sample, point))
                if trial.best.loss < run.best.loss and not run.record(trial.best):
                    return
            losses.append(run.best.loss)
            if losses[-1] > 0.998 * losses[-3]:
                return

    def _kicked(self, numbers: Floats) -> Floats:
        rng, size = self._training.rng, len(numbers)
        is_hit = rng.random(size) < min(0.4, 6 / size)
        return numbers + is_hit * self._training.starts.gains * rng.normal(0, 1.5, size)

    def _reheated(self, numbers: Floats, steps: int) -> Floats:
        rng, rate = self._training.rng, self._settings.rate
        course = Schedule(
            steps, (rate * rng.uniform(0.1, 0.8), rate / 50), (rng.uniform(0.02, 0.1), 0.02)
        )
        state = self._descent.begin(numbers)
        return total(
            self._sample.rows, self._descent, state, course, steps, self._training.seed()
        ).numbers
