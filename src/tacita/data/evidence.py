"""Check single findings, readings and likelihoods."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tacita.arrays import Floats
from tacita.data.kernels import frozen, scan_likelihoods
from tacita.data.source import BadCell
from tacita.errors import DataError, listing
from tacita.model import Node
from tacita.model.states import MISSING, States

_NO_STATES = States(())


def finding(node: Node, value: Any) -> int | Floats | float | None:
    """One piece of evidence: a state's code, a likelihood, a reading, or None if it is missing.

    >>> from tacita.model import Network
    >>> node = Network().add("rain", ["no", "yes"])
    >>> [finding(node, value) for value in ("yes", None, {"yes": 4, "no": 1})]
    [1, None, array([1., 4.])]
    """
    try:
        if not node.states:
            return _finite_reading(value)
        if not isinstance(value, str | int):
            if hasattr(value, "items"):
                return _likelihood(node, _in_state_order(node, value))
            if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
                return _likelihood(node, value)
        code = node.states.code(value)
    except DataError as error:
        raise DataError(f"Evidence on {node.name!r}: {error}") from None
    return None if code == MISSING else code


def reading(value: Any) -> float:
    """A cell as a number, or NaN if it is missing."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    try:
        _NO_STATES.code(value)  # With no states to match, only a missing value passes.
    except DataError:
        raise DataError(f"{value!r} is not a number.") from None
    return math.nan


def infinite_reading(value: float) -> str:
    return f"the reading {value} is not finite. Leave a missing reading empty."


def checked_likelihoods(
    node: Node, likelihoods: Floats, codes: NDArray[np.int32]
) -> tuple[Floats | None, bool]:
    """Check likelihoods (rows, states), fill the missing rows, and say if there were any.

    Hard evidence is much cheaper to run. So if every row is a 1 among zeros, or missing, the
    likelihoods come back as None and `codes` holds the states.
    """
    bad_row, hard, gaps = scan_likelihoods(frozen(likelihoods), codes)
    if bad_row >= 0:
        raise BadCell(bad_row, _bad_likelihood(node, likelihoods[bad_row]))
    if hard:
        return None, gaps
    if gaps:
        likelihoods = np.where(np.isnan(likelihoods), 1.0, likelihoods)
    return np.require(likelihoods, requirements=["C", "A", "W"]), gaps


def _bad_likelihood(node: Node, likelihood: Floats) -> str:
    if np.isnan(likelihood).any():
        cause, remedy = "is partly missing", "a number, or none"
    else:
        cause, remedy = "has a negative or infinite entry", "a finite number, 0 or more"
    return (
        f"the likelihood {likelihood.tolist()} {cause}. "
        f"Give each of the states {listing(node.states)} {remedy}."
    )


def _finite_reading(value: Any) -> float | None:
    number = reading(value)
    if math.isinf(number):
        raise DataError(infinite_reading(number))
    return None if math.isnan(number) else number


def _in_state_order(node: Node, by_state: Mapping[Any, Any]) -> list[Any]:
    entries: dict[int, Any] = {}
    for state, entry in by_state.items():
        code = node.states.position(state)
        if code in entries:
            raise DataError(f"the likelihood gives the state {node.states[code]!r} twice.")
        entries[code] = entry
    if absent := [state for code, state in enumerate(node.states) if code not in entries]:
        raise DataError(
            f"the likelihood leaves out {listing(absent)}. "
            "Give every state a number; 0 rules a state out."
        )
    return [entries[code] for code in range(node.size)]


def _likelihood(node: Node, entries: Any) -> Floats | None:
    try:
        likelihood = np.array(entries, dtype=np.float64)
    except (TypeError, ValueError):
        likelihood = np.empty(0)
    if likelihood.shape != (node.size,):
        raise DataError(
            f"a likelihood is one number for each of the states {listing(node.states)}, "
            f"not {entries!r}."
        )
    if all(0 <= entry < math.inf for entry in likelihood.tolist()):
        return likelihood
    if np.isnan(likelihood).all():
        return None
    raise DataError(_bad_likelihood(node, likelihood))
