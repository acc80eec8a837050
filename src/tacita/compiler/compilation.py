"""Compiles a query, from the network to a verified program.

1. `graph` cuts gates and marks the settled variables, and `relevance` prunes.
2. `selection` finds the tests that matter, and the questions that they ask.
3. `families` lists the factors, and `solver` plans forests over them.
4. The tests are built level by level, and then the main question (Definition 2).

A single posterior is the main question itself. For several, each gets a *probe*, a factor of
ones over its variables: the derivative of Pr(e) by a probe is Pr(its variables, e), so one
reverse pass gives them all.
"""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tacita.compiler.evidence import InputLayout
from tacita.compiler.factor import Factor
from tacita.compiler.families import Families
from tacita.compiler.leaves import Leaf
from tacita.compiler.noisy import Noisy
from tacita.compiler.parameters import ParameterLayout
from tacita.compiler.parts import Parts
from tacita.compiler.query import Query
from tacita.compiler.relevance import Question, cpt_bit
from tacita.compiler.selection import Selection
from tacita.compiler.solver import Solver
from tacita.compiler.stacks import Stack
from tacita.errors import TooLarge
from tacita.ir import Program, Value, differentiate, ops, prune, verify
from tacita.memory import budget, check_budget

LOG_EVIDENCE = "log_evidence"


@dataclass(frozen=True)
class Compiled:
    """A program, and where its inputs and parameters go."""

    program: Program
    inputs: InputLayout
    parameters: ParameterLayout


class Compilation:
    """A query's answers as values in a builder, on which callers may build further.

    Creating one only plans, and raises if the query is too large or needs unknown parameters.
    Operations are written when an answer is first asked for.
    """

    def __init__(self, query: Query) -> None:
        self.parts = parts = Parts(query)
        self.builder = parts.builder
        self._outputs = {names: self._variables(names) for names in query.outputs}
        scopes = list(
            dict.fromkeys(filter(None, map(parts.graph.unsettled, self._outputs.values())))
        )
        evidence = parts.relevance.evidence(parts.graph.findings)
        mask = evidence | parts.relevance.ancestry({v for vs in self._outputs.values() for v in vs})

        noisy = Noisy(parts.graph, parts.algebra, parts.parameters, parts.evidence)
        self.selection = Selection(parts, noisy, mask)
        self.families = Families(parts, noisy, self.selection)
        for x in self.selection.needed:
            parts.parameters.check_known(parts.graph.nodes[x])

        questions = self.selection.questions
        self._probes = [self._probe(scope) for scope in scopes] if len(scopes) > 1 else []
        self._apart: list[Question] = []
        self._main = Question(scopes[0] if len(scopes) == 1 else (), mask)
        try:
            self._solver = Solver(parts, self.families, self._main, questions, self._probes)
        except TooLarge:
            if not self._probes or query.most_terms < math.inf:
                raise
            # Each posterior alone prunes more than all of them together can.
            self._apart = [Question(s, evidence | parts.relevance.ancestry(s)) for s in scopes]
            self._probes, self._main = [], Question((), evidence)
            self._solver = Solver(parts, self.families, self._main, questions + self._apart)

    @cached_property
    def tests(self) -> Mapping[Stack, Value]:
        """Each stack of tests, with the weight that it gives to `above`."""
        return self.selection.run(self._solver.answer)

    @cached_property
    def total(self) -> Factor:
        """Pr(e) in the selected network, up to the factor's shift, once its entries are summed."""
        _ = self.tests  # The main question reads the CPTs that they select.
        return self._solver.main()

    @cached_property
    def log_evidence(self) -> Value:
        return self.parts.algebra.log_total(self.total)

    @cached_property
    def posteriors(self) -> Mapping[tuple[str, ...], Value]:
        """For each output, its posterior in C order. It means nothing in an impossible row."""
        joints = {self._main.variables: self.total} | self._derivatives()
        joints |= {question.variables: self._solver.answer(question) for question in self._apart}
        return {names: self._posterior(vs, joints) for names, vs in self._outputs.items()}

    def finish(
        self,
        outputs: Mapping[Hashable, Value] | None = None,
        totals: Mapping[Hashable, Value] | None = None,
    ) -> Compiled:
        """The verified program for some values of each row, and some of the whole call."""
        program = self.builder.finish(outputs, totals)
        if self.parts.query.rows > 1:
            program = prune(program)
        verify(program)
        return Compiled(program, self.parts.evidence.layout, self.parts.parameters.layout)

    def _variables(self, names: tuple[str, ...]) -> tuple[int, ...]:
        query = self.parts.query
        entries = math.prod((query.network[name].size for name in names), start=1.0)
        check_budget(24 * entries, budget(query.memory), f"The joint of {len(names)} variables")
        return tuple(self.parts.graph.number[name] for name in names)

    def _probe(self, scope: tuple[int, ...]) -> Leaf:
        graph = self.parts.graph
        shape = tuple(graph.sizes[v] for v in scope)

        def build() -> Factor:
            size = math.prod(shape)
            return Factor(self.builder.emit(ops.Constant(size, np.ones(size))), scope, shape)

        # A probe is constant, but the derivative by it is not, so it is placed as if it varied.
        return Leaf(-1, scope, cpt_bit(len(graph.nodes)), True, build)

    def _derivatives(self) -> dict[tuple[int, ...], Factor]:
        if not self._probes:
            return {}
        b, factors = self.builder, [probe.factor for probe in self._probes]
        seeds = {self.parts.algebra.dense(self.total): b.constant(1)}
        held = set(self.tests.values())
        slopes = differentiate(b, seeds, [factor.value for factor in factors], held=held)
        pairs = zip(factors, slopes, strict=True)
        return {f.variables: Factor(slope, f.variables, f.shape) for f, slope in pairs}

    def _posterior(
        self, variables: tuple[int, ...], joints: Mapping[tuple[int, ...], Factor]
    ) -> Value:
        scope = self.parts.graph.unsettled(variables)
        joint = self.parts.with_settled([joints[scope]] if scope else [], variables)
        weights = self.parts.algebra.dense(joint)
        return self.builder.normalise(weights) if scope else weights


def compile_query(query: Query) -> Compiled:
    """The circuit whose outputs are `LOG_EVIDENCE` and each of `query.outputs`."""
    compilation = Compilation(query)
    outputs: dict[Hashable, Value] = {LOG_EVIDENCE: compilation.log_evidence}
    outputs.update(compilation.posteriors.items())
    return compilation.finish(outputs)
