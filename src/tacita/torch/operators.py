"""A layer's passes as PyTorch operators, which autograd and `torch.compile` treat as single steps.

A circuit chooses its arithmetic by the numbers that it meets, so it cannot be traced. Operators
take only tensors and plain values, hence the handle.
"""

import math
from typing import Any

import torch
from torch import Tensor

from tacita.torch.passes import Mode, Passes


@torch.library.custom_op("tacita::answers", mutates_args=())
def answers(
    codes: Tensor,
    reals: Tensor,
    numbers: Tensor,
    width: int,
    handle: str,
    forms: str,
    training: bool,
    log: bool,
) -> Tensor:
    """(rows, `width`) answers, in the type of `reals`."""
    return Passes.named(handle).forward(codes, reals, numbers, Mode(forms, training, log))


@torch.library.custom_op("tacita::gradients", mutates_args=())
def gradients(
    codes: Tensor,
    reals: Tensor,
    numbers: Tensor,
    seeds: Tensor,
    handle: str,
    forms: str,
    training: bool,
    log: bool,
) -> tuple[Tensor, Tensor]:
    """The gradients by `reals` and `numbers`."""
    return Passes.named(handle).backward(codes, reals, numbers, seeds, Mode(forms, training, log))


@answers.register_fake
def _answers_shape(codes: Tensor, reals: Tensor, numbers: Tensor, width: int, *_: Any) -> Tensor:
    return reals.new_empty(reals.shape[0], width)


@gradients.register_fake
def _gradients_shape(codes: Tensor, reals: Tensor, numbers: Tensor, *_: Any) -> tuple[Tensor, ...]:
    return reals.new_empty(reals.shape), numbers.new_empty(numbers.shape)


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    codes, reals, numbers, _, *ctx.settings = inputs
    ctx.save_for_backward(codes, reals, numbers, output[:, :1] == -math.inf)
    ctx.passes = Passes.named(ctx.settings[0])  # The graph may outlive its layer.


def _backward(ctx: Any, seeds: Tensor) -> tuple[Tensor | None, ...]:
    *inputs, is_impossible = ctx.saved_tensors
    # An impossible row's answers are NaN, which must not spread to the shared parameters.
    by_reals, by_numbers = gradients(*inputs, seeds.masked_fill(is_impossible, 0), *ctx.settings)
    return None, by_reals, by_numbers, *[None] * (1 + len(ctx.settings))


answers.register_autograd(_backward, setup_context=_remember)
