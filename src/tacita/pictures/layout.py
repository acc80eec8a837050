"""Places boxes and routes arrows with Graphviz.

Graphviz sees only numbered, empty boxes. So no name can upset its parser, and it loads no font.
"""

import json
import math
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tacita.errors import needs_extra

Pair: TypeAlias = tuple[float, float]
Edge: TypeAlias = tuple[int, int]

_POINTS_AN_INCH = 72
_PAGE = 1100, 750
"""Graphs run downwards, unless running to the right fits a page of this shape much better."""
_MOST_CURVES = 500
"""With more edges, curving them around the boxes takes far longer than placing the boxes."""
_GRAPHVIZ = threading.Lock()  # It keeps global state.


class Route(NamedTuple):
    """An arrow, as two SVG paths."""

    line: str
    head: str


@dataclass(frozen=True)
class Layout:
    """The top left corner of each box and the route of each edge, in the order given."""

    width: float
    height: float
    corners: list[Pair]
    routes: list[Route]


def layered(
    sizes: Sequence[Pair],
    edges: Sequence[Edge],
    direction: str | None = None,
    gap: float = 26,
    ranks: float = 42,
) -> Layout:
    """Arrange an acyclic graph in layers.

    Args:
        direction: Graphviz's `rankdir`. By default, down or to the right.
        gap, ranks: The room between the boxes of a layer, and between layers, in a small graph.
    """
    style: dict[str, object] = {
        "nodesep": gap * (1 if len(edges) < 60 else 0.7) / _POINTS_AN_INCH,  # Edges take a gap too.
        "ranksep": ranks * min(1 + len(edges) / 170, 2) / _POINTS_AN_INCH,
    }
    if len(edges) > _MOST_CURVES:
        style |= {"splines": "line", "nslimit": 1, "nslimit1": 1, "mclimit": 0.2}
        direction = direction or "LR"
    first = _run("dot", sizes, edges, {**style, "rankdir": direction or "TB"})
    if direction is not None or _pages(first) <= 1.2:
        return first
    second = _run("dot", sizes, edges, {**style, "rankdir": "LR"})
    return second if 1.15 * _pages(second) < _pages(first) else first


def pinned(sizes: Sequence[Pair], edges: Sequence[Edge], centres: Sequence[Pair]) -> Layout:
    """Keep an author's arrangement of distinct points, spread out until the boxes fit."""
    points, extents = np.array(centres, dtype=float), np.array(sizes) + 36
    apart = np.abs(points[:, None] - points)
    with np.errstate(divide="ignore"):
        factors = ((extents[:, None] + extents) / 2 / apart).min(axis=-1)
    np.fill_diagonal(factors, 0)
    # One cramped pair must not blow up the whole picture; Graphviz nudges such boxes apart.
    points *= np.quantile(factors.max(axis=1), 0.75) * np.array([1, -1])
    style = {"overlap": "vpsc", "sep": "+14", "esep": "+6", "splines": len(edges) <= 100}
    return _run("nop", sizes, edges, style, points.tolist())


def _pages(layout: Layout) -> float:
    return max(layout.width / _PAGE[0], layout.height / _PAGE[1])


def _spans(edges: Sequence[Edge]) -> list[int]:
    """The fewest layers that each edge crosses. A hub's many leaves fill several, not one row."""
    has_child, has_parent = {tail for tail, _ in edges}, {head for _, head in edges}
    spokes = defaultdict(list)
    for i, (tail, head) in enumerate(edges):
        if head not in has_child:
            spokes[tail, "leaves"].append(i)
        elif tail not in has_parent:
            spokes[head, "roots"].append(i)
    spans = [1] * len(edges)
    for fan in spokes.values():
        layers = min(1 + len(fan) // 9, 4)
        for turn, i in enumerate(fan):
            spans[i] += turn % layers
    return spans


def _run(
    program: str,
    sizes: Sequence[Pair],
    edges: Sequence[Edge],
    style: Mapping[str, object],
    centres: Sequence[Pair] = (),
) -> Layout:
    with needs_extra("plot"):
        import pygraphviz

    if not sizes:
        return Layout(0, 0, [], [])
    lines = [f'{name}="{value}"' for name, value in style.items()]
    lines.append('node [shape=box, label="", fixedsize=true]; edge [arrowsize=0.9]')
    lines += [
        f"{i} [width={width / _POINTS_AN_INCH:f}, height={height / _POINTS_AN_INCH:f}]"
        for i, (width, height) in enumerate(sizes)
    ]
    lines += [f'{i} [pos="{x:f},{y:f}"]' for i, (x, y) in enumerate(centres)]
    lines += [
        f"{tail} -> {head} [id={i}, minlen={span}]"
        for i, ((tail, head), span) in enumerate(zip(edges, _spans(edges), strict=True))
    ]
    with _GRAPHVIZ:
        graph = pygraphviz.AGraph(string="digraph {" + "\n".join(lines) + "}")
        placed = json.loads(graph.draw(format="json0", prog=program))
        graph.close()
    return _read(placed, sizes)


def _read(placed: dict[str, Any], sizes: Sequence[Pair]) -> Layout:
    left, bottom, right, top = map(float, placed["bb"].split(","))

    def point(text: str) -> complex:
        x, y = map(float, text.split(",")[-2:])
        return complex(x - left, top - y)  # Graphviz's y runs upwards.

    centres = [point(box["pos"]) for box in placed["objects"]]
    corners = [(c.real - w / 2, c.imag - h / 2) for c, (w, h) in zip(centres, sizes, strict=True)]
    edges = sorted(placed.get("edges", ()), key=lambda edge: int(edge["id"]))
    routes = [_route(*map(point, edge["pos"].split())) for edge in edges]
    return Layout(right - left, top - bottom, corners, routes)


def _route(tip: complex, start: complex, *controls: complex) -> Route:
    """Graphviz gives an arrow's tip, then a cubic spline that ends at the base of its head."""
    base = controls[-1]
    wing = (tip - base) * 1j * math.tan(math.radians(23))
    return Route(f"M{_path(start)}C{_path(*controls)}", f"M{_path(tip, base + wing, base - wing)}Z")


def _path(*points: complex) -> str:
    return " ".join(f"{p.real:.1f},{p.imag:.1f}" for p in points)
