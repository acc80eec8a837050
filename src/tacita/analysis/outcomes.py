"""What each test of a testing network saw, and what it chose."""

import itertools
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tacita.analysis.events import spelled
from tacita.inference.arguments import Evidence
from tacita.inference.single import BELIEF, LOG_ODDS, PASSED, answer, compile_tests
from tacita.model import Gate, Network, Node, State, TestingCPT


class Decision(NamedTuple):
    """One test: that of a gate, or of one row of a testing CPT.

    Attributes:
        tested: The states of the parents whose probability is tested.
        belief: That probability, given the evidence that the test sees.
        margin: The belief's log-odds less the threshold's. It keeps its digits where the two
            probabilities round to 0 or 1.
        branch: The table selected. A tie selects "above".
    """

    node: str
    tested: dict[str, State]
    belief: float
    threshold: float
    margin: float
    branch: Literal["above", "below"]

    def __str__(self) -> str:
        return (
            f"{self.node} takes {self.branch}: Pr({spelled(self.tested)}) = {self.belief:.4g} "
            f"against {self.threshold:.4g}, margin {self.margin:+.3g}"
        )


def decisions(
    net: Network, evidence: Evidence | None = None, *, memory: int | None = None
) -> list[Decision]:
    """Every test under some evidence, in the order of the nodes and then of their rows.

    A classical network has none.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("coat", ["no", "yes"], ["rain"], Gate({"rain": "yes"}, 0.5, [0, 1], [1, 0]))
    >>> (test,) = decisions(net, {"rain": [1, 6]})
    >>> test.tested, round(test.belief, 3), test.branch
    ({'rain': 'yes'}, 0.6, 'above')
    """
    values, _ = answer(net, (), evidence, memory, compile_tests)
    if PASSED not in values:
        return []
    tests = itertools.chain.from_iterable(map(_tests, net))
    outcomes = zip(*(values[key][0].tolist() for key in (PASSED, BELIEF, LOG_ODDS)), strict=True)
    made = []
    for (name, tested, threshold, bar), (passed, belief, odds) in zip(tests, outcomes, strict=True):
        margin = 0.0 if odds == bar else odds - bar  # Certainty ties with a threshold of 1.
        branch: Literal["above", "below"] = "above" if passed else "below"
        made.append(Decision(name, tested, belief, threshold, margin, branch))
    return made


def _tests(node: Node) -> Iterator[tuple[str, dict[str, State], float, float]]:
    """A node's name with each of its tests: the states, the threshold, and its log-odds."""
    cpt, family = node.cpt, node.family
    if not isinstance(cpt, TestingCPT):
        return
    choices = dict(zip(family.parents, map(tuple, family.parent_states), strict=True))
    if isinstance(cpt, Gate):
        choices = {name: (choices[name][code],) for name, code in cpt.tested(family).items()}
    thresholds = zip(cpt.threshold.ravel().tolist(), cpt.log_odds.ravel().tolist(), strict=True)
    for states, pair in zip(itertools.product(*choices.values()), thresholds, strict=True):
        yield node.name, dict(zip(choices, states, strict=True)), *pair
