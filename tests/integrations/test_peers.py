"""Conversions, checked by the peers' own inference and against the enumeration."""

import subprocess
import sys
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tacita
from tacita import interop
from tests import oracle

with warnings.catch_warnings(action="ignore"):
    import pyagrum
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

CLASSICAL = ("table", "table", "function", "noisy", "selector")
EXPORTS = [interop.to_pgmpy, interop.to_pyagrum]


def by_pgmpy(net, target, evidence):
    engine = VariableElimination(interop.to_pgmpy(net))
    return engine.query([target], evidence, show_progress=False).values


def by_pyagrum(net, target, evidence):
    return pyagrum.getPosterior(interop.to_pyagrum(net), evs=evidence, target=target).toarray()


@pytest.mark.parametrize("answer", [by_pgmpy, by_pyagrum])
@pytest.mark.parametrize("seed", range(10))
def test_peers_answer_as_the_enumeration_does(answer, seed):
    net = oracle.random_network(np.random.default_rng(seed), kinds=CLASSICAL, sizes=(2, 2, 3, 4))
    evidence = {"v6": net["v6"].states[oracle.posterior(net, ["v6"], {})[0].argmax()]}
    expected, _ = oracle.posterior(net, ["v1"], oracle.as_likelihoods(net, evidence))
    np.testing.assert_allclose(answer(net, "v1", evidence), expected, atol=1e-12)


@pytest.mark.parametrize("back", [interop.from_pgmpy, interop.from_pyagrum])
@pytest.mark.parametrize("seed", range(10))
def test_a_round_trip_keeps_order_states_and_bits(back, seed):
    net = oracle.random_network(np.random.default_rng(seed), kinds=CLASSICAL)
    net.name = "trip"
    net.add("a b<é>", [1, 5, 7], cpt=[0.1, 0.2, 0.7])
    twin = back(EXPORTS[back is interop.from_pyagrum](net))
    assert twin.name == "trip"
    for node, other in zip(net, twin, strict=True):
        assert (node.name, node.states, node.parents) == (other.name, other.states, other.parents)
        np.testing.assert_array_equal(np.asarray(node.cpt), np.asarray(other.cpt))


def test_pyagrum_keeps_the_order_of_descending_integers():
    net = tacita.Network()
    net.add("A", [3, 1], cpt=[0.9, 0.1], title="Grade")
    twin = interop.from_pyagrum(interop.to_pyagrum(net))
    assert (tacita.query(twin, "A")["3"], twin["A"].title) == (0.9, "Grade")


def test_each_kind_of_pyagrum_variable_and_tensor():
    bn = pyagrum.fastBN("b{x|y}<-a[1,3]; b<-c[0.5,1.5,2.5]; d{1|5|7}->b; e{0.5|2.0}")
    noisy = bn.addNoisyOR(pyagrum.LabelizedVariable("n", "", 2), 0.1)
    bn.addWeightedArc(bn.idFromName("b"), noisy, 0.5)
    bn.addWeightedArc(bn.idFromName("e"), noisy, 0.8)
    bn.addOR(pyagrum.LabelizedVariable("o", "", 2))
    bn.addArcs([("e", "o"), ("b", "o")])
    net = interop.from_pyagrum(bn)
    assert (net["a"].states, net["d"].states) == ((1, 2, 3), (1, 5, 7))
    for name in "abcdeo":
        expected = pyagrum.getPosterior(bn, evs={"n": "1"}, target=name).toarray()
        np.testing.assert_allclose(np.asarray(tacita.query(net, name, {"n": "1"})), expected)


def test_an_unfilled_pyagrum_tensor_is_unknown():
    bn = pyagrum.BayesNet()
    bn.add("A", 3)
    assert interop.from_pyagrum(bn).unknown_entries == 3


def two_nodes(states_in_child):
    model = DiscreteBayesianNetwork([("A", "B")])
    names = {"A": states_in_child, "B": [False, True]}
    model.add_cpds(
        TabularCPD("A", 2, [[0.3], [0.7]], state_names={"A": ["no", "yes"]}),
        TabularCPD("B", 2, [[0.9, 0.2], [0.1, 0.8]], ["A"], [2], names),
    )
    return model


def test_pgmpy_states_are_matched_by_name():
    net = interop.from_pgmpy(two_nodes(["yes", "no"]))
    assert tacita.query(net, "B", {"A": "yes"})[True] == pytest.approx(0.1)
    with pytest.raises(tacita.ModelError, match="same `state_names`"):
        interop.from_pgmpy(two_nodes([0, 1]))


def test_a_model_that_pgmpy_fitted():
    model = DiscreteBayesianNetwork([("A", "B")])
    with pytest.raises(tacita.ModelError, match="no TabularCPD for 'A', 'B'"):
        interop.from_pgmpy(model)
    with warnings.catch_warnings(action="ignore"):
        model.fit(pd.DataFrame({"A": [1.0, 1.0, 2.5, 1.0], "B": [0, 1, 1, 1]}))
    net = interop.from_pgmpy(model)
    assert net["A"].states == (1, "2.5")
    assert tacita.query(net, "B", {"A": 1.0})[1] == pytest.approx(2 / 3)


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize(
    ("states", "cpt", "message"),
    [
        ([0, 1], tacita.Testing(0.5, np.eye(2), np.eye(2)), "testing node.*tacita.select"),
        (None, tacita.Gaussian(0, 1), "continuous"),
        ([0, 1], None, "unknown entries"),
    ],
)
def test_what_a_peer_cannot_hold_is_refused(export, states, cpt, message):
    net = tacita.Network()
    net.add("A", [0, 1], cpt=[0.5, 0.5])
    net.add("B", states, ["A"], cpt)
    with pytest.raises(tacita.ModelError, match=f"'B'.*{message}"):
        export(net)


@pytest.mark.parametrize("back", [interop.from_pgmpy, interop.from_pyagrum])
def test_another_kind_of_object_is_refused(back):
    with pytest.raises(tacita.ModelError, match="not DiGraph"):
        back(nx.DiGraph())


def test_the_graph_has_every_node_and_edge():
    net = oracle.random_network(np.random.default_rng(0))
    graph = interop.to_networkx(net)
    for node in net:
        assert nx.ancestors(graph, node.name) == oracle.ancestors(net, node.name)
        assert graph.nodes[node.name]["cpt"] is node.cpt


WITHOUT_EXTRAS = """
import sys, tacita, tacita.interop
extras = ["torch", "sklearn", "dask", "pgmpy", "pyagrum"]
assert not set(extras) & set(sys.modules)
sys.modules.update(dict.fromkeys(extras))
uses = [
    lambda: tacita.torch,
    lambda: tacita.sklearn,
    lambda: __import__("tacita.cluster"),
    lambda: tacita.interop.to_pgmpy(tacita.Network()),
    lambda: tacita.interop.to_pyagrum(tacita.Network()),
]
for use in uses:
    try:
        use()
    except tacita.MissingExtra as error:
        print(error)
"""


def test_no_extra_is_imported_and_a_missing_one_gives_its_install_command():
    run = subprocess.run([sys.executable, "-c", WITHOUT_EXTRAS], capture_output=True, text=True)
    extras = ["torch", "sklearn", "dask", "pgmpy", "pyagrum"]
    assert not run.stderr
    for extra, line in zip(extras, run.stdout.splitlines(), strict=True):
        assert f'pip install ".[{extra}]"' in line
