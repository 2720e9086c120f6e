"""Write tests/data/metrics: one member with many tied supports, and scikit-learn's scores for it."""

import json
from pathlib import Path

import numpy as np
from sklearn import metrics

if __name__ == "__main__":
    folder, rng = Path(__file__).resolve().parents[2] / "tests/data/metrics", np.random.default_rng(0)
    labels = rng.choice(3, 80, p=[0.6, 0.3, 0.1])
    member = (1 + rng.multinomial(13, (1 + np.eye(3)[labels]) / 4)) / 16
    decisions = member.argmax(1)
    expected = {
        "error": metrics.zero_one_loss(labels, decisions),
        "balanced-accuracy": metrics.balanced_accuracy_score(labels, decisions),
        "macro-f1": metrics.f1_score(labels, decisions, average="macro"),
        "auc": metrics.roc_auc_score(labels, member, multi_class="ovr"),
        "log-loss": metrics.log_loss(labels, member),
        "brier": metrics.brier_score_loss(labels, member),
    }
    folder.mkdir(exist_ok=True)
    np.savetxt(folder / "member.csv", member, "%g", ",", header="0,1,2", comments="")
    np.savetxt(folder / "labels.csv", labels, "%d", header="label", comments="")
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
