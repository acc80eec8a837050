"""Quoted strings, lists and points, as the text formats spell them."""

import re

from tacita.formats.draft import Position
from tacita.formats.source import is_number

STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'

_LISTED = re.compile(rf'{STRING}?|[^\s,"]++')
_ESCAPE = re.compile(r"\\(\n[ \t]*|.)")
_UNESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_ESCAPES = str.maketrans({char: f"\\{letter}" for letter, char in _UNESCAPED.items()})


def quoted(text: str) -> str:
    r"""Text as a string in a file.

    >>> print(quoted('5" disk'))
    "5\" disk"
    """
    return f'"{text.translate(_ESCAPES)}"'


def unquoted(word: str) -> str:
    """A string's text, or a bare word itself. A backslash at a line's end continues the line."""
    if len(word) < 2 or word[0] != '"' or word[-1] != '"':
        return str(word)
    return _ESCAPE.sub(
        lambda match: "" if match[1][0] == "\n" else _UNESCAPED.get(match[1], match[0]), word[1:-1]
    )


def listed(text: str) -> list[str]:
    """The words and strings of a list, which commas or spaces separate.

    >>> listed('low, "very high" 12+')
    ['low', 'very high', '12+']
    """
    if '"' not in text:
        return text.replace(",", " ").split()
    return [unquoted(word) for word in _LISTED.findall(text)]


def point(text: str) -> Position | None:
    """A pair such as (73, 165). Anything else is no position, and no reason to refuse a model."""
    words = listed(text.strip().strip("()"))
    if len(words) == 2 and all(map(is_number, words)):
        return float(words[0]), float(words[1])
    return None
