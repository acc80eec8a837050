"""What the writers of other programs' formats share: tables, numbers and identifiers."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

from tacita.arrays import Floats
from tacita.errors import FormatError
from tacita.model import Network, Node, Table

MAX_EXPANDED = 2**22
"""The most entries to which a structured CPT is spelled out for a format that lacks its kind."""

MAX_WRITTEN = 2**24
"""The most entries in all the tables of a text file."""

IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def cannot_hold(node: Node, what: str, format: str) -> FormatError:
    return FormatError(
        f"node {node.name!r} {what}, which {format} cannot hold. Write a .tacita file instead."
    )


def check(net: Network, format: str, kept: Iterable[str] = ()) -> None:
    """Refuse a network unless each node's CPT is known and, but for those `kept`, is a table."""
    if not len(net):
        raise FormatError("the network has no nodes. Add some first.")
    kept = set(kept)
    total = 0
    for node in net:
        kind = type(node.cpt).__name__
        if node.is_testing:
            raise cannot_hold(node, f"is a testing node ({kind})", format)
        if node.is_continuous and node.name not in kept:
            raise cannot_hold(node, f"is continuous ({kind})", format)
        if not node.cpt.is_known:
            raise cannot_hold(node, "has unknown parameters", format)
        entries = 0 if node.name in kept else math.prod(node.family.shape)
        total += entries
        if entries > MAX_EXPANDED and not isinstance(node.cpt, Table):
            raise cannot_hold(node, f"is a {kind} too large to spell out as a table", format)
        if total > MAX_WRITTEN:
            raise cannot_hold(node, f"takes the tables past {MAX_WRITTEN:,} entries", format)


def rows(table: Floats, separator: str = " ") -> Iterator[str]:
    """Each row of a table as text, in the shortest digits that read back to the same bits."""
    for row in table.reshape(-1, table.shape[-1]).tolist():
        yield separator.join(map(repr, row))


def state_names(node: Node) -> list[str]:
    return [str(state) for state in node.states]


def identifiers(names: Sequence[str], plain: re.Pattern[str] = IDENTIFIER) -> list[str]:
    """Each name if it is plain, or else an identifier like it that no other name takes.

    >>> identifiers(["a b", "a_b", "(0, 5]"])
    ['a_b_2', 'a_b', 'x_0_5_']
    """
    usable = {name for name in names if plain.fullmatch(name)}
    taken = set(usable)
    result = []
    for number, name in enumerate(names):
        if name not in usable:
            name = re.sub(r"\W+", "_", name, flags=re.ASCII)
            name = name if name[0].isalpha() else f"x{name}"
            while name in taken:
                name = f"{name}_{number + 2}"
            taken.add(name)
        result.append(name)
    return result


def encoded(lines: Iterable[str]) -> bytes:
    text = "\n".join(lines) + "\n"
    if unwritable := re.search("[\0\ud800-\udfff]", text):
        around = text[max(0, unwritable.start() - 20) : unwritable.end() + 20]
        raise FormatError(
            f"the name in {around!r} holds a character that text files cannot. "
            "Rename it, or write a .tacita file instead."
        )
    return text.encode()
