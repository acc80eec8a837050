"""What moves a posterior most: among the parameters, and among the findings."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tacita import analysis
from tacita.analysis.events import spelled
from tacita.analysis.influence import event_for
from tacita.errors import DataError
from tacita.inference.arguments import Evidence, Target, findings
from tacita.model import Network
from tacita.pictures import palette
from tacita.plot.axes import figure_of, posterior_label, rows_for
from tacita.plot.swings import swings

MOST_BARS = 200


def tornado(
    net: Network,
    target: Target | Mapping[str, Any],
    evidence: Evidence | None = None,
    *,
    factor: float = 2.0,
    top: int = 12,
    ax: Axes | None = None,
) -> Figure:
    """Plot the `top` probabilities that move a posterior most, the widest bar first.

    A bar spans the exact posteriors when one entry's odds are divided and multiplied by `factor`.
    The rest of its row keeps its proportions, and tests select anew. A bare variable as `target`
    stands for its most probable state.
    """
    _check(top)
    if not 1 < factor <= 1e6:
        raise DataError(f"The factor for the odds is over 1 and at most a million, not {factor!r}.")
    found = findings(net, evidence)
    event = event_for(net, target, found, None)
    posterior, widest = swings(net, event, found, factor, top)

    ax = rows_for([swing.label for swing in widest], ax)
    sides = {
        f"odds ÷ {factor:g}": (palette.EVIDENCE, [swing.lowered for swing in widest]),
        f"odds × {factor:g}": (palette.BELIEF, [swing.raised for swing in widest]),
    }
    for colour, ends in sides.values():
        moves = [end - posterior for end in ends]
        ax.barh(range(len(ends)), moves, 0.7, left=posterior, color=colour, alpha=0.85)
    ax.axvline(posterior, color=palette.INK, linewidth=1)
    ax.set_xlabel(f"{posterior_label(event.states(net), bool(found))}, now {posterior:.3g}")
    key = [Patch(color=colour, alpha=0.85, label=name) for name, (colour, _) in sides.items()]
    ax.legend(handles=key, frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    if not widest:
        ax.text(0.5, 0.5, "No single entry moves it.", ha="center", transform=ax.transAxes)
    return figure_of(ax)


def contributions(
    net: Network,
    target: Target | Mapping[str, Any],
    evidence: Evidence,
    *,
    top: int = 12,
    ax: Axes | None = None,
) -> Figure:
    """Plot how far each finding moves a posterior, given all the others, the largest first.

    See `tacita.contributions`. Only the `top` findings are drawn, and the title says so.
    """
    _check(top)
    if not (found := findings(net, evidence)):
        raise DataError("There are no findings to plot. Give evidence, like {'B': 'yes'}.")
    states = event_for(net, target, found, None).states(net)
    shown = analysis.contributions(net, states, evidence)[:top]

    ax = rows_for([spelled({part.variable: part.finding}) for part in shown], ax)
    changes = [0 if math.isnan(part.change) else part.change for part in shown]
    colours = [palette.BELIEF if change >= 0 else palette.EVIDENCE for change in changes]
    bars = ax.barh(range(len(shown)), changes, 0.7, color=colours)
    figures = ["undefined" if math.isnan(c.change) else f"{c.change:+.3f}" for c in shown]
    ax.bar_label(bars, figures, padding=4, fontsize=9)
    ax.axvline(0, color=palette.INK, linewidth=1)
    ax.margins(x=0.16)
    ax.set_xlabel(f"change in {posterior_label(states, True)} that the finding makes")
    if len(shown) < len(found):
        ax.set_title(f"The largest {len(shown)} of {len(found):,} findings", fontsize=10)
    return figure_of(ax)


def _check(top: int) -> None:
    if not isinstance(top, Integral) or not 1 <= top <= MOST_BARS:
        raise DataError(f"`top` is from 1 to {MOST_BARS} bars, not {top!r}.")
