"""What `Fuser` and `FusionClassifier` share."""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from decifuse import _convert
from decifuse._answers import Answers
from decifuse._assessment import Assessment
from decifuse._native import OPTIONS, Model

if TYPE_CHECKING:
    from decifuse._native import _Arrays, _Decisions, _Given

_Self = TypeVar("_Self", bound="Estimator")


@dataclass(frozen=True)
class Decisions:
    """What a model made of some rows."""

    prediction: NDArray[Any]
    """Each row's best answer, rejected or not: the most probable, unless costs or `min_recall` move it."""
    confidence: NDArray[np.float32]
    """The probability of that class."""
    rejected: NDArray[np.bool_]
    """Whether the model abstains."""
    probabilities: NDArray[np.float32]
    """(rows, classes), in the order of `classes_`."""
    sets: NDArray[np.bool_] | None
    """With `set_level`: (rows, classes), true for each class in a row's prediction set."""
    unfamiliar: NDArray[np.bool_] | None = None
    """Whether each row is unlike the training data, if the model has seen features."""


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
    min_recall: Mapping[Any, float] | None = None
    cost: str | Mapping[Any, float] | None = None
    cost_matrix: Any = None
    answer_unfamiliar: bool = False
    independent_rows: bool = False
    calibration_share: float = 0.25
    random_state: int | None = 0
    read: Mapping[str, Any] | None = None

    # Beside estimators, features may be read only for the check. How they are read is then no news.
    _learns_from_features = True

    def _settings(self) -> str:
        """Return the parameters as the native module reads them."""
        given = {name: _convert.by_name(getattr(self, name.replace("-", "_"), None)) for name in OPTIONS}
        seed: Any = self.random_state
        given["seed"] = seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed
        return _convert.to_json(given)

    def _adopt(
        self,
        model: Model,
        classes: NDArray[Any] | None = None,
        notes: list[str] | None = None,
        known: Sequence[str] = (),
    ) -> None:
        summary = json.loads(model.summary())
        # A warning may be raised as an error, and must then find nothing changed.
        _convert.warn([] if notes is None else [it for it in notes + summary["notes"] if it not in known])
        _convert.warn([] if notes is None else summary["weaknesses"])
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

    def _predict(self, X: Any, arrays: _Arrays, *, marks: bool = False) -> _Decisions:
        """Predict. Features that only mark unfamiliar rows are not read, unless `marks` are wanted."""
        is_read = self._model.takes_features if marks else self._model.needs_features
        decisions, notes = self._model.predict(_convert.features(X, self.read) if is_read else None, arrays)
        _convert.warn(notes if self._learns_from_features else [])
        return decisions

    def _given(self, X: Any, arrays: _Arrays, y: ArrayLike | None, sample_weight: ArrayLike | None) -> _Given:
        features = _convert.features(X, self.read) if self._model.takes_features else None
        return features, arrays, None if y is None else _convert.new_labels(y), _convert.weights(sample_weight)

    def _assess(self, rows: _Given, importance: bool, report: str | os.PathLike[str] | None) -> Assessment:
        seed = (self.summary_["settings"]["seed"] or 0) if importance else None
        title = None if report is None else f"{type(self).__name__} on new rows"
        overview, text, page, notes = self._model.assess(rows, seed, title)
        _convert.warn(notes)
        if report is not None and page is not None:
            Path(report).write_text(page, encoding="utf-8")
        figures = json.loads(overview)
        return Assessment(
            holds=figures["promise"] and figures["promise"]["holds"],
            figures=figures,
            shifts={each["column"]: each["share"] for each in figures["shifts"]},
            importance={each["name"]: each["value"] for each in figures["importance"]},
            text=text,
        )

    def _retune(self: _Self, rows: _Given | None, changes: Mapping[str, Any]) -> _Self:
        options = _convert.options({name: _convert.by_name(value) for name, value in changes.items()})
        model, notes = self._model.retune(options, rows)
        retuned = copy.copy(self)
        retuned._adopt(model, self.classes_, notes, self.summary_["notes"])
        old, new = (json.loads(each._model.summary())["settings"] for each in (self, retuned))
        for option in (option for option in new if new[option] != old[option]):
            name = option.replace("-", "_")
            setattr(retuned, name, changes.get(name, new[option]))
        return retuned

    def _decisions(self, raw: _Decisions) -> Decisions:
        probabilities, decided, rejected, sets, unfamiliar = raw
        confidence = np.take_along_axis(probabilities, decided.view(np.intp)[:, None], 1)[:, 0]
        prediction = self.classes_.take(decided.view(np.intp))
        return Decisions(prediction, confidence, rejected, probabilities, sets, unfamiliar)

    def _answers(self, raw: _Decisions) -> NDArray[Any]:
        labels = self.classes_.take(raw[1].view(np.intp))
        return Answers(labels, raw[2]) if self._rejects else labels

    @property
    def _rejects(self) -> bool:
        return bool(self.summary_["rule"] != "accept-all")
