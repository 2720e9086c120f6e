"""pandas and polars frames as typed columns. What the cells mean is decided in Rust, as for a file."""

from __future__ import annotations

import sys
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from decifuse._native import _Cells, _Frame


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "to_numpy")


def frame(table: Any, *, with_index: bool = False) -> _Frame:
    """Return a data frame's columns, or those of an array of (rows, columns)."""
    if not is_frame(table):
        return [], [("", "N", column) for column in np.asarray(table, np.float64).T], True
    if not hasattr(table, "iloc"):
        return [], [(column.name, *_polars(column)) for column in table], False
    index = table.index
    levels = [index.get_level_values(at).to_series() for at in range(index.nlevels) if with_index]
    return (
        [("" if level.name is None else str(level.name), *_pandas(level)) for level in levels],
        [(str(name), *_pandas(column)) for name, column in table.items()],
        False,
    )


def _pandas(column: Any) -> tuple[str, _Cells]:
    pandas, dtype = sys.modules["pandas"], column.dtype
    if isinstance(dtype, pandas.PeriodDtype):
        return _pandas(column.dt.to_timestamp())
    if dtype.kind in "fiu" and isinstance(dtype, np.dtype):
        return "N", np.require(column.to_numpy(), np.float64, ["A"])
    if dtype.kind in "fiu":
        return "N", column.to_numpy(np.float64, na_value=np.nan)
    if dtype.kind in "Mm":
        spans = column if dtype.kind == "m" else pandas.to_datetime(column, utc=True) - pandas.Timestamp(0, tz="UTC")
        return "N" if dtype.kind == "m" else "D", spans.dt.total_seconds().to_numpy(
            np.float64, na_value=np.nan
        ) / 86_400
    codes, values = column.factorize()
    cells = [float(it) if isinstance(it, Number) and not isinstance(it, bool) else str(it) for it in values.tolist()]  # type: ignore[arg-type]
    return "C" if isinstance(dtype, pandas.CategoricalDtype) else "T", (np.asarray(codes, np.int64), cells)


def _polars(column: Any) -> tuple[str, _Cells]:
    polars, dtype = sys.modules["polars"], column.dtype
    if dtype.is_numeric():
        return "N", column.cast(polars.Float64).to_numpy()
    if dtype in (polars.Date, polars.Datetime):
        return "D", _polars(column.dt.epoch("us") / 86_400e6)[1]
    if dtype == polars.Duration:
        return _polars(column.dt.total_microseconds() / 86_400e6)
    if dtype.is_nested() or dtype in (polars.Object, polars.Binary):
        raise TypeError(f"column {column.name!r} holds {dtype}; give numbers, text, dates or truth values")
    text = column.cast(polars.String)
    words = text.drop_nulls().unique(maintain_order=True)
    codes = text.cast(polars.Enum(words)).to_physical().cast(polars.Int64).fill_null(-1)
    return "C" if dtype in (polars.Categorical, polars.Enum) else "T", (codes.to_numpy(), words.to_list())


def check_paired(**named: Any) -> None:
    """Refuse pandas objects that are paired by position, where their indexes would pair them otherwise."""
    indexed = [(name, each.index) for name, each in named.items() if hasattr(each, "iloc")]
    for name, index in indexed[1:]:
        first, other = indexed[0]
        if len(index) != len(other) or index.equals(other):
            continue
        # An index that only counts the rows says nothing, unless the other is a shuffle of it.
        if index.isin(other).all() or not any(np.array_equal(each, np.arange(len(each))) for each in (index, other)):
            raise ValueError(
                f"{first} and {name} have different indexes; align them, or pass arrays to pair by position"
            )
