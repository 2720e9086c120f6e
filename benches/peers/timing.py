"""The peers' side of `cargo xtask bench`; benches/src/lib.rs describes the protocol."""

import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

BUDGET_SECONDS = 0.2


def folder() -> Path:
    """Return the folder for this run's inputs."""
    return Path(sys.argv[1])


def time(case: str, who: str, call: Callable[[], object]) -> None:
    """Print the best time for one call. Quick calls are timed in batches."""
    start, loops, best = perf_counter(), 1, float("inf")
    while perf_counter() - start < BUDGET_SECONDS:
        elapsed = timeit.timeit(call, number=loops)
        best = min(best, elapsed / loops)
        if elapsed < BUDGET_SECONDS / 100:
            loops *= 2
    print(f"{case}\t{who}\t{best:e}", flush=True)
