"""Python's objects in the forms that the native module takes. It checks the values."""

from __future__ import annotations

import json
import os
import sys
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from decifuse._frames import frame, is_frame
from decifuse._native import is_table

if TYPE_CHECKING:
    from decifuse._native import _Features, _Labels, _NewLabels

_LABEL_TYPES = {"i": "integer", "u": "integer", "f": "float", "b": "boolean"}


def to_json(settings: object) -> str:
    def plain(value: Any) -> object:
        return value.tolist() if hasattr(value, "tolist") else os.fspath(value)

    return json.dumps(settings, default=plain, allow_nan=False)


def options(named: Mapping[str, Any] | None) -> str:
    """Return options as the native module reads them, with hyphens in their names."""
    return to_json({name.replace("_", "-"): value for name, value in (named or {}).items()})


def warn(notes: list[str]) -> None:
    """Warn of each note, at the caller's own line."""
    caller, level = sys._getframe(), 1
    while notes and caller.f_back and caller.f_globals.get("__package__") == __package__:
        caller, level = caller.f_back, level + 1
    for note in notes:
        warnings.warn(note, stacklevel=level)


def features(table: Any, read: Mapping[str, Any] | None) -> _Features | None:
    if is_frame(table):
        return frame(table), options(read)
    # Rust may not read numbers that are out of alignment, as a structured array's are.
    dense = table.toarray() if hasattr(table, "toarray") else table
    return None if table is None else np.require(dense, np.float64, ["A"])


def table_to_check(table: Any, read: Mapping[str, Any] | None) -> _Features | None:
    """Return what estimators are given as features, if it is also a table that can be checked."""
    try:
        is_dense = is_frame(table) or (not hasattr(table, "toarray") and np.ndim(table) == 2)
        given = features(table, read) if is_dense else None
    except (TypeError, ValueError):
        return None
    return given if given is not None and is_table(given) else None


def weights(sample_weight: ArrayLike | None) -> NDArray[np.float32] | None:
    if sample_weight is None:
        return None
    if np.ndim(values := np.asarray(sample_weight, np.float32)) != 1:
        raise ValueError(f"sample_weight must have one number for each row, not the shape {values.shape}")
    return np.require(values, requirements=["A"])


def by_name(value: Any) -> Any:
    """Return an option that is keyed by labels, at any depth, keyed by their names."""
    if is_frame(value):
        columns = {name: list(value[name]) for name in value.columns}
        # As in a file, a first column may name the true classes. Without any names, they follow the header.
        truths = list(getattr(value, "index", columns))
        if len(columns) > len(value):
            truths = columns.pop(value.columns[0])
        elif truths == list(range(len(value))) and set(map(str, truths)) != set(map(str, columns)):
            truths = list(columns)
        value = {truth: {name: each[row] for name, each in columns.items()} for row, truth in enumerate(truths)}
    return {str(label): by_name(each) for label, each in value.items()} if hasattr(value, "items") else value


def new_labels(y: ArrayLike) -> _NewLabels:
    """Return the names of the distinct labels, and each row's index among them, or -1 where it has none."""
    if (values := np.asarray(y)).ndim != 1:
        raise ValueError(f"y must have one label for each row, not the shape {values.shape}")
    if values.dtype.kind == "O":
        places: dict[Any, int] = {}
        codes = np.array([places.setdefault(label, len(places)) for label in values.tolist()], np.int64)
        seen = list(places)
    else:
        distinct, codes = np.unique(values, return_inverse=True)
        seen = distinct.tolist()
    is_gap = np.array([not isinstance(it, str) and str(it) in ("None", "nan", "<NA>") for it in seen], bool)
    return [str(label) for label in seen], np.where(is_gap[codes], -1, codes).astype(np.int64)


def labels(
    y: ArrayLike, groups: ArrayLike | None, sample_weight: ArrayLike | None, classes: ArrayLike | None = None
) -> tuple[NDArray[Any], _Labels]:
    """Return the classes, by default those in `y` in scikit-learn's order, and the native labels."""
    y = np.asarray(y)
    if y.ndim != 1:
        raise ValueError(f"y must have one label for each row, not the shape {y.shape}")
    if y.dtype.kind == "f" and not (np.isfinite(y) & (y == np.round(y))).all():
        raise ValueError("y is continuous or has missing values, so it is no class label")
    seen, inverse = np.unique(y, return_inverse=True)
    known = seen if classes is None else np.asarray(classes)
    places = {label: place for place, label in enumerate(known.tolist())}
    if unknown := [label for label in seen.tolist() if label not in places]:
        raise ValueError(f"y has the labels {unknown}, which are not among the classes {known.tolist()}")
    indices = np.array([places[label] for label in seen.tolist()], np.uintp)[inverse]
    numbered = None if groups is None else np.unique(groups, return_inverse=True)[1].astype(np.uintp)
    label_type = _LABEL_TYPES.get(np.array(known.tolist()).dtype.kind, "text")
    return known, ([str(label) for label in known], label_type, indices, numbered, weights(sample_weight))


def classes(names: list[str], label_type: str) -> NDArray[Any]:
    """Return a model file's class names as the type that it gives them."""
    parse: Any = {"integer": int, "float": float, "boolean": lambda name: name.lower() == "true", "text": str}
    return np.array([parse[label_type](name) for name in names])
