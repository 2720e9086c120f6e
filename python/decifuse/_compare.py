"""Comparing methods over data sets."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from decifuse import _convert, _native
from decifuse._frames import check_paired, frame, is_frame

if TYPE_CHECKING:
    from decifuse._native import _Frame


@dataclass(frozen=True, repr=False)
class Comparison:
    """Methods compared over data sets. A notebook shows its diagram."""

    mean_ranks: dict[str, float]
    """Each method's mean rank, the best first."""
    friedman: dict[str, float]
    """Friedman's `statistic` and `p`."""
    critical_difference: float
    conclusions: list[str]
    """What can be concluded, in sentences."""
    diagram: str
    """The critical-difference diagram, as SVG."""
    details: dict[str, Any]
    """Everything that `decifuse compare --json` prints, such as each pair's p-value."""

    def __repr__(self) -> str:
        return "\n".join(self.conclusions)

    def _repr_svg_(self) -> str:
        return self.diagram


def compare(
    scores: Any,
    *,
    lower_is_better: bool,
    methods: Sequence[str] | None = None,
    alpha: float = 0.05,
    control: str | None = None,
    post_hoc: str | None = None,
    rope: float | None = None,
    random_state: int = 0,
    read: Mapping[str, Any] | None = None,
) -> Comparison:
    """Test whether methods differ, from their scores on several data sets.

    `scores` is a data frame or a file (wide or long), a dict of each method's scores, or an array
    of (data sets, methods) whose columns `methods` names. The options are those of `decifuse compare`,
    and `read` holds those for reading, such as `{"ignore": ["size"]}`.
    """
    options = {"alpha": alpha, "control": control, "post-hoc": post_hoc, "rope": rope, "seed": random_state}
    text, conclusions, diagram, notes = _native.compare(
        _source(scores, methods), lower_is_better, _convert.to_json(options), _convert.options(read)
    )
    _convert.warn(notes)
    details = json.loads(text)
    ranks, friedman, difference = (details[key] for key in ("mean_ranks", "friedman", "critical_difference"))
    return Comparison(ranks, friedman, difference, conclusions, diagram, details)


def _source(scores: Any, methods: Sequence[object] | None) -> _Frame | str | os.PathLike[str]:
    if isinstance(scores, str | os.PathLike):
        return scores
    if isinstance(scores, Mapping) and scores and all(hasattr(each, "iloc") for each in scores.values()):
        scores = sys.modules["pandas"].DataFrame(dict(scores))
    if is_frame(scores):
        return frame(scores, with_index=True)
    if isinstance(scores, Mapping):
        check_paired(**{str(name): each for name, each in scores.items()})
        methods, scores = list(scores), np.transpose(list(scores.values()))
    values = np.asarray(scores, np.float64)
    if values.ndim != 2 or (methods is not None and len(methods) != values.shape[1]):
        raise ValueError(f"scores must have the shape (data sets, methods), not {values.shape}")
    names = range(values.shape[1]) if methods is None else methods
    return [], [(str(name), "N", column) for name, column in zip(names, values.T, strict=True)], False
