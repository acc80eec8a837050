"""MPE and marginal MAP against enumeration."""

import itertools
import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tacita
from tacita.analysis import compile_most_probable
from tests import oracle
from tests.analysis import support
from tests.analysis.support import YES_NO


def check(net, evidence, states, log_probability):
    joint = support.posterior(net, states, evidence)
    assert support.probability(net, states, evidence) == pytest.approx(joint.max(), rel=1e-9)
    assert np.exp(log_probability) == pytest.approx(joint.max(), rel=1e-9)


@pytest.mark.parametrize("seed", range(80))
def test_one_case_matches_enumeration(seed):
    rng, net, evidence = support.possible_case(seed, nodes=8)
    best = tacita.most_probable(net, evidence)
    assert list(best) == [x.name for x in net if not isinstance(evidence.get(x.name), str)]
    check(net, evidence, best, best.log_probability)
    assert best.log_evidence == pytest.approx(tacita.query(net, "v0", evidence).log_evidence)

    over = [f"v{i}" for i in rng.permutation(8)[: rng.integers(1, 6)]]
    best = tacita.most_probable(net, evidence, over)
    assert list(best) == over
    check(net, evidence, best, best.log_probability)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.filterwarnings("ignore::tacita.ImpossibleEvidenceWarning")
def test_a_batch_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    net = oracle.random_network(rng, sizes=(1, 2, 2, 3, 5))
    kinds = {f"v{i}": rng.choice(["observed", "optional", "soft"]) for i in rng.permutation(7)[:3]}
    cases = [{x: oracle.random_finding(rng, net[x], kinds[x]) for x in kinds} for _ in range(9)]
    over = None if seed % 2 else [f"v{i}" for i in rng.permutation(7)[:3]]
    rows = compile_most_probable(net, list(kinds), over)({x: [c[x] for c in cases] for x in kinds})
    frame = rows.to_frame()
    for i, evidence in enumerate(cases):
        if support.is_possible(net, evidence):
            check(net, evidence, frame.iloc[i].to_dict(), rows.log_probability[i])
        else:
            assert frame.iloc[i].isna().all() and np.isnan(rows.log_probability[i])


def test_questions_that_keep_changing_share_a_circuit():
    rng, net, _ = support.possible_case(5)
    for _ in range(30):
        if support.is_possible(net, evidence := oracle.random_evidence(rng, net)):
            best = tacita.most_probable(net, evidence)
            check(net, evidence, best, best.log_probability)


def test_ties_give_one_whole_explanation():
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.5, 0.5])
    net.add("B", YES_NO, ["A"], [[0, 1], [1, 0]])
    best = tacita.most_probable(net)
    assert best["A"] != best["B"] and best.probability == pytest.approx(0.5)


def test_functions_of_a_few_variables_are_inlined():
    rng, net = np.random.default_rng(0), tacita.Network()
    net.add("row", range(12), cpt=rng.dirichlet(np.ones(12)))
    net.add("col", range(12), cpt=rng.dirichlet(np.ones(12)))
    for axis, i in itertools.product(("row", "col"), range(30)):
        net.add(f"{axis}{i}", [False, True], [axis], tacita.Function(lambda x, i=i: x > i % 12))
    pixel = tacita.Table([[[0.9, 0.1]] * 2, [[0.9, 0.1], [0.1, 0.9]]])
    for i, j in itertools.product(range(30), repeat=2):
        net.add(f"p{i},{j}", [0, 1], [f"row{i}", f"col{j}"], pixel)
    evidence = {f"p{i},{j}": int(i % 12 < 7 and j % 12 < 3) for i in range(30) for j in range(30)}
    best = tacita.most_probable(net, evidence)
    assert (best["row"], best["col"], best["row6"], best["row7"]) == (7, 3, True, False)


def test_a_long_chain_does_not_underflow():
    net = tacita.Network()
    net.add("x0", [0, 1, 2], cpt=[0.3, 0.4, 0.3])
    for i in range(1, 1200):
        net.add(f"x{i}", [0, 1, 2], [f"x{i - 1}"], np.eye(3) * 0.1 + 0.3)
    best = tacita.most_probable(net)
    assert set(best.values()) == {1}
    assert best.log_probability == pytest.approx(1200 * np.log(0.4))


@pytest.mark.parametrize(
    "library", [partial(pd.DataFrame, index=[7, 8, 9]), pl.DataFrame, pa.table]
)
def test_any_frame_is_a_batch(library):
    net = tacita.Network()
    net.add("A", YES_NO, cpt=[0.8, 0.2])
    net.add("B", [False, True], ["A"], [[1, 0], [0.2, 0.8]])
    data = library({"id": [1, 2, 3], "A": ["no", None, "no"], "B": [None, True, True]})
    with pytest.warns(tacita.ImpossibleEvidenceWarning, match="1 of 3 rows"):
        frame = tacita.most_probable(net, data).to_frame()
    assert frame.dropna().to_dict("list") == {"A": ["no", "yes"], "B": [False, True]}
    assert list(frame.index) == list(getattr(data, "index", range(3)))


def test_a_circuit_can_be_pickled():
    _, net, _ = support.possible_case(1, kinds=("table",), sizes=(2,))
    circuit, codes = compile_most_probable(net, ["v6"]), tacita.Codes([[-1]])
    assert circuit(codes).to_frame().equals(pickle.loads(pickle.dumps(circuit))(codes).to_frame())


def test_marginal_map_beyond_the_budget_is_refused():
    net = tacita.Network()
    net.add("class", YES_NO, cpt=[0.5, 0.5])
    features = [
        net.add(f"x{i}", YES_NO, ["class"], [[0.7, 0.3], [0.2, 0.8]]).name for i in range(60)
    ]
    assert set(tacita.most_probable(net).values()) == {"yes"}
    with pytest.raises(tacita.TooLarge, match="memory budget"):
        tacita.most_probable(net, over=features)
