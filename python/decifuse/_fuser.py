"""Fusing the probabilities of models that are already trained."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from decifuse import _convert, _native, _profiles
from decifuse._assessment import Assessment
from decifuse._fitted import Decisions, Estimator
from decifuse._frames import check_paired

if TYPE_CHECKING:
    from decifuse._native import _Arrays, _Decisions, _Given, _Skipped


def fuse(
    profiles: Any, combiner: str = "sum", *, weights: ArrayLike | None = None, classes: ArrayLike | None = None
) -> NDArray[np.float32]:
    """Fuse probabilities by a rule that needs no training, and return (rows, classes).

    `profiles` is a list of (rows, classes) arrays or data frames, one for each member, or one array
    of (members, rows, classes). One sample, as (members, classes), gives (classes,). Data frames are
    read as `--predictions` reads files: columns are matched by name. The result is in the order of
    the first, followed by any classes that it lacks; or in that of `classes`, which also names the
    columns of arrays among them. A data frame's row that is all NaN has no say, and where no member
    has one the result is NaN.

    `combiner` is sum, product, min, max, median, vote or borda; or, with `weights`, weighted-sum or
    weighted-vote.
    """
    skipped: _Skipped = []
    read = None if classes is None else {"classes": [str(name) for name in np.asarray(classes)]}
    arrays, is_single = _profiles.convert(profiles, None, read, skipped=skipped)
    if weights is not None:
        name = {"sum": "weighted-sum", "vote": "weighted-vote"}.get(combiner, combiner)
        combiner = _convert.to_json({"name": name, "weights": weights})
    fused = _native.fuse(arrays, combiner, skipped) if skipped else _native.fuse(arrays, combiner)
    return fused[0] if is_single else fused


@dataclass(eq=False)
class Fuser(Estimator):
    """A trained combiner with calibrated confidence and a reject rule, over your own models.

    The parameters are those of `decifuse fit`. `combiner` is a name, or a dict with `name` and
    parameters. Give at most one of `threshold`, `coverage`, `reject_cost`, `max_error`, `min_recall`
    and `set_level`, and at most one of `cost` and `cost_matrix`.
    `read` holds options for reading data frames, such as `{"keep": ["id"]}`.

    A fit sets `classes_`, `weights_` (each member's, by name) and `summary_` (the held-out error,
    coverage and notes, as `decifuse inspect --json` prints them).
    """

    combiner: str | Mapping[str, Any] = "auto"

    def fit(
        self,
        profiles: Any,
        y: ArrayLike,
        *,
        X: Any = None,
        groups: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Fuser:
        """Learn from the members' probabilities for rows that none of them was trained on.

        `profiles` is as for `fuse`, or a dict of members by name. Their columns follow `classes`,
        which is by default the sorted labels of `y`, as in scikit-learn. Dynamic selectors other than
        knop need the rows' features `X`, here and in prediction. No inner fold parts one of `groups`.
        """
        known, labels = _convert.labels(y, groups, sample_weight, classes)
        by_position: list[bool] = []
        arrays, _ = _profiles.convert(profiles, labels[0], self.read, by_position=by_position)
        check_paired(profiles=_first_frame(profiles), X=X, y=y, groups=groups, sample_weight=sample_weight)
        names = [str(name) for name in (profiles if isinstance(profiles, Mapping) else range(len(profiles)))]
        assumed = (by_position or [True] * len(names)) if classes is None else []
        settings = self._settings()
        features = _convert.features(X, self.read) if _native.needs_features(settings) else None
        model, notes = _native.Model.fit(settings, labels, features, (names, arrays, None, assumed))
        self._adopt(model, known, notes)
        return self

    def predict(self, profiles: Any, *, X: Any = None) -> NDArray[Any]:
        """Return each row's class. With a reject rule, it is a masked array that hides rejected rows."""
        model = self._fitted_model()
        if self._rejects or model.needs_features:
            return self._answers(self._run(profiles, X))
        return self.classes_.take(model.most_probable(self._arrays(profiles)).view(np.intp))

    def predict_proba(self, profiles: Any, *, X: Any = None) -> NDArray[np.float32]:
        """Return calibrated probabilities as (rows, classes)."""
        return self._run(profiles, X)[0]

    def decide(self, profiles: Any, *, X: Any = None) -> Decisions:
        """Return predictions, confidences, rejections, probabilities and sets together."""
        return self._decisions(self._run(profiles, X))

    def assess(
        self,
        profiles: Any,
        y: ArrayLike | None = None,
        *,
        X: Any = None,
        sample_weight: ArrayLike | None = None,
        importance: bool = False,
        report: str | os.PathLike[str] | None = None,
    ) -> Assessment:
        """Check the model on new rows, as `decifuse score` does. `importance` ranks the members."""
        return self._assess(self._new_rows(profiles, X, y, sample_weight), importance, report)

    def retune(
        self,
        profiles: Any = None,
        y: ArrayLike | None = None,
        *,
        X: Any = None,
        sample_weight: ArrayLike | None = None,
        **changes: Any,
    ) -> Fuser:
        """Return a copy with another reject rule or other costs. A guarantee needs new labelled rows."""
        self._fitted_model()
        return self._retune(None if profiles is None else self._new_rows(profiles, X, y, sample_weight), changes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file for `decifuse predict --predictions`."""
        self._fitted_model().save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Fuser:
        """Read a model file from `save` or `decifuse fit --predictions`."""
        fuser = cls()
        fuser._load(path)
        return fuser

    def _fitted_model(self) -> _native.Model:
        if not hasattr(self, "_model"):
            raise ValueError("this Fuser is not fitted yet; call fit first")
        return self._model

    def _new_rows(self, profiles: Any, X: Any, y: ArrayLike | None, sample_weight: ArrayLike | None) -> _Given:
        arrays = self._arrays(profiles)
        check_paired(profiles=_first_frame(profiles), X=X, y=y, sample_weight=sample_weight)
        return self._given(X, arrays, y, sample_weight)

    def _run(self, profiles: Any, X: Any) -> _Decisions:
        return self._predict(X, self._arrays(profiles))

    def _arrays(self, profiles: Any) -> _Arrays:
        model = self._fitted_model()
        if isinstance(profiles, Mapping):
            members = list(profiles.items())
            profiles = dict(members[place] for place in model.match_members([str(name) for name in profiles]))
        return _profiles.convert(profiles, self.summary_["classes"], self.read)[0]


def _first_frame(profiles: Any) -> Any:
    members = profiles.values() if isinstance(profiles, Mapping) else profiles
    return next((each for each in members if hasattr(each, "iloc")), None)
