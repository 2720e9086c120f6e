"""What `Fuser` and `FusionClassifier` share."""

from __future__ import annotations

import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from decifuse import _convert
from decifuse._native import Model

if TYPE_CHECKING:
    from decifuse._native import _Decisions


@dataclass(frozen=True)
class Decisions:
    """What a model made of some rows."""

    prediction: NDArray[Any]
    """Each row's most probable class, rejected or not."""
    confidence: NDArray[np.float32]
    """The probability of that class."""
    rejected: NDArray[np.bool_]
    """Whether the model abstains."""
    probabilities: NDArray[np.float32]
    """(rows, classes), in the order of `classes_`."""
    sets: NDArray[np.bool_] | None
    """With `set_level`: (rows, classes), true for each class in a row's prediction set."""


def settings(estimator: Any, pool: object = None) -> str:
    """Return an estimator's parameters as the native module reads them."""
    threshold = estimator.threshold
    if isinstance(threshold, Mapping):
        threshold = {str(label): least for label, least in threshold.items()}
    rules = ("coverage", "reject_cost", "max_error", "delta", "set_level", "per_class")
    reject = {name.replace("_", "-"): getattr(estimator, name) for name in rules} | {"threshold": threshold}
    shared = ("combiner", "select", "selection", "confidence", "calibration_share")
    seed = estimator.random_state
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31 - 1)
    own = {"pool": pool, "reject": reject, "seed": seed or 0}
    return _convert.to_json({name: getattr(estimator, name) for name in shared} | own)


def warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)


class Fitted:
    """The fitted attributes, and the native model's output in the user's labels."""

    classes_: NDArray[Any]
    summary_: dict[str, Any]
    weights_: dict[str, float]
    _model: Model

    def _adopt(self, model: Model, classes: NDArray[Any] | None = None) -> None:
        self._model, self.summary_ = model, json.loads(model.summary())
        self.classes_ = _convert.typed(self.summary_["classes"]) if classes is None else classes
        self.weights_ = {member["name"]: member["weight"] for member in self.summary_["members"]}

    def _decisions(self, raw: _Decisions) -> Decisions:
        probabilities, decided, rejected, sets = raw
        confidence = np.take_along_axis(probabilities, decided.view(np.intp)[:, None], 1)[:, 0]
        return Decisions(self.classes_.take(decided.view(np.intp)), confidence, rejected, probabilities, sets)

    def _answers(self, raw: _Decisions) -> NDArray[Any]:
        labels = self.classes_.take(raw[1].view(np.intp))
        return np.ma.masked_array(labels, raw[2]) if self._rejects else labels

    @property
    def _rejects(self) -> bool:
        return bool(self.summary_["rule"] != "accept-all")
