"""Each kind of CPT as plain data, and back, with every bit intact.

Some numbers are held twice, as probabilities and as logarithms. The logarithms, which inference
uses, are always stored; the probabilities only if the logarithms do not give them back exactly.
"""

from typing import Any, NamedTuple

import numpy as np

from tacita.arrays import Floats
from tacita.errors import FormatError
from tacita.model import (
    CPT,
    Function,
    Gate,
    Gaussian,
    Node,
    NoisyAnd,
    NoisyMax,
    NoisyOr,
    Selector,
    Sensor,
    StudentT,
    Table,
    Testing,
)

_KINDS: dict[str, type[CPT]] = {
    "table": Table,
    "testing": Testing,
    "gate": Gate,
    "noisy_or": NoisyOr,
    "noisy_and": NoisyAnd,
    "noisy_max": NoisyMax,
    "selector": Selector,
    "function": Function,
    "gaussian": Gaussian,
    "student_t": StudentT,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}
_TWINS = {"testing": "threshold", "gate": "threshold", "noisy_and": "passes"}
_SINGLE_NUMBERS = {("gate", "log_odds"), ("gate", "threshold"), ("noisy_or", "leak")}


class Stored(NamedTuple):
    """A CPT's kind, its arrays by name, and whatever else it needs, as JSON values."""

    kind: str
    arrays: dict[str, Floats]
    options: dict[str, Any]


def store(node: Node) -> Stored:
    """The CPT of a node."""
    cpt = node.cpt
    if type(cpt) not in _NAMES:
        raise FormatError(
            f"node {node.name!r} has a {type(cpt).__name__}, which is not one of tacita's kinds "
            "of CPT. Give it a table."
        )
    stored = Stored(_NAMES[type(cpt)], cpt.parameters, {})
    if isinstance(cpt, Function):
        stored.arrays["codes"] = cpt.codes.astype(np.float64)
    if isinstance(cpt, NoisyAnd | NoisyMax):
        stored.options["sizes"] = cpt.sizes
    if isinstance(cpt, NoisyMax):
        stored.options["severe"] = cpt.severe
    if isinstance(cpt, Gate):
        stored.options["test"] = [[key, _plain(state)] for key, state in cpt.test]
    if twin := _TWINS.get(stored.kind):
        derived = getattr(_built(stored), twin)
        if derived.tobytes() != getattr(cpt, twin).tobytes():
            stored.arrays[twin] = getattr(cpt, twin)
    return stored


def restore(stored: Stored, has_parents: bool) -> CPT:
    """The CPT again. A network checks it against its family when it binds it."""
    kind, arrays, _ = stored
    expected = {"codes"} if kind == "function" else set(_KINDS[kind].domains)
    twin = _TWINS.get(kind)
    if arrays.keys() - {twin} != expected:
        raise ValueError(f"a {kind} has the arrays {sorted(arrays)}, not {sorted(expected)}")
    # A network spreads a single number over a whole table, so a few bytes could ask for gigabytes.
    is_root = not has_parents and issubclass(_KINDS[kind], Sensor | Function)
    for name, values in arrays.items():
        if not (values.ndim or is_root or (kind, name) in _SINGLE_NUMBERS):
            raise ValueError(f"`{name}` of a {kind} is a single number")
    cpt = _built(stored)
    if twin is None or twin not in arrays:
        return cpt
    derived = getattr(cpt, twin)
    if arrays[twin].shape != derived.shape or not np.allclose(
        arrays[twin], derived, equal_nan=True
    ):
        raise ValueError(f"`{twin}` of a {kind} disagrees with its logarithms")
    return CPT.with_parameters(cpt, **{twin: arrays[twin]})


def _built(stored: Stored) -> CPT:
    """A CPT from all its arrays but the twin."""
    kind, arrays, options = stored
    arguments: dict[str, Any] = {name: arrays[name] for name in _KINDS[kind].domains}
    match kind:
        case "function":
            if not np.array_equal(arrays["codes"], np.floor(arrays["codes"]).clip(0, 2**30)):
                raise ValueError("a function's codes are not positions of states")
            return Function.from_codes(arrays["codes"])
        case "gate":
            arguments["test"] = dict(options["test"])
        case "noisy_and":
            arguments["log_passes"] = _blocks(arrays["log_passes"], options["sizes"])
        case "noisy_max":
            arguments["strengths"] = _blocks(arrays["strengths"], options["sizes"])
            arguments["severe"] = options["severe"]
    return _KINDS[kind](**arguments)


def _blocks(values: Floats, sizes: list[int]) -> Floats | list[Floats]:
    """A block for each parent: as one array if they are alike, which is far quicker."""
    if len(set(sizes)) == 1:
        return values.reshape(len(sizes), sizes[0], *values.shape[1:])
    return np.split(values, np.cumsum(sizes)[:-1])


def _plain(state: object) -> object:
    return state.item() if isinstance(state, np.generic) else state
