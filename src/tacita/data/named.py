"""Match named columns to variables, and encode them."""

import difflib
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tacita.arrays import Floats
from tacita.data.codes import Codes, CodesSource
from tacita.data.columns import encode, holds_rows, numbers, rows_of_numbers
from tacita.data.distinct import Column
from tacita.data.evidence import checked_likelihoods, infinite_reading
from tacita.data.frames import Frame, as_frame
from tacita.data.source import BadCell, Batch, CellError, Source
from tacita.errors import DataError, listing
from tacita.model import Network, Node
from tacita.model.states import fold


def open_source(data: Any, nodes: Sequence[Node]) -> Source:
    """Match `data` to the inputs `nodes`. Columns that name none of them are ignored.

    Args:
        data: A pandas, Polars or Arrow frame; a mapping from variable to a column of states or
            a (rows, states) array of likelihoods; or `Codes`. Columns named like `B=no` and
            `B=yes` are likelihoods too.

    >>> rain = Network().add("rain", ["no", "yes"])
    >>> open_source({"rain": ["yes", None, "No"]}, [rain]).batch(0, 3).codes.tolist()
    [[1, -1, 0]]
    """
    if isinstance(data, Codes):
        return CodesSource(data, nodes)
    return _NamedSource(as_frame(data), nodes)


def column_names(data: Any) -> list[str]:
    """The names of the columns, in order. `Codes` have none."""
    return [] if isinstance(data, Codes) else list(as_frame(data).names)


def variables_in(data: Any, net: Network) -> list[str]:
    """The variables that have a column, or likelihood columns, in the order of the columns.

    A column that misses a variable only by letter case or outer spaces is an error, since
    leaving it out would silently drop evidence.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"]), net.add("wet", ["no", "yes"])
    >>> variables_in({"id": [7], "wet=no": [1], "wet=yes": [4], "rain": ["no"]}, net)
    ['wet', 'rain']
    """
    found: dict[str, None] = {}
    strays = []
    for name in column_names(data):
        candidates = [name, *(variable for variable, _ in splits(name))]
        if known := [variable for variable in candidates if variable in net]:
            found[known[0]] = None
        else:
            strays += [(name, variable) for variable in candidates]
    absent = (
        {fold(node.name): node.name for node in net if node.name not in found} if strays else {}
    )
    for name, variable in strays:
        if meant := absent.get(fold(variable)):
            raise DataError(
                f"The column {name!r} nearly names the variable {meant!r}. "
                "Spell it exactly to use it as evidence, or drop it."
            )
    return list(found)


def splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read `name` as variable=state, since either may contain an equals sign.

    >>> list(splits("age=<=30"))
    [('age=<', '30'), ('age', '<=30')]
    """
    cut = len(name)
    while (cut := name.rfind("=", 0, cut)) > 0:
        yield name[:cut], name[cut + 1 :]


def likelihood_order(node: Node, columns: Sequence[tuple[str, str]]) -> list[int]:
    """For each state of `node`, its position among `columns`, given as (name, state) pairs."""
    positions: dict[int, int] = {}
    for position, (name, state) in enumerate(columns):
        try:
            code = node.states.position(state)
        except DataError as error:
            raise DataError(f"The likelihood column {name!r}: {error}") from None
        if positions.setdefault(code, position) != position:
            raise DataError(f"There are two columns for {name!r}. Drop or rename one.")
    if absent := [f"{node.name}={s}" for i, s in enumerate(node.states) if i not in positions]:
        raise DataError(
            f"The likelihoods of {node.name!r} need a column for every state. "
            f"Add {listing(absent)}."
        )
    return [positions[code] for code in range(node.size)]


class _Header:
    """Finds the positions of a variable's columns."""

    def __init__(self, names: list[str], inputs: Container[str]) -> None:
        self._names = names
        self._plain = dict(zip(names, range(len(names)), strict=True))
        self._repeats = len(self._plain) < len(names)
        self._soft: dict[str, list[tuple[int, str]]] = {}
        for position, name in enumerate(names):
            if "=" in name and name not in inputs:
                for variable, state in splits(name):
                    if variable in inputs:
                        self._soft.setdefault(variable, []).append((position, state))
                        break

    def find(self, node: Node) -> int | list[int]:
        """The position of the variable's own column, or of one likelihood column per state."""
        plain, soft = self._plain.get(node.name), self._soft.get(node.name, ())
        if plain is not None:
            if self._repeats and self._names.count(node.name) > 1:
                raise DataError(f"There are two columns for {node.name!r}. Drop or rename one.")
            if node.states and len(soft) >= len(node.states):
                raise DataError(
                    f"{node.name!r} has both a column of states and the likelihood columns "
                    f"{listing(self._names[i] for i, _ in soft)}. Keep one kind."
                )
            return plain
        if not soft or not node.states:
            raise self._no_column(node.name)
        order = likelihood_order(node, [(self._names[i], state) for i, state in soft])
        return [soft[i][0] for i in order]

    def _no_column(self, variable: str) -> DataError:
        folded = {fold(name): name for name in self._names}
        if near := difflib.get_close_matches(fold(variable), folded, n=1):
            hint = f"If {folded[near[0]]!r} is meant, rename it."
        else:
            hint = f"Its columns are {listing(self._names)}." if folded else "It has no columns."
        return DataError(f"The data has no column for the input {variable!r}. {hint}")


class _PerState(list[Column]):
    """The likelihood columns of one variable, in the order of its states."""


class _NamedSource(Source):
    def __init__(self, frame: Frame, nodes: Sequence[Node]) -> None:
        header = _Header(frame.names, {node.name for node in nodes})
        self._frame = frame
        self._nodes = nodes
        self._columns: list[Column] = []
        lengths = {}
        for node in nodes:
            place = header.find(node)
            if isinstance(place, int):
                column = frame.column(place)
                if frame.rows is None:
                    lengths[node.name] = len(column)
            else:
                column = _PerState(map(frame.column, place))
                lengths.update({frame.names[i]: len(c) for i, c in zip(place, column, strict=True)})
            self._columns.append(column)
        self.rows = _common_length(frame, lengths) if frame.rows is None else frame.rows

    def batch(self, start: int, stop: int) -> Batch:
        stop = min(stop, self.rows)
        whole = stop - start == self.rows
        codes = np.empty((len(self._nodes), stop - start), np.int32)
        gaps = np.zeros(len(self._nodes), np.bool_)
        reals = {}
        for i, (node, column) in enumerate(zip(self._nodes, self._columns, strict=True)):
            try:
                if isinstance(column, _PerState):
                    stacked = _stack(node, column, start, stop)
                    values, gaps[i] = checked_likelihoods(node, stacked, codes[i])
                else:
                    values, gaps[i] = _read(node, column if whole else column[start:stop], codes[i])
            except BadCell as bad:
                raise CellError(node.name, start + bad.row, bad.cause) from None
            if values is not None:
                reals[i] = values
                codes[i] = 0
        return Batch(codes, reals, gaps)

    def frame(self, columns: Mapping[str, Floats]) -> Any:
        return self._frame.alike(columns, self.rows)


def _common_length(frame: Frame, lengths: dict[str, int]) -> int:
    if not lengths:  # No inputs: any column gives the count, and no column means one case.
        return len(frame.column(0)) if frame.names else 1
    (first, rows), *others = lengths.items()
    for name, length in others:
        if length != rows:
            raise DataError(
                f"The column {name!r} has {length:,} rows, but {first!r} has {rows:,}. "
                "Give all columns one length, with None for missing cells."
            )
    return rows


def _stack(node: Node, columns: _PerState, start: int, stop: int) -> Floats:
    likelihoods = np.empty((stop - start, node.size))
    for code, column in enumerate(columns):
        try:
            likelihoods[:, code] = numbers(column[start:stop])
        except BadCell as bad:
            raise CellError(
                f"{node.name}={node.states[code]}", start + bad.row, bad.cause
            ) from None
    return likelihoods


def _read(node: Node, column: Column, codes: NDArray[np.int32]) -> tuple[Floats | None, bool]:
    """Fill `codes` or else return real values, and say whether a cell is missing."""
    if holds_rows(column):
        matrix = rows_of_numbers(column, node)
        if node.states:
            return checked_likelihoods(node, matrix, codes)
        column = matrix[:, 0]
    if node.states:
        return None, encode(column, node.states, codes)
    readings = np.array(numbers(column))
    if np.isinf(readings).any():
        row = int(np.isinf(readings).argmax())
        raise BadCell(row, infinite_reading(readings[row]))
    return readings[:, None], bool(np.isnan(readings).any())
