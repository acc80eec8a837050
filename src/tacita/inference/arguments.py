"""Checks the evidence and targets that users pass, and puts them as the compiler takes them."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from tacita.compiler import Finding
from tacita.data import finding
from tacita.errors import DataError, ImpossibleEvidence, ModelError, listing
from tacita.model import Network, in_order

Evidence: TypeAlias = Mapping[str, Any]
"""For each variable: a state, a likelihood (a list, or a dict by state), or a reading."""

Target: TypeAlias = str | Iterable[str]
"""A variable, or several for their joint."""


def check_network(net: object) -> None:
    if not isinstance(net, Network):
        raise ModelError(
            f"Expected a Network, not {net!r:.60}. Open a file with tacita.read first."
        )


def findings(net: Network, evidence: Evidence | None) -> dict[str, Finding]:
    """Evidence matched to states, without the values that are missing."""
    check_network(net)
    if evidence is None:
        return {}
    if not hasattr(evidence, "items"):
        raise DataError(f"Evidence maps variables to states, like {{'A': 'yes'}}: {evidence!r}")
    matched = {name: finding(net[name], value) for name, value in evidence.items()}
    return {name: value for name, value in matched.items() if value is not None}


def several(net: Network, variables: Target) -> tuple[str, ...]:
    """One variable or several, where a set of them comes in the network's order."""
    check_network(net)
    if isinstance(variables, set | frozenset):
        chosen = {net[name] for name in variables}
        return tuple(node.name for node in net if node in chosen)
    return tuple([net[name].name for name in in_order(variables, "variables")])


def joint(net: Network, target: Target) -> tuple[str, ...]:
    """The variables of a target: discrete, and each named once."""
    check_network(net)
    names = in_order(target, "variables of a joint")
    if not names:
        raise DataError("A target needs at least one variable.")
    for name in names:
        if net[name].is_continuous:
            raise ModelError(f"{name!r} is continuous. It can be evidence, but not a target.")
    if len(set(names)) < len(names):
        raise ModelError(f"The joint target {names} names a variable twice.")
    return tuple([net[name].name for name in names])


def impossible(net: Network, found: Mapping[str, Finding]) -> ImpossibleEvidence:
    shown = {
        name: net[name].states[value] if isinstance(value, int) else np.asarray(value).tolist()
        for name, value in found.items()
    }
    return ImpossibleEvidence(
        f"The evidence {listing(f'{name}={value}' for name, value in shown.items())} has "
        "probability zero, so there is no posterior. Check the findings against the zeros in "
        "the CPTs."
    )
