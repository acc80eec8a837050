"""What a fit returns."""

from dataclasses import dataclass, field

import numpy as np

from tacita.arrays import Bools
from tacita.learning.objective import Point
from tacita.learning.rows import total
from tacita.learning.training import Training
from tacita.model import Network


class UnusedRowsWarning(UserWarning):
    """Some rows could not be trained on. The `Fit` counts them."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained network, and how training went. Every figure is measured with hard tests.

    Attributes:
        loss: In nats for a row: −log Pr(row), or with a target −log Pr(label | inputs). For soft
            labels it is their divergence from the posterior.
        history: The objective as the winning start went along: the loss, with smoothing. Under
            EM it never rises.
        validation_loss, validation_history: The loss on the validation rows, if there were any.
        rows: How many rows were trained on.
        unlabelled_rows, impossible_rows: How many were not, for having no label, or for having
            probability zero under the known entries.
        unlearned: By node and by array, such as "values" or "below", a mask of the free entries
            that the data says nothing about.
        interrupted: Whether Ctrl-C ended training, in which case `unlearned` is not worked out.
    """

    network: Network
    loss: float
    history: list[float] = field(repr=False)
    validation_loss: float | None
    validation_history: list[float] = field(repr=False)
    rows: int
    unlabelled_rows: int
    impossible_rows: int
    unlearned: dict[str, dict[str, Bools]] = field(repr=False)
    interrupted: bool

    def __str__(self) -> str:
        lines = [f"Loss: {self.loss:.6g} nats a row, on {self.rows:,} rows."]
        if self.validation_loss is not None:
            lines.append(f"Validation loss: {self.validation_loss:.6g}.")
        if self.unlabelled_rows:
            lines.append(f"Rows with no label: {self.unlabelled_rows:,}.")
        if self.impossible_rows:
            lines.append(f"Impossible rows: {self.impossible_rows:,}.")
        if self.unlearned:
            counts = [f"{name} ({count:,})" for name, count in self.unlearned_counts.items()]
            rest = f" and {len(counts) - 12:,} more nodes" if len(counts) > 12 else ""
            lines.append(f"Entries that the data never reached: {', '.join(counts[:12])}{rest}.")
        if self.interrupted:
            lines.append("Training was interrupted. This is the best network so far.")
        return "\n".join(lines)

    @property
    def unlearned_counts(self) -> dict[str, int]:
        """How many entries of each node are `unlearned`."""
        return {
            name: sum(int(mask.sum()) for mask in masks.values())
            for name, masks in self.unlearned.items()
        }


def unreached(training: Training, point: Point) -> Bools:
    """A mask over the vector of the free entries on which the loss does not depend.

    The gradient also vanishes at an optimum, so it is taken at a random point nearby.
    """
    unknowns, whole = training.unknowns, training.whole
    places, thresholds = unknowns.links.places, unknowns.places("log_odds")
    nearby = point.vector + 0.02 * (training.starts.random(training.rng) - point.vector)
    nearby[thresholds] = point.vector[thresholds]
    slopes = unknowns.pull_back(nearby, whole.at(nearby, slopes=True).sums)
    slopes[unknowns.segments["real"]] *= training.starts.gains[unknowns.segments["real"]]
    reached = training.pulled | (np.abs(slopes) > 1e-14 * point.all_weight)
    rows = unknowns.segments["rows"]
    reached[rows] = np.bincount(unknowns.row_of, reached[rows])[unknowns.row_of] > 0

    mask = np.zeros(unknowns.layout.size, dtype=bool)
    mask[places], mask[thresholds] = ~reached, True
    if training.has_tests:
        parameters = whole.parameters(point.vector)
        mask[total(training.sample.rows, training.thresholds.informed, parameters)] = False
    return mask


def neutral(training: Training, point: Point, mask: Bools) -> Point:
    """The point without the random start's traces in the entries that the data never reached.

    Such a row is uniform, but a row of `below` copies `above`, so that the node does not test
    there. An array that was relearned from nothing stays as it was.
    """
    unknowns, vector = training.unknowns, point.vector.copy()
    rows, links = unknowns.places("rows"), unknowns.links
    uniform = (links.shares / np.diff(links.starts))[unknowns.row_of]
    vector[rows] = np.where(mask[rows], uniform, vector[rows])
    for (cpt, name), block in unknowns.layout.blocks.items():
        idle, old = mask[block.place], cpt.parameters[name].ravel()
        above = unknowns.layout.blocks.get((cpt, "above"))
        if idle.all() and not np.isnan(old).any():
            vector[block.place] = old
        elif name == "below" and above is not None and above.free.shape == block.free.shape:
            is_open = (idle.reshape(block.free.shape) & above.free).all(axis=-1, keepdims=True)
            copied = np.broadcast_to(is_open, block.free.shape).ravel()
            vector[block.place][copied] = vector[above.place][copied]
    if np.array_equal(vector, point.vector):
        return point
    tidied = training.whole.at(vector)
    # An entry with no gradient can still decide a test.
    is_same = tidied.plain <= point.plain + 1e-9 and tidied.impossible <= point.impossible
    return tidied if is_same else point


def by_node(training: Training, mask: Bools) -> dict[str, dict[str, Bools]]:
    masks: dict[str, dict[str, Bools]] = {}
    users = training.unknowns.net.cpts
    for (cpt, name), block in training.unknowns.layout.blocks.items():
        for node in users[cpt] if mask[block.place].any() else ():
            masks.setdefault(node.name, {})[name] = mask[block.place].reshape(block.free.shape)
    return masks
