import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import tacita
from tacita.sklearn import Classifier
from tests import oracle


@parametrize_with_checks([Classifier()])
def test_scikit_learns_own_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Or else one check skips itself.
    check(estimator)


@pytest.mark.parametrize(("name", "least"), [("car", 0.97), ("vote", 0.95), ("mushroom", 0.999)])
def test_five_fold_accuracy(data_folder, name, least):
    table = pd.read_csv(data_folder / "tables" / f"{name}.csv")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = cross_val_score(Classifier(), table.iloc[:, :-1], table.iloc[:, -1], cv=folds)
    assert scores.mean() >= least


def mixed(rows=90):
    rng = np.random.default_rng(0)
    y = rng.choice(["no", "yes"], rows)
    cells = {
        "colour": np.where(y == "yes", "red", rng.choice(["green", "NA"], rows)).tolist(),
        "size": (rng.normal(size=rows) + 4 * (y == "yes")).tolist(),
        "flag": (rng.random(rows) < 0.5).tolist(),
        "empty": [None] * rows,
    }
    for column in cells.values():
        column[rng.integers(rows)] = None
    return cells, y


def test_every_container_gives_the_same_answers():
    cells, y = mixed()
    expected = Classifier().fit(X := pd.DataFrame(cells), y).predict_proba(X)
    assert ((expected[:, 1] > 0.5) == (y == "yes")).all()
    rows = [list(row) for row in zip(*cells.values(), strict=True)]
    others = [pl.DataFrame(cells), pa.table(cells), X.convert_dtypes(), X.to_numpy(), rows]
    for other in [*others, X.astype({"colour": "category"})]:
        np.testing.assert_allclose(Classifier().fit(other, y).predict_proba(other), expected)


def test_an_unseen_category_is_a_gap_and_gaps_are_summed_out():
    cells, y = mixed()
    model = Classifier(structure="tree").fit(pd.DataFrame(cells), y)
    X = pd.DataFrame({"colour": ["blue", None, "red"], "size": np.nan, "flag": True, "empty": "x"})
    found, net = model.predict_proba(X), model.network_
    for row, evidence in enumerate([{}, {}, {"colour": "red"}]):
        likelihoods = oracle.as_likelihoods(net, evidence | {"flag": "True"})
        np.testing.assert_allclose(found[row], oracle.posterior(net, ["class"], likelihoods)[0])


def test_validation_takes_the_simplest_structure_that_fits():
    X = np.random.default_rng(0).integers(2, size=(1500, 3))
    a, b, _ = X.T
    assert Classifier().fit(X, a & b).structure_ == "naive"
    model = Classifier().fit(X, a ^ b)
    assert (model.structure_, model.score(X, a ^ b)) == ("tree", 1)


def test_validation_takes_testing_nodes_where_they_help():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=4000)

    def noisy(bits, share):
        return bits ^ (rng.random(len(y)) < share)

    # What c says of the class depends on a, two steps up the tree, which only a test can see.
    a = rng.integers(2, size=len(y))
    b = noisy(a ^ y, 0.25)
    c = np.where(rng.random(len(y)) < 0.1, 2 + b, noisy(y ^ a ^ b, 0.02))
    model = Classifier().fit(np.column_stack([a, b, c]), y)
    assert model.structure_ == "testing"
    assert any(node.is_testing for node in model.network_)


def test_pipelines_grid_searches_and_pickles():
    cells, y = mixed()
    X = pd.DataFrame(cells)
    scale = make_column_transformer((StandardScaler(), ["size"]), remainder="passthrough")
    grid = {"classifier__structure": ["naive", "tree"]}
    search = GridSearchCV(make_pipeline(scale, Classifier()), grid, cv=2, error_score="raise")
    twin = pickle.loads(pickle.dumps(search.fit(X, y)))
    assert search.best_score_ > 0.95
    np.testing.assert_array_equal(twin.predict_proba(X), search.predict_proba(X))


def diagnosis():
    net = tacita.Network()
    net.add("illness", ["none", "flu", "cold"], cpt=[0.5, 0.25, 0.25])
    net.add("fever", ["no", "yes"], ["illness"], [[1, 0], [None, None], [0.5, 0.5]])
    net.add("cough", ["no", "yes"], ["illness"], [[1, 0], [1, 0], [0, 1]])
    return net


CASES = pd.DataFrame({"id": [1, 2, 3], "cough": "no", "fever": ["no", "yes", "yes"]})


def test_a_users_network_keeps_what_is_known_and_its_unseen_class():
    model = Classifier(net := diagnosis()).fit(CASES, ["none", "flu", "flu"])
    assert model.classes_.tolist() == ["cold", "flu", "none"]
    assert model.predict(CASES).tolist() == ["none", "flu", "flu"]
    assert model.predict(CASES.assign(cough="yes")).tolist() == ["cold"] * 3
    assert np.asarray(model.network_["fever"].cpt)[2].tolist() == [0.5, 0.5]
    assert net.unknown_entries == 2
    array = CASES[["fever", "cough"]].to_numpy()
    twin = Classifier(net, target="illness").fit(array, ["none", "flu", "flu"])
    np.testing.assert_allclose(twin.predict_proba(array), model.predict_proba(CASES))


def test_a_row_that_the_network_rules_out_gets_no_class():
    net = diagnosis().replace("illness", cpt=[0.5, 0.5, 0])
    model = Classifier(net).fit(CASES, ["none", "flu", "flu"])
    with pytest.warns(tacita.ImpossibleEvidenceWarning), pytest.raises(tacita.ImpossibleEvidence):
        model.predict(CASES.assign(cough="yes"))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (CASES, ["none", "flu", "pox"], "'pox' is not a state"),
        (CASES.assign(fever="hot"), ["flu"] * 3, "'hot' is not a state"),
        (CASES[["fever"]], ["flu"] * 3, "target="),
        (CASES.assign(illness="flu"), pd.Series(["flu"] * 3, name="illness"), "Drop it"),
    ],
)
def test_data_that_does_not_suit_the_network_is_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        Classifier(diagnosis()).fit(X, y)


def test_wrong_columns_and_cells_are_refused():
    cells, y = mixed()
    model = Classifier().fit(X := pd.DataFrame(cells), y)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(X.rename(columns={"size": "Size"}))
    for cell, message in (("big", "not a number"), (np.inf, "infinity")):
        with pytest.raises(ValueError, match=f"'size', row 0.*{message}"):
            model.predict(X.assign(size=cell))
