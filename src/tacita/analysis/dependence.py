"""Which evidence can reach a question: along the graph, or by tipping a test on the way."""

from collections.abc import Iterable, Iterator

from tacita.compiler import Query
from tacita.compiler.graph import Graph
from tacita.compiler.relevance import Mask, Relevance, evidence_bit, nodes_in


class Dependence:
    """The paths of influence in a query's network, once its gates are cut."""

    def __init__(self, query: Query) -> None:
        self._graph = Graph(query)
        self._relevance = Relevance(self._graph, query.network.scope)

    def seen_by(self, name: str) -> set[str]:
        """The variables whose evidence a testing node's test sees."""
        return self._names(self._relevance.seen_by(self._graph.number[name]))

    def seen_by_any(self) -> set[str]:
        mask = 0
        for x, node in enumerate(self._graph.nodes):
            mask |= self._relevance.seen_by(x) if node.is_testing else 0
        return self._names(mask)

    def affecting(self, targets: Iterable[str]) -> set[str]:
        """The variables whose evidence may change the targets' joint posterior.

        A posterior depends only on the factors that are connected to its variables. If one of
        them is selected by a test, then it depends on whatever that test's belief does.
        """
        graph, relevance = self._graph, self._relevance
        variables = tuple(graph.number[name] for name in targets)
        waiting = [(variables, relevance.evidence(graph.findings))]
        affecting, visited = 0, set[int]()
        everything = sum(map(evidence_bit, graph.findings))
        while waiting:
            variables, seen = waiting.pop()
            # A test sees all that the tests above it see, so they can add nothing either.
            if not seen & everything & ~affecting:
                continue
            for x, is_cpt in self._connected(variables, seen | relevance.ancestry(variables)):
                affecting |= seen & evidence_bit(x)
                if (
                    (is_cpt or x in graph.decided)
                    and graph.nodes[x].is_testing
                    and x not in visited
                ):
                    visited.add(x)
                    tested = graph.tested[x][:1] if x in graph.tested else graph.written[x]
                    waiting.append((tested, relevance.seen_by(x)))
        return self._names(affecting)

    def _connected(self, variables: tuple[int, ...], mask: Mask) -> Iterator[tuple[int, bool]]:
        """The nodes that a question reads, and for each whether it reads its CPT or its state."""
        graph = self._graph
        users: dict[int, list[int]] = {}
        for x in nodes_in(mask):
            for v in (*graph.parents[x], x):
                users.setdefault(v, []).append(x)
        waiting, reached, read = list(variables), set(variables), set[int]()
        while waiting:
            v = waiting.pop()
            yield v, False
            # A variable whose state is known joins nothing together.
            for x in () if v in graph.settled else set(users[v]) - read:
                read.add(x)
                yield x, True
                new = {*graph.parents[x], x} - reached
                reached |= new
                waiting += new

    def _names(self, mask: Mask) -> set[str]:
        """The variables whose evidence is in a mask."""
        return {self._graph.nodes[x].name for x in nodes_in(mask >> 1)}
