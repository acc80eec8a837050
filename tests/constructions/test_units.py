"""The scalar expansion, evaluated one unit at a time, against enumeration."""

import math
from collections import Counter

import numpy as np
import pytest

import tacita
from tacita.ir import scalar
from tests import oracle

FUNCTIONS = {
    "inverse": lambda x: 1 / x if x else 0.0,
    "rescaling": lambda x: 2.0 ** -math.frexp(x)[1],
    "log": lambda x: math.log(x) if x else -math.inf,
    "exp": math.exp,
    "expm1": math.expm1,
    "log1p": math.log1p,
}


def evaluate(expanded, inputs):
    values = []
    for unit in expanded.nodes:
        operands = [values[i] for i in unit.operands]
        match unit.kind:
            case "input":
                values.append(inputs[unit.label])
            case "constant":
                values.append(unit.value)
            case "adder":
                values.append(sum(operands))
            case "multiplier":
                values.append(operands[0] * operands[1])
            case "test":
                values.append(float(operands[0] >= operands[1]))
            case "function":
                values.append(FUNCTIONS[unit.label](*operands))
    return {label: values[i] for label, i in expanded.outputs.items()}


def labelled(net, likelihoods):
    return {
        f"{node.name}={state}": float(value)
        for node in net
        for state, value in zip(
            node.states, likelihoods.get(node.name, [1] * node.size), strict=True
        )
    }


@pytest.mark.parametrize("seed", range(120))
def test_the_units_compute_the_posterior(seed):
    rng = np.random.default_rng(seed)
    net = oracle.random_network(rng, sizes=(1, 2, 2, 2, 3, 4, 9) if seed % 2 else (2, 3))
    kinds = {
        node.name: str(rng.choice(["observed", "observed", "optional", "soft"]))
        for node in net
        if rng.random() < 0.5
    }
    outputs = [["v6"], ["v1", "v5"], [("v4", "v2")]][seed % 3]
    expanded = tacita.compile(net, kinds, outputs).units(log_evidence=True)
    assert expanded.counts == Counter(unit.kind for unit in expanded.nodes)
    for _ in range(3):
        evidence = {name: oracle.random_finding(rng, net[name], k) for name, k in kinds.items()}
        likelihoods = oracle.as_likelihoods(net, evidence)
        found = list(evaluate(expanded, labelled(net, likelihoods)).values())
        joints = [oracle.posterior(net, np.atleast_1d(o).tolist(), likelihoods) for o in outputs]
        assert found[-1] == pytest.approx(joints[0][1], abs=1e-9)
        if found[-1] > -math.inf:
            expected = np.concatenate([joint.ravel() for joint, _ in joints])
            np.testing.assert_allclose(found[:-1], expected, atol=1e-9)


def test_a_reading_is_an_input():
    net = tacita.Network()
    net.add("A", ["no", "yes"], cpt=[0.5, 0.5])
    net.add("T", None, ["A"], tacita.Gaussian([0, 2], [1, 1]))
    found = evaluate(tacita.compile(net, ["T"], ["A"]).units(), {"T": 1.5, "T is observed": 1})
    assert found["A=yes"] == pytest.approx(1 / (1 + math.exp(-1)))


def test_a_classical_network_has_no_testing_units():
    expanded = tacita.compile(tacita.examples.sprinkler(), ["wet"], ["rain"]).units()
    assert set(expanded.counts) == {"input", "constant", "adder", "multiplier", "function"}
    assert [unit.label for unit in expanded.nodes if unit.kind == "input"] == ["wet=no", "wet=yes"]
    found = evaluate(expanded, {"wet=no": 0, "wet=yes": 1})
    assert found["rain=yes"] == pytest.approx(0.3577, abs=5e-5)


def test_there_is_a_testing_unit_for_each_threshold():
    expanded = tacita.compile(tacita.examples.figure_3b(), ["A"], ["D"]).units()
    assert expanded.counts["test"] == 6
    assert "6 tests" in repr(expanded)


def test_a_query_without_inputs_folds_to_constants():
    expanded = tacita.compile(tacita.examples.sprinkler(), [], ["rain"]).units()
    assert expanded.counts == {"constant": 2}
    assert evaluate(expanded, {}) == pytest.approx({"rain=no": 0.8, "rain=yes": 0.2})


def test_a_layer_of_neurons_has_a_multiplier_for_each_weight():
    rng = np.random.default_rng(0)
    q = tacita.from_neural([rng.normal(size=(30, 20))], [rng.normal(size=20)])
    circuit = tacita.compile(q.network, dict.fromkeys(q.inputs, "observed"), q.outputs)
    counts = circuit.units().counts
    assert counts["test"] == 20
    assert 600 <= counts["multiplier"] <= 700


@pytest.mark.parametrize(("limit", "advice"), [("MAX_TERMS", "cost"), ("MAX_LISTED", "counts")])
def test_too_many_units_are_refused(monkeypatch, limit, advice):
    monkeypatch.setattr(scalar, limit, 10)
    with pytest.raises(tacita.TooLarge, match=advice):
        _ = tacita.compile(tacita.examples.asia(), ["xray", "dysp"], ["lung"]).units().nodes
