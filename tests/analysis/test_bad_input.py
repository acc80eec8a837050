"""Every question refuses what `query` refuses, in the same words."""

import pytest

import tacita
from tacita import RareEvidence
from tests.analysis.support import YES_NO

QUESTIONS = {
    "most_probable": lambda net, x, e: tacita.most_probable(net, e, over=[x]),
    "sample": lambda net, x, e: tacita.sample(net, 5, evidence=e),
    "sensitivity": lambda net, x, e: tacita.sensitivity(net, {x: "yes"}, e),
    "smallest_change": lambda net, x, e: tacita.smallest_change(net, {x: "yes"}, 0.5, e),
    "contributions": tacita.contributions,
    "informative": tacita.informative,
    "explain": tacita.explain,
    "estimate": tacita.estimate,
    "guarantees": lambda net, x, e: tacita.guarantees(net, x, given=e),
}


def network(*, is_known=True):
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.8, 0.2] if is_known else None)
    net.add("B", YES_NO, ["A"], [[1, 0], [0.2, 0.8]])
    net.add("C", YES_NO, ["B"], [[1, 0], [0, 1]])
    net.add("X", None, ["A"], tacita.Gaussian([0, 1], 1))
    return net


def refusal(question, *arguments):
    with pytest.raises(tacita.Error) as raised:
        question(*arguments)
    return type(raised.value), str(raised.value)


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_errors_are_those_of_query(name):
    faults = [{"b": "yes"}, {"B": "maybe"}, {"B": [1, -1]}, {"X": "hot"}, ["B"]]
    cases = [(network(), "A", evidence) for evidence in faults]
    if name != "sample":
        cases += [(network(), "a", {}), (network(), "X", {})]
    if name != "guarantees":
        cases += [(network(is_known=False), "A", {"B": "yes"})]
    for case in cases:
        assert refusal(QUESTIONS[name], *case) == refusal(tacita.query, *case)
    for evidence in {"B": "no", "C": "yes"}, {"B": [0, 0]}:
        assert refusal(QUESTIONS[name], network(), "A", evidence)[0] is tacita.ImpossibleEvidence


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda net: tacita.sample(net, -1), "`rows` is a whole number"),
        (lambda net: tacita.sample(net, 2.5), "`rows` is a whole number"),
        (lambda net: tacita.sample(net, 10**15), "memory budget"),
        (lambda net: tacita.sample(net, 5, {"A": "yes"}), "`seed` is a whole number"),
        (lambda net: tacita.estimate(net, "A", samples=0), "`samples` is a whole number"),
        (lambda net: tacita.sensitivity(net, "A"), "maps variables to states"),
        (lambda net: tacita.sensitivity(net, {"A": "maybe"}), "'A': 'maybe' is not a state"),
        (lambda net: tacita.smallest_change(net, {"A": "yes"}, 30), "probability from 0 to 1"),
        (lambda net: tacita.smallest_change(net, {"A": "yes"}, 0.3, by="x"), "'log_odds'"),
        (lambda net: tacita.intervene(net, {"A": None}), "needs a state"),
        (lambda net: tacita.intervene(net, {"A": [4, 1]}), "sums to 5"),
        (lambda net: tacita.intervene(net, {"X": 1.0}), "continuous"),
        (lambda net: tacita.intervene(net, "A"), "maps variables to states"),
        (lambda net: tacita.d_separated(net, "A", "B", ["c"]), "Did you mean 'C'"),
        (lambda net: tacita.markov_blanket(net, 3), "no variable 3"),
        (lambda net: tacita.informative(net, "A", {"B": "no"}, ["B"]), "observed or a target"),
        (lambda net: tacita.most_probable(net, {"B": "no"})["B"], "no variable 'B'"),
    ],
)
def test_other_faults_name_their_cause(ask, message):
    with pytest.raises(tacita.Error, match=message):
        ask(network())


def test_rare_evidence_is_not_called_impossible():
    net = network().replace("A", cpt=[1 - 1e-12, 1e-12])
    with pytest.raises(RareEvidence, match=r"possible, with a log .* of -27\.9"):
        tacita.estimate(net, "A", {"C": "yes"}, samples=100)
    with pytest.raises(RareEvidence, match="rare or impossible"):
        tacita.estimate(net, "A", {"C": "yes", "X": 0.5, "B": [0, 1]}, samples=100, memory=100)
