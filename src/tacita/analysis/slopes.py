"""The derivative of a posterior by every parameter, from one reverse pass."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from tacita.analysis.checks import checked_count
from tacita.analysis.entries import Parameter
from tacita.analysis.events import Event, spelled
from tacita.analysis.gradient import (
    EVIDENCE_SLOPES,
    POSTERIOR_SLOPES,
    PROBABILITY,
    GradientCompiler,
)
from tacita.arrays import Floats, Ints
from tacita.compiler import ParameterLayout
from tacita.inference.arguments import Evidence, findings
from tacita.inference.reuse import plans_of
from tacita.inference.single import Findings, passed_tests, run_plan
from tacita.jit import kernel
from tacita.model import Network, Node, Table, TestingCPT


def sensitivity(
    net: Network,
    target: Mapping[str, Any],
    evidence: Evidence | None = None,
    *,
    memory: int | None = None,
) -> "Sensitivity":
    """How fast the posterior of `target`, like `{"A": "yes"}`, moves with each parameter.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> sensitivity(net, {"wet": "yes"})["rain"].round(3).tolist()
    [-0.7, 0.7]
    """
    return Sensitivity(net, Event.of(net, target), findings(net, evidence), memory)


class Sensitivity(Mapping[str, Floats]):
    """For each node, d posterior / d entry, in the shape of its CPT.

    As an entry rises, the rest of its row falls in proportion; an entry of 1 gives to the others
    equally. Tests keep their outcomes, so a testing node's array is for the table that it
    selects. A sensor's has its parameters on the last axis. A CPT that several nodes share
    changes for all of them at once.

    Attributes:
        probability: The posterior itself.
    """

    def __init__(self, net: Network, event: Event, found: Findings, memory: int | None) -> None:
        self._net, self._event, self._found, self._memory = net, event, found, memory
        self._slopes = Slopes(net, event, found, memory)
        self.probability, self.log_evidence = self._slopes.probability, self._slopes.log_evidence

    def parameters(self, name: str) -> dict[str, Floats]:
        """The derivatives by a node's own arrays, such as a noisy-or's `strengths` and `leak`.

        They are named and shaped like `net[name].cpt.parameters`.
        """
        node = self._net[name]
        return {array: self._slopes.of(node, array) for array in node.cpt.domains}

    def steepest(self, count: int = 10) -> list[tuple[Parameter, float]]:
        """The parameters with the largest slopes, up or down, and those slopes.

        A row of two entries is listed once, by its second.
        """
        count, found = checked_count(count, "count", 0), []
        for node, *_ in self._net.cpts.values():
            for array, slopes in self.parameters(node.name).items():
                sizes = np.abs(slopes).ravel()
                if node.size == 2 and node.cpt.domains[array] == "rows":
                    sizes[::2] = 0
                places = np.flatnonzero(sizes)
                largest = places[np.argsort(-sizes[places], kind="stable")[:count]]
                found += [(float(slopes.flat[i]), node, array, int(i)) for i in largest]
        found.sort(key=lambda item: -abs(item[0]))
        return [(Parameter.at(node, array, i), slope) for slope, node, array, i in found[:count]]

    def __getitem__(self, name: str) -> Floats:
        node = self._net[name]
        if isinstance(node.cpt, Table):
            return self._slopes.of(node, "values")
        slopes = self.parameters(name)
        if node.is_continuous:
            return np.stack(list(slopes.values()), axis=-1)
        if not isinstance(node.cpt, TestingCPT):
            return self._as_table(node)
        if len({slopes["above"].shape, slopes["below"].shape}) == 1:
            return slopes["above"] + slopes["below"]
        passed = passed_tests(self._net, self._found, self._memory)[name]
        return slopes["above" if passed else "below"]

    def _as_table(self, node: Node) -> Floats:
        """A structured CPT is spelled out only on request, in a pass of its own."""
        table = Table(node.cpt.table())
        users = self._net.cpts[node.cpt] if node.cpt.domains else [node]
        net = self._net.with_cpts({user.name: table for user in users})
        slopes = Slopes(net, self._event, self._found, self._memory)
        return slopes.of(net[node.name], "values")

    def __contains__(self, name: object) -> bool:
        return name in self._net

    def __iter__(self) -> Iterator[str]:
        return (node.name for node in self._net)

    def __len__(self) -> int:
        return len(self._net)

    def __repr__(self) -> str:
        target = spelled(self._event.states(self._net))
        return f"<Sensitivity of Pr({target}) = {self.probability:.4g} to {len(self):,} nodes>"


class Slopes:
    """The derivatives of one case, by each of the CPTs' own arrays.

    Args:
        with_evidence: Differentiate log Pr(e) as well as the posterior, in a second pass.
    """

    def __init__(
        self,
        net: Network,
        event: Event,
        found: Findings,
        memory: int | None,
        with_evidence: bool = False,
    ) -> None:
        plan = plans_of(net).plan(net, (), found, memory, GradientCompiler(event, with_evidence))
        self._values, self.log_evidence = run_plan(net, plan, found)
        self._layout = plan.parameters
        self.probability: float = self._values[PROBABILITY].item()
        for key in self._values.keys() & {POSTERIOR_SLOPES, EVIDENCE_SLOPES}:
            _keep_in_proportion(self._values[key][0], *_rows(self._layout))

    def of(self, node: Node, array: str, key: str = POSTERIOR_SLOPES) -> Floats:
        if (block := self._layout.blocks.get((node.cpt, array))) is None:
            return np.zeros(node.cpt.parameters[array].shape)
        return self._values[key][0, block.place].reshape(block.free.shape)


@lru_cache(8)
def _rows(layout: ParameterLayout) -> tuple[Floats, Ints]:
    """The parameters, and the start, stop and row length of each array of distributions."""
    arrays = [
        (block.place.start, block.place.stop, block.free.shape[-1])
        for block in layout.blocks.values()
        if block.cpt.domains[block.name] == "rows"
    ]
    return layout.vector(), np.array(arrays, dtype=np.int64).reshape(-1, 3)


@kernel
def _keep_in_proportion(slopes: Floats, entries: Floats, arrays: Ints) -> None:
    """Turn partial derivatives into those along which each row still sums to 1, in place."""
    for i in range(len(arrays)):
        size = arrays[i, 2]
        for start in range(arrays[i, 0], arrays[i, 1], size):
            is_flat = True
            for x in range(start, start + size):
                is_flat &= slopes[x] == 0
            if is_flat:
                continue
            # The rest of the row is summed directly for its largest entry, which may be near 1.
            top = start
            for x in range(start, start + size):
                top = x if entries[x] > entries[top] else top
            rest = weighted = plain = 0.0
            for x in range(start, start + size):
                if x != top:
                    rest += entries[x]
                    weighted += entries[x] * slopes[x]
                    plain += slopes[x]
            mean = weighted + entries[top] * slopes[top]
            for x in range(start, start + size):
                if x != top:
                    slopes[x] = (slopes[x] - mean) / (1 - entries[x])
            others = weighted / rest if rest > 0 else plain / max(size - 1, 1)
            slopes[top] = slopes[top] - others if size > 1 else 0.0
