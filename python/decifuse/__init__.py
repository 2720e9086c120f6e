"""Fuse classifiers into one decision, say how far to trust it, and test whether it is better."""

from typing import TYPE_CHECKING

from decifuse._assessment import Assessment
from decifuse._compare import Comparison, compare
from decifuse._evaluate import Evaluation, evaluate
from decifuse._fitted import Decisions
from decifuse._fuser import Fuser, fuse
from decifuse._native import VERSION as __version__
from decifuse._scorers import coverage_scorer, neg_selective_error_scorer

if TYPE_CHECKING:
    from decifuse._classifier import FusionClassifier as FusionClassifier

__all__ = [
    "Assessment",
    "Comparison",
    "Decisions",
    "Evaluation",
    "Fuser",
    "__version__",
    "compare",
    "coverage_scorer",
    "evaluate",
    "fuse",
    "neg_selective_error_scorer",
]


def __getattr__(name: str) -> type:
    # scikit-learn is an extra, and slow to import, so it is loaded on first use.
    if name != "FusionClassifier":
        raise AttributeError(f"module 'decifuse' has no attribute {name!r}")
    try:
        from decifuse._classifier import FusionClassifier
    except ImportError as error:
        raise ImportError("FusionClassifier needs scikit-learn 1.6 or later: pip install scikit-learn") from error
    return FusionClassifier
