"""Whole processes: the decifuse command beside the Python script that does the same job."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from timing import folder, time

DECIFUSE = Path(os.environ.get("DECIFUSE_BINARIES", "target/release")).resolve() / "decifuse"
PEERS = Path(__file__).resolve().parent

FUSE_NPY = "import numpy as n, sys; a = [n.load(f) for f in sys.argv[1:]]; n.save('out.npy', sum(a[1:], a[0]) / len(a))"
FUSE_CSV = """import pandas as p, sys
s = sum(map(p.read_csv, sys.argv[1:])) / len(sys.argv[1:])
s.assign(prediction=s.idxmax(axis=1), confidence=s.max(axis=1)).to_csv('out.csv', index=False)"""
FIT = f"""import pickle, sys, warnings; sys.path.insert(0, {str(PEERS)!r}); warnings.simplefilter('ignore')
from replicate_sklearn import *
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import make_pipeline
x, y = load(sys.argv[1])
voting = VotingClassifier(list(paper_pool(x.shape[1]).items()), voting='soft')
pickle.dump(make_pipeline(StandardScaler(), voting).fit(x, y), open('model.pickle', 'wb'))"""
PREDICT = """import pandas as p, pickle, sys
rows = p.read_csv(sys.argv[1]).drop(columns='class').to_numpy()
p.DataFrame(pickle.load(open('model.pickle', 'rb')).predict_proba(rows)).to_csv('out.csv', index=False)"""
COMPARE = """import pandas as p, scikit_posthocs as h, scipy.stats as s, sys
t = p.read_csv(sys.argv[1], index_col=0); s.friedmanchisquare(*t.T.to_numpy()); h.posthoc_nemenyi_friedman(t)"""


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), cwd=folder(), check=True, stdout=subprocess.DEVNULL)


def ours(case: str, *args: object) -> None:
    time(case, "decifuse", lambda: run(DECIFUSE, *args, "--quiet"))


def theirs(case: str, who: str, script: str, *args: object) -> None:
    time(case, who, lambda: run(sys.executable, "-c", script, *args))


def fuse(members: int, rows: int, classes: int, ending: str) -> None:
    files = [f"member-{member}.{ending}" for member in range(members)]
    for seed, file in enumerate(files):
        values = np.random.default_rng(seed).random((rows, classes), np.float32) + np.float32(1e-3)
        values /= values.sum(1, keepdims=True)
        if ending == "npy":
            np.save(folder() / file, values)
        else:
            pd.DataFrame(values).to_csv(folder() / file, index=False)
    case = f"fuse {members}×{rows}×{classes} .{ending}"
    theirs(case, *(("NumPy", FUSE_NPY) if ending == "npy" else ("pandas", FUSE_CSV)), *files)
    ours(case, "fuse", *files, "-o", f"out.{ending}")


def fit_and_predict() -> None:
    pima = pd.read_csv(data := Path("datasets/paper/pima.csv").resolve())
    theirs("fit paper pool, pima", "scikit-learn", FIT, data)
    ours("fit paper pool, pima", "fit", data, "--pool", "paper", "--combiner", "sum", "-o", "model")
    for rows in (1, 50_000):
        pima.sample(rows, replace=True, random_state=0).to_csv(folder() / "new.csv", index=False)
        theirs(f"predict {rows} rows, pima", "scikit-learn", PREDICT, "new.csv")
        ours(f"predict {rows} rows, pima", "predict", "model", "new.csv", "-o", "out.csv")
    ours("fit defaults, pima", "fit", data, "-o", "model")

    x, y = make_classification(200_000, 20, n_informative=12, n_clusters_per_class=8, random_state=0)
    pd.DataFrame(x).add_prefix("x").assign(label=y).to_csv(folder() / "large.csv", index=False, float_format="%.5f")
    ours("fit defaults, 200000×20", "fit", "large.csv", "-o", "model")


def compare(methods: int, datasets: int) -> None:
    scores = pd.DataFrame(np.random.default_rng(0).random((datasets, methods))).add_prefix("method-")
    scores.rename(index="set-{}".format).to_csv(folder() / "scores.csv", index_label="dataset")
    theirs(f"compare {methods}×{datasets}", "scikit-posthocs", COMPARE, "scores.csv")
    ours(f"compare {methods}×{datasets}", "compare", "scores.csv", "--lower-is-better")


if __name__ == "__main__":
    for shape in [(2, 1, 3), (5, 10_000_000, 2), (16, 200_000, 10), (200, 10_000, 7), (5, 5_000, 1_000)]:
        fuse(*shape, "npy")
    fuse(5, 100_000, 7, "csv")
    fit_and_predict()
    compare(5, 13)
    compare(100, 1_000)
