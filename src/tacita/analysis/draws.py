"""Draws each node from its CPT, for many samples at once, and never spells a structured CPT out."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tacita.analysis.frames import code_type
from tacita.arrays import Bools, Floats, Ints
from tacita.compiler import Finding
from tacita.jit import kernel
from tacita.model import (
    Function,
    Gaussian,
    Node,
    NoisyAnd,
    NoisyMax,
    NoisyOr,
    Selector,
    TestingCPT,
)

Columns: TypeAlias = dict[str, Any]
"""For each variable drawn so far, the position of its state in each sample, or its readings."""

Passed: TypeAlias = Mapping[str, Bools]
"""For each testing node, which of its tests select `above`."""

_CHUNK = 2**15
"""Samples drawn at a time, which keeps a node's work in cache."""
_SCANNED = 48
"""With more states than this, a binary search is quicker than trying each."""


class _Rows(NamedTuple):
    """Distributions over a node's states, which of them each sample has, and maybe exact logs."""

    table: Floats
    row: Ints
    logs: Floats | None = None


class Drawer:
    """Draws `count` samples of a network, a node at a time and parents first.

    Attributes:
        log_weights: The log-likelihood of the findings so far, for each sample.
    """

    def __init__(self, count: int, passed: Passed, random: np.random.Generator) -> None:
        self.columns: Columns = {}
        self.log_weights = np.zeros(count)
        self._count, self._passed, self._random = count, passed, random

    def draw(self, node: Node) -> None:
        if node.is_continuous:
            self.columns[node.name] = self._density(node).rvs(self._count, self._random)
        elif isinstance(node.cpt, Function | Selector):
            self.columns[node.name] = self._determined(node).astype(code_type(node))
        else:
            rows = self._rows(node)
            self._draw_from(node, rows.table, rows.row)

    def observe(self, node: Node, finding: Finding) -> None:
        """Draw a node in proportion to a finding's likelihood, and weigh each sample by it."""
        if node.is_continuous:
            self.log_weights += self._density(node).logpdf(finding)
            return
        likelihood = np.arange(node.size) == finding if isinstance(finding, int) else finding
        with np.errstate(divide="ignore"):
            log_likelihood = np.log(np.asarray(likelihood, dtype=float))
            if isinstance(node.cpt, Function | Selector):
                self.draw(node)
                self.log_weights += log_likelihood[self.columns[node.name]]
                return
            rows = self._rows(node)
            logs = (np.log(rows.table) if rows.logs is None else rows.logs) + log_likelihood
        if isinstance(finding, int):
            self.log_weights += logs[:, finding][rows.row]
            self.columns[node.name] = np.full(self._count, finding, dtype=code_type(node))
            return
        totals = np.logaddexp.reduce(logs, axis=1)
        self.log_weights += totals[rows.row]
        self._draw_from(node, np.exp(logs - np.nan_to_num(totals)[:, None]), rows.row)

    def _draw_from(self, node: Node, table: Floats, index: Ints) -> None:
        table = np.require(table, requirements=["C", "W"])
        drawn = _inverse_cdf(table, index, self._random.random(self._count))
        self.columns[node.name] = drawn.astype(code_type(node))

    def _parent_state(self, node: Node) -> Ints:
        """The parents' joint state in each sample, numbered in C order."""
        index = np.zeros(self._count, dtype=np.int32)
        for parent, size in zip(node.parents, node.family.parent_shape, strict=True):
            index *= size
            index += self.columns[parent]
        return index

    def _density(self, node: Node) -> Any:
        return density(node, self._parent_state(node))

    def _determined(self, node: Node) -> Ints:
        if isinstance(node.cpt, Function):
            return node.cpt.codes.ravel()[self._parent_state(node)]
        choice, *candidates = (self.columns[parent] for parent in node.parents)
        return np.asarray(np.stack(candidates)[choice, np.arange(self._count)])

    def _rows(self, node: Node) -> _Rows:
        cpt = node.cpt
        if isinstance(cpt, NoisyOr | NoisyAnd):
            return self._conjunction(node, cpt)
        if isinstance(cpt, NoisyMax):
            return self._worst(node, cpt)
        if isinstance(cpt, TestingCPT):
            table = np.where(self._passed[node.name][..., None], cpt.above, cpt.below)
        else:
            table = cpt.table()
        if table.ndim == 1:
            return _Rows(table[None], np.zeros(self._count, dtype=np.int32))
        return _Rows(table.reshape(-1, node.size), self._parent_state(node))

    def _conjunction(self, node: Node, cpt: NoisyOr | NoisyAnd) -> _Rows:
        with np.errstate(divide="ignore"):
            if isinstance(cpt, NoisyAnd):
                passes, links = np.zeros(self._count), cpt.by_parent(cpt.log_passes)
            else:
                passes = np.full(self._count, np.log1p(-cpt.leak))
                links = list(np.log1p(-np.outer(cpt.strengths, [0, 1])))
            for parent, link in zip(node.parents, links, strict=True):
                passes += link.take(self.columns[parent])
            pair = [np.log(-np.expm1(passes) + 0.0), passes]
        logs = np.stack(pair if isinstance(cpt, NoisyAnd) else pair[::-1], axis=1)
        return _Rows(np.exp(logs), np.arange(self._count, dtype=np.int32), logs)

    def _worst(self, node: Node, cpt: NoisyMax) -> _Rows:
        order = cpt.severity(node.size)
        worst = cpt.leak[order]
        for parent, block in zip(node.parents, cpt.by_parent(cpt.strengths[:, order]), strict=True):
            drawn = block[self.columns[parent]]
            worst = np.cumsum(worst, axis=-1) * drawn + worst * (np.cumsum(drawn, axis=1) - drawn)
        return _Rows(worst[:, order], np.arange(self._count, dtype=np.int32))


def density(node: Node, parent_state: Any) -> Any:
    """A sensor's SciPy distribution, at one or more of its parents' joint states."""
    from scipy import stats

    mean, scale, *df = (values.ravel()[parent_state] for values in node.cpt.parameters.values())
    return stats.norm(mean, scale) if isinstance(node.cpt, Gaussian) else stats.t(*df, mean, scale)


def chunks(samples: int) -> Iterator[slice]:
    return (slice(start, min(start + _CHUNK, samples)) for start in range(0, samples, _CHUNK))


@kernel
def _inverse_cdf(table: Floats, index: Ints, uniforms: Floats) -> Ints:
    """For each sample, the state of its row of `table` that its uniform number falls in."""
    size = table.shape[1]
    # Dividing by the total puts exactly 1 after the last possible state, so no zero is drawn.
    below = np.empty_like(table)
    for row in range(len(table)):
        total = 0.0
        for state in range(size):
            total += table[row, state]
            below[row, state] = total
        for state in range(size):
            below[row, state] /= total
    drawn = np.empty(len(index), dtype=np.int32)
    if size > _SCANNED:
        for i in range(len(index)):
            drawn[i] = np.searchsorted(below[index[i]], uniforms[i], side="right")
        return drawn
    # Counting a state at a time has no branch to mispredict, and runs in vectors.
    drawn[:] = 0
    flat, width = below.ravel(), np.uint32(size)
    for state in range(size - 1):
        column = flat[state:]
        for i in range(len(index)):
            drawn[i] += column[np.uint32(index[i]) * width] <= uniforms[i]
    return drawn
