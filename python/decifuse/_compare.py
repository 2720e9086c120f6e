"""Comparing methods over data sets."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from decifuse import _convert, _native

if TYPE_CHECKING:
    from decifuse._native import _Scores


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
) -> Comparison:
    """Test whether methods differ, from their scores on several data sets.

    `scores` is a data frame or a file (wide or long), a dict of each method's scores, or an array
    of (data sets, methods) whose columns `methods` names. The options are those of `decifuse compare`.
    """
    options = {"alpha": alpha, "control": control, "post-hoc": post_hoc, "rope": rope, "seed": random_state}
    text, conclusions, diagram = _native.compare(_source(scores, methods), lower_is_better, _convert.to_json(options))
    details = json.loads(text)
    ranks, friedman, difference = (details[key] for key in ("mean_ranks", "friedman", "critical_difference"))
    return Comparison(ranks, friedman, difference, conclusions, diagram, details)


def _source(scores: Any, methods: Sequence[object] | None) -> _Scores:
    if isinstance(scores, str | os.PathLike):
        return scores
    datasets = None
    if _convert.is_frame(scores):
        if any(scores[name].dtype.kind not in "fiu" for name in scores.columns):
            # Its text columns say whether it is wide or long, which the file reader works out.
            return scores.to_csv(index=scores.index.dtype.kind not in "iu").encode()
        methods, datasets = scores.columns, scores.index
    elif isinstance(scores, Mapping):
        methods, scores = list(scores), np.transpose(list(scores.values()))
    values = np.asarray(scores, np.float64)
    if values.ndim != 2:
        raise ValueError(f"scores must have the shape (data sets, methods), not {values.shape}")
    rows, columns = map(range, values.shape)
    names = [str(name) for name in (columns if methods is None else methods)]
    return names, [str(name) for name in (rows if datasets is None else datasets)], values.ravel().tolist()
