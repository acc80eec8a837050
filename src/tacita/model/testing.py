"""The CPTs that choose between two tables by testing a belief."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from tacita.arrays import Bools, Floats
from tacita.errors import DataError, ModelError, listing
from tacita.model.cpt import (
    CPT,
    Domain,
    Family,
    check_probabilities,
    check_size,
    distributions,
    numbers,
    spread,
)
from tacita.model.states import State

TIE = 1e-10
"""Log-odds this close to a threshold are tied with it, and a tie selects `above`."""


class TestingCPT(CPT):
    """Two candidate tables and the thresholds that choose between them.

    Tests compare `log_odds`, since 1 − threshold rounds to 1 long before the log-odds lose
    a digit. `threshold` is the same number as a probability.
    """

    __test__ = False  # Not a test case, whatever pytest makes of the name.
    domains: ClassVar[dict[str, Domain]] = {
        "log_odds": "log_odds",
        "above": "rows",
        "below": "rows",
    }
    threshold: Floats
    log_odds: Floats
    above: Floats
    below: Floats

    def __init__(
        self, threshold: Any = None, above: Any = None, below: Any = None, *, log_odds: Any = None
    ) -> None:
        if threshold is not None and log_odds is not None:
            raise ModelError("Give a threshold or its log_odds, not both.")
        if log_odds is None:
            threshold = numbers(threshold, "the threshold")
            check_probabilities(threshold, "The threshold")
            with np.errstate(divide="ignore"):
                log_odds = np.asarray(np.log(threshold) - np.log1p(-threshold))
        else:
            log_odds = numbers(log_odds, "log_odds")
            threshold = _probability(log_odds)
        self._set(
            threshold=threshold,
            log_odds=log_odds,
            above=numbers(above, "`above`"),
            below=numbers(below, "`below`"),
        )

    def with_parameters(self, **arrays: Floats) -> Self:
        if "log_odds" in arrays:
            kept = arrays["log_odds"] == self.log_odds
            arrays["threshold"] = np.where(kept, self.threshold, _probability(arrays["log_odds"]))
        return super().with_parameters(**arrays)

    def selected(self, passed: Bools, shape: tuple[int, ...]) -> Floats:
        """The table of `shape` that results when the tests come out as `passed`."""
        check_size(shape)
        return np.broadcast_to(np.where(passed[..., None], self.above, self.below), shape)

    def _check_parents(self, family: Family) -> None:
        if not family.parents:
            raise ModelError("a root has no belief to test. Give it parents, or a plain table.")


class Testing(TestingCPT):
    """The paper's testing CPT: row u is `above[u]` if Pr(u | evidence) ≥ `threshold[u]`.

    Otherwise it is `below[u]`. There is one threshold for each instantiation of the parents, and
    a single number stands for all. Whatever is left out is unknown.
    """

    def bind(self, family: Family) -> Self:
        self._check_parents(family)
        return self._changed(
            threshold=spread(self.threshold, family.parent_shape, "the threshold"),
            log_odds=spread(self.log_odds, family.parent_shape, "the threshold"),
            above=distributions(self.above, family, "`above`"),
            below=distributions(self.below, family, "`below`"),
        )


class Gate(TestingCPT):
    """One test that selects the whole CPT: `above` if Pr(`test` | evidence) ≥ `threshold`.

    Args:
        test: States of some parents, tested together. A key is a parent's name, or its position
            for a gate that nodes with different parents share.
        above, below: Whole CPTs, or single rows that ignore the parents. Left out, each is an
            unknown row.
    """

    test: tuple[tuple[str | int, State], ...]

    def __init__(
        self,
        test: Mapping[str, State] | Mapping[int, State] | Mapping[str | int, State],
        threshold: Any = None,
        above: Any = None,
        below: Any = None,
        *,
        log_odds: Any = None,
    ) -> None:
        if not isinstance(test, Mapping) or not test:
            raise ModelError(f"A gate's test maps parents to states, like {{'A': 'yes'}}: {test!r}")
        super().__init__(threshold, above, below, log_odds=log_odds)
        self._set(test=tuple(test.items()))

    def bind(self, family: Family) -> Self:
        self._check_parents(family)
        self.tested(family)
        if self.log_odds.ndim:
            raise ModelError("a gate makes one test, so its threshold is a single number.")
        alone = Family(family.states, (), ())
        return self._changed(
            above=distributions(self.above, family if self.above.ndim > 1 else alone, "`above`"),
            below=distributions(self.below, family if self.below.ndim > 1 else alone, "`below`"),
        )

    def tested(self, family: Family) -> dict[str, int]:
        """The test as a state's position for each tested parent."""
        codes = {}
        for key, state in self.test:
            if isinstance(key, int) and 0 <= key < len(family.parents):
                key = family.parents[key]
            if key not in family.parents or key in codes:
                raise ModelError(
                    f"the gate tests {key!r}, but may test only its parents "
                    f"({listing(family.parents)}), each once."
                )
            try:
                codes[str(key)] = family.parent_states[family.parents.index(key)].position(state)
            except DataError as error:
                raise ModelError(f"the gate tests {key!r}, but {error}") from None
        return codes

    def __repr__(self) -> str:
        return super().__repr__().replace("(", f"(test={dict(self.test)}, ", 1)


def _probability(log_odds: Floats) -> Floats:
    with np.errstate(invalid="ignore"):  # Unknown entries stay NaN.
        return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
