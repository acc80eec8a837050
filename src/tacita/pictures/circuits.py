"""A circuit as the paper draws it: inputs at the bottom, feeding adders, multipliers and tests."""

from typing import NamedTuple

from tacita.errors import TooLarge
from tacita.inference import Circuit
from tacita.ir.scalar import Unit
from tacita.pictures import palette
from tacita.pictures.canvas import FONT_SIZE, Canvas
from tacita.pictures.layout import Edge, Pair, layered
from tacita.pictures.picture import Picture
from tacita.pictures.text import label, number, text_width

MOST_UNITS = 400

_HEIGHT = 26
_SYMBOLS = {"adder": "+", "multiplier": "×"}
_TOOLTIPS = {"test": "1 if the grey arrow brings at least as much as the purple one, and else 0"}
_COLOURS = {  # The fill, and then the border.
    "input": (palette.EVIDENCE_TINT, palette.EVIDENCE),
    "constant": (palette.HEADER, palette.RULE),
    "adder": (palette.BELIEF_TINT, palette.BELIEF),
    "multiplier": (palette.PAPER, palette.EDGE),
    "test": (palette.TESTING_SHADE, palette.TESTING),
    "function": (palette.PAPER, palette.EDGE),
    "output": (palette.BELIEF_TINT, palette.BELIEF),
}


class _Shape(NamedTuple):
    kind: str
    text: str

    @property
    def size(self) -> Pair:
        width = _HEIGHT if self.kind in _SYMBOLS else text_width(self.text, FONT_SIZE) + 14
        return max(width, _HEIGHT), _HEIGHT


def draw_circuit(circuit: Circuit) -> Picture:
    expanded = circuit.units()
    if len(expanded) > MOST_UNITS:
        raise TooLarge(
            f"The circuit has {len(expanded):,} units, and a drawing holds at most {MOST_UNITS}. "
            "Compile a query with fewer inputs and outputs, or print the circuit for its cost."
        )
    shapes, edges, thresholds = _graph(expanded.nodes, expanded.outputs)
    layout = layered([shape.size for shape in shapes], edges, "BT", gap=12, ranks=22)
    canvas = Canvas()
    for i, route in enumerate(layout.routes):
        canvas.arrow(route, palette.TESTING if i in thresholds else palette.EDGE)
    for shape, corner in zip(shapes, layout.corners, strict=True):
        (width, height), (fill, border) = shape.size, _COLOURS[shape.kind]
        is_round = shape.kind in _SYMBOLS
        group = canvas.group(*corner, f"unit {shape.kind}", _TOOLTIPS.get(shape.kind))
        group.box(0, 0, width, height, fill, rx=height / 2 if is_round else 5, stroke=border)
        group.text(width / 2, height / 2, shape.text, "middle", size=17 if is_round else FONT_SIZE)
    return canvas.finish(layout.width, layout.height, "Circuit")


def _graph(nodes: list[Unit], outputs: dict[str, int]) -> tuple[list[_Shape], list[Edge], set[int]]:
    """The shapes, the edges, and which of the edges bring a test its second operand."""
    shapes: list[_Shape] = []
    edges: list[Edge] = []
    places: dict[int, int] = {}
    thresholds = set()

    def add(shape: _Shape, operands: tuple[int, ...]) -> int:
        # A constant is drawn anew for each use, which saves the longest edges.
        tails = [places[i] if i in places else add(_shape(nodes[i]), ()) for i in operands]
        edges.extend((tail, len(shapes)) for tail in tails)
        shapes.append(shape)
        return len(shapes) - 1

    for i, unit in enumerate(nodes):
        if unit.kind != "constant":
            places[i] = add(_shape(unit), unit.operands)
        if unit.kind == "test":
            thresholds.add(len(edges) - 1)
    for name, i in outputs.items():
        add(_Shape("output", label(name if name == "log_evidence" else f"Pr({name})")), (i,))
    return shapes, edges, thresholds


def _shape(unit: Unit) -> _Shape:
    if unit.value is not None:
        return _Shape(unit.kind, number(unit.value))
    if unit.kind == "function":
        return _Shape(unit.kind, "1 / x" if unit.label == "inverse" else str(unit.label))
    return _Shape(unit.kind, label(unit.label or _SYMBOLS.get(unit.kind, "≥")))
