"""The estimator."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, _fit_context
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from tacita.arrays import Floats
from tacita.data import variables_in
from tacita.data.distinct import Column, library_of
from tacita.data.frames import as_frame
from tacita.errors import DataError, ImpossibleEvidence, listing
from tacita.inference import compile
from tacita.learning import fit
from tacita.model import Network, States
from tacita.sklearn.features import MOST_CATEGORIES, state_name
from tacita.sklearn.inputs import Features, Named, classes_of, target_of
from tacita.sklearn.selection import Selection
from tacita.sklearn.structures import STRUCTURES, Examples, trained


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A network trained to predict the class. It takes strings, numbers and gaps as they are.

    Args:
        network: A network whose unknowns are learned. Columns are matched to its variables by
            name; an array's follow the variables other than `target`, in order. By default one
            is built from the table, and then a category unseen in training counts as a gap.
        target: The class variable of `network`. By default, the one that `y` is named for, or
            else the only one without a column.
        learn: Nodes of `network` whose known entries are relearned too, or "all".
        structure: What is built: "naive" Bayes, its "tree"-augmented form, or that tree with
            "testing" nodes. With "auto", cross-validation takes the simplest that no other
            clearly beats.
        smoothing: A count added to each probability. By default, cross-validation chooses it,
            or for a `network` it is that of `tacita.fit`.
        bins: Into how many quantiles numbers are cut. By default, the cube root of the rows.
        n_jobs: Threads. As elsewhere in scikit-learn, None is one and −1 is one for each core.

    Attributes:
        network_: The trained network, in which the class is `target_`.
        structure_, smoothing_: What was chosen, or None for a `network`.
        validation_: The held-out loss of each (structure, smoothing) tried, in nats a row.

    >>> X = [["red", 1.5], ["red", None], ["green", 7.0], ["green", 9.5]]
    >>> Classifier().fit(X, ["stop", "stop", "go", "go"]).predict([["amber", 9.0]]).tolist()
    ['go']
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "network": [Network, None],
        "target": [str, None],
        "learn": [str, list, tuple, None],
        "structure": [StrOptions({"auto", *STRUCTURES})],
        "smoothing": [Interval(Real, 0, None, closed="neither"), None],
        "bins": [Interval(Integral, 2, MOST_CATEGORIES, closed="both"), None],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    }

    def __init__(
        self,
        network: Network | None = None,
        *,
        target: str | None = None,
        learn: Any = None,
        structure: str = "auto",
        smoothing: float | None = None,
        bins: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.network, self.target, self.learn = network, target, learn
        self.structure, self.smoothing, self.bins = structure, smoothing, bins
        self.random_state, self.n_jobs = random_state, n_jobs

    @_fit_context(prefer_skip_nested_validation=True)  # type: ignore[untyped-decorator]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on a data frame or an array. A weight is how many times its row counts."""
        label_name = getattr(y, "name", None)
        validate_data(self, y=y, skip_check_array=True)
        columns = self._columns(X, reset=True)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_classification_targets(y)
        check_consistent_length(columns[0], y)
        weights = _check_sample_weight(sample_weight, y, dtype=np.float64, ensure_non_negative=True)
        if not weights.any():
            raise DataError("Every sample weight is zero. Give some rows a positive weight.")
        seed = int(check_random_state(self.random_state).randint(2**31))
        threads = effective_n_jobs(self.n_jobs)

        self.classes_, labels = np.unique(y, return_inverse=True)
        if self.network is None:
            inputs = self._build(columns, labels, label_name, weights, seed, threads)
        else:
            inputs = self._train(self.network, columns, y, label_name, weights, seed, threads)
        self._circuit = compile(self.network_, inputs, [self.target_], threads=threads)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The posterior of each of `classes_`, as (rows, classes)."""
        check_is_fitted(self, "_circuit")
        posteriors = self._circuit(self._encode(self._columns(X, reset=False)))[self.target_]
        return posteriors if self._order is None else posteriors[:, self._order]

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Any:
        """The most probable class of each row."""
        posteriors = self.predict_proba(X)
        if len(impossible := np.flatnonzero(np.isnan(posteriors[:, 0]))):
            raise ImpossibleEvidence(
                f"The rows {listing(impossible.tolist(), 5)} have probability zero in the "
                "network, so they have no class. Drop them, or use predict_proba, which gives NaN."
            )
        return self.classes_[posteriors.argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _columns(self, X: Any, reset: bool) -> list[Column]:
        shape = getattr(X, "shape", ()) if library_of(X) in ("pandas", "polars", "pyarrow") else ()
        if len(shape) == 2 and all(shape):
            frame = as_frame(X)
            # scikit-learn's check takes longer than a row does, and only has work if names differ.
            if reset or frame.names != list(getattr(self, "feature_names_in_", ())):
                validate_data(self, X, skip_check_array=True, reset=reset)
            return [frame.column(i) for i in range(len(frame.names))]
        # NumPy would turn every cell of a list with any text into text, NaN included.
        X = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        return list(validate_data(self, X, dtype=None, ensure_all_finite=False, reset=reset).T)

    def _build(
        self,
        columns: list[Column],
        labels: Any,
        label_name: object,
        weights: Floats,
        seed: int,
        threads: int,
    ) -> list[str]:
        names = [f"x{i}" for i in range(len(columns))]
        given = list(getattr(self, "feature_names_in_", ()))
        if len({name for name in given if name.strip()}) == len(columns):
            names = given
        self.target_ = self.target or (label_name if isinstance(label_name, str) else "class")
        while self.target_ in names or not self.target_.strip():
            self.target_ += "_"
        features = Features.of(names, columns, weights, self.bins)
        classes = States(state_name(c) if str(c).strip() else repr(c) for c in self.classes_)
        states = [*(feature.states for feature in features.features), classes]
        narrow = labels.astype(np.min_scalar_type(-len(classes)))
        codes = np.column_stack([features(columns).array, narrow])
        examples = Examples.merged([*names, self.target_], states, codes, weights)

        selection = Selection(examples, seed, threads)
        best = selection.best(self.structure, self.smoothing)
        self.network_ = trained(examples, best, seed, threads)
        self.structure_: str | None = best.structure
        self.smoothing_: float | None = best.smoothing
        self.validation_ = {tuple(tried): loss for tried, loss in selection.scores.items()}
        self._encode: Features | Named = features
        self._order: Any = None
        return names

    def _train(
        self,
        net: Network,
        columns: list[Column],
        y: Any,
        label_name: object,
        weights: Floats,
        seed: int,
        threads: int,
    ) -> list[str]:
        names = getattr(self, "feature_names_in_", None)
        self.target_ = target = net[self.target or target_of(net, names, label_name)].name
        if names is None:
            names = [node.name for node in net if node.name != target]
            if len(names) != len(columns):
                raise DataError(
                    f"X has {len(columns)} features, but the network has {len(names)} variables "
                    f"besides {target!r}. Pass a data frame whose columns name the variables."
                )
        self._encode = Named(list(names))
        data = self._encode(columns)
        if target in (inputs := variables_in(data, net)):
            raise DataError(f"X has a column for the class, {target!r}. Drop it.")
        if not inputs:
            raise DataError(f"No column of X names any of {listing(node.name for node in net)}.")
        self.classes_, self._order = classes_of(net[target], self.classes_)
        self.structure_, self.smoothing_, self.validation_ = None, None, {}
        self.network_ = net.copy()
        if net.unknown_entries or self.learn:
            options: dict[str, Any] = {"weights": weights, "smoothing": self.smoothing}
            options |= {"learn": self.learn, "seed": seed, "threads": threads, "progress": False}
            self.network_ = fit(net, data | {target: y}, target, **options).network
        return inputs
