"""Likelihood weighting, for questions that are too large to answer exactly."""

import math
from collections.abc import Sequence

import numpy as np

from tacita.analysis.checks import check_known, checked_count, generator
from tacita.analysis.dependence import Dependence
from tacita.analysis.draws import Drawer, Passed, chunks
from tacita.analysis.structure import ancestry
from tacita.analysis.surgery import ancestral_part
from tacita.arrays import Bools, Floats
from tacita.compiler import Query
from tacita.errors import Error, ImpossibleEvidence, RareEvidence, TooLarge
from tacita.inference.arguments import Evidence, Target, findings, joint
from tacita.inference.distribution import Distribution
from tacita.inference.single import Findings, answer_found, passed_tests
from tacita.memory import budget, check_budget
from tacita.model import Gate, Network, Node, TestingCPT
from tacita.model.testing import TIE

_DOUBT = 4
"""An estimated belief within this many standard errors of its threshold is in doubt."""

_QUICK_CHECK = 2**26
"""The most memory for finding out exactly whether evidence that no sample met is impossible."""


class Estimate(Distribution):
    """A posterior estimated from weighted samples. `log_evidence` is an estimate too.

    Attributes:
        standard_error: That of each probability, in the shape of `np.asarray(estimate)`. Trust
            it only if `effective_samples` is large.
        effective_samples: How many unweighted samples the weighted ones are worth.
        doubtful: The testing nodes whose beliefs had to be estimated, and came too near a
            threshold to be sure of the outcome. `standard_error` does not allow for those.
    """

    def __init__(self, nodes: Sequence[Node], sums: Floats, squares: Floats, scale: float) -> None:
        total, total_square = sums.sum(), squares.sum()
        p = sums / total
        super().__init__(nodes, p, scale + math.log(total))
        variance = squares * (1 - p) ** 2 + (total_square - squares) * p**2
        self.standard_error = (np.sqrt(variance) / total).reshape([node.size for node in nodes])
        self.effective_samples = float(total**2 / total_square)
        self.doubtful: list[str] = []

    def __repr__(self) -> str:
        lines = [
            super().__repr__(),
            f"Estimated from {self.effective_samples:,.0f} effective samples, with standard errors "
            f"up to {self.standard_error.max():.2%}.",
        ]
        if self.doubtful:
            lines.append(f"Tests too near their thresholds to be sure: {', '.join(self.doubtful)}.")
        return "\n".join(lines)


def estimate(
    net: Network,
    target: Target,
    evidence: Evidence | None = None,
    *,
    samples: int = 100_000,
    seed: int | np.random.Generator | None = 0,
    memory: int | None = None,
) -> Estimate:
    """A posterior by likelihood weighting, where `query` raises `TooLarge`.

    Tests still run exactly if they fit in the memory budget. Otherwise their beliefs are estimated
    in the same way.

    Raises:
        RareEvidence: If no sample agrees with the evidence.
        ImpossibleEvidence: Instead, if a small exact query shows that none ever could.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> rain = estimate(net, "rain", {"wet": "yes"})
    >>> abs(rain["yes"] - 2 / 3) < 0.01, rain.standard_error.round(3).tolist()
    (True, [0.002, 0.002])
    """
    names, found = joint(net, target), findings(net, evidence)
    net = ancestral_part(net, [*names, *found])
    check_known(net)
    weighting = _Weighting(net, checked_count(samples, "samples", 1), generator(seed), memory)
    try:
        doubtful = weighting.run_tests(found)
        result = weighting.posterior(names, found)
    except RareEvidence:
        raise _no_agreement(net, found, samples, memory) from None
    result.doubtful = doubtful
    return result


def _no_agreement(net: Network, found: Findings, samples: int, memory: int | None) -> Error:
    """The error for evidence that no sample met."""
    try:
        _, log_evidence = answer_found(net, (), found, min(budget(memory), _QUICK_CHECK))
    except ImpossibleEvidence as error:
        return error
    except TooLarge:
        verdict = "It is rare or impossible. Check the findings, or raise `samples`."
    else:
        verdict = (
            f"It is possible, with a log probability of {log_evidence:.3g}. "
            "Ask for the exact answer with `query`, or raise `samples`."
        )
    return RareEvidence(f"None of {samples:,} samples agrees with the evidence. {verdict}")


class _Weighting:
    def __init__(
        self, net: Network, samples: int, random: np.random.Generator, memory: int | None
    ) -> None:
        self._net, self._samples, self._random, self._memory = net, samples, random, memory
        self._passed: dict[str, Bools] = {}

    def run_tests(self, found: Findings) -> list[str]:
        """Settle every test, and name the nodes whose outcome is in doubt."""
        testing = [node for node in self._net if node.is_testing]
        if not testing:
            return []
        dependence = Dependence(Query(self._net, given=found))
        seen = {name: found[name] for name in dependence.seen_by_any()}
        part = ancestral_part(self._net, [*seen, *(node.name for node in testing)])
        try:
            self._passed = passed_tests(part, seen, self._memory)
        except TooLarge:
            sure = [self._estimate_test(x, found, dependence.seen_by(x.name)) for x in testing]
            return [node.name for node, is_sure in zip(testing, sure, strict=True) if not is_sure]
        return []

    def posterior(self, names: Sequence[str], found: Findings) -> Estimate:
        nodes = [self._net[name] for name in names]
        shape = [node.size for node in nodes]
        size = math.prod(shape)
        check_budget(48 * size, budget(self._memory), f"The joint of {len(names)} variables")
        needed = ancestry(self._net, [*names, *found])
        # The weights are summed relative to the largest so far, whose log is `scale`.
        sums, squares, scale = np.zeros(size), np.zeros(size), -math.inf
        for chunk in chunks(self._samples):
            drawer = _weighted(self._net, needed, found, chunk, self._passed, self._random)
            if (largest := max(scale, drawer.log_weights.max())) == -math.inf:
                continue
            weights, shrink = np.exp(drawer.log_weights - largest), math.exp(scale - largest)
            state = np.ravel_multi_index([drawer.columns[name] for name in names], shape)
            sums = sums * shrink + np.bincount(state, weights, size)
            squares = squares * shrink**2 + np.bincount(state, weights**2, size)
            scale = largest
        if scale == -math.inf:
            raise RareEvidence
        return Estimate(nodes, sums, squares, scale - math.log(self._samples))

    def _estimate_test(self, node: Node, found: Findings, seen: set[str]) -> bool:
        """Select a node's CPT by its estimated belief. Returns whether that is beyond doubt."""
        cpt = node.cpt
        assert isinstance(cpt, TestingCPT)
        tested = cpt.tested(node.family) if isinstance(cpt, Gate) else {}
        estimate = self.posterior(
            list(tested) or node.parents, {name: found[name] for name in seen}
        )
        at = tuple(tested.values())
        belief, error = np.asarray(estimate)[at], estimate.standard_error[at]
        self._passed[node.name] = np.asarray(belief >= cpt.threshold * (1 - TIE))
        # A state that was never drawn has no spread, yet may be as likely as one sample.
        doubt = _DOUBT * (error + 1 / estimate.effective_samples)
        return bool(np.all((np.abs(belief - cpt.threshold) > doubt) | (cpt.log_odds == -np.inf)))


def _weighted(
    net: Network,
    needed: set[str],
    found: Findings,
    chunk: slice,
    passed: Passed,
    random: np.random.Generator,
) -> Drawer:
    drawer = Drawer(chunk.stop - chunk.start, passed, random)
    for node in net:
        if node.name in found:
            drawer.observe(node, found[node.name])
        elif node.name in needed:
            drawer.draw(node)
    return drawer
