"""Intervals and paired tests. Tasks on one map resemble each other, so every interval treats the map as the unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from uav_leaderboard.tables.model import Estimate

__all__ = ["PairedTest", "estimate", "holm", "mcnemar", "paired_bootstrap", "wilcoxon"]

ALPHA = 0.05
RESAMPLES = 10_000
DECIMALS = 9  # differences below this are rounding noise, which a rank test would count as wins


@dataclass(frozen=True)
class PairedTest:
    """A two-sided test of whether the first of two methods tends to have the higher value."""

    p_value: float
    higher: int
    lower: int
    rank_biserial: float
    """From -1 (lower on every pair that differs) to 1 (higher on every one)."""


def estimate(values: Sequence[float], clusters: Sequence[str], bounds: tuple[float, float] | None = None) -> Estimate:
    """The mean with a 95% interval from its cluster-robust variance. One cluster alone gives no interval.

    An unbounded mean gets Student's interval on (clusters - 1) degrees of freedom. A bounded one gets Korn and
    Graubard's: Clopper-Pearson at the effective sample size, so that 0 failures in 40 is not reported as 0 ± 0.
    """
    sample = np.asarray(values, dtype=float)
    mean, size = float(sample.mean()), len(sample)
    names, groups = np.unique(np.asarray(clusters), return_inverse=True)
    if len(names) < 2:
        return Estimate(mean, n=size)
    residuals = np.bincount(groups, sample - mean)
    clustered = len(names) / (len(names) - 1) * float(residuals @ residuals) / size**2
    # Clustering may widen an interval, never narrow it: with few maps a small variance is luck.
    variance = max(clustered, float(sample.var(ddof=1)) / size)
    quantile = float(special.stdtrit(len(names) - 1, 1 - ALPHA / 2))
    if bounds is None:
        half_width = quantile * variance**0.5
        return Estimate(mean, mean - half_width, mean + half_width, size)
    floor, width = bounds[0], bounds[1] - bounds[0]
    share = (mean - floor) / width
    effective = float(size)
    if np.ptp(sample) > 10**-DECIMALS:
        effective = share * (1 - share) * width**2 / variance * size / (size - 1)
    effective *= (special.stdtrit(size - 1, 1 - ALPHA / 2) / quantile) ** 2
    yes, no = share * effective, (1 - share) * effective
    low = special.betaincinv(yes, no + 1, ALPHA / 2) if yes > 0 else 0.0
    high = special.betaincinv(yes + 1, no, 1 - ALPHA / 2) if no > 0 else 1.0
    return Estimate(mean, floor + width * float(low), floor + width * float(high), size)


def paired_bootstrap(first: Sequence[float], second: Sequence[float], clusters: Sequence[str]) -> Estimate:
    """The mean of first - second, with a seeded 95% percentile interval from resampling whole clusters."""
    differences = _differences(first, second)
    mean = float(differences.mean())
    names, groups = np.unique(np.asarray(clusters), return_inverse=True)
    if len(names) < 2:
        return Estimate(mean, n=len(differences))
    drawn = _resamples(len(names))
    means = (drawn @ np.bincount(groups, differences)) / (drawn @ np.bincount(groups))
    low, high = np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2])
    return Estimate(mean, float(low), float(high), len(differences))


def mcnemar(first: Sequence[float], second: Sequence[float]) -> PairedTest:
    """McNemar's exact test on paired yes-or-no outcomes."""
    differences = _differences(first, second)
    higher, lower = int((differences > 0).sum()), int((differences < 0).sum())
    p_value = min(1.0, 2 * float(special.bdtr(min(higher, lower), higher + lower, 0.5)))
    return PairedTest(p_value, higher, lower, (higher - lower) / max(higher + lower, 1))


def wilcoxon(first: Sequence[float], second: Sequence[float]) -> PairedTest:
    """Wilcoxon's signed-rank test. Equal pairs are dropped, as in his paper."""
    differences = _differences(first, second)
    differences = differences[differences != 0]
    if len(differences) == 0:
        return PairedTest(1.0, 0, 0, 0.0)
    ranks = stats.rankdata(np.abs(differences))
    return PairedTest(
        p_value=float(stats.wilcoxon(differences).pvalue),
        higher=int((differences > 0).sum()),
        lower=int((differences < 0).sum()),
        rank_biserial=float(ranks @ np.sign(differences) / ranks.sum()),
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment of one family of tests."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(stepped, 1.0)[np.argsort(order)]]


@lru_cache(maxsize=8)
def _resamples(clusters: int) -> NDArray[np.float64]:
    """How often each resample draws each cluster. A board's hundreds of comparisons share one table."""
    return np.random.default_rng(0).multinomial(clusters, np.full(clusters, 1 / clusters), RESAMPLES).astype(float)


def _differences(first: Sequence[float], second: Sequence[float]) -> NDArray[np.float64]:
    return np.asarray(np.subtract(first, second, dtype=float).round(DECIMALS))
