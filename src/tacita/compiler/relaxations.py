"""Tests with a gradient: soft ones that a circuit can be asked for, and the one that trains."""

from dataclasses import dataclass

import numpy as np

from tacita.compiler.evidence import Evidence
from tacita.compiler.parameters import Parameters
from tacita.compiler.query import Relaxation
from tacita.compiler.stacks import LogStack, Stack
from tacita.ir import Value
from tacita.ir.ops import Unary

DAMPING = 0.3
"""The share of a sampled test's gradient that goes on into its belief. Along a chain of narrow
tests the whole of it explodes."""


@dataclass(frozen=True)
class Linear:
    """The weight of `above` is the belief itself, whatever the threshold, as in PyTAC."""

    is_binary = False

    def weights(self, stack: Stack, evidence: Evidence, parameters: Parameters) -> Value:
        return stack.belief()


@dataclass(frozen=True)
class Sigmoid:
    """The weight of `above` is σ(`sharpness` · (belief − threshold))."""

    sharpness: float = 16.0
    is_binary = False

    def weights(self, stack: Stack, evidence: Evidence, parameters: Parameters) -> Value:
        b = stack.builder
        score, threshold = compared(stack, parameters)
        gap = b.subtract(score, threshold)
        return b.apply(Unary.SIGMOID, b.multiply(gap, b.constant(self.sharpness)))


SOFT_TESTS: dict[str, Relaxation] = {"linear": Linear(), "sigmoid": Sigmoid()}


@dataclass(frozen=True)
class Controls:
    """What a caller supplies for one stack of `Sampled` tests.

    Attributes:
        noise: Where a row's reals hold a logistic draw, or 0, for each test.
        sharpness: Where the parameter vector holds 1 / width for each test.
    """

    stack: Stack
    noise: slice
    sharpness: slice


class Sampled:
    """Straight-through tests: each passes with probability σ((belief − threshold) / width).

    The weights stay exactly 0 or 1, so a network cannot come to rely on softness that it will
    lose, while the gradient is nearly that of the sigmoid. An instance serves one compilation.
    """

    is_binary = True

    def __init__(self) -> None:
        self.controls: list[Controls] = []

    def weights(self, stack: Stack, evidence: Evidence, parameters: Parameters) -> Value:
        b, size = stack.builder, stack.size
        controls = Controls(stack, evidence.layout.reserve(size), parameters.layout.reserve(size))
        self.controls.append(controls)
        score, threshold = compared(stack, parameters)
        if not is_logarithmic(stack, parameters):
            fixed = b.apply(Unary.HOLD, score)
            score = b.multiply(b.subtract(score, fixed), b.constant(DAMPING), onto=fixed)
        z = b.multiply(b.subtract(score, threshold), parameters.slice(controls.sharpness))
        held = b.apply(Unary.HOLD, z)
        # (2 + z² / 4)⁻² is close to the logistic density, and needs no exponential.
        root = b.multiply(b.multiply(held, held), b.constant(0.25), onto=b.constant([2] * size))
        slope = b.apply(Unary.INVERSE, b.multiply(root, root))
        passed = b.test(z, evidence.slice(controls.noise))
        return b.multiply(b.subtract(z, held), slope, onto=passed)


def is_logarithmic(stack: Stack, parameters: Parameters) -> bool:
    """Whether a stack is relaxed in logs, as the tiny beliefs of wide noisy nodes must be."""
    return isinstance(stack, LogStack) and not any(
        np.isinf(parameters.known(node, "log_odds")).any() for node in stack.nodes
    )


def compared(stack: Stack, parameters: Parameters) -> tuple[Value, Value]:
    """Two finite values whose difference says how clearly each test passes."""
    b = stack.builder
    if is_logarithmic(stack, parameters):
        return stack.margin(), b.constant(np.zeros(stack.size))
    return stack.belief(), b.apply(Unary.SIGMOID, stack.log_odds)
