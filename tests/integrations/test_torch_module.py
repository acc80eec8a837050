import copy
import gc
import importlib
import io
import math
from pathlib import Path

import numpy as np
import pytest
import torch

import tacita
from tacita.torch import Module
from tests import oracle

BACKENDS = ["auto", "torch"]


def chain():
    net = tacita.Network()
    net.add("A", ["no", "yes"], cpt=[0.8, 0.2])
    net.add("B", ["no", "yes"], ["A"], [[1, 0], [None, None]])
    net.add("C", ["lo", "mid", "hi"], ["B"], tacita.Testing())
    return net


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("seed", range(20))
@pytest.mark.filterwarnings("ignore::tacita.ImpossibleEvidenceWarning")
def test_eval_matches_the_enumeration_of_its_network(backend, seed):
    rng = np.random.default_rng(seed)
    net = oracle.random_network(rng)
    learn = [node.name for node in net if rng.random() < 0.3]
    layer = Module(net, ["v1", "v4", "v6"], ["v0", ("v5", "v3")], learn=learn, backend=backend)
    layer.double().eval().numbers.data += torch.randn_like(layer.numbers)
    soft = {name: torch.rand(5, net[name].size) for name in ("v1", "v6")}
    codes = torch.randint(-1, net["v4"].size, (5,))
    answers = layer(soft | {"v4": codes})
    for row, code in enumerate(codes.tolist()):
        evidence = {name: x[row].numpy() for name, x in soft.items()}
        evidence |= {"v4": np.eye(net["v4"].size)[code]} if code >= 0 else {}
        for output, targets in (("v0", ["v0"]), (("v5", "v3"), ["v5", "v3"])):
            posterior, log_evidence = oracle.posterior(layer.network, targets, evidence)
            np.testing.assert_allclose(answers[output][row].detach(), posterior, atol=1e-12)
        assert answers.log_evidence[row].item() == pytest.approx(log_evidence)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("training", "log"), [(True, False), (True, True), (False, False)])
def test_gradients_match_finite_differences(backend, training, log):
    net = chain()
    net.add("D", [0, 1], ["A", "B"], tacita.NoisyOr(leak=None))
    net.add("X", None, ["C"], tacita.StudentT())
    layer = Module(net, ["X", "D", "A"], ["C", ("A", "B")][: 2 - log], backend=backend)
    layer.double().train(training)

    def answers(numbers, a, x):
        evidence = {"A": a, "X": x, "D": torch.tensor([0, -1, 1])}
        found = torch.func.functional_call(layer, {"numbers": numbers}, (evidence,), {"log": log})
        return found.log_evidence, *found.values()

    inputs = layer.numbers.detach(), torch.rand(3, 2).double(), torch.randn(3).double()
    assert torch.autograd.gradcheck(answers, [x.requires_grad_() for x in inputs], fast_mode=True)


@pytest.mark.parametrize("tests", ["sigmoid", "straight-through"])
def test_training_learns_a_step_and_keeps_what_is_known(tests):
    layer = Module(chain(), ["A"], ["C"], tests=tests)
    x = torch.linspace(0.01, 0.99, 50)
    evidence, labels = {"A": torch.stack([1 - x, x], dim=1)}, (x > 0.7).long()
    optimiser = torch.optim.Adam(layer.parameters(), lr=0.05)
    for _ in range(300):
        optimiser.zero_grad()
        torch.nn.functional.nll_loss(layer(evidence, log=True)["C"], labels).backward()
        optimiser.step()
    soft, hard = layer(evidence)["C"], layer.eval()(evidence)["C"]
    assert (hard.argmax(1) == labels).float().mean() >= 0.9
    assert torch.allclose(soft, hard) == (tests == "straight-through")
    assert np.asarray(layer.network["B"].cpt)[0].tolist() == [1, 0]
    circuit = tacita.compile(layer.network, ["A"], ["C"])
    np.testing.assert_allclose(circuit({"A": evidence["A"].numpy()})["C"], hard.detach(), atol=1e-6)


@pytest.mark.parametrize("backend", BACKENDS)
def test_float32_does_not_underflow(backend):
    net = tacita.Network()
    net.add("A", [0, 1], cpt=[0.5, 0.5])
    names = [net.add(f"x{i}", [0, 1], ["A"], np.eye(2)).name for i in range(40)]
    x = torch.tensor([[2.0**-100, 2.0**-90]], requires_grad=True)
    answers = Module(net, names, ["A"], backend=backend)(dict.fromkeys(names, x), log=True)
    assert answers["A"].dtype == torch.float32
    assert answers["A"][0].tolist() == pytest.approx([-400 * math.log(2), 0])
    assert answers.log_evidence.item() == pytest.approx(-3601 * math.log(2))
    answers["A"][0, 0].backward()
    assert (x.grad * x)[0].tolist() == pytest.approx([40, -40])


def test_evidence_too_unlikely_for_the_type_is_not_impossible():
    net = tacita.Network()
    net.add("A", [0, 1], cpt=[0.5, 0.5])
    net.add("X", None, ["A"], tacita.Gaussian([0, 1], 1))
    answers = Module(net, ["X"], ["A"]).half()({"X": torch.tensor([1000.0]).half()})
    assert answers["A"].tolist() == [[0, 1]]
    assert answers.log_evidence.item() == torch.finfo(torch.half).min


@pytest.mark.parametrize("backend", BACKENDS)
def test_missing_and_impossible_rows_add_nothing_to_the_gradient(backend):
    layer = Module(chain(), ["B"], ["A"], backend=backend)
    x = torch.tensor([[0.2, 0.5], [math.nan] * 2, [0, 0]], requires_grad=True)
    with pytest.warns(tacita.ImpossibleEvidenceWarning):
        answers = layer({"B": x})
    assert answers["A"][1].tolist() == pytest.approx([0.8, 0.2])
    assert answers["A"][2].isnan().all() and answers.log_evidence[2] == -math.inf
    by_x, by_numbers = torch.autograd.grad(answers["A"][:, 0].log().sum(), [x, layer.numbers])
    (alone,) = torch.autograd.grad(layer({"B": x[:1]})["A"][0, 0].log(), layer.numbers)
    assert by_x[0].all() and not by_x[1:].any()
    torch.testing.assert_close(by_numbers, alone)


@pytest.mark.parametrize("rows", [0, 70_000])
def test_the_back_ends_agree_on_no_rows_and_on_many(rows):
    x, found = torch.rand(rows, 2).double().requires_grad_(), []
    for backend in BACKENDS:
        torch.manual_seed(0)
        layer = Module(chain(), ["A"], ["C"], backend=backend)
        answers = layer({"A": x})["C"]
        found.append([answers, *torch.autograd.grad(answers[:, 0].sum(), [x, layer.numbers])])
    torch.testing.assert_close(*found)


def test_it_follows_to_state_dict_copies_and_pickles():
    layer, evidence = Module(chain(), ["A"], ["C"]), {"A": torch.rand(4, 2)}
    expected = layer(evidence)["C"]
    other = Module(chain(), ["A"], ["C"])
    assert not torch.allclose(other(evidence)["C"], expected)
    other.load_state_dict(layer.state_dict())
    torch.save(layer, file := io.BytesIO())
    loaded = torch.load(io.BytesIO(file.getvalue()), weights_only=False)
    for twin in (other, copy.deepcopy(layer), loaded):
        assert torch.equal(twin(evidence)["C"], expected)
    for dtype in (torch.float64, torch.bfloat16):
        found = other.to(dtype)({"A": evidence["A"].to(dtype)})["C"]
        torch.testing.assert_close(found, expected.to(dtype), atol=0.03, rtol=0)
    assert other.to("meta")({"A": torch.empty(4, 2, device="meta")})["C"].shape == (4, 3)


def test_a_graph_outlives_its_layer():
    x = torch.rand(2, 2, requires_grad=True)
    answers = Module(chain(), ["B"], ["A"])({"B": x})
    gc.collect()
    answers["A"][:, 0].sum().backward()
    assert x.grad.all()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_it_compiles_to_one_graph():
    layer, x = Module(chain(), ["A", "B"], ["C"]), torch.rand(8, 2, requires_grad=True)
    compiled = torch.compile(layer, fullgraph=True)
    for training in (True, False):
        found = []
        for run in (layer.train(training), compiled):
            answers = run({"A": x, "B": torch.tensor([0, -1] * 4)})
            loss = answers["C"][:, 0].sum() + answers.log_evidence.sum()
            found.append([answers["C"], *torch.autograd.grad(loss, [x, layer.numbers])])
        torch.testing.assert_close(*found)


@pytest.mark.parametrize(
    ("b", "error", "message"),
    [
        (torch.ones(2, 3), RuntimeError, r"shape \[2, 3\]. Expected likelihoods"),
        (torch.ones(2), RuntimeError, "torch.float32 of shape"),
        (torch.ones(3, 2), RuntimeError, "same number of rows"),
        (torch.ones(2, 2, device="meta"), RuntimeError, "same device"),
        ([[1, 0], [1, 0]], RuntimeError, "must be a Tensor"),
        (torch.tensor([0, 2]), ValueError, "'B', row 1: the code 2 is out of range"),
        (torch.tensor([[1, 1], [-1, 1.0]]), ValueError, "'B', row 1.*negative"),
        (torch.tensor([[1, math.nan], [1, 1]]), ValueError, "'B', row 0.*partly missing"),
        (None, KeyError, "no variable 'B'"),
    ],
)
def test_bad_tensors_are_refused(b, error, message):
    with pytest.raises(error, match=message) as raised:
        Module(chain(), ["A", "B"], ["C"])({"A": torch.ones(2, 2), "b" if b is None else "B": b})
    assert isinstance(raised.value, tacita.Error)


def test_indices_that_could_be_read_as_states_are_refused():
    net = tacita.Network()
    net.add("die", [1, 2, 3])
    with pytest.raises(RuntimeError, match="one-hot"):
        Module(net, ["die"], [])({"die": torch.tensor([1])})


def test_a_cnn_learns_digits_from_their_sums(data_folder, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    assert importlib.import_module("digit_sums").accuracy(data_folder / "mnist") >= 0.97
