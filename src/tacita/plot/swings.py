"""How far a posterior swings when the odds of one probability are scaled down and up.

One pass of slopes ranks every entry. The leading ones are then changed and the query is run
again, so the figures are exact even where a CPT is shared or a test tips.
"""

from typing import NamedTuple

import numpy as np

from tacita.analysis.changes import Change, Entry, Response, probabilities
from tacita.analysis.events import Event
from tacita.analysis.gradient import EVIDENCE_SLOPES
from tacita.analysis.slopes import Slopes
from tacita.analysis.structure import ancestry
from tacita.arrays import Floats
from tacita.inference.single import Findings
from tacita.model import Network
from tacita.pictures.text import number

TRIED_FOR_TESTS = 1000
"""How many entries of a testing network are tried: one with no slope can still tip a test."""


class Swing(NamedTuple):
    """The posterior with an entry `lowered`, and with it `raised` by the change `up`."""

    up: Change
    lowered: float
    raised: float

    @property
    def label(self) -> str:
        return f"{self.up.parameter} = {number(self.up.before)}"


def swings(
    net: Network, event: Event, found: Findings, factor: float, top: int
) -> tuple[float, list[Swing]]:
    """The posterior, and its `top` widest swings, with at most one for each row of a CPT."""
    response = Response(net, event, found, None)
    posterior, relevant = response.slopes.probability, ancestry(net, [*event.names, *found])
    count = max(3 * top, TRIED_FOR_TESTS * any(node.is_testing for node in net))
    tried = []
    for down, up in _leading(net, response.slopes, relevant, factor, count):
        ends = response.posterior(down), response.posterior(up)
        if (width := np.ptp([posterior, *ends])) > 1e-12:
            tried.append((width, up, ends))
    tried.sort(key=lambda swing: -swing[0])
    return posterior, [Swing(up.made_in(net), *ends) for _, up, ends in tried[:top]]


def _leading(
    net: Network, slopes: Slopes, relevant: set[str], factor: float, count: int
) -> list[tuple[Entry, Entry]]:
    """Entries lowered and raised, by their swing if tests kept their outcomes."""
    candidates = []
    for node in {node.cpt: node for node in net if node.name in relevant}.values():
        for array, before in probabilities(node).items():
            down, up = _scaled(before, 1 / factor), _scaled(before, factor)
            steps = np.array([down, up]) - before
            if node.cpt.domains[array] == "log_probability":
                steps /= np.where(before > 0, before, 1)  # Its slopes are by the logs.
            slope = slopes.of(node, array).ravel()
            growth = slopes.of(node, array, EVIDENCE_SLOPES).ravel()
            # For a shared CPT this is only a guess, and may overshoot any probability.
            moves = (slope * steps / np.maximum(1 + growth * steps, 1e-12)).clip(-1, 1)
            widths = np.where(down < up, np.abs(moves[1] - moves[0]).round(13), -1)
            rows = widths.reshape(-1, node.size if node.cpt.domains[array] == "rows" else 1)
            # A binary row's two entries tie. The last is the one that reads as "true".
            best = (np.arange(len(rows)) + 1) * rows.shape[1] - 1 - rows[:, ::-1].argmax(axis=1)
            for i in best[np.argsort(-widths[best])[:count]].tolist():
                if widths[i] >= 0:
                    ends = Entry(node, array, i, down[i]), Entry(node, array, i, up[i])
                    candidates.append((widths[i], ends))
    return [ends for _, ends in sorted(candidates, key=lambda pair: -pair[0])[:count]]


def _scaled(p: Floats, factor: float) -> Floats:
    """The probabilities whose odds are `factor` times as large. 0 and 1 stay as they are."""
    return p * factor / (p * factor + (1 - p))
