"""Builds an SVG document from boxes, lines and text. The XML library escapes every label."""

import math
from typing import Literal
from xml.etree import ElementTree

from tacita.pictures import palette
from tacita.pictures.layout import Route
from tacita.pictures.picture import Picture
from tacita.pictures.text import label, text_width

FONT_SIZE = 12

_FONTS = "Helvetica, Arial, 'Liberation Sans', sans-serif"
_MARGIN = 14
_NOTE_HEIGHT = 28


class Canvas:
    """A group of shapes. Coordinates run right and down from its top left corner."""

    def __init__(self, element: ElementTree.Element | None = None) -> None:
        self._element = ElementTree.Element("g") if element is None else element

    def add(self, tag: str, content: str | None = None, /, **attributes: str | float) -> "Canvas":
        written = {
            name.rstrip("_").replace("_", "-"): x if isinstance(x, str) else f"{round(x, 2):g}"
            for name, x in attributes.items()
        }
        element = ElementTree.SubElement(self._element, tag, written)
        element.text = content
        return Canvas(element)

    def group(self, x: float, y: float, kind: str, tooltip: str | None = None) -> "Canvas":
        """A canvas whose corner is at (x, y). `kind` is its class, for those who restyle it."""
        group = self.add("g", transform=f"translate({x:.1f} {y:.1f})", class_=kind)
        if tooltip is not None:
            group.add("title", label(tooltip, most=1000))
        return group

    def box(
        self, x: float, y: float, width: float, height: float, fill: str, **style: str | float
    ) -> None:
        self.add("rect", x=x, y=y, width=width, height=height, fill=fill, **style)

    def line(
        self, x1: float, y1: float, x2: float, y2: float, stroke: str, width: float = 1
    ) -> None:
        self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, stroke_width=width)

    def text(
        self,
        x: float,
        middle: float,
        content: str,
        anchor: Literal["start", "middle", "end"] = "start",
        *,
        size: float = FONT_SIZE,
        fill: str = palette.INK,
        bold: bool = False,
    ) -> None:
        """One line, centred vertically on `middle`."""
        style = {"font_weight": "bold"} if bold else {}
        baseline = middle + 0.35 * size
        self.add(
            "text", content, x=x, y=baseline, font_size=size, fill=fill, text_anchor=anchor, **style
        )

    def arrow(self, route: Route, colour: str = palette.EDGE) -> None:
        edge = self.add("g", class_="edge")
        edge.add("path", d=route.line, fill="none", stroke=colour, stroke_width=1.5)
        edge.add("path", d=route.head, fill=colour)

    def finish(self, width: float, height: float, title: str, note: str | None = None) -> Picture:
        """The document, with a margin around the shapes and any note beneath them."""
        if note is not None:
            room = text_width(note, FONT_SIZE) + 20
            banner = self.group(0, height + _MARGIN, "note")
            banner.box(0, 0, room, _NOTE_HEIGHT, palette.HEADER, rx=6, stroke=palette.RULE)
            banner.text(10, _NOTE_HEIGHT / 2, note)
            width, height = max(width, room), height + _MARGIN + _NOTE_HEIGHT
        width, height = math.ceil(width + 2 * _MARGIN), math.ceil(height + 2 * _MARGIN)
        document = Canvas().add(
            "svg",
            xmlns="http://www.w3.org/2000/svg",
            width=str(width),
            height=str(height),
            viewBox=f"{-_MARGIN} {-_MARGIN} {width} {height}",
            font_family=_FONTS,
            style="max-width: 100%; height: auto",
        )
        document.add("title", label(title, most=200))
        document._element.extend(self._element)
        ElementTree.indent(document._element, space="")
        return Picture(
            ElementTree.tostring(document._element, "unicode") + "\n", width, height, note
        )
