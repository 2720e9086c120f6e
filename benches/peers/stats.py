"""Time SciPy, scikit-posthocs, statsmodels and baycomp on the tests of decifuse-stats."""

from functools import partial

import numpy as np
import pandas as pd
import scikit_posthocs as posthocs
from baycomp import CorrelatedTTest, SignedRankTest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from timing import folder, time

rng = np.random.default_rng(0)


def saved(name: str, array: np.ndarray) -> np.ndarray:
    """Save an input for the Rust side, and return it."""
    np.save(folder() / f"stats-{name}.npy", array)
    return array


def scores(methods: int, datasets: int) -> np.ndarray:
    """Return errors that depend much on the data set and a little on the method."""
    errors = rng.uniform(0.1, 0.4, (datasets, 1)) + rng.normal(0, 0.01, methods)
    return saved(f"{methods}x{datasets}", errors + rng.normal(0, 0.02, errors.shape))


def rank_gaps(table: np.ndarray) -> np.ndarray:
    """Run Friedman's test, and return each pair's gap in mean rank in standard errors."""
    datasets, methods = table.shape
    stats.friedmanchisquare(*table.T)
    ranks = stats.rankdata(table, axis=1).mean(axis=0) / np.sqrt(methods * (methods + 1) / (6 * datasets))
    return abs(ranks[:, None] - ranks)


def step_down(p: np.ndarray) -> np.ndarray:
    """Return Holm's adjustment in plain NumPy, which is quicker than statsmodels'."""
    return np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1)).clip(max=1)


def nemenyi(table: np.ndarray) -> object:
    """Return the p-value of every pair, and the critical value."""
    null = stats.studentized_range(table.shape[1], np.inf)
    return null.sf(np.sqrt(2) * rank_gaps(table)[np.triu_indices(table.shape[1], 1)]), null.isf(0.05)


def holm(table: np.ndarray) -> object:
    """Return Holm's test against the first method."""
    return step_down(2 * stats.norm.sf(rank_gaps(table)[0, 1:]))


def wilcoxon(table: np.ndarray) -> object:
    """Return Wilcoxon's test of every pair in one vectorised call, with Holm's correction."""
    stats.friedmanchisquare(*table.T)
    first, second = np.triu_indices(table.shape[1], 1)
    return step_down(stats.wilcoxon(table.T[first], table.T[second], axis=1).pvalue)


def corrected_t(first: np.ndarray, second: np.ndarray) -> object:
    """Return the corrected t-test's interval and p-value, for runs of 10 folds."""
    mean, variance, freedom = CorrelatedTTest.compute_statistics(first, second, runs=len(first) // 10)
    return stats.t.interval(0.95, freedom, mean, variance**0.5), stats.t.sf(abs(mean) / variance**0.5, freedom)


def paired_t(first: np.ndarray, second: np.ndarray) -> object:
    """Return the paired t-test's interval."""
    return stats.ttest_rel(first, second).confidence_interval()


def exact_mcnemar(first: np.ndarray, second: np.ndarray) -> object:
    """Return McNemar's test from each row's correctness."""
    return mcnemar([[0, np.count_nonzero(first > second)], [np.count_nonzero(first < second), 0]])


def main() -> None:
    """Time every case."""
    for methods, datasets in [(3, 10), (19, 13), (37, 50), (100, 1000)]:
        table, shape = scores(methods, datasets), f"{methods}×{datasets}"
        time(f"friedman {shape}", "scipy", partial(stats.friedmanchisquare, *table.T))
        time(f"compare nemenyi {shape}", "scipy", partial(nemenyi, table))
        if methods < 100:
            call = partial(posthocs.posthoc_nemenyi_friedman, pd.DataFrame(table))
            time(f"compare nemenyi {shape}", "scikit-posthocs", call)
        time(f"compare holm {shape}", "scipy", partial(holm, table))
        time(f"compare wilcoxon {shape}", "scipy", partial(wilcoxon, table))
    for size in (10, 50, 100_000):
        pair = scores(2, size).T.copy()
        time(f"wilcoxon {size}", "scipy", partial(stats.wilcoxon, *pair))
        time(f"paired t {size}", "scipy", partial(paired_t, *pair))
        time(f"corrected t {size}", "baycomp", partial(corrected_t, *pair))
        if size <= 50:
            time(f"bayesian {size}", "baycomp", partial(SignedRankTest.probs, *pair, 0.01))
    for rows in (100, 10_000_000):
        correct = saved(f"correct-{rows}", rng.random((2, rows), dtype=np.float32) < 0.9)
        time(f"mcnemar {rows}", "statsmodels", partial(exact_mcnemar, *correct))


if __name__ == "__main__":
    main()
