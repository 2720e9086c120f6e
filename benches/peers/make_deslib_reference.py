"""Write DESlib's outputs on small made-up sets, as test data for the dynamic selectors.

DESlib 0.3.7 needs scikit-learn 1.5.
"""

import json
from pathlib import Path

import numpy as np
from deslib.util import aggregation
from selection import DYNAMIC, MEASURES, diversity_matrix
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

OUT = Path(__file__).resolve().parents[2] / "crates/decifuse-fusion/tests/data/deslib.json"
COLUMNS = ([0], [1], [2], [0, 1], [1, 3], [2, 3])
REFERENCE, TEST = slice(200, 280), slice(280, 320)


class Member(ClassifierMixin, BaseEstimator):
    """Logistic regression on some columns. Its supports are multiples of 1/4096, which f32 holds exactly."""

    def __init__(self, columns: list[int]) -> None:
        self.columns = columns

    def fit(self, x: np.ndarray, y: np.ndarray) -> "Member":
        self.model_ = LogisticRegression().fit(x[:, self.columns], y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        edges = np.round(self.model_.predict_proba(x[:, self.columns]).cumsum(1) * 4096)
        return np.diff(edges, prepend=0) / 4096

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.predict_proba(x).argmax(1)


def outputs(classes: int) -> dict:
    x, y = make_classification(320, 4, n_informative=4, n_redundant=0, n_classes=classes, random_state=0)
    x = x.round(3)
    pool = [Member(columns).fit(x[:200], y[:200]) for columns in COLUMNS]
    profiles = np.stack([member.predict_proba(x) for member in pool])
    soft, hard = {}, {}
    for name, method in DYNAMIC.items():
        selector = method(pool).fit(x[REFERENCE], y[REFERENCE])
        hard[name] = selector.predict(x[TEST])
        if hasattr(selector, "voting"):
            selector.voting = "soft"
        soft[name] = np.asarray(selector.predict_proba(x[TEST])).round(7)
    decisions = profiles[:, REFERENCE].argmax(2)
    return {
        "train": profiles[:, REFERENCE],
        "train_features": x[REFERENCE],
        "train_labels": y[REFERENCE],
        "test": profiles[:, TEST],
        "test_features": x[TEST],
        "soft_probabilities": soft,
        "hard_labels": hard,
        "diversity": {name: diversity_matrix(name, decisions, y[REFERENCE]) for name in MEASURES},
    }


if __name__ == "__main__":
    # DESlib puts a weighted mean of probabilities through a softmax, which keeps the label but not the mean.
    aggregation.softmax = lambda supports: supports / supports.sum(1, keepdims=True)
    text = json.dumps([outputs(2), outputs(4)], default=np.ndarray.tolist, separators=(",", ":"))
    OUT.write_text(text + "\n")
