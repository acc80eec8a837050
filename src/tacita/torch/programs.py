"""The two circuits of a layer: its answers, and their gradient by the IR's reverse pass."""

from dataclasses import dataclass

from tacita.compiler import Compilation, Compiled, Query, Stack
from tacita.compiler.evidence import Evidence
from tacita.compiler.parameters import Parameters
from tacita.compiler.relaxations import SOFT_TESTS, Sigmoid
from tacita.ir import Value, differentiate
from tacita.ir.ops import Unary

EACH_ROW = "each row"
"""The one output of either circuit."""


class StraightThrough:
    """Hard tests with the gradient of `Sigmoid` ones. A gate still decides its state."""

    is_binary = True

    def weights(self, stack: Stack, evidence: Evidence, parameters: Parameters) -> Value:
        b, soft = stack.builder, Sigmoid().weights(stack, evidence, parameters)
        return b.add(stack.passed(), b.subtract(soft, b.apply(Unary.HOLD, soft)))


TESTS = {**SOFT_TESTS, "straight-through": StraightThrough(), "hard": None}


@dataclass(frozen=True)
class Programs:
    """Compilers for answers that are log Pr(e) and then each posterior, or with `log` its log."""

    log: bool

    def forward(self, query: Query) -> Compiled:
        compilation = Compilation(query)
        return compilation.finish({EACH_ROW: self._answers(compilation)})

    def backward(self, query: Query) -> Compiled:
        """The gradient by each row's reals and, as a total, by the parameters.

        The gradient by the answers follows the inputs among the reals.
        """
        compilation = Compilation(query)
        b, answers = compilation.builder, self._answers(compilation)
        evidence, parameters = compilation.parts.evidence, compilation.parts.parameters
        reals: list[Value] = []
        for position, place in evidence.layout.places.items():
            # A reading and the mark of its presence enter as two values.
            cuts = [place.start + 1] * (position in evidence.layout.continuous)
            starts, stops = [place.start, *cuts], [*cuts, place.stop]
            reals += map(evidence.slice, map(slice, starts, stops))
        blocks = [parameters.slice(block.place) for block in parameters.layout.blocks.values()]
        seeds = evidence.slice(evidence.layout.reserve(b.size(answers)))
        slopes = differentiate(b, {answers: seeds}, reals + blocks, over_rows=True)
        return compilation.finish(
            {EACH_ROW: b.concat(slopes[: len(reals)]) if reals else seeds},
            {"parameters": b.concat(slopes[len(reals) :])} if blocks else {},
        )

    def _answers(self, compilation: Compilation) -> Value:
        b, posteriors = compilation.builder, list(compilation.posteriors.values())
        if self.log:
            posteriors = [b.apply(Unary.LOG, posterior) for posterior in posteriors]
        return b.concat([compilation.log_evidence, *posteriors])
