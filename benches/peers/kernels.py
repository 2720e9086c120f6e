"""k-NN, SVMs, a neural network and the whole paper pool in scikit-learn."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from replicate_sklearn import load, paper_pool
from sklearn.ensemble import VotingClassifier
from sklearn.preprocessing import scale
from timing import folder, time

MEMBERS = ["knn-5", "svm-linear", "svm-poly2", "svm-rbf-c1", "mlp-15"]
WHOLE_POOL = ["pima", "spambase", "satimage"]
QUERIES = 1_000

Table = tuple[np.ndarray, np.ndarray]


def tables(rng: np.random.Generator) -> Iterator[tuple[str, Table]]:
    def sample(name: str, rows: int) -> Table:
        x, y = load(Path(f"datasets/{name}.csv"))
        kept = rng.permutation(len(y))[:rows]
        return x[kept], y[kept]

    def clouds(rows: int, features: int, classes: int, spread: float) -> Table:
        y = np.arange(rows) % classes
        return rng.normal(size=(rows, features)) + spread * rng.normal(size=(classes, features))[y], y

    yield "pima", sample("paper/pima", 768)
    yield "spambase", sample("paper/spambase", 4_597)
    yield "satimage", sample("extended/satimage", 6_435)
    yield "magic", sample("extended/magic", 5_000)
    yield "letter", sample("extended/letter", 3_000)
    yield "narrow", clouds(4_000, 2, 7, 2.0)
    yield "wide", clouds(500, 2_000, 3, 0.08)
    yield "many-class", clouds(1_500, 20, 37, 1.0)
    x = np.eye(10)[rng.integers(0, 10, (2_000, 20))].reshape(2_000, -1)
    yield "one-hot", (x, (x @ rng.normal(size=200) + 2 * rng.normal(size=2_000) > 0).astype(int))


def measure(name: str, x: np.ndarray, y: np.ndarray, queries: np.ndarray) -> None:
    shape, pool = f"{name} {x.shape[0]}×{x.shape[1]}×{y.max() + 1}", paper_pool(x.shape[1])
    models = {member: pool[member] for member in MEMBERS if name != "satimage"}
    if name in WHOLE_POOL:
        models["paper pool"] = VotingClassifier(list(pool.items()), voting="soft")
    for member, model in models.items():
        time(f"{member} fit {shape}", "scikit-learn", partial(model.fit, x, y))
        for rows in (QUERIES, 1):
            time(f"{member} predict {rows} of {shape}", "scikit-learn", partial(model.predict_proba, queries[:rows]))


def main() -> None:
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    for name, (x, y) in tables(rng):
        x = np.ascontiguousarray(scale(x), np.float32)
        queries = x[rng.integers(0, len(y), QUERIES)] + rng.normal(0, 0.1, (QUERIES, x.shape[1])).astype(np.float32)
        np.savez(folder() / f"{name}.npz", features=x, labels=y, queries=queries)
        measure(name, x, y, queries)


if __name__ == "__main__":
    main()
