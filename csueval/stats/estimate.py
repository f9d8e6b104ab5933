"""95 % intervals that allow for one person's results resembling each other."""

import math
from dataclasses import dataclass

import numpy as np

from csueval.core.arrays import Array

Interval = tuple[float, float]
ALPHA = 0.05
# When errors are few, their spread says little about how they cluster. So the spread is estimated
# as if this much of one more subject had been all wrong, and as much of another all right.
EXTRA_SUBJECT = 0.25


def quantile(freedom: float) -> float:
    """Of Student's t, for a two-sided interval."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - ALPHA / 2))


@dataclass(frozen=True)
class Rate:
    """A rate that is as certain as one from `size` independent cases, a size that is itself
    estimated with `freedom` degrees of freedom."""

    value: float
    size: float
    freedom: float = math.inf

    @property
    def interval(self) -> Interval:
        """Wilson's, with Student's quantile in place of the normal one."""
        from scipy.special import ndtr
        from statsmodels.stats.proportion import proportion_confint

        alpha = 2 * ndtr(-quantile(self.freedom)) if self.freedom > 0 else 0
        if not alpha > 0:
            return 0.0, 1.0
        low, high = proportion_confint(self.value * self.size, self.size, alpha, method="wilson")
        return float(np.clip(low, 0, self.value)), float(np.clip(high, self.value, 1))


def _freedom(sizes: Array) -> float:
    """One less than the number of equal subjects that would carry as much."""
    return float(sizes.sum() ** 2 / (sizes**2).sum() - 1)


def _sum_of_squares(residuals: Array, sizes: Array) -> float:
    # A large subject pulls the mean towards itself, which shrinks its residual.
    return float((residuals**2 / (1 - sizes / sizes.sum())).sum())


def clustered_rate(hits: Array, sizes: Array) -> Rate:
    """From each subject's hits and number of cases. With one case each, the interval is
    Wilson's."""
    hits, sizes = hits[sizes > 0], sizes[sizes > 0].astype(np.float64)
    cases = sizes.sum()
    rate = float(hits.sum() / cases)
    if len(sizes) == cases:
        return Rate(rate, cases)
    if len(sizes) < 2:
        return Rate(rate, 1, 0)
    variance = _sum_of_squares(hits - rate * sizes, sizes) / cases**2
    return Rate(rate, effective_size(rate, variance, _freedom(sizes) + 1, cases), _freedom(sizes))


def effective_size(rate: float, variance: float, subjects: float, cases: float) -> float:
    """p(1-p)/v, which falls smoothly to the number of subjects as errors (or hits) become few."""
    extra = EXTRA_SUBJECT / subjects
    return min(cases, (rate * (1 - rate) + extra) / (variance + extra / subjects))


def clustered_difference(differences: Array, sizes: Array) -> tuple[float, Interval]:
    """From each subject's difference in hits, and number of cases."""
    cases = sizes.sum()
    mean = float(differences.sum() / cases)
    if len(sizes) < 2:
        return mean, (-1.0, 1.0)
    variance = _sum_of_squares(differences - mean * sizes, sizes) / cases**2
    return mean, difference_interval(mean, variance, _freedom(sizes) + 1)


def difference_interval(mean: float, variance: float, subjects: float) -> Interval:
    """Student's interval, made a little wider so that no disagreement does not mean no doubt."""
    if subjects <= 1:
        return -1.0, 1.0
    t = quantile(subjects - 1)
    half = t * math.sqrt(variance + EXTRA_SUBJECT / subjects**2)
    # If every person disagreed alike, as many as this could still differ among all people.
    unseen = 1 - ALPHA ** (1 / subjects) if variance < 1e-20 else 0
    half = max(half, unseen * (1 + abs(mean)))
    return max(-1.0, mean - half), min(1.0, mean + half)


def jackknife_variance(left_out: Array) -> float:
    """From the estimate with each subject left out in turn."""
    return float((len(left_out) - 1) * left_out.var())
