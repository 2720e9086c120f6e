"""Whole ensembles in scikit-learn: soft voting over the paper pool."""

import warnings
from pathlib import Path

import numpy as np
from replicate_sklearn import load, paper_pool
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import folder, time

SETS = ["paper/pima", "paper/spambase", "extended/satimage"]


def measure(path: Path) -> None:
    x, y = load(path)
    np.savez(folder() / f"{path.stem}.npz", x=np.ascontiguousarray(x), y=y)
    model = make_pipeline(StandardScaler(), VotingClassifier(list(paper_pool(x.shape[1]).items()), voting="soft"))
    time(f"fit paper pool once, {path.stem}", "scikit-learn", lambda: model.fit(x, y))
    time(f"predict all rows, {path.stem}", "scikit-learn", lambda: model.predict_proba(x))
    time(f"predict one row, {path.stem}", "scikit-learn", lambda: model.predict_proba(x[:1]))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in SETS:
        measure(Path(f"datasets/{name}.csv"))
