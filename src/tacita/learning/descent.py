"""Adam on minibatches, with sampled tests that harden as it goes."""

from dataclasses import dataclass

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.learning import kernels
from tacita.learning.chunks import Chunk
from tacita.learning.circuits import Sums, Tests
from tacita.learning.unknowns import Unknowns

_DRAWS = 2**14


@dataclass(frozen=True)
class Schedule:
    """A course of `steps`. The tests' width, a multiple of their beliefs' spread, falls evenly
    in logs, and the rate along a cosine."""

    steps: int
    rates: tuple[float, float]
    widths: tuple[float, float]


@dataclass
class State:
    """What one burst of steps hands to the next.

    Attributes:
        moments: Adam's running means of the gradient and of its square.
        spreads: The running deviation of each test's belief.
    """

    numbers: Floats
    moments: Floats
    spreads: Floats
    step: int = 0


class Descent:
    """A task for a sample of `Rows`, which takes a burst of steps there.

    Args:
        prior: The pseudo-count of each free probability, for each row.
        input_noise: The share of a minibatch's cells that are swapped between its rows.
    """

    def __init__(
        self,
        circuit: Sums,
        tests: Tests,
        unknowns: Unknowns,
        gains: Floats,
        batch: int,
        prior: float = 0.0,
        input_noise: float = 0.0,
    ) -> None:
        self.effort = circuit.effort(batch) + 100 * unknowns.size
        self._circuit, self._of_neurons = circuit, tests.of_neurons
        self._links, self._base, self._gains = unknowns.links, unknowns.base, gains
        self._batch, self._prior, self._input_noise = batch, prior, input_noise

    def begin(self, numbers: Floats) -> State:
        return State(numbers.copy(), np.zeros((2, len(numbers))), np.ones(len(self._of_neurons)))

    def __call__(
        self, chunk: Chunk, state: State, schedule: Schedule, stop: int, seed: int
    ) -> State:
        rng, batch, links = np.random.default_rng(seed), self._batch, self._links
        numbers, moments, spreads = state.numbers.copy(), state.moments.copy(), state.spreads.copy()
        size, machine, nowhere = len(self._base), self._circuit.machine, np.zeros((0, batch))
        parameters = np.concatenate([self._base, spreads])
        slopes, sharpness = np.empty(len(numbers)), parameters[size:]
        batches = _Minibatches(self._circuit, chunk, batch, self._input_noise, rng)

        along = np.arange(state.step, stop) / schedule.steps
        rates = np.interp(np.cos(np.pi * along), [-1, 1], schedule.rates[::-1])
        widths = np.exp(np.interp(along, [0, 1], np.log(schedule.widths)))
        courses = zip(range(state.step, stop), rates.tolist(), widths.tolist(), strict=True)
        for step, rate, width in courses:
            kernels.constrain(links, numbers, parameters)
            kernels.sharpen(spreads, self._of_neurons, width, sharpness)
            sums = machine.run(batch, *batches.draw(noise=float(step > 0)), nowhere, 0, parameters)
            kernels.follow_spreads(sums[size:], batch, 0.2 if step else 1.0, spreads)
            if step:  # The first batch only measures the spreads.
                kernels.pull_back(links, parameters, sums, self._prior * batch, slopes)
                kernels.adam(numbers, slopes, moments, self._gains, rate, step)
        return State(numbers, moments, spreads, stop)


class _Minibatches:
    """Draws rows in proportion to their weights, as evenly as it can, into the same arrays."""

    def __init__(
        self, circuit: Sums, chunk: Chunk, batch: int, input_noise: float, rng: np.random.Generator
    ) -> None:
        self._rng, self._input_noise = rng, input_noise
        self._all_codes = chunk.codes_by_row
        self._all_reals = np.ascontiguousarray(circuit.reals(chunk)[: circuit.labels.stop].T)
        self._codes = np.empty((len(chunk.codes), batch), dtype=np.int32)
        self._reals = np.zeros((circuit.layout.width, batch))
        self._noise = self._reals[circuit.labels.stop + 2 :]
        self._draws = rng.logistic(size=_DRAWS + batch)
        self._ends = np.cumsum(chunk.weights) / chunk.weights.sum()
        self._waiting: list[tuple[Ints, int]] = []
        self._code_bounds = np.arange(len(chunk.codes))[:, None] + np.arange(2)
        places = circuit.layout.places.values()
        self._real_bounds = np.array([(p.start, p.stop) for p in places], int).reshape(-1, 2)

    def draw(self, noise: float) -> tuple[Ints, Floats]:
        if not self._waiting:
            self._shuffle()
        picks, seed = self._waiting.pop()
        kernels.gather(self._all_codes, picks, self._codes)
        kernels.gather(self._all_reals, picks, self._reals)
        kernels.fill_noise(self._noise, self._draws, noise, seed)
        if self._input_noise:
            kernels.swap_cells(self._codes, self._code_bounds, self._input_noise, seed + 1)
            kernels.swap_cells(self._reals, self._real_bounds, self._input_noise, seed + 2)
        return self._codes, self._reals

    def _shuffle(self) -> None:
        batch = self._codes.shape[1]
        count = max(len(self._ends) // batch, 32)
        picks, seeds = (
            np.empty((count, batch), int),
            self._rng.integers(2**62, size=count + 1).tolist(),
        )
        kernels.draw_rows(self._ends, self._rng.random(), seeds.pop(), picks.ravel())
        self._waiting = list(zip(picks, seeds, strict=True))
