"""Places thresholds among the beliefs that the rows of a sample give."""

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.learning.chunks import Chunk
from tacita.learning.circuits import EachRow, Tests

_LOOKED_AT = 1024
_MOST_PASSES = 12


class Thresholds:
    """Each task takes a circuit's parameters, and most give them back with other thresholds."""

    def __init__(self, circuit: EachRow, tests: Tests) -> None:
        self._circuit, self._levels = circuit, tests.levels
        self._sharing: dict[int, list[int]] = {}
        for test, place in enumerate(tests.places.tolist()):
            if place >= 0:
                self._sharing.setdefault(place, []).append(test)

    def sweep_effort(self, rows: int) -> int:
        passes = sum(2 if len(tests) == 1 else 17 for tests in self._sharing.values())
        return max(passes, 1) * self._circuit.effort(rows)

    def scatter(self, chunk: Chunk, parameters: Floats, places: Ints, seed: int) -> Floats:
        """Put some thresholds at random 20 to 80% quantiles, so that both branches get rows."""
        chunk, parameters = _thinned(chunk), parameters.copy()
        moved = [place for place in places.tolist() if place in self._sharing]
        levels = np.random.default_rng(seed).uniform(0.2, 0.8, len(moved))
        # A belief depends on the tests before it, so each pass settles one more level.
        for _ in range(min(self._levels, _MOST_PASSES)):
            beliefs = self._circuit(chunk, parameters)["log_odds"]
            for place, level in zip(moved, levels, strict=True):
                cuts = _cuts(beliefs[:, self._sharing[place]])
                inner = cuts[1:-1] if len(cuts) > 2 else cuts[:1]
                parameters[place] = inner[int(level * len(inner))]
        return parameters

    def sweep(self, chunk: Chunk, parameters: Floats, charge: float) -> Floats:
        """Move each threshold in turn to where it gives the lowest loss."""
        parameters = parameters.copy()

        def run(place: int, log_odds: float) -> tuple[Floats, Floats]:
            parameters[place] = log_odds
            rows = self._circuit(chunk, parameters)
            losses = np.where(rows["impossible"], charge, -rows["score"])[:, 0]
            return losses * chunk.weights, rows["log_odds"][:, self._sharing[place]]

        for place, tests in self._sharing.items():
            current = parameters[place]
            if len(tests) == 1:
                (passing, _), (failing, beliefs) = run(place, -np.inf), run(place, np.inf)
                cuts = np.append(current, _cuts(beliefs))
                order = np.argsort(beliefs[:, 0])
                lost = np.cumsum(np.append(0, (failing - passing)[order]))
                losses = lost[np.searchsorted(beliefs[order, 0], cuts)]
            else:
                # Each use of a shared threshold moves the beliefs of the next, so try some cuts.
                here, beliefs = run(place, current)
                cuts = np.append(current, _some(_cuts(beliefs), current))
                losses = np.array([here.sum(), *(run(place, cut)[0].sum() for cut in cuts[1:])])
            is_better = losses.min() < losses[0] - 1e-12 * chunk.weights.sum()
            parameters[place] = cuts[losses.argmin()] if is_better else current
        return parameters

    def informed(self, chunk: Chunk, parameters: Floats) -> list[int]:
        """The places of the thresholds whose position can change some row's outcome."""
        beliefs = self._circuit(_thinned(chunk, 8 * _LOOKED_AT), parameters)["log_odds"]
        return [p for p, tests in self._sharing.items() if len(_cuts(beliefs[:, tests])) > 1]


def _thinned(chunk: Chunk, rows: int = _LOOKED_AT) -> Chunk:
    if chunk.rows <= rows:
        return chunk
    return chunk.take(np.random.default_rng(0).choice(chunk.rows, rows, replace=False))


def _cuts(log_odds: Floats) -> Floats:
    """A threshold in each gap between the beliefs, and one beyond each end."""
    values = np.sort(log_odds[np.isfinite(log_odds)])
    if not len(values):
        return np.zeros(1)
    is_gap = np.diff(values) > 1e-8
    return np.concatenate([values[:1] - 1, (values[1:] + values[:-1])[is_gap] / 2, values[-1:] + 1])


def _some(cuts: Floats, current: float) -> Floats:
    """Cuts across the whole range, and more near the current one."""
    near = np.ceil(len(cuts) * np.array([1e-9, 0.01, 0.03, 0.08]))
    rank = np.searchsorted(cuts, current)
    ranks = np.concatenate([np.linspace(0, len(cuts) - 1, 8), rank + near - 1, rank - near])
    return np.unique(cuts.take(ranks.astype(int), mode="clip"))
