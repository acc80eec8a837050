"""Decide which row of a file is the header, and which of its columns are evidence."""

import difflib
import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tacita.data import finding, splits
from tacita.errors import DataError, listing
from tacita.model import Network, Node
from tacita.model.states import fold
from tacita.tables.arrow import Rows

HEADER_ROWS = 200
"""The header is looked for among this many rows."""

_SAMPLE_ROWS = 20
_NEAR = 0.7  # As similar as "lugn" is to "lung", by difflib's ratio.


@dataclass(frozen=True)
class TableOptions:
    """What a user can say about a table that it does not say itself.

    Attributes:
        ignore: Columns, or variables, not to use as evidence.
        rename: The variable that a column holds, by the column's name.
        sheet: The sheet of a workbook. By default, the one that names the most variables.
        decimal: The decimal mark, needed only where a number such as 1,234 leaves it open.
    """

    ignore: Collection[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None


class Meaning(NamedTuple):
    """What a column's name says: a variable and, if it holds a likelihood, the state."""

    variable: str
    state: str | None
    exact: bool

    @property
    def name(self) -> str:
        return self.variable if self.state is None else f"{self.variable}={self.state}"


class Header(NamedTuple):
    """A candidate for the header, and how strongly the rows support it."""

    row: int
    confirmed: int  # Columns that name a variable and have one of its states beneath.
    named: int


@dataclass
class Match:
    """How a table's columns are used. Positions count the table's columns."""

    evidence: dict[int, Meaning] = field(default_factory=dict)
    withheld: list[int] = field(default_factory=list)
    others: list[int] = field(default_factory=list)
    lookalikes: dict[int, str] = field(default_factory=dict)

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(meaning.variable for meaning in self.evidence.values()))


class Matcher:
    """Matches names as people type them: letter case and outer spaces do not count."""

    def __init__(self, net: Network, options: TableOptions) -> None:
        self._net = net
        self._options = options
        self._renamed = {fold(column): net[name].name for column, name in options.rename.items()}
        self._folded: dict[str, list[str]] = {}
        for node in net:
            self._folded.setdefault(fold(node.name), []).append(node.name)
        self._meanings = functools.cache(self._find_meanings)

    def header(self, rows: Sequence[Sequence[Any]]) -> Header:
        """The row that names the most variables, or else the first that is not blank."""
        filled = [i for i, row in enumerate(rows) if not is_blank(row)]
        best = Header(filled[0] if filled else 0, 0, 0)
        for rank, i in enumerate(filled):
            named = {j: found[0] for j, cell in enumerate(rows[i]) if (found := self._of(cell))}
            below = [rows[k] for k in filled[rank + 1 : rank + 1 + _SAMPLE_ROWS]] if named else []
            confirmed = sum(
                meaning.state is not None
                or _holds_states(self._net[meaning.variable], [r[j] for r in below if j < len(r)])
                for j, meaning in named.items()
            )
            if (confirmed, len(named)) > (best.confirmed, best.named):
                best = Header(i, confirmed, len(named))
        return best

    def match(self, sample: Rows, withhold: Collection[str]) -> Match:
        """Sort the columns of a table's first rows. Those for `withhold` are not evidence."""
        names: list[str] = sample.schema.names
        match = Match()
        ignored = self._ignored(names)
        meanings = {i: self._meaning(name) for i, name in enumerate(names) if i not in ignored}
        spelt_exactly = {meaning.name for meaning in meanings.values() if meaning and meaning.exact}
        taken: dict[str, str] = {}
        for i, name in enumerate(names):
            meaning = meanings.get(i)
            if meaning is None or (not meaning.exact and meaning.name in spelt_exactly):
                match.others.append(i)
            elif meaning.variable in withhold:
                match.withheld.append(i)
            elif meaning.name in taken:
                raise DataError(
                    f"the columns {taken[meaning.name]!r} and {name!r} both hold "
                    f"{meaning.name!r}. Remove or rename one."
                )
            else:
                taken[meaning.name] = name
                match.evidence[i] = meaning
        settled = {*match.variables, *withhold, *self._options.ignore}
        absent = {fold(node.name): node for node in self._net if node.name not in settled}
        for i in match.others:
            if i not in ignored and meanings[i] is None:
                cells = sample.column(i)[: 10 * _SAMPLE_ROWS]
                if resembled := _check_near_miss(names[i], cells, absent):
                    match.lookalikes[i] = resembled
        if not match.evidence:
            raise DataError(
                f"no column is evidence. The columns are {listing(names)}, and the variables that "
                f"could be are {listing(node.name for node in absent.values()) or 'none'}. Put "
                "their names in a header row, or use --rename COLUMN=VARIABLE."
            )
        return match

    def _ignored(self, names: list[str]) -> set[int]:
        """The positions of the columns to ignore. Options that name no column are errors."""
        folded = list(map(fold, names))
        ignored = set()
        for wanted in self._options.ignore:
            found = [i for i, name in enumerate(names) if name == wanted]
            found = found or [i for i, name in enumerate(folded) if name == fold(wanted)]
            found = found or [
                i
                for i, name in enumerate(names)
                if any(m.variable == wanted for m in self._of(name))
            ]
            if not found and wanted not in self._net:
                raise DataError(
                    f"there is no column {wanted!r} to ignore. It has {listing(names)}."
                )
            ignored.update(found)
        stems = {*folded, *(fold(stem) for name in names for stem, _ in splits(name))}
        for wanted in self._options.rename:
            if fold(wanted) not in stems:
                raise DataError(
                    f"there is no column {wanted!r} to rename. It has {listing(names)}."
                )
        return ignored

    def _meaning(self, name: str) -> Meaning | None:
        found = self._meanings(name)
        if len(found) > 1:
            raise DataError(
                f"the column {name!r} could be any of {listing(m.variable for m in found)}. "
                "Spell the variable exactly."
            )
        return found[0] if found else None

    def _of(self, cell: Any) -> list[Meaning]:
        return self._meanings(cell_text(cell))

    def _find_meanings(self, name: str) -> list[Meaning]:
        readings: list[tuple[str, str | None]] = [(name, None), *splits(name)]
        for stem, state in readings:
            if renamed := self._renamed.get(fold(stem)):
                return [Meaning(renamed, state, True)]
            for spelling in (stem, stem.strip()):
                if spelling in self._net:
                    return [Meaning(spelling, state, True)]
            if variables := self._folded.get(fold(stem)):
                return [Meaning(variable, state, False) for variable in variables]
        return []


def cell_text(cell: Any) -> str:
    """A workbook's cell as it is shown there.

    >>> [cell_text(cell) for cell in (2.0, 2.5, True, None, "007")]
    ['2', '2.5', 'TRUE', '', '007']
    """
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


def is_blank(row: Sequence[Any]) -> bool:
    return not any(cell_text(cell).strip() for cell in row)


def _holds_states(node: Node, cells: Sequence[Any]) -> bool:
    """Whether any cell is a state of `node`, or a number if it is continuous."""
    for cell in cells:
        try:
            value = cell if node.states else cell_text(cell).replace(",", ".")
            if finding(node, value) is not None:
                return True
        except DataError:
            continue
    return False


def _check_near_miss(name: str, cells: Any, absent: Mapping[str, Node]) -> str | None:
    """Refuse a column that looks like an absent variable's, in its name and in its cells.

    Returns:
        The variable that it resembles in name alone, if any.
    """
    resembled = None
    readings: list[tuple[str, str | None]] = [(name, None), *splits(name)]
    for stem, state in readings:
        for near in difflib.get_close_matches(fold(stem), absent, cutoff=_NEAR):
            node = absent[near]
            values = cells.to_pylist() if state is None else [state]
            if is_blank(values) or _holds_states(node, values):
                raise DataError(
                    f"the column {name!r} names no variable, but looks like {node.name!r}. To use "
                    f"it, correct the header or pass --rename {f'{stem}={node.name}'!r}; to leave "
                    f"it out, pass --ignore {name!r}."
                )
            resembled = resembled or node.name
    return resembled
