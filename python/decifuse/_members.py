"""scikit-learn estimators as members. The native module chooses the rows; this only fits them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from decifuse._frames import is_frame


class Member:
    """A fitted estimator, and the place of each of its classes among all the classes."""

    def __init__(self, estimator: Any, places: NDArray[Any], classes: int) -> None:
        self.estimator, self.places, self.classes = estimator, places, classes

    @classmethod
    def fit(cls, estimator: Any, X: Any, y: NDArray[Any], classes: NDArray[Any]) -> Member:
        # Numbered afresh, since XGBoost refuses the gap that a class absent from a fold would leave.
        seen, dense = np.unique(y, return_inverse=True)
        return cls(clone(estimator).fit(X, dense), np.searchsorted(classes, seen), len(classes))

    @classmethod
    def prefit(cls, estimator: Any, classes: NDArray[Any]) -> Member:
        return cls(estimator, np.searchsorted(classes, estimator.classes_), len(classes))

    def probabilities(self, X: Any) -> NDArray[np.floating]:
        """Return (rows, classes). An estimator with no probabilities gives its vote."""
        if hasattr(self.estimator, "predict_proba"):
            own = np.asarray(self.estimator.predict_proba(X))
        else:
            own = np.asarray(self.estimator.predict(X))[:, None] == self.estimator.classes_
        every = np.zeros((len(own), self.classes), np.float32)
        every[:, self.places] = own
        return every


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
