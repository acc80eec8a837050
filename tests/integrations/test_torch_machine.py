"""The core's own tests with PyTorch in place of the engine, and the edges of its arithmetic."""

import math
import pickle

import numpy as np
import pytest
import torch

import tacita
from tacita.engine import Machine
from tacita.ir import Builder, ops
from tacita.ir.ops import Unary
from tacita.torch import TorchMachine, plain
from tests.core import test_enumeration, test_gradients

CPU = torch.device("cpu")


@pytest.fixture(params=["plain", "wide"])
def on_torch(request, monkeypatch):
    """Send the core's tests to PyTorch. With no range at all, every call is run wide."""
    compile_ = tacita.compile
    monkeypatch.setattr(tacita, "compile", lambda *a, **k: compile_(*a, **k, device=CPU))
    monkeypatch.setattr(test_gradients, "Machine", TorchMachine)
    if request.param == "wide":
        monkeypatch.setattr(plain, "_LIMIT", 0)


@pytest.mark.parametrize("seed", range(80))
def test_batches_match(on_torch, seed):
    test_enumeration.test_batches_match(seed)


@pytest.mark.parametrize("seed", range(12))
def test_large_dense_steps_and_layers_of_gates_match(on_torch, seed):
    test_enumeration.test_large_dense_steps_match(seed)
    test_enumeration.test_layers_of_gates_match(seed)


@pytest.mark.parametrize("seed", range(20))
def test_gradients_match(on_torch, seed):
    test_gradients.test_gradient_of_posteriors_and_evidence(seed)


def test_gradients_through_a_sensor_and_a_layer_match(on_torch):
    test_gradients.test_gradient_through_a_sensor(tacita.StudentT([0, 2], 1, [3, 30]))
    test_gradients.test_gradient_through_a_stacked_layer()


def test_sampling_and_maximising_match_the_engine(on_torch):
    b = Builder()
    weights, uniform = b.emit(ops.Reals(4, 0)), b.emit(ops.Reals(1, 4))
    outputs = {
        "drawn": b.emit(ops.Choose(1, weights, uniform)),
        "first largest": b.emit(ops.Choose(1, weights)),
        "largest": b.sum(weights, maximise=True),
    }
    program = b.finish(outputs, {"rows": b.sum_over_rows(b.constant(1))})
    rng = np.random.default_rng(0)
    reals = np.vstack([rng.integers(3, size=(4, 200)) + np.eye(4)[:, 1:2], rng.random(200)])
    # So small a budget splits the rows.
    found = TorchMachine(program, memory=2**14)(200, reals=reals)
    for key, expected in Machine(program)(200, reals=reals).items():
        np.testing.assert_array_equal(found[key], expected)


def test_signed_numbers_far_beyond_the_range_of_floats():
    b = Builder()
    x, y = (b.emit(ops.Reals(1, start)) for start in (0, 1))
    ex, ey = b.apply(Unary.EXP, x), b.apply(Unary.EXP, y)
    outputs = {
        "ratio": b.divide(b.subtract(ex, ey), ex),
        "log": b.apply(Unary.LOG, b.add(ex, ey)),
        "test": b.test(b.negate(ex), b.negate(ey)),
    }
    reals = np.array([[-5000.0, 5000, -1e6, 0], [-4999, 4998, -1e6, -np.inf]])
    found = TorchMachine(b.finish(outputs))(4, reals=reals)
    np.testing.assert_allclose(found["ratio"][:, 0], -np.expm1(reals[1] - reals[0]), rtol=1e-9)
    np.testing.assert_allclose(found["log"][:, 0], np.logaddexp(*reals), rtol=1e-12)
    assert found["test"][:, 0].tolist() == [1, 0, 1, 0]


def test_findings_that_cancel_lose_no_entry():
    net = tacita.Network()
    net.add("A", [0, 1], cpt=[0.25, 0.75])
    sensor = tacita.Table([[1 - 1e-9, 1e-9], [1e-9, 1 - 1e-9]])
    names = [net.add(f"x{i}", [0, 1], ["A"], sensor).name for i in range(200)]
    circuit = tacita.compile(net, names, ["A"], device=CPU)
    result = pickle.loads(pickle.dumps(circuit))(tacita.Codes([[0] * 100 + [1] * 100]))
    np.testing.assert_allclose(result["A"], [[0.25, 0.75]])
    np.testing.assert_allclose(result.log_evidence, 100 * math.log(1e-9 * (1 - 1e-9)))


@pytest.mark.parametrize("device", ["cuda:99", "meta", "gpu"])
def test_a_device_that_cannot_run_is_refused(device):
    with pytest.raises(tacita.DataError, match=f"the device '{device}'"):
        tacita.compile(tacita.Network(), device=device)
