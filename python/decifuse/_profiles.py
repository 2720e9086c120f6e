"""Members' probabilities, from arrays or data frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from decifuse import _convert, _native
from decifuse._frames import frame, is_frame

if TYPE_CHECKING:
    from decifuse._native import _Arrays, _Skipped

_HEAD_ROWS = 64
_MANY_ROWS = 2000
_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


def convert(
    members: Any,
    classes: Sequence[str] | None = None,
    read: Mapping[str, Any] | None = None,
    *,
    skipped: _Skipped | None = None,
    by_position: list[bool] | None = None,
) -> tuple[_Arrays, bool]:
    """Return the members' arrays, and whether they were given as a single sample.

    Where there are data frames, the two lists are filled: with each (row, member) that was skipped,
    which is otherwise an error, and with whether each member's columns have no names.
    """
    if type(members) is not np.ndarray:
        if isinstance(members, str | bytes) or not hasattr(members, "__len__"):
            raise TypeError(f"profiles must be an array or a list of arrays, not {type(members).__name__}")
        names, members = members, list(members.values()) if isinstance(members, Mapping) else members
        if isinstance(members, list | tuple) and members and np.ndim(members[0]) > 1:
            if not any(map(is_frame, members)):
                return [_floats(member) for member in members], False
            _check_indexes(members)
            names = map(str, names) if isinstance(names, Mapping) else (f"member {at}" for at in range(len(members)))
            named = dict(zip(names, members, strict=True))
            arrays, gaps, unnamed = _read(named, classes, read, may_skip=skipped is not None)
            if skipped is not None:
                skipped += gaps
            if by_position is not None:
                by_position += unnamed
            return arrays, False
    array = _floats(members)
    return ([array[:, None]], True) if array.ndim == 2 else ([array], False)


def _read(
    members: dict[str, Any], classes: Sequence[str] | None, read: Mapping[str, Any] | None, *, may_skip: bool
) -> tuple[_Arrays, _Skipped, list[bool]]:
    def run(rows: slice) -> Any:
        frames = [(name, frame(_rows(member, rows))) for name, member in members.items()]
        return _native.read_profiles(frames, classes, _convert.options(read), may_skip)

    # Long frames of nothing but probabilities need the reader only to place their columns.
    values = [np.asarray(each) for each in members.values() if len(each) > _MANY_ROWS and _holds_floats(each)]
    is_plain = len(values) == len(members) and not any(np.isnan(each.sum()) for each in values)
    stacked, places, gaps, unnamed, notes = run(slice(_HEAD_ROWS if is_plain else None))
    width = stacked.shape[2]
    if is_plain and any(not len(own) == each.shape[1] == width for own, each in zip(places, values, strict=True)):
        is_plain, (stacked, places, gaps, unnamed, notes) = False, run(slice(None))
    _convert.warn(notes)

    first = [] if classes or (read or {}).get("classes") else places[0]
    order = first + [at for at in range(width) if at not in first]
    if not is_plain:
        return [stacked if order == sorted(order) else stacked.take(order, axis=2)], gaps, unnamed
    placed = (it if own == order else it[:, np.argsort(own)[order]] for own, it in zip(places, values, strict=True))
    return list(map(_floats, placed)), gaps, unnamed


def _rows(member: Any, rows: slice) -> Any:
    return getattr(member, "iloc", member)[rows]


def _holds_floats(member: Any) -> bool:
    return np.asarray(_rows(member, slice(1))).dtype in _FLOATS


def _floats(values: Any) -> NDArray[np.floating]:
    """Return a C-ordered array of f32 or f64, which is `values` itself where it already is one."""
    array = np.asarray(values)
    if array.dtype in _FLOATS and array.flags.c_contiguous and array.flags.aligned:
        return array
    if array.dtype.kind not in "fiubO":
        raise TypeError(f"probabilities must be numbers, not {array.dtype}")
    return np.require(array, np.float32 if array.dtype == np.float32 else np.float64, ["C", "A"])


def _check_indexes(members: Sequence[Any]) -> None:
    indexes = [member.index for member in members if hasattr(member, "iloc")]
    if any(len(index) == len(indexes[0]) and not index.equals(indexes[0]) for index in indexes):
        raise ValueError("the data frames have different indexes; align them, or pass arrays to match by position")
