"""The answer to a single query."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tacita.arrays import Floats
from tacita.errors import DataError, UnknownVariable, unknown_variable
from tacita.model import Node, States

_BAR = 24


class Distribution(Mapping[Any, float]):
    """A posterior over one variable, or several jointly: a mapping from states to probabilities.

    `np.asarray(d)` has one axis for each of `variables`.

    Attributes:
        log_evidence: log Pr(e), of all the evidence.
    """

    __slots__ = ("_nodes", "_values", "log_evidence")

    def __init__(self, nodes: Sequence[Node], values: Floats, log_evidence: float) -> None:
        self._nodes, self._values, self.log_evidence = nodes, values, log_evidence

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(node.name for node in self._nodes)

    @property
    def states(self) -> tuple[States, ...]:
        """The states of each variable."""
        return tuple(node.states for node in self._nodes)

    def __getitem__(self, key: Any) -> float:
        states = key if isinstance(key, tuple) else (key,)
        if len(states) != len(self._nodes):
            raise UnknownVariable(f"Give one state for each of {self.variables}, not {key!r}.")
        try:
            codes = tuple([n.states.position(s) for n, s in zip(self._nodes, states, strict=True)])
        except DataError as error:
            raise UnknownVariable(
                f"In the posterior of {', '.join(self.variables)}: {error}"
            ) from None
        return float(np.asarray(self)[codes])

    def __iter__(self) -> Iterator[Any]:
        return iter(self.states[0]) if len(self._nodes) == 1 else itertools.product(*self.states)

    def __len__(self) -> int:
        return self._values.size

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Any:
        shaped = self._values.reshape([node.size for node in self._nodes])
        return np.array(shaped, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        labels = [", ".join(map(str, states)) for states in itertools.product(*self.states)]
        width, values = max(map(len, labels)), self._values.ravel().tolist()
        lines = [
            f"  {label:<{width}}  {figure:>7}  {'█' * round(p * _BAR)}".rstrip()
            for label, p, figure in zip(labels, values, percents(values), strict=True)
        ]
        return "\n".join([", ".join(self.variables), *lines])


def percents(distribution: Sequence[float], decimals: int = 2) -> list[str]:
    """Percentages that show 0 and 100 only for certainty, which the zeros decide.

    >>> percents([1 - 1e-16, 0]), percents([1, 1e-30]), percents([0.25, 0.75], decimals=1)
    (['100%', '0%'], ['>99.99%', '<0.01%'], ['25.0%', '75.0%'])
    """
    least, is_certain = 10.0 ** -(decimals + 2), sum(p > 0 for p in distribution) == 1

    def percent(p: float) -> str:
        if is_certain or p == 0:
            return f"{p > 0:.0%}"
        if p < least / 2:
            return f"<{least:.{decimals}%}"
        return f">{1 - least:.{decimals}%}" if p >= 1 - least / 2 else f"{p:.{decimals}%}"

    return list(map(percent, distribution))


class Marginals(Mapping[str, Distribution]):
    """The posterior of each discrete variable, by name.

    Attributes:
        log_evidence: log Pr(e), of all the evidence.
    """

    def __init__(
        self, nodes: Mapping[str, Node], values: Mapping[Any, Floats], log_evidence: float
    ) -> None:
        self._nodes, self._values, self.log_evidence = nodes, values, log_evidence

    def __getitem__(self, name: str) -> Distribution:
        if name not in self._nodes:
            raise unknown_variable(name, self._nodes, "the marginals")
        return Distribution([self._nodes[name]], self._values[name,], self.log_evidence)

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values()))
