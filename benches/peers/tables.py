"""Times the default pool on the tables of datasets/real, beside a five-fold bag of LightGBM.

`cargo xtask bench tables` gives the times, and each side's test log loss on standard error.
`python tables.py --ratios FOLDER [POOL...]` gives the tables of docs/accuracy.md instead, for any
folder that is laid out like datasets/real. Set RAYON_NUM_THREADS=1 for it.
"""

import pickle
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, early_stopping
from numpy.typing import NDArray
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from decifuse import FusionClassifier

REAL = Path(__file__).resolve().parents[2] / "datasets" / "real"
Predict = Callable[[pd.DataFrame], NDArray[Any]]


class Split(NamedTuple):
    """A table's two parts. Labels are places in the sorted list of classes."""

    train: pd.DataFrame
    labels: NDArray[Any]
    test: pd.DataFrame
    truth: NDArray[Any]


def names(folder: Path) -> list[str]:
    """Return the names of a folder's tables."""
    return list(pd.read_csv(folder / "index.csv")["name"])


def read(folder: Path, name: str) -> Split:
    """Read a table, with its categories and its text as pandas categoricals."""
    about = pd.read_csv(folder / "index.csv", index_col=0, keep_default_na=False).loc[name]
    words = [it for it in [*about["categorical"].split("|"), *about["text"].split("|")] if it]
    types = dict.fromkeys([*words, "class"], str)
    paths = (folder / f"{name}.{part}.csv.gz" for part in ("train", "test"))
    train, test = (pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""]) for path in paths)
    classes = pd.Index(sorted(train["class"].unique()))
    labels, truth = (classes.get_indexer(part.pop("class")) for part in (train, test))
    categories = dict.fromkeys(words, "category")
    return Split(train.astype(categories), labels, test.astype(categories), truth)


def fit_lightgbm(data: Split) -> tuple[Predict, object]:
    """Fit five models at a rate of 0.05, each stopped on its own fold, and average them."""

    def plain(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.set_axis([f"c{at}" for at in range(frame.shape[1])], axis=1)

    rows, models = plain(data.train), []
    for fit, held in StratifiedKFold(5, shuffle=True, random_state=0).split(rows, data.labels):
        model = LGBMClassifier(n_estimators=3000, learning_rate=0.05, verbose=-1, n_jobs=1)
        watched, stop = [(rows.iloc[held], data.labels[held])], early_stopping(50, verbose=False)
        models.append(model.fit(rows.iloc[fit], data.labels[fit], eval_set=watched, callbacks=[stop]))
    return lambda new: np.mean([model.predict_proba(plain(new)) for model in models], 0), models


def measure(who: str, data: Split) -> dict[str, float]:
    """Return the test log loss, CPU seconds and megabytes of `lightgbm` or of one of our pools."""
    start = process_time()
    if who == "lightgbm":
        predict, model = fit_lightgbm(data)
    else:
        ours = FusionClassifier(pool=who).fit(data.train, data.labels)
        predict, model = ours.predict_proba, ours
    fitted = process_time()
    said = predict(data.test)
    seconds = {"fit": fitted - start, "predict": process_time() - fitted}
    loss = log_loss(data.truth, said.clip(1e-7, 1), labels=range(said.shape[1]))
    return {"log loss": loss, **seconds, "MB": len(pickle.dumps(model)) / 1e6}


def print_ratios(folder: Path, pools: list[str]) -> None:
    """Print each table's figures, and their ratios to LightGBM's over the tables that it can read."""
    sides = ["lightgbm", *pools]
    rows = {(who, name): measure(who, read(folder, name)) for name in names(folder) for who in sides}
    figures = pd.DataFrame(rows).T
    print(figures["log loss"].unstack(0)[sides].round(4).to_string())
    for pool in pools:
        ratios = (figures.loc[pool] / figures.loc["lightgbm"]).drop(index="sms_spam", errors="ignore")
        means = np.exp(np.log(ratios).mean())
        text = ", ".join(f"{it} {means[it]:.3f} (worst {ratios[it].max():.3f})" for it in ratios.columns[:3])
        print(f"{pool}: {text}; largest model {figures.loc[pool]['MB'].max():.1f} MB")


def print_times() -> None:
    """Print both sides' times for `cargo xtask bench`."""
    for name in names(REAL):
        for who, side in [("LightGBM bag", "lightgbm"), ("decifuse", "standard")]:
            figures = measure(side, read(REAL, name))
            print(f"{name}: log loss {figures['log loss']:.4f} by {who}", file=sys.stderr)
            for job in ("fit", "predict"):
                print(f"{job} {name}\t{who}\t{figures[job]:e}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1] == "--ratios":
        print_ratios(Path(sys.argv[2]), sys.argv[3:] or ["quick", "standard", "thorough"])
    else:
        print_times()
