"""Continuous leaves: a reading whose density depends on discrete parents."""

from typing import Any, ClassVar, Self

import numpy as np

from tacita.arrays import Floats
from tacita.errors import DataError, ModelError
from tacita.model.cpt import CPT, Domain, Family, numbers, spread


class Sensor(CPT):
    """A density for each instantiation of the parents. A single number stands for all."""

    reach: ClassVar[float]
    """How many scales from its mean a density can still be told from its rivals in float64."""

    def check_readings(self, name: str, readings: Floats) -> None:
        """Refuse a reading that is out of reach of every parent state."""
        mean, scale, *_ = (values.ravel() for values in self.parameters.values())
        reach, widest = self.reach * scale, scale.argmax()
        far = readings[np.abs(readings - mean[widest]) > reach[widest]]
        lost = far[(np.abs(far[:, None] - mean) > reach).all(axis=1)]
        if len(lost):
            raise DataError(
                f"The reading {lost[0]:.9g} of {name!r} is over {self.reach:.0e} times the spread "
                "from every mean, too far to weigh. If it stands for no reading, leave it missing."
            )

    def bind(self, family: Family) -> Self:
        for name, values in self.parameters.items():
            if np.isinf(values).any():
                raise ModelError(f"`{name}` must be finite.")
            if self.domains[name] == "positive" and (values <= 0).any():
                raise ModelError(f"`{name}` must be positive, but holds {np.nanmin(values):.9g}.")
        return self._changed(
            **{
                name: spread(values, family.parent_shape, f"`{name}`")
                for name, values in self.parameters.items()
            }
        )


class Gaussian(Sensor):
    """A normal reading, for a node added with `states=None`. What is left out is unknown."""

    domains: ClassVar[dict[str, Domain]] = {"mean": "real", "sd": "positive"}
    reach = 1e6
    mean: Floats
    sd: Floats

    def __init__(self, mean: Any = None, sd: Any = None) -> None:
        self._set(mean=numbers(mean, "the mean"), sd=numbers(sd, "the sd"))


class StudentT(Sensor):
    """A heavy-tailed reading, for a node added with `states=None`. What is left out is unknown."""

    domains: ClassVar[dict[str, Domain]] = {"mean": "real", "scale": "positive", "df": "positive"}
    reach = 1e150
    mean: Floats
    scale: Floats
    df: Floats

    def __init__(self, mean: Any = None, scale: Any = None, df: Any = None) -> None:
        self._set(
            mean=numbers(mean, "the mean"), scale=numbers(scale, "the scale"), df=numbers(df, "df")
        )

    def bind(self, family: Family) -> Self:
        if (self.df > 1e7).any():
            raise ModelError("`df` is over 1e7, where its density loses digits. Use a Gaussian.")
        return super().bind(family)
