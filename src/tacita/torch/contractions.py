"""Contractions of (entries, rows) tensors. An operand with one row stands for every row."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from tacita.ir import ops
from tacita.ir.patterns import Strided

_REUSE = 4
"""Terms for each entry read or written, beyond which a matrix product beats a sum of products."""
_CACHED = 2**15
"""Products that a CPU forms at once."""


class Listed(NamedTuple):
    """A pattern's terms in the order of their outputs, and where each output's terms start."""

    out: Tensor
    a: Tensor
    b: Tensor
    starts: Tensor


@dataclass(frozen=True)
class Contraction:
    """One `Contract` on one device, without its `onto`."""

    op: ops.Contract
    device: torch.device

    @cached_property
    def listed(self) -> Listed:
        terms = self.op.pattern.listed()
        order = np.argsort(terms.out, kind="stable")
        roles = [terms.out[order], terms.a[order], terms.b[order]]
        roles.append(np.searchsorted(roles[0], np.arange(self.op.size)))
        return Listed(*(torch.tensor(x, dtype=torch.int64, device=self.device) for x in roles))

    @cached_property
    def most_terms(self) -> int:
        """The most terms that one output sums in one row."""
        pattern = self.op.pattern
        if isinstance(pattern, Strided):
            return pattern.count // self.op.size
        return int(np.bincount(pattern.out).max(initial=0))

    @cached_property
    def _box(self) -> Strided | None:
        return _tidied(self.op.pattern) if isinstance(self.op.pattern, Strided) else None

    def __call__(self, a: Tensor, b: Tensor) -> Tensor:
        if self._box is not None:
            return self._dense(self._box, a.contiguous(), b.contiguous())
        terms = self.listed
        if a.shape[1] != b.shape[1] and not self.op.maximise:
            # One side is the same in every row, so this is a sparse matrix times a dense one.
            sides = [(a, terms.a), (b, terms.b)]
            (matrix, entries), (dense, picks) = sorted(sides, key=lambda side: side[0].shape[1])
            weights = matrix[:, 0].index_select(0, entries)
            out = embedding_bag(picks, dense, terms.starts, mode="sum", per_sample_weights=weights)
            return out.sum(1, keepdim=True) if self.op.over_rows else out
        if self.op.maximise:
            products = a.index_select(0, terms.a) * b.index_select(0, terms.b)
            return collect(products, terms.out, self.op.size, maximise=True)
        rows = max(a.shape[1], b.shape[1])
        out = a.new_zeros(self.op.size, 1 if self.op.over_rows else rows)
        block = max(1, _CACHED // rows if a.is_cpu else len(terms.out))
        for places, i, j in zip(*(role.split(block) for role in terms[:3]), strict=True):
            products = a.index_select(0, i).mul_(b.index_select(0, j))
            if self.op.over_rows:
                products = products.sum(1, keepdim=True)
            out.index_add_(0, places, products)
        return out

    def _dense(self, box: Strided, a: Tensor, b: Tensor) -> Tensor:
        op, rows = self.op, len(box.shape)
        left, right = _spread(a, box.shape, box.a), _spread(b, box.shape, box.b)
        kept = [axis for axis, stride in enumerate(box.out) if stride]
        summed = list(range(len(kept), rows + op.over_rows))
        is_matrix = a.shape[1] == 1 or b.shape[1] == 1 or op.over_rows
        is_reused = box.count > _REUSE * (len(a) + len(b) + op.size)
        if summed and not op.maximise and (is_reused or (is_matrix and min(len(a), len(b)) > 1)):
            axes = list(range(rows + 1))
            out = torch.einsum(left, axes, right, axes, kept + [rows] * (not op.over_rows))
            out = out[..., None] if op.over_rows else out
        else:
            out = left * right
            if summed:
                out = out.amax(summed) if op.maximise else out.sum(summed)
                out = out[..., None] if op.over_rows else out
        return out.expand(*box.shape[: len(kept)], -1).reshape(op.size, -1)


def collect(terms: Tensor, places: Tensor, size: int, maximise: bool, start: float = 0) -> Tensor:
    """For each of `size` places, the sum or the largest of `start` and the terms that go there.

    `places` has an entry for each term, or one for each term and row.
    """
    out = terms.new_full((size, terms.shape[1]), start)
    if places.ndim == 1 and not maximise:
        return out.index_add_(0, places, terms)
    places = places.reshape(len(terms), -1).expand_as(terms) if len(terms) else terms.long()
    return out.scatter_reduce_(0, places, terms, "amax" if maximise else "sum")


def _spread(x: Tensor, shape: tuple[int, ...], strides: tuple[int, ...]) -> Tensor:
    """A view of an operand with the box's axes and then the rows. Absent axes have length 1."""
    rows = x.shape[1]
    lengths = [length if stride else 1 for length, stride in zip(shape, strides, strict=True)]
    return x.as_strided((*lengths, rows), (*(stride * rows for stride in strides), 1))


def _tidied(box: Strided) -> Strided:
    """The same terms over the fewest axes: the output's in C order, and then the summed ones."""
    axes = [axis for axis in zip(box.out, box.a, box.b, box.shape, strict=True) if axis[3] > 1]
    merged: list[tuple[int, ...]] = []
    for *strides, length in sorted(axes, reverse=True):
        if merged and merged[-1][:3] == tuple(stride * length for stride in strides):
            length *= merged.pop()[3]
        merged.append((*strides, length))
    out, a, b, shape = (tuple(axis[role] for axis in merged) for role in range(4))
    return Strided(shape, out, a, b)
