"""Confidence, reject rules and their metrics in scikit-learn, MAPIE and NumPy."""

import warnings

import numpy as np
from mapie.classification import SplitConformalClassifier
from mapie.risk_control import BinaryClassificationController
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import KernelDensity
from timing import folder, time

SHAPES = [(1_000, 2), (200_000, 2), (20_000, 7), (5_000, 37), (2_000, 1_000)]
QUERIES_FOR_KDE = 200


class Saved(ClassifierMixin, BaseEstimator):
    """A model whose input is its probabilities, so that only the peer's own work is timed."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> "Saved":
        self.classes_, self.n_features_in_ = np.arange(x.shape[1]), x.shape[1]
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return x

    def predict(self, x: np.ndarray) -> np.ndarray:
        return x.argmax(1)


def numpy_temperature(scores: np.ndarray) -> np.ndarray:
    powers = scores ** np.float32(1.3)
    return powers / powers.sum(1, keepdims=True)


def parzen(scores: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    z = np.log((scores + 0.01) / (1.01 - scores))
    return [
        KernelDensity(bandwidth="silverman", rtol=1e-3)
        .fit(z[side, c, None])
        .score_samples(z[:QUERIES_FOR_KDE, c, None])
        for c in range(scores.shape[1])
        for side in (labels == c, labels != c)
    ]


def curves(scores: np.ndarray, labels: np.ndarray) -> object:
    confidence, right = scores.max(1), scores.argmax(1) == labels
    risks = np.cumsum(~right[np.argsort(-confidence)]) / np.arange(1, len(labels) + 1)
    return risks.mean(), calibration_curve(right, confidence, n_bins=10, strategy="quantile")


def max_error(scores: np.ndarray, labels: np.ndarray) -> object:
    """The error among accepted rows is one minus the precision of "this decision is right"."""
    confidence = scores.max(1, keepdims=True)
    controller = BinaryClassificationController(lambda x: np.hstack([1 - x, x]), "precision", 0.8)
    return controller.calibrate(confidence, (scores.argmax(1) == labels).astype(int))


def measure(rows: int, classes: int) -> None:
    rng, shape = np.random.default_rng(0), f"{rows}×{classes}"
    labels = rng.permutation(rows) % classes
    scores = np.exp(rng.normal(size=(rows, classes)) + np.log(2 * classes) * np.eye(classes)[labels])
    scores = (scores / scores.sum(1, keepdims=True)).astype(np.float32)
    np.savez(folder() / f"{shape}.npz", scores=scores, labels=labels)
    model = Saved().fit(scores, labels)

    calibrated = CalibratedClassifierCV(FrozenEstimator(model), method="temperature", cv=2)
    time(f"temperature fit {shape}", "scikit-learn", lambda: calibrated.fit(scores, labels))
    time(f"temperature {shape}", "NumPy", lambda: numpy_temperature(scores))
    time(f"temperature 1×{classes} of {rows}", "NumPy", lambda: numpy_temperature(scores[:1]))
    time(f"kde fit and {QUERIES_FOR_KDE} rows {shape}", "scikit-learn", lambda: parzen(scores, labels))
    time(f"AURC and ECE {shape}", "scikit-learn", lambda: curves(scores, labels))
    time(f"max error {shape}", "MAPIE", lambda: max_error(scores, labels))
    time(
        f"prediction sets {shape}",
        "MAPIE",
        lambda: SplitConformalClassifier(model, 0.9).conformalize(scores, labels).predict_set(scores),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for rows, classes in SHAPES:
        measure(rows, classes)
