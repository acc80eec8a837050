"""The free-text properties, `key = value`, in which BIF and XMLBIF keep titles and positions."""

from collections.abc import Iterator

from tacita.formats.draft import Variable
from tacita.formats.words import point, quoted, unquoted
from tacita.model import Node


def set_property(variable: Variable, text: str) -> None:
    """Take what a property says of a variable. JavaBayes puts all of it in quotes."""
    key, _, value = (part.strip() for part in unquoted(text.strip()).partition("="))
    if key == "position":
        variable.position = point(value)
    elif key in ("title", "label"):
        variable.title = unquoted(value)


def properties(node: Node) -> Iterator[str]:
    if node.title:
        yield f"title = {quoted(node.title)}"
    if node.position is not None:
        # JavaBayes reads only integers here, so a whole number gets no decimals.
        x, y = (repr(float(value)).removesuffix(".0") for value in node.position)
        yield f"position = ({x}, {y})"
