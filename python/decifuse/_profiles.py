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
            frames = [(name, frame(member)) for name, member in zip(names, members, strict=True)]
            stacked, first, gaps, unnamed, notes = _native.read_profiles(
                frames, classes, _convert.options(read), skipped is not None
            )
            _convert.warn(notes)
            if skipped is not None:
                skipped += gaps
            if by_position is not None:
                by_position += unnamed
            order = first + [at for at in range(stacked.shape[2]) if at not in first]
            is_ordered = classes or (read or {}).get("classes") or order == sorted(order)
            return [stacked if is_ordered else stacked.take(order, axis=2)], False
    array = _floats(members)
    return ([array[:, None]], True) if array.ndim == 2 else ([array], False)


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
