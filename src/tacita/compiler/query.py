"""What the compiler is asked for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

from tacita.arrays import Bools, Floats
from tacita.ir import Value
from tacita.model import CPT, Network

if TYPE_CHECKING:
    from tacita.compiler.evidence import Evidence
    from tacita.compiler.parameters import Parameters
    from tacita.compiler.stacks import Stack

Kind: TypeAlias = Literal["observed", "optional", "soft"]
"""What an input holds: always a state, a state or a gap, or reals (likelihoods or a reading)."""

Finding: TypeAlias = int | Floats | float
"""A state's code, a likelihood, or a continuous reading."""

Free: TypeAlias = Mapping[CPT, Mapping[str, Bools]]
"""For some CPTs, a mask over some of their `parameters`."""


class Relaxation(Protocol):
    """Replaces hard tests by something with a gradient."""

    @property
    def is_binary(self) -> bool:
        """Whether the weights are still exactly 0 or 1, so that a gate still decides its state."""

    def weights(self, stack: "Stack", evidence: "Evidence", parameters: "Parameters") -> Value:
        """The weight of `above` for each test in a stack."""


@dataclass(frozen=True)
class Query:
    """A family of questions that one circuit answers.

    Attributes:
        inputs: The evidence that varies by row, in the order of the columns of codes.
        given: The evidence that is the same in every row.
        outputs: The joint posteriors wanted.
        free: The entries that each call supplies. All others are folded, dropped or merged.
        all_tests: Run every test, also those that no output depends on.
        rows: How many rows are expected, which sets the effort spent on making them fast.
        memory: The budget in bytes, by default half of the machine's.
        most_terms: Raise `TooLarge` for a plan with more dense multiply-adds a row than this.
        device: Where PyTorch runs the circuit, or None for our own engine.
    """

    network: Network
    inputs: Mapping[str, Kind] = field(default_factory=dict)
    given: Mapping[str, Finding] = field(default_factory=dict)
    outputs: tuple[tuple[str, ...], ...] = ()
    free: Free = field(default_factory=dict)
    relaxation: Relaxation | None = None
    all_tests: bool = False
    rows: int = 1
    memory: int | None = None
    most_terms: float = math.inf
    device: Any = None
