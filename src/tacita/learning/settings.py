"""The choices that a user may make about training."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from tacita.errors import DataError


@dataclass(frozen=True)
class Settings:
    """See `fit`. None leaves a choice to the size of the problem."""

    seed: int = 0
    smoothing: float | None = None
    restarts: int | None = None
    steps: int | None = None
    batch: int = 256
    rate: float = 0.05
    input_noise: float = 0.0
    patience: int = 10

    def __post_init__(self) -> None:
        for name, least in {
            "seed": 0,
            "restarts": 1,
            "steps": 1,
            "batch": 1,
            "patience": 1,
        }.items():
            value = getattr(self, name)
            is_open = value is None and name in ("restarts", "steps")
            if not is_open and not (isinstance(value, Integral) and int(value) >= least):
                raise DataError(f"`{name}` is a whole number, {least} or more, not {value!r}.")
        for name, bound in {"smoothing": math.inf, "rate": math.inf, "input_noise": 1}.items():
            value = getattr(self, name)
            is_open = value is None and name == "smoothing"
            if not is_open and not (isinstance(value, Real) and 0 <= float(value) < bound):
                wanted = "from 0 to below 1" if bound == 1 else "0 or more"
                raise DataError(f"`{name}` is a finite number, {wanted}, not {value!r}.")


def affordable(budget: float, effort: float, least: int, most: int) -> int:
    """How many times something fits in a budget of multiply-adds, within bounds."""
    return max(least, int(min(budget / effort, most)))
