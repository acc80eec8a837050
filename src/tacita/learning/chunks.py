"""Training rows in the form that circuits take, a bounded run of them at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.data import Batch, CellError, open_source
from tacita.errors import DataError
from tacita.model import Gaussian, Network, Node

CHUNK_ROWS = 4096
"""Sums run over chunks of this many rows, in order, so threads do not change their bits."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """Rows that training can use.

    Attributes:
        codes: (inputs, rows), in the narrowest type that holds them.
        soft: Likelihoods and readings by input position, as in a `Batch`.
        labels: (rows, states of all targets): a distribution for each, or zeros if it has none.
        weights: Positive.
        unlabelled: How many rows were left out for having no label.
    """

    codes: Ints
    soft: dict[int, Floats]
    labels: Floats
    weights: Floats
    unlabelled: int = 0

    @property
    def rows(self) -> int:
        return len(self.weights)

    @property
    def nbytes(self) -> int:
        return sum(a.nbytes for a in (self.codes, self.labels, self.weights, *self.soft.values()))

    @cached_property
    def codes_by_row(self) -> Ints:
        """The codes as (rows, inputs), from which a minibatch is quick to draw."""
        return np.ascontiguousarray(self.codes.T)

    @cached_property
    def entropies(self) -> Floats:
        """The entropy of each row's labels, which no network's loss can get below."""
        logs = np.log(np.where(self.labels > 0, self.labels, 1))
        return np.asarray(-(self.labels * logs).sum(axis=1))

    def take(self, rows: slice | Ints, weights: Floats | None = None) -> "Chunk":
        soft = {position: values[rows] for position, values in self.soft.items()}
        weights = self.weights[rows] if weights is None else weights
        return Chunk(self.codes[:, rows], soft, self.labels[rows], weights)

    def pieces(self) -> Iterator["Chunk"]:
        if self.rows <= CHUNK_ROWS:
            yield self
            return
        for start in range(0, self.rows, CHUNK_ROWS):
            yield self.take(slice(start, start + CHUNK_ROWS))

    @staticmethod
    def joined(chunks: Sequence["Chunk"]) -> "Chunk":
        """Some chunks as one, in which equal rows of a few states are merged by weight."""
        widths = {i: values.shape[1] for chunk in chunks for i, values in chunk.soft.items()}
        whole = Chunk(
            np.concatenate([chunk.codes for chunk in chunks], axis=1),
            {i: np.concatenate([c._likelihoods(i, n) for c in chunks]) for i, n in widths.items()},
            np.concatenate([chunk.labels for chunk in chunks]),
            np.concatenate([chunk.weights for chunk in chunks]),
        )
        if whole.soft or len(whole.codes) > 64:
            return whole
        cells = np.hstack([whole.codes_by_row.view(np.uint8), whole.labels.view(np.uint8)])
        keys = cells.view(f"V{cells.shape[1]}").ravel()
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        return whole.take(first, np.bincount(group, whole.weights).astype(np.float64))

    def _likelihoods(self, position: int, states: int) -> Floats:
        if position in self.soft:
            return self.soft[position]
        codes = self.codes[position]
        return np.where(codes[:, None] < 0, 1.0, _one_hot(codes, states))


@dataclass(frozen=True, eq=False)
class Columns:
    """What to read from a table. It can be pickled, and so sent to where the table is.

    Attributes:
        nodes: The inputs and the targets, in the order of the columns of `Codes`.
        weights: The name of a column, a number for each row, or None.
    """

    nodes: Sequence[Node]
    targets: tuple[str, ...] = ()
    weights: Any = None

    def chunks(self, data: Any) -> list[Callable[[], Chunk]]:
        """For each chunk of a frame, a mapping or `Codes`, a function that checks and reads it."""
        source = open_source(data, self.nodes)
        weights = self._weights(data, source.rows)

        def reader(start: int) -> Callable[[], Chunk]:
            stop = min(start + CHUNK_ROWS, source.rows)
            return lambda: self._chunk(source.batch(start, stop), weights(start, stop))

        return [reader(start) for start in range(0, source.rows, CHUNK_ROWS)]

    def _weights(self, data: Any, rows: int) -> Callable[[int, int], Floats]:
        if self.weights is None:
            return lambda start, stop: np.ones(stop - start)
        name = self.weights if isinstance(self.weights, str) else "weights"
        holder = data if isinstance(self.weights, str) else {name: self.weights}
        # Read as a sensor's column, the weights get its checks and its messages.
        source = open_source(holder, [Network().add(name, None, cpt=Gaussian())])
        if source.rows != rows:
            raise DataError(f"There are {source.rows:,} weights for {rows:,} rows. Give one a row.")

        def read(start: int, stop: int) -> Floats:
            weights = source.batch(start, stop).reals[0][:, 0]
            if len(bad := np.flatnonzero(~(weights >= 0))):
                cause = f"the weight is {weights[bad[0]]}. Give every row a number, 0 or more."
                raise CellError(name, start + int(bad[0]), cause)
            return weights

        return read

    def _chunk(self, batch: Batch, weights: Floats) -> Chunk:
        places = {node.name: i for i, node in enumerate(self.nodes)}
        inputs = [i for name, i in places.items() if name not in self.targets]
        labels = np.hstack(
            [np.zeros((batch.rows, 0)), *(self._labels(batch, places[t]) for t in self.targets)]
        )
        narrow = np.min_scalar_type(-max(1, *(node.size for node in self.nodes)))
        soft = {new: batch.reals[old] for new, old in enumerate(inputs) if old in batch.reals}
        chunk = Chunk(batch.codes[inputs].astype(narrow), soft, labels, weights)
        has_label = labels.any(axis=1) | (not self.targets)
        usable = has_label & (weights > 0)
        if usable.all():
            return chunk
        kept = chunk.take(np.flatnonzero(usable))
        return Chunk(kept.codes, kept.soft, kept.labels, kept.weights, int((~has_label).sum()))

    def _labels(self, batch: Batch, position: int) -> Floats:
        if position not in batch.reals:
            return _one_hot(batch.codes[position], self.nodes[position].size)
        labels = batch.reals[position]
        totals = labels.sum(axis=1, keepdims=True)
        is_missing = (totals == 0) | (batch.gaps[position] & (labels == 1).all(1, keepdims=True))
        return labels / np.where(is_missing, np.inf, totals)


def _one_hot(codes: Ints, states: int) -> Floats:
    return np.asarray(codes[:, None] == np.arange(states), dtype=np.float64)
