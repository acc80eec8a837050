"""Signed numbers with a float for an exponent, so that nothing underflows or overflows.

Logarithms would hold the range too, but neither signs nor every digit, and a tie needs them all.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor

from tacita.ir.ops import FARTHEST, Unary
from tacita.torch.arithmetic import FUNCTIONS
from tacita.torch.contractions import Contraction, collect

_OF_ZERO = -1e300
"""The exponent of 0, which loses to every other when numbers are aligned."""
_LOG_2 = math.log(2)


class Split(NamedTuple):
    """The numbers `mantissa * 2**exponent`."""

    mantissa: Tensor
    exponent: Tensor

    def at(self, exponent: Tensor) -> Tensor:
        """The mantissas for larger exponents. The factor stays above 0, so an infinity stays."""
        return self.mantissa * (self.exponent - exponent).clamp_(min=-1000).exp2_()


def _split(x: Tensor, exponent: Tensor | float = 0.0) -> Split:
    mantissa, more = torch.frexp(x)
    return Split(mantissa, (more.double() + exponent).masked_fill_(x == 0, _OF_ZERO))


def _collected(terms: Split, places: Tensor, size: int, maximise: bool, over_rows: bool) -> Split:
    if over_rows:
        places = places.expand_as(terms.mantissa).reshape(-1, 1)
        terms = Split(*(part.reshape(-1, 1) for part in terms))
    top = collect(terms.exponent, places, size, True, _OF_ZERO)
    aligned = terms.at(top.gather(0, places.expand_as(terms.mantissa)))
    return _split(collect(aligned, places, size, maximise), top)


class Wide:
    """The `Arithmetic` of `Split` numbers."""

    def load(self, x: Tensor) -> Split:
        return _split(x)

    def truth(self, x: Tensor) -> Split:
        return _split(x.double())

    def store(self, x: Split) -> Tensor:
        # In two steps, since the largest and the smallest floats need factors beyond the range.
        exponent = x.exponent.clamp(-2000, 2000)
        half = (exponent / 2).floor_()
        return x.mantissa * half.exp2() * (exponent - half).exp2_()

    def moved(self, x: Split, move: Callable[[Tensor], Tensor]) -> Split:
        mantissa = move(x.mantissa)
        return Split(mantissa, move(x.exponent).masked_fill(mantissa == 0, _OF_ZERO))

    def concat(self, parts: Sequence[Split]) -> Split:
        return Split(*map(torch.cat, zip(*parts, strict=True)))

    def add(self, a: Split, b: Split, maximise: bool = False) -> Split:
        top = torch.maximum(a.exponent, b.exponent)
        return _split((torch.maximum if maximise else torch.add)(a.at(top), b.at(top)), top)

    def contract(self, step: Contraction, a: Split, b: Split) -> Split:
        op, terms = step.op, step.listed
        products = Split(
            a.mantissa.index_select(0, terms.a) * b.mantissa.index_select(0, terms.b),
            a.exponent.index_select(0, terms.a) + b.exponent.index_select(0, terms.b),
        )
        return _collected(products, terms.out[:, None], op.size, op.maximise, op.over_rows)

    def scatter(self, a: Split, places: Tensor, size: int, over_rows: bool) -> Split:
        return _collected(a, places, size, False, over_rows)

    def apply(self, function: Unary, a: Split) -> Split:
        exponent = a.exponent.masked_fill(a.mantissa == 0, 0)
        if function in (Unary.INVERSE, Unary.RESCALING):
            return _split(FUNCTIONS[function](a.mantissa), -exponent)
        x = self.store(a)
        if function == Unary.LOG:
            # Near 1 the two terms would cancel.
            far = a.mantissa.log() + exponent * _LOG_2
            return _split(torch.where(exponent.abs() < 1000, x.log(), far))
        if function == Unary.EXP:
            is_far = (x.abs() > 700) & x.isfinite()
            x = torch.where(is_far, x.clamp(-FARTHEST, FARTHEST), x)
            rest = torch.where(is_far, x.remainder(_LOG_2), x)
            return _split(rest.exp(), torch.where(is_far, ((x - rest) / _LOG_2).round(), 0))
        result = _split(FUNCTIONS[function](x))
        if function in (Unary.EXPM1, Unary.LOG1P):
            is_tiny = exponent < -1000
            return Split(*(torch.where(is_tiny, *pair) for pair in zip(a, result, strict=True)))
        return result

    def aligned(self, parts: Sequence[Split], together: bool) -> list[Tensor]:
        top = reduce(torch.maximum, [part.exponent for part in parts])
        return [part.at(top.amax(0, keepdim=True) if together else top) for part in parts]
