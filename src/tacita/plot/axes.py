"""The look that the plots share, set on their own axes and never in Matplotlib's settings."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tacita.analysis.events import spelled
from tacita.pictures import palette
from tacita.pictures.text import label, text_width


def styled(ax: Axes | None, height: float = 3.6, width: float = 6.4) -> Axes:
    """The given axes, or those of a new figure with a size in inches."""
    if ax is None:
        _, ax = pyplot.subplots(figsize=(width, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(palette.EDGE)
    ax.tick_params(color=palette.EDGE, labelsize=9)
    ax.set_axisbelow(True)
    return ax


def colours() -> Iterator[str]:
    """Colours for curves. The second is that of testing, which is plotted after regular."""
    return itertools.cycle((palette.EVIDENCE, palette.TESTING, palette.BELIEF, palette.FAINT))


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def literal(text: object, most: int = 70) -> str:
    r"""A label in which dollar signs are not read as mathematics.

    >>> print(literal("$5 to $9"))
    \$5 to \$9
    """
    return label(text, most).replace("$", r"\$")


def posterior_label(states: Mapping[str, Any], is_conditional: bool) -> str:
    return literal(f"Pr({spelled(states)}{' | evidence' * is_conditional})")


def rows_for(names: Sequence[str], ax: Axes | None) -> Axes:
    """Axes for horizontal bars, with the first name at the top."""
    labels = [literal(name, most=100) for name in names]
    margin = max((text_width(text, 9) for text in labels), default=0) / 72
    ax = styled(ax, height=1.3 + 0.3 * max(len(names), 2), width=5.5 + margin)
    ax.set_yticks(range(len(names)), labels)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x", color=palette.TRACK)
    ax.use_sticky_edges = False
    return ax
