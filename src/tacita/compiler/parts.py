"""What every stage of one compilation works with."""

from collections.abc import Sequence

from tacita.compiler.algebra import Algebra
from tacita.compiler.evidence import Evidence
from tacita.compiler.factor import Factor
from tacita.compiler.graph import Graph
from tacita.compiler.parameters import Parameters
from tacita.compiler.query import Query
from tacita.compiler.relevance import Relevance
from tacita.ir import Builder
from tacita.memory import budget


class Parts:
    def __init__(self, query: Query) -> None:
        self.query = query
        self.graph = Graph(query)
        self.relevance = Relevance(self.graph, query.network.scope)
        self.builder = Builder()
        self.algebra = Algebra(self.builder, query.rows, budget(query.memory))
        self.parameters = Parameters(self.algebra, query.free)
        self.evidence = Evidence(query, self.graph, self.algebra)

    def with_settled(self, unsettled: Sequence[Factor], variables: tuple[int, ...]) -> Factor:
        """A joint over `variables`, in that order, from factors over the unsettled ones."""
        settled = [self.evidence.indicator(v) for v in variables if v in self.graph.settled]
        joint = self.algebra.product([*unsettled, *settled])
        return joint.viewed(variables, joint.arranged(variables))
