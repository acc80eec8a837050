"""What `compile` and `query` promise besides their numbers."""

import gc
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tacita
from benchmarks import models

INPUTS = [f"e{t}" for t in range(20)]


@pytest.fixture
def chain():
    return models.testing_chain(20, np.random.default_rng(0))


@pytest.fixture(scope="module")
def codes():
    """No gaps at first, so that the plan chosen for the first rows does not fit the rest."""
    rng = np.random.default_rng(1)
    return np.concatenate([rng.integers(low, 4, (50_000, 20)) for low in (0, -1)])


def test_threads_do_not_change_a_bit(chain, codes):
    one, two = (
        tacita.compile(chain, INPUTS, ["h19"], threads=n)(tacita.Codes(codes)) for n in (1, 2)
    )
    np.testing.assert_array_equal(one["h19"], two["h19"])
    np.testing.assert_array_equal(one.log_evidence, two.log_evidence)
    for row in (0, 60_000, -1):
        evidence = {name: code for name, code in zip(INPUTS, codes[row], strict=True) if code >= 0}
        np.testing.assert_allclose(two["h19"][row], tacita.query(chain, "h19", evidence))


def test_a_circuit_is_pickled_and_called_from_several_threads(chain, codes):
    circuit = tacita.compile(chain, INPUTS, ["h19"])
    expected = circuit(tacita.Codes(codes))["h19"]
    twin, parts = pickle.loads(pickle.dumps(circuit)), np.array_split(codes, 16)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda part: twin(tacita.Codes(part))["h19"], parts))
    np.testing.assert_allclose(np.concatenate(found), expected, rtol=1e-12)


def test_small_batches_whose_gaps_keep_changing_settle_on_one_plan(chain, codes, monkeypatch):
    circuit = tacita.compile(chain, INPUTS, ["h19"])
    expected = [circuit(tacita.Codes(codes[[-row]]))["h19"] for row in range(1, 6)]
    monkeypatch.delattr(tacita.inference.variants, "Plan")
    found = circuit(tacita.Codes(codes[:-60:-1]))["h19"]
    np.testing.assert_allclose(found[:5], np.concatenate(expected), rtol=1e-12)


def test_no_rows_and_no_outputs(chain, codes):
    assert tacita.compile(chain, INPUTS, [("h0", "h1")])(tacita.Codes(codes[:0]))[
        "h0", "h1"
    ].shape == (0, 4, 4)
    frame = tacita.compile(chain, ["e0"], [])({"e0": [2, None]}).to_frame()
    np.testing.assert_allclose(
        frame["log_evidence"], [np.log(tacita.query(chain, "e0")[2]), 0], atol=1e-15
    )


def test_a_changed_network_never_gets_a_stale_answer():
    net = tacita.Network()
    net.add("A", [0, 1], cpt=(table := np.array([0.25, 0.75])))
    circuit = tacita.compile(net, [], ["A"])
    assert list(tacita.marginals(net)) == ["A"]
    table[:] = 0.5
    net.add("B", [0, 1], ["A"], [[1, 0], [0, 1]])
    assert tacita.marginals(net)["B"][1] == circuit({})["A"][0, 1] == 0.75
    assert tacita.marginals(net.replace("A", cpt=[1, 0]))["B"][1] == 0


def test_kept_circuits_do_not_keep_their_network_alive():
    net = models.band(5, np.random.default_rng(0))
    for name in ("v0", "v1", "v2", "v3"):
        tacita.query(net, "v4", {name: 0})
    reference = weakref.ref(net)
    del net
    gc.collect()
    assert reference() is None


def test_unknown_parameters_matter_only_where_the_answer_needs_them():
    net = tacita.Network()
    net.add("A", [0, 1], cpt=[0.25, 0.75])
    net.add("B", [0, 1], ["A"], [[1, 0], [None, None]])
    for evidence in (None, {"A": 1}, {"A": [1, 1]}, {"A": 1}):
        assert tacita.query(net, "A", evidence)[1] >= 0.75
    for ask in (lambda: tacita.query(net, "B"), lambda: tacita.compile(net, ["B"], ["A"])):
        with pytest.raises(tacita.ModelError, match=r"'B'.*unknown.*tacita\.fit"):
            ask()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda net: tacita.query(net, "H0"), "no variable 'H0'.*Did you mean 'h0'"),
        (lambda net: tacita.query(net, "h0", {"e0": 7}), "'e0'.*7 is not a state.*0, 1, 2, 3"),
        (lambda net: tacita.query(net, "h0", {"e0": True}), "True is not a state"),
        (lambda net: tacita.query(net, "h0", ["e0"]), "maps variables to states"),
        (lambda net: tacita.query(net, ("h0", "h0")), "twice"),
        (lambda net: tacita.query(net, "h0")["x"], "'x' is not a state"),
        (lambda net: tacita.query(net, "h0", memory=-1), "number of bytes"),
        (lambda net: tacita.query(net, [node.name for node in net]), "joint of 40 variables"),
        (lambda net: tacita.compile(net, ["e0", "e0"]), "twice"),
        (lambda net: tacita.compile(net, {"e0": "hard"}), "declared 'hard'"),
        (lambda net: tacita.compile(net, ["e0"], given={"e0": 1}), "both an input and `given`"),
        (lambda net: tacita.query("asia.bif", "h0"), "tacita.read first"),
        (lambda net: tacita.query(net, {"h0", "h1"}), "a list, not a set"),
        (
            lambda net: tacita.compile(net, ["e0"], ["h0"])(
                tacita.Codes(np.broadcast_to(0, (10**13, 1)))
            ),
            "more than this machine has",
        ),
        (lambda net: tacita.compile(net, threads=0), "positive whole number"),
        (lambda net: tacita.compile(net, tests="soft"), "one of 'hard'"),
        (
            lambda net: tacita.compile(net, {"e0": "observed"})({"e0": [1, None]}),
            "missing in row 1",
        ),
        (
            lambda net: tacita.compile(net, {"e0": "optional"})({"e0": np.ones((1, 4))}),
            "likelihoods",
        ),
        (lambda net: tacita.compile(net, [], ["h0"])({})["h1"], "not among the circuit's outputs"),
    ],
)
def test_bad_input_names_its_cause(chain, ask, message):
    with pytest.raises(tacita.Error, match=message):
        ask(chain)


def test_importing_loads_nothing_heavy_and_every_public_name_exists():
    script = (
        "import sys, tacita; tacita.Network().add('A', [0, 1]);"
        "print(*{'numba', 'torch', 'matplotlib', 'pandas', 'sklearn', 'dask'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
    assert all(hasattr(tacita, name) for name in tacita.__all__)


def test_a_loop_stops_compiling_even_if_evidence_on_everything_is_out_of_reach(monkeypatch):
    net = models.band(6, np.random.default_rng(0))
    net.add("unknown", [0, 1], ["v5"])
    for name in ("v1", "v2", "v3"):
        tacita.query(net, "v0", {name: 0})
    expected = tacita.query(net.copy(), "v0", {"v1": 2, "v3": 1})
    monkeypatch.delattr(tacita.inference.reuse, "Plan")
    np.testing.assert_allclose(tacita.query(net, "v0", {"v1": 2, "v3": 1}), expected)


def test_a_set_of_variables_comes_in_the_networks_order(chain):
    assert tacita.compile(chain, {"e10", "e2", "e0"}, ["h0"]).inputs == ["e0", "e2", "e10"]
    assert list(tacita.most_probable(chain, over={"h10", "h2"})) == ["h2", "h10"]
