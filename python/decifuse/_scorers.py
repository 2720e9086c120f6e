"""Scorers for scikit-learn's `scoring`, for models that abstain."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def coverage_scorer(estimator: Any, X: Any, y: ArrayLike | None = None) -> float:
    """Return the share of rows that `estimator` answers."""
    return 1 - float(np.ma.getmaskarray(estimator.predict(X)).mean())


def neg_selective_error_scorer(estimator: Any, X: Any, y: ArrayLike) -> float:
    """Return minus the error among the rows answered, since greater is better. With none, it is NaN."""
    answers = estimator.predict(X)
    wrong = (np.ma.getdata(answers) != np.ravel(y))[~np.ma.getmaskarray(answers)]
    return -float(wrong.mean()) if len(wrong) else float("nan")
