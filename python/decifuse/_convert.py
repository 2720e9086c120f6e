"""Python's objects in the forms that the native module takes. It checks the values."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from decifuse._native import _Arrays, _Features, _Labels

_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "to_numpy")


def to_json(settings: object) -> str:
    def plain(value: Any) -> object:
        return value.tolist() if hasattr(value, "tolist") else os.fspath(value)

    return json.dumps(settings, default=plain, allow_nan=False)


def floats(values: Any) -> NDArray[np.floating]:
    """Return a C-ordered array of f32 or f64, which is `values` itself where it already is one."""
    array = np.asarray(values)
    if array.dtype in _FLOATS and array.flags.c_contiguous and array.flags.aligned:
        return array
    if array.dtype.kind not in "fiubO":
        raise TypeError(f"probabilities must be numbers, not {array.dtype}")
    return np.require(array, np.float32 if array.dtype == np.float32 else np.float64, ["C", "A"])


def profiles(members: Any, classes: Sequence[object] | None = None) -> tuple[_Arrays, bool]:
    """Return the members' arrays, and whether they were given as a single sample."""
    if type(members) is not np.ndarray:
        members = list(members.values()) if isinstance(members, Mapping) else members
        if isinstance(members, str | bytes) or not hasattr(members, "__len__"):
            raise TypeError(f"profiles must be an array or a list of arrays, not {type(members).__name__}")
    if isinstance(members, (list, tuple)) and members and np.ndim(members[0]) > 1:
        frames = [member for member in members if is_frame(member)]
        _check_same_rows(frames)
        order = [str(name) for name in (frames[0].columns if frames and classes is None else classes or ())]
        return [floats(_in_order(member, order) if is_frame(member) else member) for member in members], False
    array = floats(members)
    return ([array[:, None]], True) if array.ndim == 2 else ([array], False)


def _check_same_rows(frames: list[Any]) -> None:
    indexes = [frame.index for frame in frames if hasattr(frame, "index")]
    if any(len(index) == len(indexes[0]) and not index.equals(indexes[0]) for index in indexes):
        raise ValueError("the data frames have different indexes; align them, or pass arrays to match by position")


def _in_order(frame: Any, order: list[str]) -> NDArray[Any]:
    """Match columns to classes by name, unless their names say nothing of the classes."""
    names, values = [str(name) for name in frame.columns], frame.to_numpy()
    if sorted(names) != sorted(order):
        names = [name.removeprefix("p_") for name in names]
    if sorted(names) == sorted(order):
        return values if names == order else values[:, [names.index(name) for name in order]]
    if set(names) & set(order) and names != [str(place) for place in range(len(names))]:
        raise ValueError(f"a data frame has the columns {names}, but the classes are {order}")
    return values


def features(table: Any) -> _Features:
    if not is_frame(table):
        return np.asarray(table, np.float64)
    return [(str(name), *_column(table[name])) for name in table.columns]


def _column(column: Any) -> tuple[str, NDArray[np.float64] | list[str | None]]:
    """Return NumPy's letter for a column's kind, and its cells. Dates become days since 1970."""
    if getattr(column.dtype, "tz", None) is not None:
        column = column.dt.tz_convert(None)
    values = column.to_numpy()
    if values.dtype.kind == "M":
        return "M", (values - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    if values.dtype.kind in "fiub" and str(column.dtype) != "category":
        return values.dtype.kind, values.astype(np.float64, copy=False)
    missing = column.isna() if hasattr(column, "isna") else column.is_null()
    cells = [None if absent else value for value, absent in zip(column, missing, strict=True)]
    # Numbers held as objects, as a column with None or from a database has them, are still numbers.
    if str(column.dtype) != "category" and all(isinstance(cell, Number | None) for cell in cells):
        return "b" if all(isinstance(cell, bool | None) for cell in cells) else "f", np.array(cells, np.float64)
    return "O", [None if cell is None else str(cell) for cell in cells]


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
    return known, ([str(label) for label in known], indices, numbered)


def typed(names: list[str]) -> NDArray[Any]:
    """Return a model file's class names as the values that a data frame would hold."""
    for parse in (int, float, {"True": True, "False": False}.__getitem__):
        try:
            values = [parse(name) for name in names]
        except (KeyError, ValueError):
            continue
        if [str(value) for value in values] == names:
            return np.array(values)
    return np.array(names)
