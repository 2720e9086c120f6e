"""The scikit-learn estimator."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from decifuse import _convert, _native
from decifuse._fitted import Decisions, Fitted, settings, warn
from decifuse._members import Member, named, take

if TYPE_CHECKING:
    from decifuse._native import _Decisions, _Features, _Labels


class FusionClassifier(Fitted, ClassifierMixin, BaseEstimator):
    """An ensemble with calibrated confidence and a reject option.

    `estimators` is a list of estimators, or of (name, estimator) pairs; with None, the members are
    decifuse's own `pool` (a name or a pool file), which takes missing values and text columns as they
    are. The combiner learns from out-of-fold probabilities. With `prefit`, the estimators are used as
    they are, and `fit` must be given rows that none of them was trained on. `n_jobs` is for fitting
    `estimators`. The other parameters and the fitted attributes are those of `Fuser`.
    """

    def __init__(
        self,
        estimators: Any = None,
        combiner: str | Mapping[str, Any] = "auto",
        max_error: float | None = None,
        prefit: bool = False,
        *,
        pool: str | os.PathLike[str] = "standard",
        select: int | None = None,
        selection: str = "accuracy",
        confidence: str = "temperature",
        threshold: float | Mapping[Any, float] | None = None,
        coverage: float | None = None,
        reject_cost: float | None = None,
        delta: float | None = None,
        set_level: float | None = None,
        per_class: bool = False,
        calibration_share: float = 0.25,
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.estimators = estimators
        self.combiner = combiner
        self.max_error = max_error
        self.prefit = prefit
        self.pool = pool
        self.select = select
        self.selection = selection
        self.confidence = confidence
        self.threshold = threshold
        self.coverage = coverage
        self.reject_cost = reject_cost
        self.delta = delta
        self.set_level = set_level
        self.per_class = per_class
        self.calibration_share = calibration_share
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> FusionClassifier:
        """Fit on labelled rows. No inner fold parts one of `groups`."""
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        if self.estimators is None:
            if self.prefit:
                raise ValueError("prefit needs estimators that are already fitted")
            features = self._features(X, reset=True)
            classes, labels = _convert.labels(y, groups)
            self._members: list[Member] = []
            model = _native.Model.fit_table(settings(self, self.pool), labels, features)
        else:
            X, y = indexable(validate_data(self, X, skip_check_array=True), y)
            estimators = named(self.estimators)
            known = np.unique(np.concatenate([*map(_classes, estimators.values())])) if self.prefit else None
            classes, labels = _convert.labels(y, groups, known)
            if self.prefit:
                model = self._fit_prefit(estimators, X, labels, classes)
            else:
                model = self._fit_all(estimators, X, labels)
            self.named_estimators_ = {
                name: each.estimator for name, each in zip(estimators, self._members, strict=True)
            }
        self._adopt(model, classes)
        warn(self.summary_["notes"])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class. With a reject rule, it is a masked array that hides rejected rows."""
        return self._answers(self._run(X))

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """Return calibrated probabilities as (rows, classes)."""
        return self._run(X)[0]

    def decide(self, X: Any) -> Decisions:
        """Return predictions, confidences, rejections, probabilities and sets together."""
        return self._decisions(self._run(X))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file for `decifuse predict`."""
        check_is_fitted(self)
        if self._members:
            raise ValueError("a model file holds only decifuse's own members; use pickle")
        self._model.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> FusionClassifier:
        """Read a model file from `save` or `decifuse fit`. `summary_` has its settings."""
        classifier = cls()
        classifier._adopt(_native.Model.load(path))
        if classifier.summary_["columns"] is None:
            raise ValueError("this model fuses saved predictions; load it with Fuser.load")
        classifier._members, classifier.n_features_in_ = [], len(classifier.summary_["columns"])
        return classifier

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep=False)
        for name, estimator in self._named().items() if deep else ():
            params |= {name: estimator} | {f"{name}__{key}": each for key, each in estimator.get_params().items()}
        return params

    def set_params(self, **params: Any) -> FusionClassifier:
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & self._named().keys():
            self.estimators = [(name, params.pop(name, each)) for name, each in self._named().items()]
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags, members = super().__sklearn_tags__(), [get_tags(each).input_tags for each in self._named().values()]
        tags.input_tags.allow_nan = all(member.allow_nan for member in members)
        tags.input_tags.sparse = bool(members) and all(member.sparse for member in members)
        return tags

    def _named(self) -> dict[str, Any]:
        # scikit-learn requires that no parameter is refused before `fit`.
        try:
            return {name: each for name, each in named(self.estimators).items() if hasattr(each, "get_params")}
        except (TypeError, ValueError):
            return {}

    def _features(self, X: Any, reset: bool) -> _Features:
        if not _convert.is_frame(X):
            return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        if reset:
            validate_data(self, X, skip_check_array=True)
        return _convert.features(X)

    def _fit_prefit(self, estimators: dict[str, Any], X: Any, labels: _Labels, classes: NDArray[Any]) -> _native.Model:
        self._members = [Member.prefit(estimator, classes) for estimator in estimators.values()]
        arrays = [member.probabilities(X) for member in self._members]
        return _native.Model.fit_profiles(settings(self), labels, list(estimators), arrays, self._searched(X), None)

    def _fit_all(self, estimators: dict[str, Any], X: Any, labels: _Labels) -> _native.Model:
        (names, y, groups), chosen = labels, settings(self)
        (training, calibration), folds = _native.plan(chosen, labels)
        parts = [*folds, (training, calibration)]
        run = Parallel(self.n_jobs)
        fits = [run(delayed(_fit_part)(each, X, y, part, len(names)) for part in parts) for each in estimators.values()]

        self._members = [own[-1][0] for own in fits]
        arrays = [np.concatenate([probabilities for _, probabilities in own]) for own in fits]
        rows = np.concatenate([tested for _, tested in parts])
        labels = (names, y[rows], None if groups is None else groups[rows])
        features, sizes = self._searched(X, rows), [len(tested) for _, tested in parts]
        return _native.Model.fit_profiles(chosen, labels, list(estimators), arrays, features, sizes)

    def _searched(self, X: Any, rows: NDArray[Any] | None = None) -> _Features | None:
        """Return the features for a dynamic selector. Other combiners leave X to the estimators."""
        if not _native.needs_features(_convert.to_json(self.combiner)):
            return None
        return _convert.features(X if rows is None else take(X, rows))

    def _run(self, X: Any) -> _Decisions:
        check_is_fitted(self)
        if self._members:
            arrays = [member.probabilities(X) for member in self._members]
            return self._model.predict_profiles(arrays, _convert.features(X) if self._model.needs_features else None)
        # scikit-learn's checks take longer than a prediction, so the plainest input skips them.
        is_plain = type(X) is np.ndarray and X.dtype == np.float64 and X.shape[1:] == (self.n_features_in_,)
        decisions, notes = self._model.predict_table(X if is_plain else self._features(X, reset=False))
        warn(notes)
        return decisions


def _classes(estimator: Any) -> NDArray[Any]:
    if not hasattr(estimator, "classes_"):
        raise ValueError(f"{estimator!r} is not fitted; to keep it so through clone, wrap it in FrozenEstimator")
    return np.asarray(estimator.classes_)


def _fit_part(
    estimator: Any, X: Any, y: NDArray[Any], part: tuple[NDArray[Any], NDArray[Any]], classes: int
) -> tuple[Member, NDArray[np.floating]]:
    member = Member.fit(estimator, X, y, part[0], classes)
    return member, member.probabilities(take(X, part[1])) if len(part[1]) else np.empty((0, classes), np.float32)
