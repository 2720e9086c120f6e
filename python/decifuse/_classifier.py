"""The scikit-learn estimator."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import InputTags, Tags, assert_all_finite, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from decifuse import _convert, _native
from decifuse._assessment import Assessment
from decifuse._fitted import Decisions, Estimator
from decifuse._frames import check_paired, is_frame
from decifuse._members import Member, fresh_copy, in_order, named, sketch, take

if TYPE_CHECKING:
    from decifuse._native import _Arrays, _Decisions, _Given, _Members, _Plan


@dataclass(eq=False, repr=False)
class _First:
    """A dataclass takes its bases' fields first, so this puts `estimators` before `combiner`."""

    estimators: Any = None


@dataclass(eq=False, repr=False)
class FusionClassifier(Estimator, _First, ClassifierMixin, BaseEstimator):
    """An ensemble with calibrated confidence and a reject option.

    `estimators` is a list of estimators, or of (name, estimator) pairs. `pool` (a name or a pool file)
    adds decifuse's own members, which take missing values and text columns as they are; with neither,
    it is `standard`. The combiner learns from out-of-fold probabilities. With `prefit`, the estimators
    are used as they are, and `fit` must be given rows that none of them was trained on. `n_jobs` is for
    fitting `estimators`. The other parameters and the fitted attributes are those of `Fuser`.
    """

    combiner: str | Mapping[str, Any] = "auto"
    max_error: float | None = None
    prefit: bool = False
    _: KW_ONLY
    pool: str | os.PathLike[str] | None = None
    n_jobs: int | None = None

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> FusionClassifier:
        """Fit on labelled rows. No inner fold parts one of `groups`. A fit that fails changes nothing."""
        fresh = copy.copy(self)
        for name in ("feature_names_in_", "n_features_in_", "named_estimators_", "_columns"):
            fresh.__dict__.pop(name, None)
        fresh._fit(X, y, groups, sample_weight)
        self.__dict__ = fresh.__dict__
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class. With a reject rule, it is a masked array that hides rejected rows."""
        return self._answers(self._run(X))

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """Return calibrated probabilities as (rows, classes)."""
        return self._run(X)[0]

    def decide(self, X: Any) -> Decisions:
        """Return predictions, confidences, rejections, probabilities and sets together."""
        return self._decisions(self._predict(*self._inputs(X), marks=True))

    def assess(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        importance: bool = False,
        report: str | os.PathLike[str] | None = None,
    ) -> Assessment:
        """Check the model on new rows, as `decifuse score` does, and write any `report`.

        `importance` ranks the columns or, where there are `estimators`, those.
        """
        return self._assess(self._new_rows(X, y, sample_weight), importance, report)

    def retune(
        self, X: Any = None, y: ArrayLike | None = None, *, sample_weight: ArrayLike | None = None, **changes: Any
    ) -> FusionClassifier:
        """Return a copy with another reject rule or other costs. A guarantee needs new labelled rows."""
        check_is_fitted(self)
        return self._retune(None if X is None else self._new_rows(X, y, sample_weight), changes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file for `decifuse predict`."""
        check_is_fitted(self)
        if self._members:
            raise ValueError("a model file holds only decifuse's own members; use pickle")
        self._model.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> FusionClassifier:
        """Read a model file from `save` or `decifuse fit`."""
        classifier = cls()
        classifier._load(path)
        if classifier._model.needs_profiles:
            raise ValueError("this model fuses saved predictions; load it with Fuser.load")
        classifier._members, classifier.n_features_in_ = [], len(classifier.summary_["columns"])
        return classifier

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep=False)
        for name, estimator in self._named().items() if deep else ():
            own = {} if _is_dropped(estimator) else estimator.get_params()
            params |= {name: estimator} | {f"{name}__{key}": each for key, each in own.items()}
        return params

    def set_params(self, **params: Any) -> FusionClassifier:
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & self._named().keys():
            self.estimators = [(name, params.pop(name, each)) for name, each in self._named().items()]
        return super().set_params(**params)

    def __sklearn_clone__(self) -> FusionClassifier:
        def member(each: Any) -> Any:
            if isinstance(each, list | tuple):
                return type(each)(map(member, each))
            return fresh_copy(each) if hasattr(each, "get_params") else each

        bare = copy.copy(self)
        bare.estimators = None
        cloned: FusionClassifier = BaseEstimator.__sklearn_clone__(bare)
        cloned.estimators = member(self.estimators)
        return cloned

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        members = [_input_tags(each) for each in self._named().values() if not _is_dropped(each)]
        tags.input_tags.allow_nan = all(member.allow_nan for member in members)
        tags.input_tags.sparse = bool(members) and all(member.sparse for member in members)
        return tags

    def _named(self) -> dict[str, Any]:
        # scikit-learn requires that no parameter is refused before `fit`.
        try:
            pairs = named(self.estimators).items()
            return {name: each for name, each in pairs if hasattr(each, "get_params") or _is_dropped(each)}
        except (TypeError, ValueError):
            return {}

    def _fit(self, X: Any, y: Any, groups: ArrayLike | None, weights: ArrayLike | None) -> None:
        check_paired(X=X, y=y, groups=groups, sample_weight=weights)
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        settings = self._settings()
        supplied: _Members | None = None
        outline = None
        self._members: list[Member] = []
        if self.estimators is None:
            if self.prefit:
                raise ValueError("prefit needs estimators that are already fitted")
            X = validate_data(self, X, skip_check_array=True) if is_frame(X) else self._checked(X, reset=True)
            classes, labels = _convert.labels(y, groups, weights)
            features, self._learns_from_features = _convert.features(X, self.read), True
        else:
            X, y = indexable(validate_data(self, X, skip_check_array=True), y)
            self._columns = list(X.columns) if is_frame(X) else None
            estimators = {name: each for name, each in named(self.estimators).items() if not _is_dropped(each)}
            if not estimators:
                raise ValueError('every estimator is "drop"; keep at least one')
            known = np.unique(np.concatenate([*map(_classes, estimators.values())])) if self.prefit else None
            classes, labels = _convert.labels(y, groups, weights, known)
            self._learns_from_features = _native.needs_features(settings)
            features = (_convert.features if self._learns_from_features else _convert.table_to_check)(X, self.read)
            outline = sketch(X) if features is None and not self.prefit else None
            if self.prefit:
                self._members = [Member.prefit(estimator, classes) for estimator in estimators.values()]
                supplied = list(estimators), [member.probabilities(X) for member in self._members], None, []
            else:
                plan = _native.plan(settings, labels, outline if features is None else features)
                supplied = self._fit_members(estimators, X, y, labels[4], classes, plan)
            self.named_estimators_ = {name: it.estimator for name, it in zip(estimators, self._members, strict=True)}
        model, notes = _native.Model.fit(settings, labels, features, supplied, outline)
        self._adopt(model, classes, notes)

    def _fit_members(
        self, estimators: dict[str, Any], X: Any, y: NDArray[Any], weights: Any, classes: NDArray[Any], plan: _Plan
    ) -> _Members:
        """Fit each estimator on each of the plan's training parts, and keep its last fit."""
        run = Parallel(self.n_jobs)
        fits = [
            run(delayed(_fit_part)(each, X, y, weights, classes, *part) for part in plan)
            for each in estimators.values()
        ]
        self._members = [own[-1][0] for own in fits]
        arrays = [np.concatenate([probabilities for _, probabilities in own]) for own in fits]
        return list(estimators), arrays, np.concatenate([tested for _, tested in plan]), []

    def _checked(self, X: Any, reset: bool) -> Any:
        return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")

    def _new_rows(self, X: Any, y: ArrayLike | None, sample_weight: ArrayLike | None) -> _Given:
        check_paired(X=X, y=y, sample_weight=sample_weight)
        return self._given(*self._inputs(X), y, sample_weight)

    def _run(self, X: Any) -> _Decisions:
        return self._predict(*self._inputs(X))

    def _inputs(self, X: Any) -> tuple[Any, _Arrays]:
        """Return the features, and what the estimators say of them."""
        check_is_fitted(self)
        if self._members:
            X = in_order(X, getattr(self, "_columns", getattr(self, "feature_names_in_", None)))
            return X, [member.probabilities(X) for member in self._members]
        # scikit-learn's checks take longer than a prediction, so the plainest input skips them.
        is_plain = type(X) is np.ndarray and X.dtype == np.float64 and X.shape[1:] == (self.n_features_in_,)
        return X if is_plain or is_frame(X) else self._checked(X, reset=False), []


def _is_dropped(estimator: Any) -> bool:
    return isinstance(estimator, str) and estimator == "drop"


def _input_tags(estimator: Any) -> InputTags:
    return get_tags(estimator).input_tags if hasattr(estimator, "__sklearn_tags__") else InputTags()


def _classes(estimator: Any) -> NDArray[Any]:
    if not hasattr(estimator, "classes_"):
        raise ValueError(f"{estimator!r} is not fitted; to keep it so through clone, wrap it in FrozenEstimator")
    return np.asarray(estimator.classes_)


def _fit_part(
    estimator: Any,
    X: Any,
    y: NDArray[Any],
    weights: Any,
    classes: NDArray[Any],
    train: NDArray[Any],
    test: NDArray[Any],
) -> tuple[Member, NDArray[np.floating]]:
    member = Member.fit(estimator, take(X, train), y[train], None if weights is None else weights[train], classes)
    return member, member.probabilities(take(X, test)) if len(test) else np.empty((0, len(classes)), np.float32)
