"""Running an experiment, here or on a Dask cluster."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from decifuse import _convert, _native


@dataclass(frozen=True, repr=False)
class Evaluation:
    """An experiment's outcome."""

    answer: list[str]
    """The best method and its margins, in sentences."""
    table: str
    """The score table, as text."""
    results: dict[str, Any]
    """Every score and curve, as in results.json."""
    report: Path
    """The HTML page. The other tables and figures are beside it."""

    def __repr__(self) -> str:
        return "\n".join([self.table, *self.answer])


def evaluate(
    experiment: str | os.PathLike[str] | Mapping[str, Any],
    *,
    out: str | os.PathLike[str] = "results",
    client: Any = None,
) -> Evaluation:
    """Run an experiment file, or a dict with its keys, and write the report and the cache in `out`.

    With a Dask `client`, its workers fit the pools. They need decifuse, and no shared file system.
    """
    if isinstance(experiment, Mapping):
        run = _native.Run(None, _convert.to_json(dict(experiment)), out)
    else:
        run = _native.Run(experiment, "", out)
    if client is not None:
        _fill_cache(run, client)
    results, answer, table = run.finish()
    return Evaluation(answer, table, json.loads(results), Path(out) / "report.html")


def _fill_cache(run: _native.Run, client: Any) -> None:
    from distributed import as_completed

    keys = {}
    for settings, data, tasks in run.remote_fits():
        # Submitted, not scattered: the scheduler can then send it again if its worker dies.
        shared = client.submit(bytes, data, key=f"decifuse-data-{hashlib.sha256(data).hexdigest()}")
        for key in tasks:
            keys[client.submit(_fit, settings, shared, key, key=f"decifuse-fit-{key:032x}")] = key
    try:
        for future in as_completed(list(keys)):
            run.store(keys.pop(future), future.result())
    finally:
        client.cancel(list(keys))


def _fit(settings: str, data: bytes, key: int) -> bytes:
    return _native.fit_remote(settings, data, key)
