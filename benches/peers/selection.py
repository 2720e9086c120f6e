"""Time DESlib's selectors and diversity measures. DESlib 0.3.7 needs scikit-learn 1.5.

The members' predictions are computed beforehand, so that neither side is charged for them.
"""

from functools import partial
from itertools import combinations_with_replacement

import numpy as np
import timing
from deslib.dcs import LCA, OLA
from deslib.des import DESP, KNOP, KNORAE, KNORAU, METADES
from deslib.static import Oracle, StaticSelection
from deslib.util import diversity
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.metrics import cohen_kappa_score
from sklearn.tree import DecisionTreeClassifier

# Members, reference rows, features, classes, test rows.
SHAPES = [(16, 2_000, 20, 2, 2_000), (16, 2_000, 20, 10, 2_000), (5, 20_000, 8, 3, 1_000), (200, 500, 200, 7, 200)]
DYNAMIC = {
    "ola": OLA,
    "lca": LCA,
    "knora-e": KNORAE,
    "knora-u": KNORAU,
    "des-p": DESP,
    "meta-des": METADES,
    "knop": KNOP,
}
MEASURES = {
    "q-statistic": diversity.Q_statistic,
    "disagreement": diversity.disagreement_measure,
    "double-fault": diversity.double_fault,
    "kappa": lambda _, first, second: cohen_kappa_score(first, second),
}


class Saved(ClassifierMixin, BaseEstimator):
    """A member that has already predicted each set of rows, which it knows by their first feature."""

    def __init__(self, answers: dict[tuple[int, float], np.ndarray]) -> None:
        self.answers = answers
        self.labels_ = {key: supports.argmax(1) for key, supports in answers.items()}
        self.classes_ = np.arange(next(iter(answers.values())).shape[1])

    def fit(self, x: np.ndarray, y: np.ndarray) -> "Saved":
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return self.answers[len(x), float(x[0, 0])]

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.labels_[len(x), float(x[0, 0])]


def diversity_matrix(name: str, decisions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    matrix = np.zeros((len(decisions), len(decisions)))
    for a, b in combinations_with_replacement(range(len(decisions)), 2):
        matrix[a, b] = matrix[b, a] = MEASURES[name](labels, decisions[a], decisions[b])
    return matrix


def measure(members: int, rows: int, width: int, classes: int, tests: int) -> None:
    x, y = make_classification(
        1_000 + rows + tests, width, n_informative=6, n_classes=classes, n_clusters_per_class=1, random_state=0
    )
    x, rng = x.astype(np.float32), np.random.default_rng(0)
    seen, labels, unseen = x[1_000:-tests], y[1_000:-tests], x[-tests:]
    grow = partial(DecisionTreeClassifier, max_depth=8, min_samples_leaf=3, max_features="sqrt", random_state=0)
    trees = [grow().fit(x[:1_000], y[:1_000], rng.poisson(size=1_000)) for _ in range(members)]
    # The row timed alone is one that the members dispute, since no selector searches for the others.
    unseen = np.roll(unseen, -np.std([tree.predict(unseen) for tree in trees], 0).argmax(), 0)
    parts = (seen, unseen, unseen[:1])
    pool = [Saved({(len(part), float(part[0, 0])): tree.predict_proba(part) for part in parts}) for tree in trees]
    train, test = (np.stack([member.predict_proba(part) for member in pool], dtype=np.float32) for part in parts[:2])
    shape = f"{members}×{rows}×{classes} with {width} features"
    arrays = {"train": train, "train_features": seen, "labels": labels, "test": test, "test_features": unseen}
    np.savez(timing.folder() / f"{members}×{rows}×{classes}.npz", **arrays)

    def fit(method: type) -> BaseEstimator:
        return method(pool, n_jobs=1).fit(seen, labels)

    for name, method in DYNAMIC.items():
        selector = fit(method)
        timing.time(f"{name} {tests} rows, {shape}", "deslib", partial(selector.predict, unseen))
        if name in ("knora-u", "meta-des"):
            timing.time(f"{name} fit {shape}", "deslib", partial(fit, method))
            timing.time(f"{name} 1 row, {shape}", "deslib", partial(selector.predict, unseen[:1]))
    timing.time(f"most accurate {shape}", "deslib", partial(fit, StaticSelection))
    if members == 16:
        for name in MEASURES:
            timing.time(f"{name} {shape}", "deslib", partial(diversity_matrix, name, train.argmax(2), labels))
        timing.time(f"oracle {shape}", "deslib", partial(Oracle(pool).fit(seen, labels).predict, seen, labels))


if __name__ == "__main__":
    for shape in SHAPES:
        measure(*shape)
