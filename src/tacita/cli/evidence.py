"""Variables and evidence as they are typed on the command line.

This module loads the engine's libraries, so commands import it within their functions.
"""

from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

from tacita.data import finding, splits
from tacita.errors import DataError
from tacita.model import Network, Node
from tacita.model.states import fold


def variable(net: Network, name: str) -> str:
    """The network's own spelling of a name that may differ in letter case or outer spaces."""
    if name not in net:
        alike = [node.name for node in net if fold(node.name) == fold(name)]
        name = alike[0] if len(alike) == 1 else name
    return net[name].name


def variables(net: Network, names: Iterable[str] | None) -> list[str]:
    """Each `variable` once, in the order given."""
    return list(dict.fromkeys(variable(net, name) for name in names or ()))


def parse_evidence(
    net: Network, findings: Iterable[str] | None, file: Path | None = None
) -> dict[str, Any]:
    """Evidence for `tacita.query`, from the values of `Evidence` and `EvidenceFile`.

    >>> net = Network()
    >>> _ = net.add("age", ["<=30", ">30"]), net.add("B", ["no", "yes"])
    >>> parse_evidence(net, ["age=<=30", "B=yes:1,no:4"])
    {'age': '<=30', 'B': [4.0, 1.0]}
    """
    evidence: dict[str, Any] = {}
    if file is not None:
        from tacita.formats import read_evidence

        evidence.update(read_evidence(file, net))
    for text in findings or ():
        node, value = parse_finding(net, text)
        if value is not None and evidence.setdefault(node.name, value) != value:
            raise DataError(f"There is evidence on {node.name!r} twice. Give it once.")
    return evidence


def parse_states(net: Network, texts: Iterable[str]) -> dict[str, Any]:
    """A target of the form VARIABLE=STATE, for one variable or several."""
    states: dict[str, Any] = {}
    for text in texts:
        node, state = parse_finding(net, text)
        if states.setdefault(node.name, state) != state:
            raise DataError(f"The target gives {node.name!r} two states. Give it one.")
    return states


def check_given_once(columns: Iterable[str], given: Container[str]) -> None:
    """Refuse a variable that has both a column in a table and evidence for all its rows."""
    if twice := [name for name in columns if name in given]:
        raise DataError(
            f"{twice[0]!r} has both --evidence and a column. "
            f"Leave out the evidence, or pass --ignore {twice[0]!r}."
        )


def parse_finding(net: Network, text: str) -> tuple[Node, Any]:
    """The node and the state, likelihood or reading in VARIABLE=VALUE. None if it is missing.

    Either side may contain an equals sign, so each split is tried, exact names first.
    """
    readings = sorted(splits(text), key=lambda pair: (pair[0] not in net, len(pair[0])))
    if not readings:
        has_states = text in net and net[text].states
        example = f"{text}={net[text].states[0]}" if has_states else "smoke=yes"
        raise DataError(f"{text!r} needs the form VARIABLE=STATE, such as {example!r}.")
    errors = []
    for name, value in readings:
        try:
            node = net[variable(net, name)]
            return node, _value(node, value)
        except DataError as error:
            errors.append(error)
    raise errors[0]


def _value(node: Node, text: str) -> Any:
    is_state = fold(text) in (fold(str(state)) for state in node.states)
    found = finding(node, text if is_state else _likelihood(node, text) or text)
    if isinstance(found, int):
        return node.states[found]
    return found if found is None or isinstance(found, float) else found.tolist()


def _likelihood(node: Node, text: str) -> list[float] | dict[str, float] | None:
    """The numbers in 4,1 or no:4,yes:1, if the text has either form."""
    entries = [entry.rpartition(":") for entry in text.strip().strip("[]").split(",")]
    try:
        numbers = [float(number) for _, _, number in entries]
    except ValueError:
        return None
    states = [state for state, _, _ in entries]
    if not node.states or len(entries) == 1:
        return None
    if not any(states):
        return numbers
    return dict(zip(states, numbers, strict=True)) if len(set(states)) == len(states) else None
