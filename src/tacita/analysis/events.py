"""States of some variables, as the subject of a question, and findings as users wrote them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tacita.arrays import Bools
from tacita.compiler import Finding
from tacita.errors import DataError
from tacita.inference.arguments import joint
from tacita.model import Network, Node, State


@dataclass(frozen=True)
class Event:
    """That each of some variables is in the state with a given position."""

    names: tuple[str, ...]
    codes: tuple[int, ...]

    @classmethod
    def of(cls, net: Network, states: Mapping[str, Any]) -> "Event":
        """Match a mapping from variables to states."""
        if not hasattr(states, "items") or not len(states):
            raise DataError(
                f"The target maps variables to states, like {{'A': 'yes'}}, not {states!r}."
            )
        joint(net, states)
        codes = {}
        for name, state in states.items():
            try:
                codes[name] = net[name].states.position(state)
            except DataError as error:
                raise DataError(f"The target {name!r}: {error}") from None
        return cls(tuple(codes), tuple(codes.values()))

    def states(self, net: Network) -> dict[str, State]:
        pairs = zip(self.names, self.codes, strict=True)
        return {name: net[name].states[code] for name, code in pairs}

    def indicator(self, net: Network) -> Bools:
        """Which joint state of the variables it is, flat in C order."""
        holds = np.zeros([net[name].size for name in self.names], dtype=bool)
        holds[self.codes] = True
        return holds.ravel()


def as_written(node: Node, finding: Finding) -> Any:
    """A matched finding as a state, a list of likelihoods or a reading."""
    return node.states[finding] if isinstance(finding, int) else np.asarray(finding).tolist()


def spelled(states: Mapping[str, Any]) -> str:
    """
    >>> spelled({"A": "yes", "B": [4, 1]})
    'A=yes, B=[4, 1]'
    """
    return ", ".join(f"{name}={state}" for name, state in states.items())
