"""The circuits that training runs: a score for each row, and its gradient by the reverse pass.

A row's score is the log-probability of its labels given its inputs, plus, for generative
training, the log-probability of the inputs. With no target only the second part is there. Soft
labels add their entropy, so that a perfect prediction scores 0.
"""

import dataclasses
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tacita.arrays import Bools, Floats, Ints
from tacita.compiler import Compilation, Compiled, Query, Stack
from tacita.compiler.relaxations import Sampled, compared, is_logarithmic
from tacita.engine import Machine
from tacita.ir import Value, cost, differentiate
from tacita.ir.ops import Unary
from tacita.learning import sensors
from tacita.learning.chunks import Chunk

_FLOOR = 1e-6
"""Added to posteriors under sampled tests, so that a label which they rule out still pulls."""


class Circuit:
    """A program on the engine. A row's last reals are its labels, weight, entropy and noise."""

    def __init__(self, compiled: Compiled, labels: slice, memory: int | None) -> None:
        self.machine = Machine(compiled.program, memory)
        self.layout, self.labels = compiled.inputs, labels
        counts = cost(compiled.program)
        self._work = counts.multiply_adds + 8 * (counts.lookups + counts.steps) + 50
        self._overhead = 8 * counts.folded + 300_000

    def effort(self, rows: int) -> int:
        """Roughly what a call takes, in multiply-adds. Budgets count these, so seeds reproduce."""
        return rows * self._work + self._overhead

    def inputs(self, chunk: Chunk) -> tuple[int, Ints, Floats]:
        return chunk.rows, np.ascontiguousarray(chunk.codes, dtype=np.int32), self.reals(chunk)

    def reals(self, chunk: Chunk) -> Floats:
        reals, end = self.layout.reals(chunk.codes, chunk.soft), self.labels.stop
        reals[self.labels] = chunk.labels.T
        reals[end], reals[end + 1] = chunk.weights, chunk.entropies
        return reals


class Sums(Circuit):
    """A task that gives a chunk's totals, end to end."""

    def __call__(self, chunk: Chunk, parameters: Floats) -> Floats:
        nowhere = self.machine.allocate(0)
        parts = (self.machine.run(*self.inputs(c), nowhere, 0, parameters) for c in chunk.pieces())
        return sum(parts, next(parts))


class EachRow(Circuit):
    """Gives the outputs for a chunk's rows."""

    def __call__(self, chunk: Chunk, parameters: Floats) -> dict[Hashable, Floats]:
        parts = [self.machine(*self.inputs(piece), parameters) for piece in chunk.pieces()]
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


@dataclass(frozen=True)
class Tests:
    """A circuit's tests, end to end.

    Attributes:
        places: Where each test's threshold lies in the vector, or −1 if it is known.
        of_neurons: Whether it tests the log of a noisy-and whose links are being learned.
        levels: How many stacks they run in.
    """

    __test__ = False
    places: Ints
    of_neurons: Bools
    levels: int


class _Scoring:
    def __init__(self, query: Query) -> None:
        self.compilation = compilation = Compilation(query)
        self.builder, self.parts = compilation.builder, compilation.parts
        self.memory = query.memory
        evidence = self.parts.evidence
        states = sum(query.network[name].size for (name,) in query.outputs)
        self.label_place = evidence.layout.reserve(states)
        self.weight = evidence.slice(evidence.layout.reserve(1))
        self.entropy = evidence.slice(evidence.layout.reserve(1))
        self.stacks: list[Stack] = list(compilation.tests)

    @cached_property
    def labelled(self) -> tuple[Value, Value]:
        """The labels, and the posteriors that they are compared with."""
        posteriors = list(self.compilation.posteriors.values())
        return self.parts.evidence.slice(self.label_place), self.builder.concat(posteriors)

    def gradient(self, seeds: dict[Value, Value], more: list[Value]) -> list[Value]:
        """The gradient by each block, summed over the rows, and by some values of each row."""
        parameters = self.parts.parameters
        blocks = [parameters.slice(block.place) for block in parameters.layout.blocks.values()]
        return differentiate(self.builder, seeds, blocks + more, over_rows=True)

    def totals(self, values: list[Value]) -> Sums:
        compiled = self.compilation.finish(totals=dict(enumerate(values)))
        return Sums(compiled, self.label_place, self.memory)


class Exact(_Scoring):
    """The circuits with the paper's hard tests. Each is compiled when it is first used.

    They take the vector, and then the weight of the inputs' log-probability in the score.
    Their totals start with the `COUNTS`: the weighted score of the possible rows, the number and
    the weight of the impossible ones, and the weight of all.
    """

    COUNTS = 4

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        b, parameters, total = self.builder, self.parts.parameters, self.compilation.total
        generative = parameters.slice(parameters.layout.reserve(1))
        evidence = b.sum(self.parts.algebra.dense(total))
        log_evidence, faults = self._log_or_zero(evidence)
        if total.shift is not None:
            log_evidence = b.subtract(log_evidence, total.shift)
        self._score = b.multiply(log_evidence, generative, onto=self.entropy)
        if query.outputs:
            labels, posteriors = self.labelled
            logs, is_zero = self._log_or_zero(posteriors)
            self._score = b.add(self._score, b.sum(b.multiply(labels, logs)))
            faults = b.add(faults, b.sum(b.multiply(labels, is_zero)))
        possible = b.test(b.constant(0), faults)
        self._impossible = b.complement(possible)
        self._counted = b.multiply(self.weight, possible)
        sums = [
            b.multiply(self._score, self._counted),
            self._impossible,
            b.multiply(self._impossible, self.weight),
            self.weight,
        ]
        self._counts = b.sum_over_rows(b.concat(sums))
        self.sensors = sensors.reached(self.parts)

    @cached_property
    def tests(self) -> Tests:
        parameters, net = self.parts.parameters, self.parts.query.network
        places, of_neurons = [np.zeros(0, int)], list[bool]()
        for stack in self.stacks:
            in_logs = is_logarithmic(stack, parameters)
            for node, place in zip(stack.nodes, stack.places, strict=True):
                entries = np.full(place.stop - place.start, -1)
                if block := parameters.layout.blocks.get((node.cpt, "log_odds")):
                    free = np.flatnonzero(block.free)
                    entries[free] = block.place.start + free
                places.append(entries)
                learns = any(parameters.is_free(net[p], "log_passes") for p in node.parents)
                of_neurons += [in_logs and learns] * len(entries)
        return Tests(np.concatenate(places), np.array(of_neurons, dtype=bool), len(self.stacks))

    @cached_property
    def counts(self) -> Sums:
        return self.totals([self._counts])

    @cached_property
    def slopes(self) -> Sums:
        """The counts, the score's gradient by the vector, and each of `sensors`' statistics."""
        densities = [sensors.densities(self.parts, node) for node in self.sensors]
        slopes = self.gradient({self._score: self._counted}, densities)
        blocks = len(slopes) - len(densities)
        pairs = zip(self.sensors, slopes[blocks:], strict=True)
        statistics = [sensors.statistics(self.parts, node, slope) for node, slope in pairs]
        return self.totals([self._counts, *slopes[:blocks], *statistics])

    @cached_property
    def each_row(self) -> EachRow:
        """Each row's "score", whether it is "impossible", and its tests' "log_odds"."""
        log_odds = self.builder.concat([stack.belief_log_odds() for stack in self.stacks])
        outputs: dict[Hashable, Value] = {"score": self._score, "impossible": self._impossible}
        compiled = self.compilation.finish(outputs | {"log_odds": log_odds})
        return EachRow(compiled, self.label_place, self.memory)

    def _log_or_zero(self, value: Value) -> tuple[Value, Value]:
        """The log of each entry, but 0 at 0, and which entries are 0."""
        b = self.builder
        is_zero = b.test(b.constant(np.zeros(b.size(value))), value)
        return b.apply(Unary.LOG, b.add(value, is_zero)), is_zero


def sampled_slopes(query: Query) -> Sums:
    """The discriminative gradient under `Sampled` tests, and their scores' sums and squares.

    It takes the vector and then each test's sharpness. The tests are in the order of `Tests`.
    """
    scoring = _Scoring(dataclasses.replace(query, relaxation=Sampled()))
    b, (labels, posteriors) = scoring.builder, scoring.labelled
    pulls = b.divide(labels, b.add(posteriors, b.constant(_FLOOR)))
    totals = scoring.gradient({posteriors: pulls}, [])
    scores = [compared(stack, scoring.parts.parameters)[0] for stack in scoring.stacks]
    totals += [b.sum_over_rows(score) for score in scores]
    totals += [b.sum_over_rows(b.multiply(score, score)) for score in scores]
    return scoring.totals(totals)
