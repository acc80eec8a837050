"""Ordinary floats, which refuse any step that could underflow or overflow.

PyTorch does not report underflow, and looking at every result would double the work. So each
vector carries bounds on its binary exponents, which a step derives from its operands' bounds.
Only when those come near the limit are the operands looked at, which tightens them again.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from tacita.ir.ops import Unary
from tacita.torch.arithmetic import FUNCTIONS
from tacita.torch.contractions import Contraction, collect

_LIMIT = 960
"""The largest exponent of a product, either way. It leaves room for a sum of 2**60 of them."""
_DIGITS = 53
"""How far below its terms a sum can cancel without being 0."""


class OutOfRange(Exception):
    """Ordinary floats might lose a number."""


@dataclass(slots=True)
class Bounded:
    """Floats of which the finite ones are 0, or between 2**low and 2**high in magnitude."""

    values: Tensor
    low: float = -math.inf
    high: float = math.inf

    def tighten(self) -> None:
        # The exponent of 0, of an infinity and of NaN is given as 0.
        low, high = torch.stack(torch.aminmax(torch.frexp(self.values)[1])).tolist()
        self.low, self.high = low - 1, high


def _products(*factors: Bounded) -> tuple[float, float]:
    """Bounds on products of an entry of each of `factors`, which are then known to be safe."""
    loosest_last = sorted(factors, key=lambda x: x.high - x.low)
    while True:
        low, high = sum(x.low for x in factors), sum(x.high for x in factors)
        if low > -_LIMIT and high < _LIMIT:
            return low, high
        if not loosest_last:
            raise OutOfRange
        loosest_last.pop().tighten()


class Plain:
    """The `Arithmetic` of `Bounded` floats."""

    def load(self, x: Tensor) -> Bounded:
        return Bounded(x)

    def truth(self, x: Tensor) -> Bounded:
        return Bounded(x.double(), 0, 0)

    def store(self, x: Bounded) -> Tensor:
        return x.values

    def moved(self, x: Bounded, move: Callable[[Tensor], Tensor]) -> Bounded:
        if x.high == math.inf and x.values.shape[1] == 1:
            x.tighten()  # A table is cheaper to look at than what each row takes from it.
        return Bounded(move(x.values), x.low, x.high)

    def concat(self, parts: Sequence[Bounded]) -> Bounded:
        values = torch.cat([part.values for part in parts])
        return Bounded(values, min(x.low for x in parts), max(x.high for x in parts))

    def add(self, a: Bounded, b: Bounded, maximise: bool = False) -> Bounded:
        lows, highs = zip(_products(a), _products(b), strict=True)
        values = torch.maximum(a.values, b.values) if maximise else a.values + b.values
        return Bounded(values, min(lows) - _DIGITS, max(highs) + 1)

    def contract(self, step: Contraction, a: Bounded, b: Bounded) -> Bounded:
        low, high = _products(a, b)
        values = step(a.values, b.values)
        rows = max(a.values.shape[1], b.values.shape[1]) if step.op.over_rows else 1
        return _sums(values, low, high, step.most_terms * rows)

    def scatter(self, a: Bounded, places: Tensor, size: int, over_rows: bool) -> Bounded:
        low, high = _products(a)
        terms = a.values.reshape(-1, 1) if over_rows else a.values
        values = collect(terms, places.ravel() if over_rows else places, size, False)
        return _sums(values, low, high, len(terms))

    def apply(self, function: Unary, a: Bounded) -> Bounded:
        if function in (Unary.INVERSE, Unary.RESCALING):
            low, high = _products(a)
            return Bounded(FUNCTIONS[function](a.values), min(-high - 1, 0), max(-low, 0))
        if function == Unary.EXP:
            power = a.values.nan_to_num(0, 0, 0).abs_().max().item() / math.log(2)
            if power >= _LIMIT:
                raise OutOfRange
            return Bounded(a.values.exp(), -power, power)
        return Bounded(FUNCTIONS[function](a.values))

    def aligned(self, parts: Sequence[Bounded], together: bool) -> list[Tensor]:
        return [part.values for part in parts]


def _sums(values: Tensor, low: float, high: float, terms: int) -> Bounded:
    return Bounded(values, low - _DIGITS * (terms > 1), high + math.log2(max(terms, 1)))
