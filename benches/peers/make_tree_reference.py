"""Writes scikit-learn's probabilities as test data for the trees and the linear learners.

Usage: python benches/peers/make_tree_reference.py > crates/decifuse-learners/tests/data/trees.json
"""

import json
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

ROWS, QUERIES = 240, 12

# Each of our pool entries, its counterpart, and whether that takes row weights.
MODELS = [
    ('kind = "tree"\ndepth = 3\nmin-leaf = 1', DecisionTreeClassifier(max_depth=3), True),
    (
        'kind = "tree"\ncriterion = "entropy"\ndepth = 4\nmin-leaf = 12',
        DecisionTreeClassifier(criterion="entropy", max_depth=4, min_samples_leaf=12),
        False,
    ),
    (
        'kind = "boosting"\nmax-rounds = 5\npatience = 0\nmax-leaves = 4\nmin-leaf = 1\n'
        "feature-share = 1.0\npenalty = 0.0",
        HistGradientBoostingClassifier(max_iter=5, max_leaf_nodes=4, min_samples_leaf=1),
        True,
    ),
    # We judge a leaf's rows by their curvature, which is exact where all rows have the same.
    (
        'kind = "boosting"\nmax-rounds = 1\npatience = 0\nmax-leaves = 12\nmin-leaf = 10\nfeature-share = 1.0',
        HistGradientBoostingClassifier(max_iter=1, max_leaf_nodes=12, min_samples_leaf=10),
        False,
    ),
    ('kind = "logistic"\nc = 0.5', LogisticRegression(C=0.5, tol=1e-9), True),
    ('kind = "gaussian"\nshrinkage = 1e-9', QuadraticDiscriminantAnalysis(solver="eigen"), False),
    ('kind = "gaussian"\nshrinkage = 1e-9\nnaive = true', GaussianNB(), True),
]


def problem(classes: int) -> dict[str, Any]:
    """Return a small problem, with every model's probabilities for its first rows."""
    random = np.random.default_rng(classes)
    labels = random.integers(0, classes, ROWS)
    # Whole numbers, few enough that no binning merges two of them.
    features = np.round(random.normal(labels[:, None] * [1.5, -1, 0], 3, (ROWS, 3)))
    weights = np.round(random.uniform(0.5, 2, ROWS), 2)
    cases = []
    for entry, model, weighted in MODELS:
        model.fit(features, labels, **({"sample_weight": weights} if weighted else {}))
        expected = model.predict_proba(features[:QUERIES]).round(6).ravel().tolist()
        cases.append({"entry": entry, "weighted": weighted, "expected": expected})
    return {
        "classes": classes,
        "features": features.astype(int).ravel().tolist(),
        "labels": labels.tolist(),
        "weights": weights.tolist(),
        "cases": cases,
    }


if __name__ == "__main__":
    print(json.dumps([problem(2), problem(4)], separators=(",", ":")))
