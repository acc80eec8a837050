"""A variable's states, and the one rule that matches a value to a state by name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from tacita.errors import DataError, ModelError, listing

State: TypeAlias = str | int | bool

MISSING = -1
"""The code of a value that was not observed."""

_GAPS = {"", "na", "?"}
_WHOLE_NUMBER = re.compile(r"(?:-(?=0[.,]))?(-?\d+)[.,]0+")  # −0.0 is 0.


def fold(text: str) -> str:
    """A name without its letter case and outer spaces."""
    return unicodedata.normalize("NFC", text).strip().casefold()


class States(tuple[State, ...]):
    """The states of a discrete variable, in order.

    >>> states = States(["TRUE", 2, "NA"])
    >>> [states.code(value) for value in (True, 2.0, " 2", "NA", "?", None)]
    [0, 1, 1, 2, -1, -1]
    """

    def __new__(cls, states: Iterable[State]) -> Self:
        if isinstance(states, str | set | frozenset) or not isinstance(states, Iterable):
            raise ModelError(f"the states must be a list, such as ['no', 'yes'], not {states!r}.")
        plain = [s.item() if isinstance(s, np.generic) else s for s in states]
        for state in plain:
            if not isinstance(state, str | int) or not str(state).strip():
                raise ModelError(
                    f"{state!r} cannot be a state. Use integers, booleans or non-blank strings."
                )
        if twice := [name for name, count in Counter(map(str, plain)).items() if count > 1]:
            raise ModelError(f"the state {twice[0]!r} is listed twice. Give each its own name.")
        return super().__new__(cls, plain)

    def code(self, value: object) -> int:
        """The position of the state that `value` names, or `MISSING`.

        An exact match wins, then one that differs only in case or outer spaces, then a whole
        number written with decimals. Blanks, None and NaN are missing, and so are NA and ?
        unless they name a state.
        """
        text = str(value)
        if not isinstance(value, str) and _is_null(value):
            return MISSING
        if text in self._exact:
            return self._exact[text]
        folded = fold(text)
        whole = _WHOLE_NUMBER.fullmatch(folded)
        matches = self._folded.get(folded) or self._folded.get(whole[1] if whole else "", [])
        if len(matches) > 1 and text.strip() in self._exact:
            return self._exact[text.strip()]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise DataError(
                f"{value!r} could be any of {listing(self[i] for i in matches)}. "
                "Spell the state exactly."
            )
        if folded in _GAPS:
            return MISSING
        shown = value.item() if isinstance(value, np.generic) else value
        padded = any(name != name.lstrip("0") == folded for name in self._folded)
        hint = " If a program dropped its leading zeros, keep the column as text." * padded
        raise DataError(f"{shown!r} is not a state. The states are {listing(self)}.{hint}")

    def position(self, value: object) -> int:
        """Like `code`, where a missing value is an error too."""
        code = self.code(value)
        if code == MISSING:
            raise DataError(f"{value!r} is not a state. The states are {listing(self)}.")
        return code

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {str(state): i for i, state in enumerate(self)}

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        matches: dict[str, list[int]] = {}
        for i, state in enumerate(self):
            matches.setdefault(fold(str(state)), []).append(i)
        return matches


def _is_null(value: object) -> bool:
    """None, or a value that does not equal itself: NaN, NaT and pandas' NA."""
    same: object = value == value
    return value is None or not (isinstance(same, np.ndarray) or same is True or same is np.True_)
