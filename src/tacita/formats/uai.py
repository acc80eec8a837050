"""The UAI competitions' format, which is only numbers. Variables and states are named 0, 1, ...

A function's scope ends with its child, and its table lists the last variable fastest.
"""

import bisect
import itertools
import re
from functools import partial

import numpy as np

from tacita.arrays import Floats
from tacita.errors import TooLarge
from tacita.formats import export
from tacita.formats.draft import Definition, Family, Variable, assemble
from tacita.formats.entries import child_last
from tacita.formats.source import Fault, decode, excerpt, whole
from tacita.model import Network, Node, State
from tacita.model.cpt import ROW_TOLERANCE

# pyAgrum lists the parents fastest first. It does not sign its files, but no other program puts
# three spaces and the child's name after every scope, and two blank lines before indented tables.
_PYAGRUM_LAYOUT = re.compile(
    r"BAYES\n(\d++)\n[\d ]++\n\1\n(?:\d++(?: \d++)++   # .++\n)++\n\n\d++\n  \d"
)


class _Words:
    """A file's words, taken in order, without the comments that some programs add."""

    def __init__(self, text: str) -> None:
        lines = [line.partition("#")[0].split() for line in text.rstrip().split("\n")]
        self._words = list(itertools.chain.from_iterable(lines))
        self._ends = list(itertools.accumulate(map(len, lines)))
        self._taken = 0

    def __len__(self) -> int:
        return len(self._words) - self._taken

    @property
    def line(self) -> int:
        """The line of the next word."""
        return min(bisect.bisect_right(self._ends, self._taken) + 1, len(self._ends))

    def take(self, count: int, what: str) -> list[str]:
        if count > len(self):
            raise Fault(
                len(self._ends), f"the file ends before {what}. If it was cut off, copy it again."
            )
        self._taken += count
        return self._words[self._taken - count : self._taken]

    def whole(self, what: str) -> int:
        line = self.line
        return whole(self.take(1, what)[0], line, what)

    def index(self, count: int, what: str) -> int:
        line, index = self.line, self.whole(f"the number of {what}")
        if index >= count:
            raise Fault(line, f"{index} is not the number of {what}. Use 0 to {count - 1}.")
        return index

    def finish(self) -> None:
        if len(self):
            raise Fault(
                self.line,
                f"{excerpt(self._words[self._taken])} follows what should be the end. "
                "Check the counts that come before it.",
            )


def read(data: bytes) -> Network:
    text = decode(data)
    words = _Words(text)
    line, (kind,) = words.line, words.take(1, "the word BAYES")
    if kind.upper() != "BAYES":
        raise Fault(
            line,
            f"the file starts with {excerpt(kind)}, not BAYES. Only Bayesian networks can be "
            "read: a MARKOV network's factors are not CPTs.",
        )
    sizes = [
        (words.line, words.whole(f"the number of states of variable {number}"))
        for number in range(words.whole("the number of variables"))
    ]
    # Each state needs an entry in a table, so this bounds the names that a short file can ask for.
    if sum(size for _, size in sizes) > len(words):
        raise Fault(
            words.line,
            "the file ends too soon for the states that it declares. If it was cut off, "
            "copy it again.",
        )
    variables = [
        Variable(str(number), [str(state) for state in range(size)], line)
        for number, (line, size) in enumerate(sizes)
    ]
    scopes = [_scope(words, len(sizes)) for _ in range(words.whole("the number of functions"))]
    if _PYAGRUM_LAYOUT.match(text):
        scopes = [[*reversed(parents), child] for *parents, child in scopes]
    definitions = []
    for *parents, child in scopes:
        line = words.line
        count = words.whole(f"the size of the table of variable {child}")
        table = words.take(count, f"the end of the table of variable {child}")
        definitions.append(Definition(child, parents, line, partial(_table, table, line)))
    words.finish()
    return assemble(None, variables, definitions)


def _table(words: list[str], line: int, family: Family) -> Floats:
    table = child_last(words, line, family)
    by_state = table.reshape(family.shape[-1], -1)
    if not _sums_to_one(table, axis=-1) and _sums_to_one(by_state, axis=0):
        raise Fault(
            line,
            f"the table of variable {family.child.key} lists its states slowest, as pgmpy does, "
            "but UAI lists them fastest. Save the network as BIF instead.",
        )
    return table


def _sums_to_one(table: Floats, axis: int) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return bool((np.abs(table.sum(axis) - 1) <= ROW_TOLERANCE).all())


def _scope(words: _Words, variables: int) -> list[str]:
    line, size = words.line, words.whole("the number of variables in a function")
    if not size:
        raise Fault(line, "a function has no variables. It needs at least its child.")
    if size > 60:
        raise Fault(line, f"a table over {size:,} variables is past the limit of 60.", TooLarge)
    return [str(words.index(variables, "a variable")) for _ in range(size)]


def read_evidence(data: bytes, net: Network) -> dict[str, State]:
    """A count, then pairs of a variable and its state, perhaps after a count of cases, 1."""
    words = _Words(decode(data))
    # Without the count of cases there is an odd number of words.
    line = words.line
    if len(words) % 2 == 0 and (cases := words.whole("the number of cases")) != 1:
        raise Fault(
            line,
            f"the file is cut off, or holds {cases} cases. Give one case: the number of observed "
            "variables, then each one's number and state.",
        )
    nodes = _in_file_order(net)
    evidence: dict[str, State] = {}
    for _ in range(words.whole("the number of observed variables")):
        line = words.line
        node = nodes[words.index(len(nodes), "a variable")]
        state = node.states[words.index(node.size, f"a state of {node.name!r}")]
        if evidence.setdefault(node.name, state) != state:
            raise Fault(line, f"variable {node.name!r} is given two states. Remove one.")
    words.finish()
    return evidence


def write(net: Network) -> bytes:
    export.check(net, "UAI")
    nodes = _in_file_order(net)
    numbers = {node.name: str(number) for number, node in enumerate(nodes)}
    lines = ["BAYES", str(len(net)), " ".join(str(node.size) for node in nodes), str(len(net))]
    for node in nodes:
        scope = [numbers[name] for name in (*node.parents, node.name)]
        lines.append(f"{len(scope)} {' '.join(scope)}")
    for node in nodes:
        table = node.cpt.table()
        lines += ["", str(table.size), *map(_without_exponents, export.rows(table))]
    return export.encoded(lines)


def _in_file_order(net: Network) -> list[Node]:
    """The nodes by number. Those read from a UAI file keep theirs, so its evidence still fits."""
    names = [str(number) for number in range(len(net))]
    return [net[name] for name in names] if all(name in net for name in names) else list(net)


def _without_exponents(row: str) -> str:
    """The same digits as plain decimals, since pgmpy reads no others in this format."""
    return re.sub(r"[\d.]++e-\d++", lambda match: np.format_float_positional(float(match[0])), row)
