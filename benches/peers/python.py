"""The Python package, with its checks on the input, beside NumPy and scikit-learn, which make none."""

import os
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from replicate_sklearn import load, paper_pool
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import time

import decifuse

SHAPES = [(16, 1_000_000, 2), (5, 1_000_000, 7), (200, 2_000, 37), (16, 1, 2)]


def numpy_mcv(profiles: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    base, step = np.float32(0.75), np.float32(0.25)
    terms = (p * (base + step * (p > a) + step * (p >= b)) for p, a, b in zip(profiles, low, high, strict=True))
    return np.argmax(sum(terms), axis=1)


def fusion(members: int, rows: int, classes: int, kind: str, who: str) -> None:
    rng, shape = np.random.default_rng(0), f"{members}×{rows}×{classes} {kind}"
    seen, profiles = (rng.dirichlet(np.ones(classes), (members, count)).astype(kind) for count in (1_000, rows))
    fuser = decifuse.Fuser("mcv").fit(seen, np.arange(1_000) % classes)
    time(f"sum {shape}", who, lambda: decifuse.fuse(profiles))
    time(f"mcv {shape}", who, lambda: fuser.predict(profiles))
    if who == "decifuse":
        low, high = seen.mean(1), seen.mean(1) + seen.std(1)
        time(f"sum {shape}", "NumPy", lambda: profiles.sum(0).argmax(1))
        time(f"mcv {shape}", "NumPy", lambda: numpy_mcv(profiles, low, high))


def classifier() -> None:
    x, y = load(Path("datasets/extended/vehicle.csv"))
    theirs = make_pipeline(StandardScaler(), VotingClassifier(list(paper_pool(x.shape[1]).items()), voting="soft"))
    for who, model in (("scikit-learn", theirs), ("decifuse", decifuse.FusionClassifier(None, "sum", pool="paper"))):
        time("classifier fit, vehicle", who, partial(model.fit, x, y))
        time("classifier predict all rows, vehicle", who, partial(model.predict_proba, x))
        time("classifier predict one row, vehicle", who, partial(model.predict_proba, x[:1]))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    who = "decifuse:2" if "--two-threads" in sys.argv else "decifuse"
    for shape in SHAPES:
        for kind in ("float32", "float64"):
            fusion(*shape, kind, who)
    if who == "decifuse":
        classifier()
        # The number of threads is fixed when a process first uses them.
        subprocess.run(
            [sys.executable, __file__, "--two-threads"], env=os.environ | {"RAYON_NUM_THREADS": "2"}, check=True
        )
