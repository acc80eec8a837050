"""How the loss fell during training."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tacita.errors import DataError
from tacita.pictures import palette
from tacita.plot.axes import colours, figure_of, literal, styled

if TYPE_CHECKING:
    from tacita.learning import Fit


def history(fits: "Fit | Mapping[str, Fit]", *, ax: Axes | None = None) -> Figure:
    """Plot the history of a fit, or of several by label. Validation losses are dashed.

    The scale is logarithmic if the losses are positive and span more than a factor of 30.
    """
    labelled = fits if isinstance(fits, Mapping) else {"": fits}
    if not labelled or not all(hasattr(fit, "history") for fit in labelled.values()):
        raise DataError("Pass what tacita.fit returns, or a mapping from labels to such results.")
    ax = styled(ax)
    lines, names, losses = [], [], []
    for (name, fit), colour in zip(labelled.items(), colours(), strict=False):
        curves = ("training", fit.history, "-"), ("validation", fit.validation_history, "--")
        for kind, curve, dashes in curves:
            if curve:
                marker = "o" if len(curve) <= 30 else ""  # A fit by counting has a single point.
                lines += ax.plot(curve, dashes, color=colour, linewidth=2, marker=marker, ms=4)
                names.append(literal(f"{name}, {kind}" if name else kind))
                losses += curve
    if losses and 0 < 30 * min(losses) < max(losses):
        ax.set_yscale("log")
    ax.set(xlabel="step", ylabel="loss, in nats a row")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.grid(color=palette.TRACK)
    if len(lines) > 1:
        ax.legend(lines, names, frameon=False)
    return figure_of(ax)
