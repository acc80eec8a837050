"""A CPT as a table: a row for each instantiation of the parents, or for each parent's link."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tacita.analysis.events import spelled
from tacita.model import (
    Function,
    Gate,
    Node,
    NoisyAnd,
    NoisyMax,
    NoisyOr,
    Selector,
    Sensor,
    Testing,
)
from tacita.pictures import palette
from tacita.pictures.canvas import FONT_SIZE, Canvas
from tacita.pictures.cards import caption
from tacita.pictures.picture import Picture
from tacita.pictures.text import label, number, text_width

MOST_ROWS, MOST_COLUMNS = 100, 40

_ROW, _TITLE, _PADDING = 24, 32, 10


class Column(NamedTuple):
    """A heading, within a group of columns. Probabilities are tinted by their size."""

    group: str
    heading: str
    is_probability: bool = False


@dataclass(frozen=True)
class Grid:
    """The cells of a table, made only as they are read."""

    kind: str
    columns: list[Column]
    rows: Iterable[Sequence[object]]
    length: int


def draw_cpt(node: Node) -> Picture:
    grid = grid_of(node)
    columns = grid.columns[:MOST_COLUMNS]
    rows = [row[:MOST_COLUMNS] for row in itertools.islice(grid.rows, MOST_ROWS)]
    title = f"{caption(node)}: {grid.kind}" if grid.kind else caption(node)
    lefts = _column_edges(columns, rows, text_width(title, 13, bold=True) + 2 * _PADDING)
    width, top = lefts[-1], _TITLE + _ROW * (1 + any(column.group for column in columns))
    height = top + _ROW * len(rows) + 4

    canvas = Canvas()
    canvas.box(0, 0, width, height, palette.PAPER, rx=8)
    shade = palette.TESTING_SHADE if node.is_testing else palette.HEADER
    canvas.box(0, 0, width, top, shade, rx=8)
    canvas.box(0, top - 8, width, 8, shade)
    canvas.text(_PADDING, _TITLE / 2 + 2, title, size=13, bold=True)
    for i, column in enumerate(columns):
        if i == 0 or column.group != columns[i - 1].group:
            canvas.line(lefts[i], _TITLE, lefts[i], height, palette.RULE if i else "none")
            if column.group:
                canvas.text(
                    lefts[i] + _PADDING, _TITLE + _ROW / 2, column.group, fill=palette.FAINT
                )
        canvas.text(lefts[i] + _PADDING, top - _ROW / 2, label(column.heading), bold=True)
    for j, row in enumerate(rows):
        line = canvas.group(0, top + _ROW * j, "row")
        for column, cell, (left, right) in zip(
            columns, row, itertools.pairwise(lefts), strict=True
        ):
            if column.is_probability and isinstance(cell, float) and cell > 0:
                tint = {"rx": 3, "fill_opacity": 0.42 * cell}
                line.box(left + 2, 2, right - left - 4, _ROW - 3, palette.BELIEF, **tint)
            line.text(left + _PADDING, _ROW / 2 + 0.5, _written(cell))
    canvas.box(0, 0, width, height, "none", rx=8, stroke=palette.RULE, stroke_width=1.5)

    cuts = [(len(rows), grid.length, "rows"), (len(columns), len(grid.columns), "columns")]
    notes = [f"the first {shown} of {full:,} {noun}" for shown, full, noun in cuts if shown < full]
    return canvas.finish(width, height, title, f"Showing {' and '.join(notes)}." if notes else None)


def _written(cell: object) -> str:
    return number(cell) if isinstance(cell, float) else label(cell)


def _column_edges(columns: list[Column], rows: list[Sequence[object]], least: float) -> list[float]:
    widths = []
    for i, column in enumerate(columns):
        cells = [text_width(_written(row[i]), FONT_SIZE) for row in rows]
        heading = text_width(label(column.heading), FONT_SIZE, bold=True)
        group = text_width(column.group, FONT_SIZE) / sum(c.group == column.group for c in columns)
        widths.append(max(heading, group, *cells) + 2 * _PADDING)
    spare = max(least - sum(widths), 0) / len(widths)
    return list(itertools.accumulate((width + spare for width in widths), initial=0.0))


def grid_of(node: Node) -> Grid:
    """A CPT in its own terms. Structured ones are never spelled out."""
    cpt, family = node.cpt, node.family
    choices = list(zip(node.parents, family.parent_states, strict=True))
    links = [(parent, state) for parent, states in choices for state in states]
    link = [Column("", "parent"), Column("", "state")]
    own = _outcomes(node, "probability")
    match cpt:
        case Testing():
            test = [Column("test", "threshold")]
            arrays = cpt.threshold, cpt.above, cpt.below
            return _by_parents(node, "testing", test + _branches(node), arrays)
        case Gate():
            return _gate(node, cpt)
        case Sensor():
            columns = [Column("reading", name) for name in cpt.parameters]
            return _by_parents(node, type(cpt).__name__, columns, list(cpt.parameters.values()))
        case Function():
            results = (node.states[code] for code in cpt.codes.flat)
            rows = ((*given, x) for given, x in zip(_instances(node), results, strict=True))
            return Grid("function", [*_given(node), Column("is", node.name)], rows, cpt.codes.size)
        case Selector():
            copies = list(zip(family.parent_states[0], node.parents[1:], strict=True))
            return Grid(
                "selector", [_given(node)[0], Column("is", "a copy of")], copies, len(copies)
            )
        case NoisyOr():
            causes = [*zip(node.parents, cpt.strengths, strict=True), ("(leak)", float(cpt.leak))]
            columns = [Column("", "parent"), Column("", "strength", True)]
            return Grid("noisy-or", columns, causes, len(causes))
        case NoisyAnd():
            rows = ((*pair, p) for pair, p in zip(links, cpt.passes, strict=True))
            return Grid("noisy-and", [*link, Column("", "passes", True)], rows, len(links))
        case NoisyMax():
            pairs = zip([*links, ("(leak)", "–")], [*cpt.strengths, cpt.leak], strict=True)
            return Grid("noisy-max", link + own, ((*a, *b) for a, b in pairs), len(links) + 1)
    return _by_parents(node, "", own, [cpt.table()])


def _gate(node: Node, cpt: Gate) -> Grid:
    states = dict(zip(node.parents, node.family.parent_states, strict=True))
    tested = {name: states[name][code] for name, code in cpt.tested(node.family).items()}
    threshold = float(cpt.threshold)
    kind = f"above if Pr({label(spelled(tested), 60)}) ≥ {number(threshold)}"
    if min(threshold, 1 - threshold) < 1e-9 and np.isfinite(cpt.log_odds):
        kind += f" (log-odds {number(float(cpt.log_odds))})"
    if cpt.above.ndim == cpt.below.ndim == 1:
        return Grid(kind, _branches(node), [(*cpt.above, *cpt.below)], 1)
    return _by_parents(node, kind, _branches(node), np.broadcast_arrays(cpt.above, cpt.below))


def _by_parents(node: Node, kind: str, columns: list[Column], arrays: Sequence[np.ndarray]) -> Grid:
    """A row for each instantiation of the parents, which are the first axes of `arrays`."""
    shape = node.family.parent_shape
    places = itertools.product(*map(range, shape))
    rows = (
        (*given, *np.hstack([array[place] for array in arrays]).tolist())
        for given, place in zip(_instances(node), places, strict=True)
    )
    return Grid(kind, _given(node) + columns, rows, math.prod(shape))


def _instances(node: Node) -> Iterator[tuple[object, ...]]:
    return itertools.product(*node.family.parent_states)


def _given(node: Node) -> list[Column]:
    return [Column("given", parent) for parent in node.parents]


def _outcomes(node: Node, group: str) -> list[Column]:
    return [Column(group, str(state), True) for state in node.states]


def _branches(node: Node) -> list[Column]:
    return _outcomes(node, "above") + _outcomes(node, "below")
