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

if TYPE_CHECKING:
    from decifuse._native import _Features, _Labels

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


def labels(y: ArrayLike, groups: ArrayLike | None, classes: ArrayLike | None = None) -> tuple[NDArray[Any], _Labels]:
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
    return known, ([str(label) for label in known], label_type, indices, numbered)


def classes(names: list[str], label_type: str) -> NDArray[Any]:
    """Return a model file's class names as the type that it gives them."""
    parse: Any = {"integer": int, "float": float, "boolean": lambda name: name.lower() == "true", "text": str}
    return np.array([parse[label_type](name) for name in names])
