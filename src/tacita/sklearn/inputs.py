"""How a classifier's columns and classes stand for a network's variables and states."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.data import CellError, Codes, variables_in
from tacita.data.distinct import Column
from tacita.data.source import BadCell
from tacita.errors import DataError, listing
from tacita.model import Network, Node
from tacita.sklearn.features import Feature, feature

T = TypeVar("T")


@dataclass(frozen=True)
class Features:
    """The variables of a network that was built from the table, one for each column."""

    names: list[str]
    features: list[Feature]

    @classmethod
    def of(
        cls, names: list[str], columns: Sequence[Column], weights: Floats, bins: int | None
    ) -> "Features":
        return cls(names, _each(names, lambda i: feature(columns[i], weights, bins)))

    def __call__(self, columns: Sequence[Column]) -> Codes:
        return Codes(np.array(_each(self.names, lambda i: self.features[i].codes(columns[i]))).T)


@dataclass(frozen=True)
class Named:
    """The columns of a user's network, which are matched to it as any data's are."""

    names: list[str]

    def __call__(self, columns: Sequence[Column]) -> dict[str, Column]:
        return dict(zip(self.names, columns, strict=True))


def _each(names: list[str], task: Callable[[int], T]) -> list[T]:
    results = []
    for i, name in enumerate(names):
        try:
            results.append(task(i))
        except BadCell as bad:
            raise CellError(name, bad.row, bad.cause) from None
    return results


def target_of(net: Network, columns: Sequence[str] | None, label_name: object) -> str:
    """The variable that `y` is named for, or else the only one without a column."""
    if isinstance(label_name, str) and label_name in net:
        return label_name
    present = [] if columns is None else variables_in(dict.fromkeys(columns, ()), net)
    if len(absent := [node.name for node in net if node.name not in present]) != 1:
        raise DataError(
            "Say which variable the classes are states of, as in Classifier(network, target=...). "
            f"The variables without a column are [{listing(absent)}]."
        )
    return absent[0]


def classes_of(node: Node, seen: Any) -> tuple[Any, Ints]:
    """A class for each of a node's states, sorted and of the type of `seen`, and their codes."""
    labels: dict[int, Any] = {}
    for label in seen.tolist():
        try:
            code = node.states.position(label)
        except DataError as error:
            raise DataError(f"The classes are states of {node.name!r}, but {error}") from None
        if labels.setdefault(code, label) != label:
            raise DataError(f"The classes {labels[code]!r} and {label!r} name one state. Use one.")
    kind = type(seen.tolist()[0])
    for code, state in enumerate(node.states):
        with suppress(ValueError):
            if code not in labels and node.states.code(kind(state)) == code:
                labels[code] = kind(state)
        if code not in labels:
            raise DataError(
                f"No row has the class {state!r}, and y's type cannot spell it. Give y as strings."
            )
    codes = np.array(sorted(labels, key=labels.__getitem__))
    dtype = None if seen.dtype.kind == "U" else seen.dtype
    return np.array([labels[code] for code in codes], dtype=dtype), codes
