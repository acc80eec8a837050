"""Labels: users' names made safe to show, their widths, and numbers as people read them."""

import unicodedata

MOST_LETTERS = 36

_NARROW, _WIDE = frozenset("fijlrtI.,:;'|!()[]/- "), frozenset("mwMW%@<>=≥+")
_NOT_IN_XML = "\ufffe\uffff"


def label(value: object, most: int = MOST_LETTERS) -> str:
    r"""One line with control characters spelt out. A long one loses its middle.

    >>> print(label("a\x1b<b>\nc"), label("temperature_at_sensor_12", most=13))
    a\x1b<b> c temper…sor_12
    """
    line = "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in ("Cc", "Cs") or letter in _NOT_IN_XML
        else letter
        for letter in " ".join(str(value).split())
    )
    return line if len(line) <= most else f"{line[: most // 2]}…{line[-((most - 1) // 2) :]}"


def text_width(text: str, size: float, bold: bool = False) -> float:
    """Room enough for `text` in any common sans-serif font, since the viewer picks the font."""
    return size * sum(map(_ems, text)) * (1.1 if bold else 1)


def _ems(letter: str) -> float:
    if letter in _NARROW:
        return 0.36
    if letter in _WIDE:
        return 0.9
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    return 0.72 if letter.isupper() else 0.61


def number(value: float) -> str:
    """Four digits of a parameter, or more to tell it from 1. An unknown one is a question mark.

    >>> [number(x) for x in (0.25, 1 / 3, 0.999999, float("nan"))]
    ['0.25', '0.3333', '0.999999', '?']
    """
    short = f"{value:.4g}"
    return {"nan": "?", "1": f"{value:.12g}"}.get(short, short)
