"""Chooses a structure and its smoothing by cross-validation."""

import numpy as np

from tacita.arrays import Floats
from tacita.data import Codes
from tacita.inference import compile
from tacita.sklearn.structures import Candidate, Examples, trained

_SMOOTHINGS = 0.5, 0.1, 2.5
"""Structures are compared at the first."""
_FEWEST_ROWS = 100
"""With fewer rows than this, validation could tell nothing apart."""
_LEAST_GAIN = 1e-3
"""In nats a row."""


class Selection:
    """Each candidate is scored once, on the same folds."""

    def __init__(self, examples: Examples, seed: int, threads: int) -> None:
        self._seed, self._threads = seed, threads
        self._losses: dict[tuple[Candidate, int], Floats] = {}
        self._folds = []
        if examples.weights.sum() >= _FEWEST_ROWS:
            folds = examples.folds(seed)
            self._folds = [fold for fold in folds if all(len(part.weights) for part in fold)]
        self._weights = np.concatenate([[], *(held.weights for _, held in self._folds)])

    @property
    def scores(self) -> dict[Candidate, float]:
        """The held-out loss of each candidate that was tried on every fold, in nats a row."""
        finished = [tried for tried, fold in self._losses if fold == len(self._folds) - 1]
        return {candidate: self._score(candidate) for candidate in finished}

    def best(self, structure: str, smoothing: float | None) -> Candidate:
        """The best candidate, where `structure` is "auto" or `smoothing` is None."""
        is_free = structure == "auto"
        first = _SMOOTHINGS[0] if smoothing is None else smoothing
        best = Candidate("naive" if is_free else structure, first)
        if not self._folds:
            return best
        if is_free:
            best = self._grown(best, "tree")
        if smoothing is None:
            best = min((best._replace(smoothing=x) for x in _SMOOTHINGS), key=self._score)
        if is_free and best.structure == "tree" and self._score(best) > 10 * _LEAST_GAIN:
            # Tests are dear to train. They act on the tree's edges, which must have helped, and
            # they must win the first fold to see the others.
            gains = self._on_fold(best, 0) - self._on_fold(best._replace(structure="testing"), 0)
            if gains @ self._folds[0][1].weights > 0:
                best = self._grown(best, "testing")
        return best

    def _grown(self, simple: Candidate, structure: str) -> Candidate:
        """The richer structure if it gains more than a standard error, or else the simple one."""
        rich = simple._replace(structure=structure)
        gains = self._held_out_losses(simple) - self._held_out_losses(rich)
        mean = np.average(gains, weights=self._weights)
        variance = np.average((gains - mean) ** 2, weights=self._weights) / self._weights.sum()
        return rich if mean > max(np.sqrt(variance), _LEAST_GAIN) else simple

    def _score(self, candidate: Candidate) -> float:
        return float(np.average(self._held_out_losses(candidate), weights=self._weights))

    def _held_out_losses(self, candidate: Candidate) -> Floats:
        return np.concatenate([self._on_fold(candidate, i) for i in range(len(self._folds))])

    def _on_fold(self, candidate: Candidate, fold: int) -> Floats:
        if (candidate, fold) not in self._losses:
            kept, held = self._folds[fold]
            *features, label = held.names
            net = trained(kept, candidate, self._seed, self._threads)
            circuit = compile(net, features, [label], threads=self._threads)
            posteriors = circuit(Codes(held.codes[:, :-1]))[label]
            chances = posteriors[np.arange(len(posteriors)), held.codes[:, -1]]
            self._losses[candidate, fold] = -np.log(chances + 1e-15)
        return self._losses[candidate, fold]
