"""Drawings of networks, CPTs and circuits. Graphviz places the boxes, and we paint them as SVG."""

from tacita.pictures.drawing import draw
from tacita.pictures.picture import Picture

__all__ = ["Picture", "draw"]
