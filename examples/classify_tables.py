"""Compares the classifier with naive Bayes, gradient boosting and an MLP, as the rows grow.

Each table is a CSV file of categories whose last column is the class, such as car, vote and
mushroom from the UCI repository. Every model has its defaults, except that the MLP may run for
longer. The figures are five-fold accuracies, from a share of each fold's training rows.

    python examples/classify_tables.py car.csv vote.csv mushroom.csv
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, learning_curve
from sklearn.naive_bayes import CategoricalNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import tacita


def curves(table: pd.DataFrame, shares: list[float]) -> pd.DataFrame:
    """Each model's accuracy in percent, by the number of rows that it was trained on."""
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    # Naive Bayes needs to know every category beforehand, and takes a gap as one more.
    codes = X.apply(lambda column: pd.factorize(column, use_na_sentinel=False)[0])
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    models = {
        "tacita": (tacita.sklearn.Classifier(), X),
        "naive Bayes": (CategoricalNB(min_categories=codes.nunique().to_numpy()), codes),
        "gradient boosting": (HistGradientBoostingClassifier(), X.astype("category")),
        "MLP": (make_pipeline(one_hot, MLPClassifier(max_iter=2000, random_state=0)), X),
    }
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    accuracies = {}
    for name, (model, data) in models.items():
        rows, _, scores = learning_curve(
            model, data, y, train_sizes=shares, cv=folds, shuffle=True, random_state=0
        )
        accuracies[name] = 100 * scores.mean(axis=1)
    return pd.DataFrame(accuracies, index=pd.Index(rows, name="rows"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--shares", nargs="+", type=float, default=[0.05, 0.2, 1.0])
    arguments = parser.parse_args()
    for path in arguments.tables:
        table = pd.read_csv(path, dtype=str)
        print(path.stem, curves(table, arguments.shares).round(2), sep="\n", flush=True)
