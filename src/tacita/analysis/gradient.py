"""The circuit of a posterior's derivatives by every parameter, zeros included.

Pr(target, e) is linear in each factor, so its derivative by one is the product of all the others:
the message that reaches it on the way back down the forest. A zero can be dropped from every
message, since the derivative by that zero never reads it. Differentiating the whole circuit
instead would have to keep every zero, which is many times the work in a sparse network. So only
the few steps from the parameters to their factors are differentiated.
"""

import dataclasses
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np

from tacita.analysis.events import Event
from tacita.compiler import LOG_EVIDENCE, Compilation, Compiled, Free, Query
from tacita.compiler.factor import Factor
from tacita.compiler.leaves import Leaf
from tacita.compiler.messages import Messages
from tacita.compiler.relevance import Mask, cpt_bit
from tacita.compiler.solver import checked_forest, search
from tacita.compiler.tree import Forest
from tacita.ir import Value, differentiate, ops
from tacita.ir.ops import Unary
from tacita.model import Network, Table

PROBABILITY, POSTERIOR_SLOPES, EVIDENCE_SLOPES = "probability", "posterior", "evidence"
"""The outputs. Slopes are partial derivatives, laid out as the parameters are."""


@dataclass(frozen=True)
class GradientCompiler:
    """Compiles the slopes of one event's posterior. Equal compilers share their plans.

    Attributes:
        with_evidence: Also those of log Pr(e), by the factors that the posterior depends on.
    """

    event: Event
    with_evidence: bool

    def __call__(self, query: Query) -> Compiled:
        compilation = Compilation(
            dataclasses.replace(
                query,
                outputs=(self.event.names,),
                free=known_entries(query.network),
                rows=max(query.rows, _effort(query.network)),
            )
        )
        passes = _Passes(compilation, self.event)
        outputs: dict[Hashable, Value] = {
            LOG_EVIDENCE: passes.log_evidence,
            PROBABILITY: passes.probability,
        }
        if compilation.parts.parameters.layout.blocks:
            keys = (POSTERIOR_SLOPES, EVIDENCE_SLOPES)[: 1 + self.with_evidence]
            outputs.update((key, passes.slopes(key)) for key in keys)
        return _with_own_parameters(compilation.finish(outputs))


def known_entries(net: Network) -> Free:
    """Every known parameter but the thresholds."""
    return {
        cpt: {name: ~np.isnan(x) for name, x in cpt.parameters.items() if name != "log_odds"}
        for cpt in net.cpts
    }


def _effort(net: Network) -> int:
    """The rows to plan for. Following zeros through large steps repays itself in sparse tables."""
    tables = [cpt.values for cpt in net.cpts if isinstance(cpt, Table)]
    zeros = sum(table.size - np.count_nonzero(table) for table in tables)
    return 32 if 3 * zeros > sum(table.size for table in tables) else 1


class _Passes:
    """The pass toward the target, and on request a pass back from it.

    A pass back starts at one more leaf over the target's variables, which holds the derivative
    by their weights, and is switched on for that pass alone.
    """

    def __init__(self, compilation: Compilation, event: Event) -> None:
        self._parts = parts = compilation.parts
        b, graph, algebra = parts.builder, parts.graph, parts.algebra
        variables = tuple(graph.number[name] for name in event.names)
        self._mask = parts.relevance.evidence(graph.findings) | parts.relevance.ancestry(variables)
        self._leaves = compilation.families.leaves(self._mask)
        self._bits = {
            key: cpt_bit(len(graph.nodes) + i)
            for i, key in enumerate((POSTERIOR_SLOPES, EVIDENCE_SLOPES))
        }
        starts = [
            Leaf(-1, variables, bit, True, partial(self._start, key, variables))
            for key, bit in self._bits.items()
        ]
        ready, planner = search(parts, [*map(self._sparse, self._leaves), *starts], ())
        forest = checked_forest(parts, planner)
        self._held = set(compilation.tests.values())
        self._messages = Messages(forest, ready, algebra, True)

        root, self._connected = _tree_of(forest, len(self._leaves))
        joint = parts.with_settled(self._messages.at_leaf(len(self._leaves), self._mask), variables)
        apart = self._messages.at_roots(self._mask, [t for t in forest.roots if t != root])
        self.log_evidence = b.add(
            algebra.log_total(joint), algebra.log_total(algebra.product(apart))
        )

        weights, holds = algebra.dense(joint), event.indicator(parts.query.network)
        self._inverse, self._shift = b.apply(Unary.INVERSE, b.sum(weights)), joint.shift
        inside, outside = b.constant(holds), b.constant(~holds)
        posterior = b.multiply(weights, self._inverse)
        # The weight against is summed directly, so a posterior near 1 keeps its slopes.
        self.probability, against = (b.sum(b.multiply(posterior, x)) for x in (inside, outside))
        self._pulls = {
            POSTERIOR_SLOPES: b.subtract(
                b.multiply(inside, against), b.multiply(outside, self.probability)
            ),
            EVIDENCE_SLOPES: b.constant(np.ones(len(holds))),
        }

    def slopes(self, key: str) -> Value:
        parts, b = self._parts, self._parts.builder
        blocks = parts.parameters.layout.blocks.values()
        sources = [parts.parameters.slice(block.place) for block in blocks]
        seeds = {sources[0]: b.constant(np.zeros(b.size(sources[0])))}
        for i, leaf in enumerate(self._leaves):
            node = parts.graph.nodes[leaf.node]
            is_cpt = node.is_continuous or leaf.mask == cpt_bit(leaf.node)
            if i in self._connected and is_cpt and node.cpt.domains:
                factor = leaf.conditioned(parts).factor
                value, seed = parts.algebra.dense(factor), self._outside(i, factor, self._bits[key])
                seeds[value] = b.add(seeds[value], seed) if value in seeds else seed
        return b.concat(differentiate(b, seeds, sources, held=self._held))

    def _sparse(self, leaf: Leaf) -> Leaf:
        """A table's leaf as constants, which drop its zeros and merge its equal entries."""
        cpt = self._parts.graph.nodes[leaf.node].cpt
        if not isinstance(cpt, Table) or leaf.mask != cpt_bit(leaf.node):
            return leaf
        build = partial(self._parts.algebra.constant, cpt.values, leaf.scope)
        return dataclasses.replace(leaf, build=build)

    def _start(self, key: str, variables: tuple[int, ...]) -> Factor:
        value = self._parts.builder.multiply(self._pulls[key], self._inverse)
        return Factor(value, variables, tuple(self._parts.graph.sizes[v] for v in variables))

    def _outside(self, leaf: int, factor: Factor, start: Mask) -> Value:
        """The derivative by each entry of a leaf's factor, at its true scale."""
        b = self._parts.builder
        (message,) = self._messages.at_leaf(leaf, self._mask | start)
        # It is the same along the variables that no other factor has.
        private = tuple(v for v in factor.variables if v not in message.variables)
        index = np.expand_dims(message.entries, tuple(range(len(private))))
        index = message.viewed(private + message.variables, index).arranged(factor.variables)
        slopes = b.take(message.value, np.broadcast_to(index, factor.shape))
        if self._shift is None and message.shift is None:
            return slopes
        shifts = (b.constant(0) if x is None else x for x in (self._shift, message.shift))
        return b.multiply(slopes, b.apply(Unary.EXP, b.subtract(*shifts)))


def _tree_of(forest: Forest, leaf: int) -> tuple[int, set[int]]:
    """The root above a leaf, and all the nodes beneath that root."""
    for root in forest.roots:
        nodes = [root]
        for t in nodes:
            nodes += forest.children[t]
        if leaf in nodes:
            return root, set(nodes)
    raise AssertionError("every leaf is in a tree")


def _with_own_parameters(compiled: Compiled) -> Compiled:
    """The circuit with the CPTs' numbers built in, so that work on them alone is done once."""
    vector = compiled.parameters.vector()
    steps = tuple(
        ops.Constant(op.size, vector[op.start : op.start + op.size])
        if isinstance(op, ops.Parameter)
        else op
        for op in compiled.program.ops
    )
    return dataclasses.replace(compiled, program=dataclasses.replace(compiled.program, ops=steps))
