"""A factor that is known by its scope before it is built, so that planning comes first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from tacita.compiler.factor import Factor
from tacita.compiler.parts import Parts
from tacita.compiler.relevance import Mask


@dataclass(frozen=True, eq=False)
class Leaf:
    """One factor of the network's product.

    Attributes:
        node: The node whose CPT or evidence it comes from, or −1.
        mask: The bit that puts it into a question.
        varies: Whether it depends on the row.
    """

    node: int
    scope: tuple[int, ...]
    mask: Mask
    varies: bool
    build: Callable[[], Factor]

    @cached_property
    def factor(self) -> Factor:
        return self.build()

    def conditioned(self, parts: Parts) -> "Leaf":
        """The same leaf at the states of its settled variables."""
        graph, evidence = parts.graph, parts.evidence
        settled = graph.settled.intersection(self.scope)
        if not settled:
            return self

        def build() -> Factor:
            factor = evidence.condition(self.factor)
            return factor.as_finding(graph.sizes[self.node]) if self.node in settled else factor

        varies = self.varies or any(map(evidence.varies, settled))
        return Leaf(self.node, graph.unsettled(self.scope), self.mask, varies, build)
