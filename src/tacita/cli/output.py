"""Print for people and for programs. Names come from users' files, so none may drive a terminal."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tacita.inference import Distribution

# All the control characters but tab and line feed, and those that reorder the text around them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    r"""Text with its control characters spelt out.

    >>> print(harmless("\x1b[2Jgone"))
    \x1b[2Jgone
    """
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: object = "") -> None:
    """Print an answer, on standard output."""
    print(harmless(str(text)), flush=True)


def note(text: object) -> None:
    """Tell the user something that is not the answer, on standard error."""
    print(harmless(str(text)), file=sys.stderr, flush=True)


def say_json(document: Any) -> None:
    print(to_json(document, indent=2), flush=True)


def to_json(document: Any, indent: int | None = None) -> str:
    """Strict JSON in ASCII. It has no NaN or infinity, so those become null.

    >>> to_json({"log_evidence": float("-inf")})
    '{"log_evidence": null}'
    """
    return json.dumps(_plain(document), indent=indent, default=str)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def by_state(distribution: "Distribution") -> dict[str, Any]:
    """A distribution for JSON: probabilities by state, nested once for each variable."""
    import numpy as np

    def nest(probabilities: Any, states: Sequence[Sequence[object]]) -> Any:
        if not states:
            return probabilities
        pairs = zip(states[0], probabilities, strict=True)
        return {str(state): nest(inner, states[1:]) for state, inner in pairs}

    nested: dict[str, Any] = nest(np.asarray(distribution).tolist(), distribution.states)
    return nested


def aligned(rows: Sequence[Sequence[object]]) -> str:
    """Rows of cells as columns of text.

    >>> print(aligned([["name", "states"], ["A", 2]]))
    name  states
    A     2
    """
    cells = [[" ".join(harmless(str(cell)).split()) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    padded = (
        [cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        for row in cells
    )
    return "\n".join("  ".join(row).rstrip() for row in padded)


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(unicodedata.combining(letter) > 0 for letter in text)
