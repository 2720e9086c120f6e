"""What `Fuser` and `FusionClassifier` share."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from decifuse import _convert
from decifuse._answers import Answers
from decifuse._native import OPTIONS, Model

if TYPE_CHECKING:
    from decifuse._native import _Arrays, _Decisions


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


@dataclass(eq=False, repr=False, kw_only=True)
class Estimator:
    """The options of `decifuse fit`, the fitted attributes, and results in the user's labels."""

    combiner: str | Mapping[str, Any] = "auto"
    select: int | None = None
    selection: str = "accuracy"
    confidence: str = "temperature"
    threshold: float | Mapping[Any, float] | None = None
    coverage: float | None = None
    reject_cost: float | None = None
    max_error: float | None = None
    delta: float | None = None
    set_level: float | None = None
    per_class: bool = False
    calibration_share: float = 0.25
    random_state: int | None = 0
    read: Mapping[str, Any] | None = None

    def _settings(self) -> str:
        """Return the parameters as the native module reads them."""
        given = {name: getattr(self, name.replace("-", "_"), None) for name in OPTIONS}
        if isinstance(self.threshold, Mapping):
            given["threshold"] = {str(label): least for label, least in self.threshold.items()}
        seed: Any = self.random_state
        given["seed"] = seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed
        return _convert.to_json(given)

    def _adopt(self, model: Model, classes: NDArray[Any] | None = None, notes: list[str] | None = None) -> None:
        summary = json.loads(model.summary())
        # A warning may be raised as an error, and must then find nothing changed.
        _convert.warn([] if notes is None else notes + summary["notes"])
        self._model = model
        self.summary_: dict[str, Any] = summary
        self.classes_ = _convert.classes(self.summary_["classes"], model.label_type) if classes is None else classes
        self.weights_ = {member["name"]: member["weight"] for member in self.summary_["members"]}

    def _load(self, path: str | os.PathLike[str]) -> None:
        """Take a model file's model, and the parameters that it was fitted with."""
        self._adopt(Model.load(path))
        for option, value in self.summary_["settings"].items():
            name = {"seed": "random_state"}.get(option, option.replace("-", "_"))
            if value is not None and hasattr(self, name):
                setattr(self, name, value)

    def _predict(self, X: Any, arrays: _Arrays) -> _Decisions:
        features = _convert.features(X, self.read) if self._model.needs_features else None
        decisions, notes = self._model.predict(features, arrays)
        _convert.warn(notes)
        return decisions

    def _decisions(self, raw: _Decisions) -> Decisions:
        probabilities, decided, rejected, sets = raw
        confidence = np.take_along_axis(probabilities, decided.view(np.intp)[:, None], 1)[:, 0]
        return Decisions(self.classes_.take(decided.view(np.intp)), confidence, rejected, probabilities, sets)

    def _answers(self, raw: _Decisions) -> NDArray[Any]:
        labels = self.classes_.take(raw[1].view(np.intp))
        return Answers(labels, raw[2]) if self._rejects else labels

    @property
    def _rejects(self) -> bool:
        return bool(self.summary_["rule"] != "accept-all")
