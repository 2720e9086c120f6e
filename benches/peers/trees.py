"""Times scikit-learn's trees, forests, bagging and logistic regression."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier
from timing import folder, time

Array = NDArray[Any]


def data_sets() -> Iterator[tuple[str, Array, Array, int]]:
    """Yield each name, features and labels, with the trees to fit on them."""
    for suite, name, trees in [
        ("paper", "pima", 100),
        ("paper", "ring", 30),
        ("extended", "magic", 20),
        ("extended", "letter", 10),
    ]:
        table = pd.read_csv(f"datasets/{suite}/{name}.csv")
        yield name, table.iloc[:, :-1].to_numpy(), pd.factorize(table.iloc[:, -1])[0], trees
    for rows, columns, classes, trees in [
        (100_000, 20, 2, 5),
        (20_000, 2, 3, 20),
        (1_000, 2_000, 3, 30),
        (5_000, 20, 37, 5),
    ]:
        features, labels = make_classification(
            rows,
            columns,
            n_informative=min(columns, 12),
            n_redundant=min(columns - 2, 4),
            n_classes=classes,
            n_clusters_per_class=1,
            flip_y=0.05,
            random_state=0,
        )
        yield f"{rows}×{columns}×{classes}", features, labels, trees
    random = np.random.default_rng(0)
    one_hot = np.eye(20)[random.integers(0, 20, (5_000, 15))].reshape(5_000, -1)
    yield "one-hot 5000×300×7", one_hot, (one_hot @ random.normal(size=(300, 7))).argmax(1), 10


def learners(trees: int, columns: int) -> dict[str, list[Any]]:
    """Return the models that do the work of each of our learners."""
    tree = partial(DecisionTreeClassifier, min_samples_leaf=5)
    is_wide = columns > 1000
    quadratic = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.01)
    return {
        "four trees": [tree(criterion=c, max_depth=d) for c in ("gini", "entropy") for d in (4, 8)],
        "forest": [ensemble.RandomForestClassifier(trees)],
        "extra-trees": [ensemble.ExtraTreesClassifier(trees)],
        "bagging": [ensemble.BaggingClassifier(tree(max_depth=8), 5, max_features=0.5)],
        "gaussian": [GaussianNB() if is_wide else quadratic],
        "logistic": [LogisticRegression()],
    }


def fit(models: list[Any], features: Array, labels: Array) -> list[Any]:
    """Fit each model."""
    return [model.fit(features, labels) for model in models]


def predict(models: list[Any], features: Array) -> list[Array]:
    """Predict with each model."""
    return [model.predict_proba(features) for model in models]


def main() -> None:
    """Write each data set, and time every learner on it."""
    warnings.simplefilter("ignore")
    names = []
    for name, raw, labels, trees in data_sets():
        features = np.ascontiguousarray(scale(raw), np.float32)
        np.savez(folder() / name, features=features, labels=labels, trees=np.array(trees))
        names.append(name)
        for learner, models in learners(trees, features.shape[1]).items():
            time(f"{learner} fit {name}", "scikit-learn", partial(fit, models, features, labels))
            time(f"{learner} {name}", "scikit-learn", partial(predict, models, features))
            if name in ("pima", "letter"):
                one_row = partial(predict, models, features[:1])
                time(f"{learner} one row {name}", "scikit-learn", one_row)
    (folder() / "sets.txt").write_text("\n".join(names), encoding="utf-8")


if __name__ == "__main__":
    main()
