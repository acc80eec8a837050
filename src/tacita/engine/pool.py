"""Encodes patterns and tables of entries into the pool of indices that instructions point to."""

import math
from typing import NamedTuple

import numpy as np

from tacita.arrays import Ints
from tacita.engine.contractions import BLOCK
from tacita.engine.instructions import Opcode
from tacita.ir.patterns import Pattern, Strided, offsets
from tacita.jit import kernel

_LISTED = 256
"""A dense step with fewer terms runs faster as a list."""


class Loop(NamedTuple):
    """An encoded pattern, and how many entries of its result it writes."""

    opcode: Opcode
    at: int
    outputs: int


class Pool:
    def __init__(self) -> None:
        self._parts: list[Ints] = [np.zeros(0, dtype=np.int32)]
        self._size = 0
        self._loops: dict[tuple[Pattern, bool], Loop] = {}

    def loop(self, pattern: Pattern, size: int, swap: bool) -> Loop:
        """Encode a pattern once, however many steps use it. `swap` exchanges `a` and `b`."""
        if (pattern, swap) not in self._loops:
            self._loops[pattern, swap] = self._encode(pattern.swapped() if swap else pattern, size)
        return self._loops[pattern, swap]

    def entries(self, entries: Ints) -> int:
        return self._append(np.array([len(entries)]), entries)

    def indices(self) -> Ints:
        return np.concatenate(self._parts)

    def _encode(self, pattern: Pattern, size: int) -> Loop:
        if isinstance(pattern, Strided) and pattern.count >= _LISTED:
            tables = _loop_tables(pattern)
            at = self._append(np.array([len(table) for table in tables]), *tables)
            return Loop(Opcode.STRIDED, at, size)
        terms = pattern.listed()
        stream, outputs = _group_by_output(terms.out, terms.a, terms.b, size)
        return Loop(Opcode.TERMS, self._append(stream), outputs)

    def _append(self, *arrays: Ints) -> int:
        at = self._size
        self._parts += [array.astype(np.int32, copy=False).ravel() for array in arrays]
        self._size += sum(array.size for array in arrays)
        return at


def is_better_swapped(pattern: Strided) -> bool:
    """The inner loops hold `a` still: best for a block of outputs, and best if they adjoin."""

    def merit(held: tuple[int, ...]) -> tuple[int, int]:
        axes = zip(pattern.shape, pattern.out, held, strict=True)
        sharing = [(size, out) for size, out, stride in axes if out and not stride]
        reuse = math.prod(size for size, _ in sharing)
        return min(reuse, BLOCK), -min((out for _, out in sharing), default=0)

    return merit(pattern.b) > merit(pattern.a)


def _loop_tables(p: Strided) -> list[Ints]:
    def table(axes: list[int], *roles: tuple[int, ...]) -> Ints:
        shape = tuple(p.shape[i] for i in axes)
        return np.stack([offsets(shape, tuple(role[i] for i in axes)) for role in roles], axis=1)

    axes = sorted(range(len(p.shape)), key=lambda i: -max(p.a[i], p.out[i] * (not p.a[i])))
    summed = [i for i in axes if not p.out[i]]
    columns = [i for i in axes if p.out[i] and not p.a[i]]
    # The axes along which `b` stays put come last, so that it is reused while it is in cache.
    outer = sorted((i for i in axes if p.out[i] and p.a[i]), key=lambda i: not p.b[i])
    # Two outer loops keep the tables near the square root of the result's size.
    inner: list[int] = []
    while outer and math.prod(p.shape[i] for i in inner) < 2048:
        inner.insert(0, outer.pop())
    return [
        table(outer, p.a, p.b, p.out),
        table(inner, p.a, p.b, p.out),
        table(columns, p.b, p.out),
        table(summed, p.a, p.b),
    ]


@kernel
def _group_by_output(out: Ints, a: Ints, b: Ints, size: int) -> tuple[Ints, int]:
    counts = np.zeros(size, dtype=np.int64)
    for target in out:
        counts[target] += 1
    stream = np.empty(2 * len(out) + 2 * min(size, len(out)), dtype=np.int32)
    at = outputs = 0
    for target in range(size):
        if counts[target]:
            stream[at], stream[at + 1] = target, counts[target]
            counts[target] = at + 2  # From here on: where this output's next term goes.
            at += 2 + 2 * stream[at + 1]
            outputs += 1
    for term in range(len(out)):
        place = counts[out[term]]
        stream[place], stream[place + 1] = a[term], b[term]
        counts[out[term]] += 2
    return stream[:at], outputs
