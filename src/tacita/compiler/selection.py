"""Definition 1: each testing node tests its beliefs, and selects its CPT.

A test is a question of its own, on the part of the network that its evidence and the tested
variables need. Tests of one level depend only on lower levels, so each level runs as a stack.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from tacita.compiler.beliefs import Answer, Beliefs, root_alone
from tacita.compiler.factor import Factor
from tacita.compiler.noisy import Noisy, is_conjunction, passing_state
from tacita.compiler.parts import Parts
from tacita.compiler.relevance import Mask, Question, cpt_bit, nodes_in
from tacita.compiler.stacks import LogStack, Stack, WeightStack
from tacita.ir import Value

_BRANCH = -1
"""The variable that says which CPT is selected: `above`, then `below`."""


class Selection:
    """Plans the tests that the part of the network in `mask` needs, and later compiles them.

    Attributes:
        questions: What the tests will ask of the rest of the compiler.
        needed: The nodes whose CPTs `mask` and the tests depend on.
    """

    def __init__(self, parts: Parts, noisy: Noisy, mask: Mask) -> None:
        self._parts, self._noisy = parts, noisy
        self._graph, self._algebra, self._builder = parts.graph, parts.algebra, parts.builder
        self._branches: dict[int, Factor] = {}
        self._masks: dict[int, Mask] = {}
        graph, relevance = parts.graph, parts.relevance
        for x in reversed(range(len(graph.nodes))):
            if graph.nodes[x].is_testing and (parts.query.all_tests or mask & cpt_bit(x)):
                self._masks[x] = relevance.seen_by(x) | relevance.ancestry(self._tested(x))
                mask |= self._masks[x]
        self.needed = nodes_in(mask)
        noisy.plan_layers(self.needed)

        # The nodes that evidence reaches from below, other than through a settled variable.
        self._informed: set[int] = set()
        for x in reversed(range(len(graph.nodes))):
            if x in graph.findings or (x in self._informed and x not in graph.settled):
                self._informed.update(graph.parents[x])
        self._independent = cache(self._are_independent)
        self.questions = list(dict.fromkeys(q for x in self._masks for q in self._questions(x)))

    def run(self, answer: Answer) -> dict[Stack, Value]:
        """Compile the planned tests, given a way to answer `questions`. Returns their outcomes."""
        groups: dict[tuple[int, int], list[int]] = {}
        for x in reversed(self._masks):
            groups.setdefault((self._parts.relevance.level[x], self._log_sign(x)), []).append(x)
        beliefs = Beliefs(self._parts, answer)
        outcomes = {}
        for (_, sign), members in sorted(groups.items()):
            stack = self._stack(members, sign, beliefs)
            outcomes[stack] = self._decide(stack, members)
        return outcomes

    def branch(self, x: int, variable: int) -> Factor:
        """The weights of `above` and `below`, as two states of `variable`, for each tested row."""
        return self._branches[x].over((variable, *self._branches[x].variables[1:]))

    def candidates(self, x: int, variable: int) -> Factor:
        """The CPTs `above` and `below`, as two states of `variable`, without the parents cut."""
        algebra, graph, node = self._algebra, self._graph, self._graph.nodes[x]
        family = (*[graph.number[name] for name in node.parents], x)
        cut = dict.fromkeys(set(family) - {x, *graph.parents[x]}, 0)
        variables = (*graph.parents[x], x)
        shape = [graph.sizes[v] for v in variables]
        tables = []
        for name in ("above", "below"):
            table = self._parts.parameters.factor(node, name)
            table = table.over(family[-len(table.shape) :]).at(cut)
            tables.append(table.viewed(variables, np.broadcast_to(table.entries, shape)))
        return algebra.stack(tables, variable)

    def _tested(self, x: int) -> tuple[int, ...]:
        return self._graph.tested[x][:1] if x in self._graph.tested else self._graph.written[x]

    def _conjunction(self, x: int) -> int | None:
        """The wide binary noisy node that a gate tests, if its parents are all it depends on."""
        graph = self._graph
        if x not in graph.tested:
            return None
        h, _ = graph.tested[x]
        is_alone = h not in graph.findings and h not in self._informed
        if is_conjunction(graph.nodes[h]) and is_alone and self._independent(graph.parents[h]):
            return h
        return None

    def _are_independent(self, variables: tuple[int, ...]) -> bool:
        graph = self._graph
        return not any(graph.parents[v] or v in self._informed for v in graph.unsettled(variables))

    def _log_sign(self, x: int) -> int:
        """1 or −1 if a gate tests a stacked node for passing or for failing, and else 0."""
        h = self._conjunction(x)
        if h is None or not self._noisy.is_stacked(h):
            return 0
        sign = 1 if self._graph.tested[x][1] == passing_state(self._graph.nodes[h]) else -1
        # The log of a threshold this near to 1 rounds to 0.
        log_odds = sign * self._parts.parameters.known(self._graph.nodes[x], "log_odds")
        return 0 if 700 <= log_odds < np.inf else sign

    def _questions(self, x: int) -> Iterator[Question]:
        graph, h = self._graph, self._conjunction(x)
        if h is None:
            if unsettled := graph.unsettled(self._tested(x)):
                yield Question(unsettled, self._masks[x])
        elif sign := self._log_sign(x):
            threshold = sign * self._parts.parameters.known(graph.nodes[x], "log_odds")
            if self._parts.query.all_tests or threshold > 2:
                self._noisy.keep_exact(h)
        else:
            yield from map(root_alone, graph.unsettled(graph.parents[h]))

    def _stack(self, members: list[int], sign: int, beliefs: Beliefs) -> Stack:
        graph, algebra = self._graph, self._algebra
        nodes = [graph.nodes[x] for x in members]
        log_odds = [self._parts.parameters.value(node, "log_odds") for node in nodes]

        def gathered(factors: list[Factor]) -> Value:
            return algebra.dense(algebra.join(factors).over((0,)))

        if sign:
            logs = gathered([self._noisy.log_pass(graph.tested[x][0]) for x in members])
            return LogStack(self._builder, nodes, log_odds, logs, sign)
        pairs = []
        for x in members:
            if (h := self._conjunction(x)) is None:
                belief = beliefs.joint(self._tested(x), self._masks[x])
            else:
                parents = [beliefs.alone(p) for p in graph.parents[h]]
                belief = self._noisy.independent(graph.nodes[h], parents)
            pairs.append(beliefs.for_and_against(belief, graph.tested.get(x, (x, None))[1]))
        weights = gathered([pair[0] for pair in pairs]), gathered([pair[1] for pair in pairs])
        return WeightStack(self._builder, nodes, log_odds, weights)

    def _decide(self, stack: Stack, members: list[int]) -> Value:
        parts, b, relaxation = self._parts, self._builder, self._parts.query.relaxation
        above = (
            stack.passed()
            if relaxation is None
            else relaxation.weights(stack, parts.evidence, parts.parameters)
        )
        both = b.concat([above, b.complement(above)])
        entries = np.arange(2 * stack.size, dtype=np.int32).reshape(2, -1)
        for x, place in zip(members, stack.places, strict=True):
            rows = () if x in self._graph.tested else self._graph.written[x]
            index = entries[:, place].reshape(2, *[self._graph.sizes[v] for v in rows])
            self._branches[x] = Factor(both, (_BRANCH, *rows), index.shape, index)
            if x in self._graph.decided:
                parts.evidence.decisions[x] = self._decision(x)
        return above

    def _decision(self, x: int) -> Factor:
        """The indicator of a decided gate: just its branches, at the states that they pick."""
        node, branches = self._graph.nodes[x], self._branches[x]
        states = [node.cpt.parameters[name].argmax() for name in ("above", "below")]
        if states[0] == states[1]:
            return self._algebra.constant(np.arange(node.size) == states[0], (x,))
        index = np.full(node.size, -1, dtype=np.int32)
        index[states] = branches.entries
        return branches.viewed((x,), index)
