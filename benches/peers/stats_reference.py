"""Write what SciPy, statsmodels and baycomp give, as test data for decifuse-stats.

Run from the repository's root: python benches/peers/stats_reference.py
"""

import json
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from baycomp import CorrelatedTTest, SignedRankTest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

Case = dict[str, Any]
rng = np.random.default_rng(0)


def paired(size: int, shift: float, decimals: int) -> Case:
    """Return two related samples. Few decimals make ties and zero differences."""
    first = rng.uniform(0.6, 0.9, size)
    return {"first": first.round(decimals), "second": (first + rng.normal(shift, 0.02, size)).round(decimals)}


def signed_rank(first: np.ndarray, second: np.ndarray) -> Case:
    """Return Wilcoxon's test, exact up to 50 nonzero differences."""
    differences = (first - second).round(9)
    differences = differences[differences != 0]
    tied = len(set(abs(differences))) < len(differences)
    exact = stats.PermutationMethod(n_resamples=np.inf) if tied else "exact"
    result = stats.wilcoxon(differences, method=exact if len(differences) <= 50 else "asymptotic")
    return {"statistic": result.statistic, "p": result.pvalue}


def bayesian(first: np.ndarray, second: np.ndarray, rope: float) -> Case:
    """Return baycomp's posterior, on whole numbers so that no border is missed by rounding."""
    whole = [np.round(np.multiply(values, 1000)) for values in (first, second, rope)]
    probabilities = SignedRankTest.probs(*whole, nsamples=100_000, random_state=0)
    return {"rope": rope, "posterior": probabilities if rope else (probabilities[0], 0, probabilities[1])}


def t_tests(first: np.ndarray, second: np.ndarray) -> Case:
    """Return the paired t-test, and the corrected one for runs of 5-fold cross-validation."""
    plain = stats.ttest_rel(first, second)
    mean, variance, freedom = CorrelatedTTest.compute_statistics(second, first, runs=len(first) // 5)
    posterior = stats.t(freedom, mean, np.sqrt(variance))
    corrected = [*posterior.interval(0.95), mean / np.sqrt(variance), 2 * min(posterior.cdf(0), posterior.sf(0))]
    return {"paired": [*plain.confidence_interval(), plain.statistic, plain.pvalue], "corrected": corrected}


def replication() -> Case:
    """Return the replication's table, with the adjusted p-values of the post-hoc tests."""
    errors = pd.read_csv("tests/data/replication-errors.csv", index_col=0)
    datasets, methods = errors.shape
    ranks = errors.rank(axis=1).mean()
    z = (ranks.drop("sum") - ranks["sum"]) / np.sqrt(methods * (methods + 1) / (6 * datasets))
    against_sum = 2 * stats.norm.sf(abs(z))
    pairs = list(combinations(errors, 2))
    wilcoxon = [signed_rank(errors[a].to_numpy(), errors[b].to_numpy())["p"] for a, b in pairs]
    with_sum = [f"{other} vs sum" for other in z.index]
    return {
        "methods": list(errors),
        "errors": errors.to_numpy().ravel(),
        "holm": dict(zip(with_sum, multipletests(against_sum, method="holm")[1], strict=True)),
        "bonferroni-dunn": dict(zip(with_sum, multipletests(against_sum, method="bonferroni")[1], strict=True)),
        "wilcoxon": dict(zip(map(" vs ".join, pairs), multipletests(wilcoxon, method="holm")[1], strict=True)),
    }


def reference() -> Case:
    """Return every case."""
    sizes = [(4, 3), (9, 2), (15, 2), (30, 8), (50, 8), (51, 8), (200, 2)]
    samples = [paired(size, 0.008, decimals) for size, decimals in sizes]
    ropes = [(paired(size, 0.006, 3), rope) for size, rope in [(3, 0.01), (13, 0.0), (13, 0.005), (40, 0.007)]]
    counts = [(0, 0), (0, 6), (5, 5), (12, 3), (420, 480), (200_000, 201_000)]
    return {
        "replication": replication(),
        "wilcoxon": [sample | signed_rank(**sample) for sample in samples],
        "bayesian": [sample | bayesian(**sample, rope=rope) for sample, rope in ropes],
        "t": [sample | t_tests(**sample) for sample in (paired(size, 0.01, 4) for size in (5, 10, 100))],
        "mcnemar": [{"only": [a, b], "p": mcnemar([[0, a], [b, 0]], exact=True).pvalue} for a, b in counts],
        "range": [
            {"methods": methods, "q": q, "p": stats.studentized_range.sf(q, methods, np.inf)}
            for methods in (2, 7, 200, 1000)
            for q in (1.0, 4.5, 6.5, 8.0)
        ],
    }


if __name__ == "__main__":
    text = json.dumps(reference(), default=np.ndarray.tolist)
    Path("crates/decifuse-stats/tests/data/peers.json").write_text(text + "\n")
