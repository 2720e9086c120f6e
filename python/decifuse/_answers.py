"""Predictions that hide the rejected rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

_JOINS: dict[Any, Callable[..., Any]] = {
    np.concatenate: np.ma.concatenate,
    np.stack: np.ma.stack,
    np.hstack: np.ma.hstack,
    np.vstack: np.ma.vstack,
    np.column_stack: np.ma.column_stack,
}


class Answers(np.ma.MaskedArray[Any, Any]):
    """A masked array that keeps its mask when joined, and that scikit-learn's metrics can read.

    NumPy would drop the mask in a join, so that rejected rows became answers. And it would count the
    mask as one more class, which no metric can sort among the labels.
    """

    def __array_function__(
        self, func: Callable[..., Any], types: Iterable[type], args: Iterable[Any], kwargs: Mapping[str, Any]
    ) -> Any:
        if func in _JOINS:
            first, *rest = args
            return Answers(
                _JOINS[func]([np.ma.asarray(each).view(np.ma.MaskedArray) for each in first], *rest, **kwargs)
            )
        if func is np.append:
            return Answers(np.ma.append(*args, **kwargs))
        if func is np.unique:
            return func(self.data, *list(args)[1:], **kwargs)
        return super().__array_function__(func, types, args, kwargs)
