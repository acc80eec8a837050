"""Maximum likelihood with smoothing, by EM. On complete data its first step counts exactly.

An entry's expected count is the entry times the derivative of log Pr(e) by it, so one reverse
pass gives them all. A row is scored in the network that its own evidence selects, and so counts
toward `above` or `below` as its tests come out.
"""

import numpy as np

from tacita.arrays import Floats
from tacita.learning import sensors
from tacita.learning.objective import Objective, Point
from tacita.learning.search import Run, Search
from tacita.learning.settings import affordable
from tacita.learning.training import Training
from tacita.model import CPT

_TOLERANCE = 1e-8
_TRIAL = 10
"""The iterations after which starts are compared."""


def train(training: Training, search: Search) -> None:
    settings = training.settings
    iterations = settings.steps or affordable(5e11, training.whole.effort, 100, 1000)
    if training.has_hidden or settings.restarts:
        compete(training, search, training.sample, settings.restarts, min(2 * _TRIAL, iterations))
        for run in search.ranked[: affordable(1e10, 200 * training.sample.effort, 0, 3)]:
            iterate(training, run, iterations - len(run.history) + 1)
        run = search.promote(training.sample if training.share == 1 else training.whole)
        iterations -= len(run.history) - 1
    else:
        start = training.start(noise=0.1, warm=True)
        run = search.start(training.whole, training.whole.at(start, slopes=True))
    search.done = 0.5
    unknowns = training.unknowns
    if len(unknowns.places("probability")) or len(unknowns.places("log_probability")):
        # EM crawls on noisy CPTs, whose links are mostly unobserved even in complete data.
        iterate(training, run, min(_TRIAL, iterations))
        gains = training.starts.gains.copy()
        gains[unknowns.segments["positive"]] = 0
        training.minimise(run, max(iterations, 1), run.last, gains)
    iterate(training, run, iterations)
    for _ in range(5 if training.has_tests else 0):
        point = run.objective.at(training.sweep(run.objective, run.last.vector), slopes=True)
        if point.loss > run.last.loss - _TOLERANCE or not run.record(point):
            break
        iterate(training, run, iterations)


def compete(
    training: Training,
    search: Search,
    objective: Objective,
    restarts: int | None,
    iterations: int = _TRIAL,
) -> None:
    """Add some starts to a search, each after a few iterations."""
    count = restarts or affordable(1e11, iterations * objective.effort, 2, 12)
    for i in range(count):
        start = training.start(noise=1.0, warm=i == 0)
        iterate(training, search.start(objective, objective.at(start, slopes=True)), iterations)
        search.done = 0.5 * (i + 1) / count


def iterate(training: Training, run: Run, iterations: int) -> None:
    """Take steps of EM from a run's last point, and never one that raises the loss.

    While steps succeed they are stretched further and further (Salakhutdinov and Roweis's
    over-relaxation). One that fails, as can happen by flipping a test, is shortened.
    """
    objective, unknowns = run.objective, training.unknowns
    point = run.last if len(run.last.sums) else objective.at(run.last.vector, slopes=True)
    stretch = 1.0
    for _ in range(iterations):
        goal = maximised(training, objective, point)
        if np.allclose(goal, point.vector, rtol=1e-11, atol=0):
            return
        for size in dict.fromkeys([stretch, 1.0, *[0.5, 0.1] * training.has_tests]):
            vector = goal
            if size != 1:
                here, there = unknowns.numbers(point.vector), unknowns.numbers(goal)
                vector = _bounded(training, unknowns.vector(here + size * (there - here)))
            trial = objective.at(vector, slopes=True)
            if trial.loss <= point.loss:
                break
        else:
            return
        is_slight = point.loss - trial.loss < _TOLERANCE
        if not run.record(trial) or (is_slight and size <= 1):
            return
        point, stretch = trial, 1.0 if is_slight else max(1.5 * size, 1.0)


def maximised(training: Training, objective: Objective, point: Point) -> Floats:
    """The M step, from a point with slopes."""
    unknowns, old, slopes = training.unknowns, point.vector, point.sums
    vector, prior = old.copy(), objective.prior * point.all_weight

    places, row_of = unknowns.places("rows"), unknowns.row_of
    counts = np.maximum(old[places] * slopes[places], 0) + prior
    totals = np.bincount(row_of, counts)[row_of]
    shares = unknowns.links.shares[row_of]
    vector[places] = np.divide(shares * counts, totals, out=old[places], where=totals > 0)

    # Each link of a noisy node is taken to draw once in every row, whether or not it is used.
    places = unknowns.places("probability")
    p, draws = old[places], point.weight * unknowns.uses[places]
    successes = p * draws + p * (1 - p) * slopes[places]
    vector[places] = np.clip((successes + prior) / (draws + 2 * prior + 1e-300), 1e-13, 1 - 1e-13)
    places = unknowns.places("log_probability")
    logs, draws = old[places], point.weight * unknowns.uses[places]
    rise = -np.expm1(logs) * slopes[places] / (draws + 1e-300)
    passes = np.exp(logs) + rise
    vector[places] = np.minimum(np.log(passes, out=logs, where=passes > 1e-300), -1e-13)

    _move_sensors(training, objective, point, vector)
    return _bounded(training, vector)


def _bounded(training: Training, vector: Floats) -> Floats:
    """Keep sensors' scales and degrees of freedom where the likelihood is finite."""
    for cpt in {node.cpt for node in training.exact.sensors}:
        least = 1e-6 * training.starts.spreads[cpt]
        if training.has_hidden:  # A hidden state could otherwise claim one rounded reading.
            least = max(least, training.starts.resolution(cpt))
        for name in cpt.parameters.keys() - {"mean"}:
            if block := training.unknowns.layout.blocks.get((cpt, name)):
                values, bounds = vector[block.place], sensors.DF if name == "df" else (least, None)
                np.clip(values, *bounds, out=values, where=block.free.ravel())
    return vector


def _move_sensors(training: Training, objective: Objective, point: Point, vector: Floats) -> None:
    blocks, start = training.unknowns.layout.blocks, len(vector)
    pooled: dict[CPT, Floats] = {}
    for node in training.exact.sensors:
        size = sensors.STATISTICS * node.cpt.parameters["mean"].size
        pooled[node.cpt] = pooled.get(node.cpt, 0) + point.sums[start : (start := start + size)]
    few = 1.5 * min(1.0, point.all_weight / objective.count)
    for cpt, sums in pooled.items():
        arrays = [
            point.vector[blocks[cpt, name].place] if (cpt, name) in blocks else values.ravel()
            for name, values in cpt.parameters.items()
        ]
        free = {name: mask.ravel() for name, mask in training.unknowns.free[cpt].items()}
        moved = sensors.improved(arrays, free["mean"], sums, few)
        for name, before, after in zip(cpt.parameters, arrays, moved, strict=True):
            if (cpt, name) in blocks:
                vector[blocks[cpt, name].place] = np.where(free[name], after, before)
