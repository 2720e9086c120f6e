"""How a fitted model did on new rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Assessment:
    """What `decifuse score` gives. It prints as that command's tables."""

    holds: bool | None
    """False only where a test at the 1% level shows the guarantee to be broken. None if there is no test."""
    figures: dict[str, Any]
    """Everything that `decifuse score --json` prints. Each figure has a `value`, a `low` and a `high`."""
    shifts: dict[str, float]
    """For each column, the share of rows that have moved from the training data, the largest first."""
    importance: dict[str, float]
    """With `importance=True`: what shuffling each column or member changes, the largest first."""
    text: str
    """The tables and conclusions."""

    def __repr__(self) -> str:
        return self.text
