"""Is a better than b, for other people too? One rule gives the interval and the p-value.

The interval holds each gap that the test would not reject, so the two cannot disagree.
docs/statistics.md has the formulas.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from csueval.stats.estimate import Estimate, Interval, quantile, spread_of, variance_of

_UNSEEN_PERSON = 1 / 8  # the weight of somebody who was not sampled
_POWER = 0.8
_MOST_PEOPLE = 10**10
_WIDEST_RATIO = 1000  # A bound beyond it says nothing, and is left open.


class Contrast:
    """The paired difference a - b. Two groups of one system have the `same_trainings`."""

    def __init__(self, a: Estimate, b: Estimate, same_trainings: bool = False) -> None:
        a, b = _narrowed(a, b), _narrowed(b, a)
        self.a, self.b, self.difference = a.value, b.value, a.value - b.value
        self.ceiling, influence, dyads = float(a.ceiling), a.influence - b.influence, None
        if a.dyads and b.dyads:
            dyads = a.dyads + b.dyads.times(-1)
        self._spreads = [spread_of(a.trainings), spread_of(b.trainings)]
        if same_trainings:
            self._spreads = [spread_of(np.subtract(a.trainings, b.trainings).tolist())]
        self._of_people = variance_of(influence, dyads)
        self._of_people += sum(each.extra_variance + each.threshold_variance for each in (a, b))
        self.people, self._df_of_people = max(a.people, b.people), min(a.df, b.df)

        # The variance depends on the true gap. How fast it grows on each side of the gap that was
        # seen follows from the skew of the influences, and from an unseen person who is all wrong
        # for one system, whether the rate counts hits or errors.
        squares = np.square(influence)
        self._squares, self._skew = float(squares.sum()), float(squares @ influence)
        self._unseen = _UNSEEN_PERSON * (1 / a.effective_size**2 + 1 / b.effective_size**2)
        self._cluster_weights = (
            (a.cluster_weight, b.cluster_weight)
            if a.value + b.value > a.ceiling
            else (b.cluster_weight, a.cluster_weight)
        )
        self.variance, self.df = self._variance(self._of_people)
        self._towards_zero = int(self.difference < 0)  # the side, of below and above
        growth = self._growths()[self._towards_zero]
        self.variance_if_equal = self.variance + abs(self.difference) * growth

    def _variance(self, of_people: float, times: float = 1) -> tuple[float, float]:
        """With its degrees of freedom, among so many `times` the people."""
        parts = [(of_people / times, (self._df_of_people + 1) * times - 1), *self._spreads]
        return sum(part for part, _ in parts), _joint_df(parts)

    def _growths(self, times: float = 1) -> list[float]:
        """Of the variance, below and above the difference, among so many `times` the people."""
        unseen = self._unseen / times
        return [
            (max(0, side * self._skew) + unseen * weight) / (self._squares + unseen) / times
            for side, weight in zip((-1, 1), self._cluster_weights)
        ]

    @property
    def p(self) -> float:
        """Two-sided."""
        if self.difference == 0 or self.df < 1:
            return 1.0
        statistic = abs(self.difference) / math.sqrt(self.variance_if_equal)
        return float(2 * stdtr(self.df, -statistic))

    def _half_widths(self, alpha: float) -> list[float]:
        """How far the score interval extends below and above the difference."""
        return [_half_width(self.variance, each, self.df, alpha) for each in self._growths()]

    def interval(self, alpha: float) -> Interval:
        below, above = self._half_widths(alpha)
        return max(-self.ceiling, self.difference - below), min(
            self.ceiling, self.difference + above
        )

    def ratio_interval(self, alpha: float, complements: bool = False) -> Interval:
        """For a / b, or for the ratio of their `complements`: each R with (a - R b)² ≤ R h²."""
        if self.df < 1:
            return 0.0, math.inf
        least = quantile(self.df, alpha) * math.sqrt(self.variance_if_equal)
        a, b, widths = self.a, self.b, [max(width, least) for width in self._half_widths(alpha)]
        if complements:
            a, b, widths = 1 - a, 1 - b, widths[::-1]
        below, above = (h + math.sqrt(h**2 + 4 * a * b) for h in widths)
        low = (2 * a / below) ** 2 if a else 0.0
        high = (above / (2 * b)) ** 2 if b else math.inf
        return low if low > 1 / _WIDEST_RATIO else 0.0, high if high < _WIDEST_RATIO else math.inf

    def margin(self, alpha: float) -> float:
        """By what factor the variance could grow before the test ceased to reject."""
        if self.difference == 0 or self.df < 1:
            return 0.0
        return self.difference**2 / (quantile(self.df, alpha) ** 2 * self.variance_if_equal)

    def people_needed(self, gap: float, alpha: float) -> float:
        """The fewest on whom this very test finds the gap 4 times in 5, with as many cases each.

        It is infinite if the trainings alone vary too much. A gap beyond the one that was seen
        means more disagreement, and so more variance.
        """
        further = max(0, gap - abs(self.difference)) * self._growths()[1 - self._towards_zero]

        def suffice(people: int) -> bool:
            times = people / self.people
            variance, df = self._variance(self._of_people + further, times)
            least = _half_width(variance, self._growths(times)[self._towards_zero], df, alpha)
            return df >= 1 and gap - quantile(df, 2 * (1 - _POWER)) * math.sqrt(variance) > least

        needed = bisect_left(range(_MOST_PEOPLE), True, lo=2, key=suffice)
        return needed if needed < _MOST_PEOPLE else math.inf


def _narrowed(own: Estimate, other: Estimate) -> Estimate:
    """With an unseen person who is only as bad as the worst that either system met.

    But if its errors lie with fewer people than the other's, its worst kind may well be missing.
    """
    if not (own.errors and other.errors and own.errors.subjects):
        return own
    fewer = max(1, other.errors.subjects / own.errors.subjects)
    share = min(1, max(own.errors.worst, other.errors.worst) * fewer**2)
    return replace(own, cluster_weight=own.cluster_weight * share)


def _half_width(variance: float, growth: float, df: float, alpha: float) -> float:
    """Of a score interval. The variance at a distance h is `variance` + h × `growth`, so h solves
    h² = t² × that."""
    if df < 1:
        return math.inf
    squared = quantile(df, alpha) ** 2
    half = squared * growth / 2
    return half + math.sqrt(half**2 + squared * variance)


def _joint_df(parts: Sequence[tuple[float, float]]) -> float:
    """Of the people's variance with that of few trainings (Welch and Satterthwaite)."""
    (_, df), *spreads = parts
    if df < 1 or not any(part for part, _ in spreads):
        return df
    total = sum(part for part, _ in parts)
    return max(1.0, total**2 / sum(part**2 / degrees for part, degrees in parts))
