"""Times LightGBM and XGBoost at equal settings. Each side's test log loss goes to standard error."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from timing import folder, time
from xgboost import XGBClassifier

Array = NDArray[Any]


def data_sets() -> Iterator[tuple[str, Array, Array, int, int]]:
    """Yield each name, features and labels, with the rounds and the leaves to fit on them."""
    for path in ["paper/pima", "paper/spambase", "extended/magic", "extended/letter"]:
        table = pd.read_csv(f"datasets/{path}.csv").sample(frac=1, random_state=0)
        yield path.split("/")[1], table.iloc[:, :-1].to_numpy(), pd.factorize(table.iloc[:, -1])[0], 50, 31
    for rows, columns, classes, rounds, leaves in [
        (100_000, 20, 2, 100, 31),
        (1_000_000, 30, 2, 100, 127),
        (30_000, 50, 7, 30, 63),
        (3_000, 2_000, 2, 20, 31),
    ]:
        features, labels = make_classification(
            rows, columns, n_informative=12, n_classes=classes, n_clusters_per_class=4, random_state=0
        )
        yield f"{rows}×{columns}×{classes}", features, labels, rounds, leaves
    random = np.random.default_rng(0)
    one_hot = np.eye(20)[random.integers(0, 20, (50_000, 15))].reshape(50_000, -1)
    yield "one-hot 50000×300×2", one_hot, (one_hot @ random.normal(size=300) > 0).astype(int), 100, 31


def peers(rounds: int, leaves: int, threads: int) -> dict[str, Any]:
    """Return the peers, with a rate of 0.1, 255 bins and no penalty. XGBoost cannot count a leaf's rows."""
    shared: dict[str, Any] = {"n_estimators": rounds, "learning_rate": 0.1, "n_jobs": threads}
    return {
        "LightGBM": LGBMClassifier(num_leaves=leaves, verbose=-1, **shared),
        "XGBoost": XGBClassifier(max_leaves=leaves, max_depth=0, grow_policy="lossguide", reg_lambda=0, **shared),
    }


def main() -> None:
    """Write each data set, and time each peer on its first four fifths."""
    names = []
    for name, raw, labels, rounds, leaves in data_sets():
        features, rows = np.ascontiguousarray(raw, np.float32), len(labels) * 4 // 5
        np.savez(folder() / name, features=features, labels=labels, rounds=rounds, leaves=leaves, rows=rows)
        names.append(name)
        for threads in (1, 2):
            for who, model in peers(rounds, leaves, threads).items():
                time(f"fit {name}, threads {threads}", who, partial(model.fit, features[:rows], labels[:rows]))
                time(f"predict {name}, threads {threads}", who, partial(model.predict_proba, features[rows:]))
                if threads == 1:
                    loss = log_loss(labels[rows:], model.predict_proba(features[rows:]))
                    print(f"{name}: log loss {loss:.4f} by {who}", file=sys.stderr)
    (folder() / "sets.txt").write_text("\n".join(names), encoding="utf-8")


if __name__ == "__main__":
    main()
