"""Deterministic CPTs, which have no parameters."""

import itertools
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.errors import DataError, ModelError, TooLarge
from tacita.model.cpt import CPT, Family, check_size
from tacita.model.states import State

MAX_CALLS = 2**22
"""The most instantiations of its parents that a `Function` is tabulated over."""


class Selector(CPT):
    """The first parent's state picks which of the other parents the node copies.

    The first parent has one state for each of the others, and they have the node's states.
    """

    shape: tuple[int, ...] = ()

    def bind(self, family: Family) -> Self:
        choices = len(family.parents) - 1
        if choices < 1 or len(family.parent_states[0]) != choices:
            raise ModelError(
                "a selector's first parent needs one state for each of its other parents, "
                f"of which there are {max(choices, 0)}."
            )
        names = list(map(str, family.states))
        for parent, states in zip(family.parents[1:], family.parent_states[1:], strict=True):
            if list(map(str, states)) != names:
                raise ModelError(
                    f"a selector copies {parent!r}, so both need the same states in the same "
                    f"order, but they have {list(family.states)} and {list(states)}."
                )
        return self._changed(shape=family.shape)

    def table(self) -> Floats:
        check_size(self.shape)
        choice, *candidates = np.indices(self.shape[:-1], sparse=True)
        copied = sum(np.where(choice == i, states, 0) for i, states in enumerate(candidates))
        return _one_hot(np.asarray(copied), self.shape[-1])


class Function(CPT):
    """A node that is a function of its parents: `f(*parent_states)` returns its state.

    A network calls `f` once for each instantiation of the parents and keeps only `codes`, the
    position of each result, so the network can be saved and pickled whatever `f` is.
    """

    f: Callable[..., State] | None
    codes: Ints
    states: int

    def __init__(self, f: Callable[..., State]) -> None:
        if not callable(f):
            raise ModelError(f"Function takes a function of the parents' states, not {f!r}.")
        self._set(f=f)

    @classmethod
    def from_codes(cls, codes: Any) -> Self:
        """The function whose state has the position `codes[u]` for parent states u."""
        function = cls.__new__(cls)
        function._set(f=None, codes=np.array(codes, dtype=np.int32))
        return function

    def bind(self, family: Family) -> Self:
        codes = self.codes if self.f is None else _tabulate(self.f, family)
        states = len(family.states)
        if codes.shape != family.parent_shape or codes.min() < 0 or codes.max() >= states:
            raise ModelError(
                f"the function must give one of {states} states for each of "
                f"{family.parent_shape} parent states, but was tabulated for others."
            )
        return self._changed(f=None, codes=codes, states=states)

    def table(self) -> Floats:
        check_size((*self.codes.shape, self.states))
        return _one_hot(self.codes, self.states)


def _tabulate(f: Callable[..., State], family: Family) -> Ints:
    if math.prod(family.parent_shape) > MAX_CALLS:
        raise TooLarge(
            f"its {len(family.parents)} parents have more than {MAX_CALLS:,} instantiations, "
            "too many to tabulate a function over. Split it into smaller functions."
        )
    check_size(family.parent_shape)
    codes = []
    for states in itertools.product(*family.parent_states):
        try:
            codes.append(family.states.position(f(*states)))
        except DataError as error:
            raise ModelError(f"the function's result for {states}: {error}") from None
    return np.array(codes, dtype=np.int32).reshape(family.parent_shape)


def _one_hot(codes: Ints, states: int) -> Floats:
    return np.asarray(codes[..., None] == np.arange(states), dtype=np.float64)
