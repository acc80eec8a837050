"""Multiplies factors and sums variables out, by writing operations."""

import dataclasses
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from tacita.arrays import Ints
from tacita.compiler.factor import Factor
from tacita.compiler.support import surviving_terms
from tacita.ir import Builder, Stage, Value, ops
from tacita.ir.ops import Unary
from tacita.ir.patterns import Pattern, Strided, Terms

_FALL = 256
"""Bits that a product may shrink by before it is rescaled. Float64 has 1,022 to spare."""
_SMALL = 2**12
"""Steps up to this many terms always have their zeros followed, and the outcome is remembered."""
_FOLLOWED = 2**28
"""Steps beyond this many terms are dense, whatever their zeros."""
_LISTED = 2**25
"""The most terms that the large steps list in all. After that, steps are dense."""
_TERM_BYTES = 160
"""Of the memory budget, for each listed term. It is copied several times on its way to run."""


@dataclass(frozen=True)
class _Support:
    index: Ints
    terms: Terms
    size: int


class Algebra:
    """Factor arithmetic for a circuit that expects `rows` rows, and must fit in `memory` bytes."""

    def __init__(self, builder: Builder, rows: int, memory: int) -> None:
        self.builder = builder
        # Following a term through takes as long as running it for some dozens of rows.
        self._followed = min(_FOLLOWED if rows >= 32 else 2**16, memory // 32)
        self._room = min(_LISTED, memory // _TERM_BYTES)
        self._supports: dict[tuple[object, ...], _Support | None] = {}
        self.one = self.constant(1.0, ())

    def constant(self, table: ArrayLike, variables: tuple[int, ...]) -> Factor:
        """A factor of known numbers, without its zeros and with equal numbers merged."""
        table = np.asarray(table, dtype=np.float64)
        values = np.unique(table)
        index = np.asarray(np.searchsorted(values, table), dtype=np.int32)
        if values[0] == 0:
            index -= 1
            values = values[len(values) > 1 :]
        return Factor(self.builder.constant(values), variables, table.shape, index, values == 1)

    def varies(self, factor: Factor) -> bool:
        return self.builder.stages[factor.value] == Stage.ROW

    def dense(self, factor: Factor, variables: Sequence[int] | None = None) -> Value:
        """A factor's numbers in C order over `variables`, zeros and all."""
        order = factor.variables if variables is None else tuple(variables)
        if factor.index is None and order == factor.variables:
            return factor.value
        return self.builder.take(factor.value, factor.arranged(order))

    def join(self, factors: Sequence[Factor]) -> Factor:
        """The entries of several unscaled factors end to end, as a factor with no variables yet."""
        starts: dict[Value, int] = {}
        ones, end = [], 0
        for factor in factors:
            if factor.value not in starts:
                size = self.builder.size(factor.value)
                starts[factor.value], end = end, end + size
                ones.append(np.zeros(size, dtype=bool) if factor.ones is None else factor.ones)
        parts = [factor.entries.ravel() for factor in factors]
        index = np.concatenate(parts)
        offsets = np.repeat([starts[f.value] for f in factors], list(map(len, parts)))
        index = np.where(index < 0, -1, index + offsets).astype(np.int32)
        return Factor(
            self.builder.concat(list(starts)), (), index.shape, index, np.concatenate(ones)
        )

    def stack(self, factors: Sequence[Factor], variable: int) -> Factor:
        """Unscaled factors over the same variables, as one with a new first axis."""
        joined, first = self.join(factors), factors[0]
        return joined.viewed((variable, *first.variables), joined.entries.reshape(-1, *first.shape))

    def product(self, factors: Sequence[Factor]) -> Factor:
        """The product of factors, with no variable summed out."""
        ordered = sorted(factors, key=lambda f: (f.size, self.varies(f))) or [self.one]
        return reduce(lambda x, y: self.contract(x, y, {*x.variables, *y.variables}), ordered)

    def marginal(self, x: Factor, keep: Collection[int], *, maximise: bool = False) -> Factor:
        if all(v in keep for v in x.variables):
            return x
        summed = [(v, size) for v, size in zip(x.variables, x.shape, strict=True) if v not in keep]
        variables, shape = zip(*summed, strict=True)
        ones = self.one.viewed(variables, np.broadcast_to(np.int32(0), shape))
        return self._contract(x, ones, keep, maximise)

    def contract(
        self, x: Factor, y: Factor, keep: Collection[int], *, maximise: bool = False
    ) -> Factor:
        """The product of two factors, summed or maximised over the variables not in `keep`."""
        x = self.marginal(x, {*keep, *y.variables}, maximise=maximise)
        y = self.marginal(y, {*keep, *x.variables}, maximise=maximise)
        if (self.varies(x), x.size) < (self.varies(y), y.size):
            x, y = y, x
        result = self._contract(x, y, keep, maximise)
        return self._rescaled(result) if result.fall > _FALL else result

    def log_total(self, factor: Factor) -> Value:
        """The log of the sum of a factor's entries, at its true scale."""
        b = self.builder
        logged = b.apply(Unary.LOG, b.sum(self.dense(factor)))
        return logged if factor.shift is None else b.subtract(logged, factor.shift)

    def _rescaled(self, factor: Factor) -> Factor:
        b = self.builder
        scale = b.apply(Unary.RESCALING, b.sum(factor.value, maximise=True))
        shift = self._add_shifts(factor.shift, b.apply(Unary.LOG, scale))
        value = b.multiply(factor.value, scale)
        return dataclasses.replace(factor, value=value, ones=None, shift=shift, fall=0.0)

    def _add_shifts(self, first: Value | None, second: Value | None) -> Value | None:
        if first is None or second is None:
            return second if first is None else first
        return self.builder.add(first, second)

    def _contract(self, x: Factor, y: Factor, keep: Collection[int], maximise: bool) -> Factor:
        """Contract factors that share every variable to be summed."""
        sizes = dict(zip(x.variables + y.variables, x.shape + y.shape, strict=True))
        shared = [v for v in x.variables if v in y.variables]
        batch, summed = [v for v in shared if v in keep], [v for v in shared if v not in keep]
        only_x = [v for v in x.variables if v not in shared]
        only_y = [v for v in y.variables if v not in shared]
        counts = [math.prod([sizes[v] for v in group]) for group in (batch, only_x, only_y, summed)]
        shift, fall = self._add_shifts(x.shift, y.shift), x.fall + y.fall

        support = None
        if (x.index is not None or y.index is not None) and math.prod(counts) <= self._followed:
            left = x.arranged(batch + only_x + summed).reshape(counts[0], counts[1], counts[3])
            right = y.arranged(batch + only_y + summed).reshape(counts[0], counts[2], counts[3])
            support = self._support(left, right, must_expand=x.index is not None and self.varies(x))

        pattern: Pattern
        if support is None:
            variables = tuple([v for v in x.variables if v in keep] + only_y)
            order = y.variables if y.index is None else tuple(batch + only_y + summed)
            pattern = _strided(sizes, variables, x.variables, order)
            a, b, index = self.dense(x), self.dense(y, order), None
            size = math.prod(counts[:3])
        else:
            variables, pattern, size = tuple(batch + only_x + only_y), support.terms, support.size
            a, b, index = x.value, y.value, support.index.reshape([sizes[v] for v in variables])
            if (alias := _alias(x, y, support)) is not None:
                source, entries = alias
                index = np.asarray(entries[index])
                return Factor(source.value, variables, index.shape, index, source.ones, shift, fall)
            if size == index.size:
                index = None
        value = self.builder.emit(ops.Contract(size, a, b, pattern, maximise=maximise))
        return Factor(
            value, variables, tuple([sizes[v] for v in variables]), index, None, shift, fall
        )

    def _support(self, x: Ints, y: Ints, must_expand: bool) -> _Support | None:
        """The terms that survive, unless a dense step would be about as cheap."""
        dense = x.size * y.shape[1]
        if dense <= _SMALL:
            key = x.shape, x.tobytes(), y.tobytes()
            if key not in self._supports:
                self._supports[key] = _follow(x, y, dense)
            return self._supports[key]
        # A matrix product runs about twice as fast as the same terms in a list.
        is_product = min(x.shape[2], max(x.shape[1], y.shape[1])) >= 6
        worth = dense * (0.5 if is_product else 0.9) + 2 * x.size * must_expand
        support = _follow(x, y, int(min(worth, dense, self._room)))
        self._room -= 0 if support is None else support.terms.count
        return support


def _follow(x: Ints, y: Ints, room: int) -> _Support | None:
    x, y = (np.require(index, np.int32, ["C", "W"]) for index in (x, y))
    index, out, a, b, size = surviving_terms(x, y, room)
    return None if size < 0 else _Support(index, Terms(out, a, b), size)


def _alias(x: Factor, y: Factor, support: _Support) -> tuple[Factor, Ints] | None:
    """If each output is one entry times 1: the operand they come from, and the entries (and −1)."""
    terms = support.terms
    if terms.count == support.size:
        for source, entries, other, weights in (x, terms.a, y, terms.b), (y, terms.b, x, terms.a):
            if not terms.count or (other.ones is not None and other.ones[weights].all()):
                return source, np.append(entries, np.int32(-1))
    return None


def _strided(sizes: dict[int, int], *layouts: tuple[int, ...]) -> Strided:
    """The dense pattern for a result and two operands, each in C order over its variables."""
    roles = []
    for layout in layouts:
        strides, stride = dict.fromkeys(sizes, 0), 1
        for v in reversed(layout):
            strides[v], stride = stride, stride * sizes[v]
        roles.append(tuple(strides.values()))
    return Strided(tuple(sizes.values()), *roles)
