"""The 10-fold errors of scikit-learn's default forest and boosting, for docs/accuracy.md.

Usage: python accuracy_sklearn.py DATA.csv... > errors.csv
"""

import sys
from pathlib import Path

from replicate_sklearn import load
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

if __name__ == "__main__":
    print("dataset,sklearn-forest,sklearn-boosting")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    for path in map(Path, sys.argv[1:]):
        x, y = load(path)
        models = (RandomForestClassifier(random_state=0), HistGradientBoostingClassifier(random_state=0))
        errors = [(cross_val_predict(model, x, y, cv=folds) != y).mean() for model in models]
        print(path.stem, *(f"{error:.6f}" for error in errors), sep=",", flush=True)
