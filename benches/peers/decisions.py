"""Measure the figures in docs/accuracy.md#decisions.

Usage: python decisions.py unfamiliar|new-class|costs|speed [FOLDER]

FOLDER holds the real tables, as NAME.train.csv.gz and NAME.test.csv.gz beside an index.csv.
"""

import sys
import timeit
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import TunedThresholdClassifierCV, train_test_split

from decifuse import Fuser, FusionClassifier

DATASETS = Path(__file__).resolve().parents[2] / "datasets"
Split = tuple[pd.DataFrame, pd.DataFrame, pd.Series, pd.Series]


def real(folder: Path, name: str) -> Split:
    about = pd.read_csv(folder / "index.csv", index_col=0, keep_default_na=False).loc[name]
    words = dict.fromkeys([*about["categorical"].split("|"), "class"], str)
    paths = (folder / f"{name}.{part}.csv.gz" for part in ("train", "test"))
    train, test = (pd.read_csv(path, dtype=words, keep_default_na=False, na_values=[""]) for path in paths)
    kinds = {it: pd.CategoricalDtype(sorted({*train[it].dropna(), *test[it].dropna()})) for it in words if it in train}
    y, truth = train.pop("class"), test.pop("class")
    del kinds["class"]
    return train.astype(kinds), test.astype(kinds), y, truth


def suite(name: str) -> Split:
    table = pd.read_csv(next(DATASETS.glob(f"*/{name}.csv")))
    y = table.pop("class")
    train, test, y, truth = train_test_split(table, y, test_size=1 / 3, random_state=0)
    return train, test, y, truth


def every_table(folder: Path) -> Iterator[tuple[str, Split]]:
    names = pd.read_csv(folder / "index.csv").query("text.isna() or categorical.notna()")["name"]
    yield from ((name, real(folder, name)) for name in names)
    yield from ((path.stem, suite(path.stem)) for path in sorted(DATASETS.glob("[ep]*/*.csv")))


def unfamiliar(folder: Path) -> None:
    """Columns are ranked by the model's own permutation importance. Zeros times 100 are left out."""
    results = {}
    for name, (train, test, y, truth) in every_table(folder):
        model = FusionClassifier().fit(train, y)
        ranked = list(model.assess(test, truth, importance=True).importance)
        numbers = [it for it in ranked if pd.api.types.is_numeric_dtype(train[it]) and train[it].nunique() > 2][:1]
        filled = [it for it in ranked if train[it].notna().all()][:2]
        changed = {"fresh": test, "blank": test.assign(**dict.fromkeys(filled, np.nan))} if filled else {"fresh": test}
        for column in numbers:
            changed["times 100"] = test.assign(**{column: 100 * test[column]})[test[column].abs() > 0]
        results[name] = {
            kind: 100 * np.mean(np.asarray(model.decide(rows).unfamiliar)) for kind, rows in changed.items()
        }
        results[name] |= {"rows": len(changed.get("times 100", [])), "column": "".join(numbers)}
    table = pd.DataFrame.from_dict(results, orient="index")
    print(table.round(1).to_string(), table.describe().round(2).to_string(), sep="\n")
    print("times 100, over all rows:", (table["times 100"] * table["rows"]).sum() / table["rows"].sum())


def new_class(_: Path) -> None:
    """Each class is left out in turn, and the rule is a coverage of 0.9."""
    for name in ("segment", "satimage", "letter"):
        train, test, y, truth = suite(name)
        shares = []
        for left_out in np.unique(y):
            model = FusionClassifier(coverage=0.9).fit(train[y != left_out], y[y != left_out])
            decisions = model.decide(test[truth == left_out])
            shares.append([np.mean(np.asarray(decisions.unfamiliar)), decisions.rejected.mean()])
        marked, rejected = 100 * np.array(shares).T
        print(f"{name}: {marked.mean():.0f}% marked, {rejected.mean():.0f}% rejected, at least {rejected.min():.0f}%")


def cost(is_rare: np.ndarray, said_rare: np.ndarray) -> float:
    is_rare, said_rare = is_rare.astype(bool), said_rare.astype(bool)
    return float(10 * (is_rare & ~said_rare).sum() + (~is_rare & said_rare).sum())


def costs(folder: Path) -> None:
    for name in ("lending_club", "bank_marketing", "churn"):
        train, test, y, truth = real(folder, name)
        rare = y.value_counts().idxmin()
        is_rare, scorer = (truth == rare).to_numpy(), metrics.make_scorer(cost, greater_is_better=False)
        peer = TunedThresholdClassifierCV(LGBMClassifier(verbose=-1), scoring=scorer, random_state=0)
        theirs = cost(is_rare, peer.fit(train, (y == rare).to_numpy()).predict(test))
        ours = cost(is_rare, FusionClassifier(cost={rare: 10}).fit(train, y).predict(test) == rare)
        found = [FusionClassifier(min_recall={rare: 0.8}, random_state=seed).fit(train, y) for seed in range(5)]
        recalls = [float((each.predict(test) == rare).filled(False)[is_rare].mean().round(3)) for each in found]
        print(f"{name}: cost {ours:.0f} against {theirs:.0f} ({ours / theirs:.3f}); recalls {recalls}")


def speed(_: Path) -> None:
    """Time what surrounds a model, on probabilities that are already made."""

    class Saved(ClassifierMixin, BaseEstimator):
        classes_ = np.arange(2)

        def fit(self, probabilities: np.ndarray, _: np.ndarray) -> "Saved":
            self.is_fitted_ = True
            return self

        def predict_proba(self, probabilities: np.ndarray) -> np.ndarray:
            return probabilities

    def time_both(rows: int) -> None:
        rng = np.random.default_rng(rows)
        chance = rng.random((2, rows))
        (old, new), (y, truth) = np.stack([1 - chance, chance], 2), (rng.random((2, rows)) < chance).astype(int)
        fuser, scorer = Fuser("sum").fit([old], y), metrics.make_scorer(cost, greater_is_better=False)
        peer = TunedThresholdClassifierCV(Saved().fit(old, y), scoring=scorer, cv="prefit", refit=False)

        def figures() -> object:
            report = metrics.classification_report(truth, new.argmax(1))
            return report, metrics.roc_auc_score(truth, new[:, 1]), metrics.log_loss(truth, new)

        jobs = {
            "assess": (lambda: fuser.assess([new], truth), figures),
            "retune": (lambda: fuser.retune([new], truth, cost={1: 10}), lambda: peer.fit(new, truth)),
        }
        for name, pair in jobs.items():
            ours, theirs = (min(timeit.repeat(each, number=1, repeat=3)) for each in pair)
            print(f"{name}, {rows} rows: {1000 * ours:.1f} ms, {theirs / ours:.1f} times scikit-learn's speed")

    for rows in (2000, 1_000_000):
        time_both(rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jobs = {"unfamiliar": unfamiliar, "new-class": new_class, "costs": costs, "speed": speed}
    jobs[sys.argv[1]](Path(sys.argv[2] if len(sys.argv) > 2 else DATASETS / "real"))
