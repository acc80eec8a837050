"""A posterior as a function of one or two soft inputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tacita.analysis.events import Event
from tacita.analysis.structure import names_in
from tacita.arrays import Floats
from tacita.errors import DataError, ModelError
from tacita.inference import compile, select
from tacita.inference.arguments import Evidence, Target, joint
from tacita.model import Network
from tacita.pictures import palette
from tacita.plot.axes import colours, figure_of, literal, posterior_label, styled

MOST_POINTS = 4_000_000


def response(
    nets: Network | Mapping[str, Network],
    target: Target | Mapping[str, Any],
    inputs: Target | Mapping[str, Any],
    given: Evidence | None = None,
    *,
    points: int | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot a posterior against one soft input as curves, or against two as maps.

    An input runs from 0 to 1: that is the likelihood of its state, and each other state has 1
    less that. A bare variable, as target or input, stands for its last state. Where the evidence
    is impossible there is a gap.

    Args:
        nets: Networks to compare, by label. A lone testing network is shown beside the regular
            one that its tests select under `given` alone.
        points: How many values each input takes. By default 1,001 for one and 201 for two.
        ax: Where to draw curves, or the map of a single network.
    """
    if isinstance(nets, Network):
        is_testing = any(node.is_testing for node in nets)
        nets = {"regular": select(nets, given), "testing": nets} if is_testing else {"": nets}
    if not nets:
        raise DataError("There is no network to plot.")
    first = next(iter(nets.values()))
    wanted, varied = _states(first, target), _states(first, inputs)
    if len(varied) > 2:
        raise DataError(
            f"Plot against one or two inputs, not {len(varied)}. Fix the rest in `given`."
        )
    if points is None:
        points = 1001 if len(varied) == 1 else 201
    if points < 2 or points ** len(varied) > MOST_POINTS:
        raise DataError(
            f"Use from 2 points for each input to {MOST_POINTS:,} in all, not {points}."
        )
    if ax is not None and len(varied) == 2 and len(nets) > 1:
        raise DataError(
            "Each network's map needs axes of its own. Pass {label: network} with `ax`."
        )

    grid = np.linspace(0, 1, points)
    values = {name: _sweep(net, wanted, varied, given, grid) for name, net in nets.items()}
    inputs_named = [literal(f"soft evidence for {name}={state}") for name, state in varied.items()]
    if len(varied) == 1:
        return _curves(grid, values, inputs_named[0], posterior_label(wanted, True), ax)
    return _maps(grid, values, inputs_named, posterior_label(wanted, True), ax)


def _states(net: Network, named: Target | Mapping[str, Any]) -> dict[str, Any]:
    """The states that are named, or else the last of each variable."""
    if continuous := [name for name in names_in(net, named) if net[name].is_continuous]:
        raise ModelError(f"{continuous[0]!r} is continuous, so it can only be in `given`.")
    if isinstance(named, Mapping):
        return Event.of(net, named).states(net)
    return {name: net[name].states[-1] for name in joint(net, named)}


def _sweep(
    net: Network,
    target: Mapping[str, Any],
    inputs: Mapping[str, Any],
    given: Evidence | None,
    grid: Floats,
) -> Floats:
    """The posterior at each point of the grid. With two inputs, the first runs along rows."""
    event, varied = Event.of(net, target), Event.of(net, inputs)
    columns = np.meshgrid(*[grid] * len(inputs))
    data = {
        name: np.where(np.arange(net[name].size) == code, x.reshape(-1, 1), 1 - x.reshape(-1, 1))
        for name, code, x in zip(varied.names, varied.codes, columns, strict=True)
    }
    posterior = compile(net, varied.names, [event.names], given)(data)[event.names]
    chosen: Floats = posterior.reshape(len(posterior), -1)[:, event.indicator(net)]
    return chosen.reshape(columns[0].shape)


def _curves(grid: Floats, values: dict[str, Floats], x: str, y: str, ax: Axes | None) -> Figure:
    ax = styled(ax)
    curves = zip(values.values(), colours(), strict=False)
    lines = [ax.plot(grid, curve, color=colour, linewidth=2)[0] for curve, colour in curves]
    ax.set(xlabel=x, ylabel=y, xlim=(0, 1))
    ax.grid(color=palette.TRACK)
    if any(values):
        ax.legend(lines, list(map(literal, values)), frameon=False)
    return figure_of(ax)


def _maps(
    grid: Floats, values: dict[str, Floats], inputs: list[str], colour: str, ax: Axes | None
) -> Figure:
    panels = [ax]
    if ax is None:
        size = 1 + 3.3 * len(values), 3.5
        made = pyplot.subplots(1, len(values), figsize=size, layout="constrained", squeeze=False)
        panels = list(made[1].flat)
    axes = [styled(panel) for panel in panels]
    known = np.ma.masked_invalid(list(values.values()))
    scale = {"vmin": known.min(), "vmax": known.max()} if known.count() else {}
    low, high = -grid[1] / 2, 1 + grid[1] / 2  # Each pixel is centred on its point.
    for panel, name, surface in zip(axes, values, known, strict=True):
        image = panel.imshow(
            surface, origin="lower", extent=(low, high, low, high), interpolation="nearest", **scale
        )
        panel.set(title=literal(name), xlabel=inputs[0], xlim=(0, 1), ylim=(0, 1))
    axes[0].set_ylabel(inputs[1])
    figure_of(axes[0]).colorbar(image, ax=axes, label=colour, shrink=0.85)
    return figure_of(axes[0])
