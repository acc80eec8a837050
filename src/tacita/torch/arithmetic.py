"""What the machine asks of a kind of number, and the parts that both kinds share."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from tacita.ir.ops import Unary
from tacita.torch.contractions import Contraction

N = TypeVar("N")


class Arithmetic(Protocol[N]):
    """Operations on vectors of numbers, held as float64 tensors with axes (entries, rows)."""

    def load(self, x: Tensor) -> N: ...

    def truth(self, x: Tensor) -> N:
        """1 where booleans are true, and else 0."""

    def store(self, x: N) -> Tensor: ...

    def moved(self, x: N, move: Callable[[Tensor], Tensor]) -> N:
        """`x` after a function that only copies entries, or puts zeros."""

    def concat(self, parts: Sequence[N]) -> N:
        """Vectors with equally many rows, end to end."""

    def add(self, a: N, b: N, maximise: bool = False) -> N: ...

    def contract(self, step: Contraction, a: N, b: N) -> N: ...

    def scatter(self, a: N, places: Tensor, size: int, over_rows: bool) -> N:
        """`out[places[j, row], row] += a[j, row]`."""

    def apply(self, function: Unary, a: N) -> N: ...

    def aligned(self, parts: Sequence[N], together: bool) -> list[Tensor]:
        """Floats in the same ratios as `parts`, entry by entry or for whole rows `together`."""


FUNCTIONS: dict[Unary, Callable[[Tensor], Tensor]] = {
    Unary.INVERSE: lambda x: x.reciprocal().masked_fill_(x == 0, 0),
    Unary.EXP: torch.exp,
    Unary.LOG: torch.log,
    Unary.EXPM1: torch.expm1,
    Unary.LOG1P: torch.log1p,
    Unary.SIGMOID: lambda x: x.clamp(-80, 80).sigmoid_(),
    Unary.LOG_SIGMOID: logsigmoid,
    Unary.RESCALING: lambda x: torch.frexp(x)[1].neg_().double().exp2_(),
    Unary.LOG_GAMMA: torch.lgamma,
    Unary.DIGAMMA: torch.digamma,
}
