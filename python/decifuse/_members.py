"""scikit-learn estimators as members. The native module chooses the rows; this only fits them."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from decifuse._frames import is_frame

# Whole weights up to this mean are repeats. Others are scaled to a mean of one, and rounded.
_MOST_REPEATS = 10
_SKETCH_COLUMNS = 32


class Member:
    """A fitted estimator, and the place of each of its classes among all the classes."""

    def __init__(self, estimator: Any, places: NDArray[Any], classes: int) -> None:
        self.estimator, self.places, self.classes = estimator, places, classes

    @classmethod
    def fit(
        cls, estimator: Any, X: Any, y: NDArray[Any], weights: NDArray[Any] | None, classes: NDArray[Any]
    ) -> Member:
        X, y, params = _weighted(estimator, X, y, weights)
        seen, dense = np.unique(y, return_inverse=True)
        # A fold may lack a rare class, and many estimators refuse to learn the other alone.
        estimator, params = (DummyClassifier(), {}) if len(seen) == 1 else (estimator, params)
        try:
            fitted = fresh_copy(estimator).fit(X, y, **params)
        except ValueError:
            # XGBoost takes only 0, 1, 2 with no gap. Weights by label would then go to other classes.
            has_weights = any(
                "class_weight" in key and isinstance(it, dict) for key, it in estimator.get_params().items()
            )
            if has_weights or np.array_equal(seen, np.arange(len(seen))):
                raise
            fitted = fresh_copy(estimator).fit(X, dense, **params)
        else:
            if hasattr(fitted, "classes_"):
                return cls.prefit(fitted, classes)
        return cls(fitted, np.searchsorted(classes, seen), len(classes))

    @classmethod
    def prefit(cls, estimator: Any, classes: NDArray[Any]) -> Member:
        # CatBoost gives truth values back as text, so names are tried too.
        places = {key: place for place, label in enumerate(classes.tolist()) for key in (str(label), label)}
        own = np.asarray(estimator.classes_).tolist()
        if unknown := [label for label in own if label not in places]:
            raise ValueError(f"{estimator!r} has the classes {unknown}, which are not among {classes.tolist()}")
        return cls(estimator, np.array([places[label] for label in own]), len(classes))

    def probabilities(self, X: Any) -> NDArray[np.floating]:
        """Return (rows, classes). An estimator with no probabilities gives its vote."""
        X = self._in_its_order(X)
        if hasattr(self.estimator, "predict_proba"):
            own = np.asarray(self.estimator.predict_proba(X))
        else:
            own = np.asarray(self.estimator.predict(X))[:, None] == self.estimator.classes_
        every = np.zeros((len(own), self.classes), np.float32)
        every[:, self.places] = own
        return every

    def _in_its_order(self, X: Any) -> Any:
        """Reorder a data frame's columns as in the estimator's own fit, since not all of them check."""
        names = getattr(self.estimator, "feature_names_in_", getattr(self.estimator, "feature_names_", None))
        if names is None or not is_frame(X):
            return X
        # LightGBM keeps names with underscores for spaces.
        given = {str(name).replace(" ", "_"): name for name in X.columns} | {str(name): name for name in X.columns}
        return in_order(X, [given[name] for name in names]) if all(name in given for name in names) else X


def _weighted(
    estimator: Any, X: Any, y: NDArray[Any], weights: NDArray[Any] | None
) -> tuple[Any, NDArray[Any], dict[str, Any]]:
    """Return the arguments of a weighted fit. An estimator that takes no weights gets rows repeated."""
    if weights is None or (weights == 1).all():
        return X, y, {}
    last, prefix = estimator, ""
    while isinstance(last, Pipeline):
        name, last = last.steps[-1]
        prefix += f"{name}__"
    if has_fit_parameter(last, "sample_weight"):
        return X, y, {f"{prefix}sample_weight": weights.astype(np.float64)}
    if (weights != np.round(weights)).any() or weights.mean() > _MOST_REPEATS:
        weights = np.diff(np.round(np.cumsum(weights, dtype=np.float64) / weights.mean()), prepend=0)
    rows = np.repeat(np.arange(len(y)), weights.astype(np.intp))
    return take(X, rows), y[rows], {}


def sketch(X: Any) -> NDArray[np.float64] | None:
    """Return a few columns that tell apart the rows of what is no table: a sparse matrix, images or texts.

    Each column stands for one run of features, so that rows which are nearly equal stay so.
    """
    if not sparse.issparse(X):
        try:
            X = np.asarray(X, object if isinstance(X, list) and X and isinstance(X[0], str) else None)
            if X.dtype.kind not in "fiub":
                texts: dict[Any, int] = {}
                return np.array(
                    [[texts.setdefault(it, len(texts)) for it in each] for each in X.reshape(len(X), -1).T], float
                ).T
            X = np.nan_to_num(X.reshape(len(X), -1))
        except (TypeError, ValueError):
            return None
    if 0 in X.shape:
        return None
    features = np.arange(X.shape[1])
    runs = features * min(_SKETCH_COLUMNS, len(features)) // len(features)
    projection = sparse.csr_array((np.random.default_rng(0).uniform(1, 2, len(features)), (features, runs)))
    projected = X @ projection
    return np.asarray(projected.toarray() if sparse.issparse(projected) else projected, np.float64)


def fresh_copy(estimator: Any) -> Any:
    try:
        return clone(estimator)
    except RuntimeError:
        # CatBoost copies its list of `cat_features`, which `clone` takes for a changed parameter.
        return copy.deepcopy(estimator)


def in_order(X: Any, columns: Any) -> Any:
    """Return a data frame with the columns of the fit, in their order."""
    if columns is None or not is_frame(X) or list(X.columns) == list(columns):
        return X
    if absent := [name for name in columns if name not in X.columns]:
        raise ValueError(f"the model needs the columns {absent}, which are absent")
    return X[list(columns)]


def take(X: Any, rows: NDArray[Any]) -> Any:
    return _safe_indexing(X, rows.astype(np.intp))


def named(estimators: Any) -> dict[str, Any]:
    """Return the estimators by name. Those given bare are named after their class and place."""
    if not isinstance(estimators, list | tuple):
        raise TypeError("estimators must be a list of estimators, or of (name, estimator) pairs")
    pairs: list[Any] = [
        each if isinstance(each, list | tuple) else (f"{type(each).__name__.lower()}-{place}", each)
        for place, each in enumerate(estimators)
    ]
    if not pairs or len(dict(pairs)) < len(pairs):
        raise ValueError("give at least one estimator, and each a name of its own")
    return dict(pairs)
