"""What a first pass learns about a table, before anything is compiled for it."""

from dataclasses import dataclass

import numpy as np

from tacita.arrays import Floats, Ints
from tacita.compiler import Kind
from tacita.learning.chunks import Chunk


@dataclass(frozen=True)
class Survey:
    """Sums over the usable rows, which add up across chunks.

    Attributes:
        seen, gaps, soft: For each input, how many chunks have a value for it, have a gap in it,
            and hold it as reals.
        row_bytes: What the rows take when encoded.
    """

    rows: int
    weight: float
    unlabelled: int
    soft_labels: int
    row_bytes: int
    seen: Ints
    gaps: Ints
    soft: Ints

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    @property
    def kinds(self) -> list[Kind]:
        pairs = zip(self.soft, self.gaps, strict=True)
        return ["soft" if soft else "optional" if gap else "observed" for soft, gap in pairs]


def survey(chunk: Chunk) -> Survey:
    return Survey(
        rows=chunk.rows,
        weight=float(chunk.weights.sum()),
        unlabelled=chunk.unlabelled,
        soft_labels=int(np.count_nonzero(chunk.entropies)),
        row_bytes=chunk.nbytes,
        seen=(chunk.codes.max(axis=1, initial=-1) >= 0).astype(int),
        gaps=(chunk.codes.min(axis=1, initial=0) < 0).astype(int),
        soft=np.bincount(np.array(list(chunk.soft), dtype=int), minlength=len(chunk.codes)),
    )


def quantiles(chunk: Chunk, position: int) -> Floats:
    """A sensor's readings at 0, 1, ... 100%, or a standard range if it has none."""
    readings = chunk.soft[position][:, 0]
    present = ~np.isnan(readings)
    if not present.any():
        return np.linspace(-1, 1, 101)
    levels, weights = np.linspace(0, 1, 101), chunk.weights[present]
    return np.asarray(
        np.quantile(readings[present], levels, weights=weights, method="inverted_cdf")
    )


def commonest(chunk: Chunk) -> Ints:
    """Each input's most frequent state among the first rows."""
    return np.array([np.bincount(np.maximum(c, 0)).argmax() for c in chunk.codes[:, :1024]], int)
