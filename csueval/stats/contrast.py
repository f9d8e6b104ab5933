"""Is a better than b, for other people too? One rule gives the interval and the p-value.

The interval holds each gap that the test would not reject, so the two cannot disagree.
docs/statistics.md has the formulas.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from csueval.stats.estimate import DyadicTerms, Estimate, Interval, quantile, spread_of, variance_of

_UNSEEN_PERSON = 1 / 8  # the weight of somebody who was not sampled
_POWER = 0.8


class Contrast:
    """The paired difference a - b. Two groups of one system have the `same_trainings`."""

    def __init__(self, a: Estimate, b: Estimate, same_trainings: bool = False) -> None:
        self.a, self.b, self.difference = a.value, b.value, a.value - b.value
        self.ceiling, influence, dyads = float(a.ceiling), a.influence - b.influence, None
        if a.dyads and b.dyads:
            dyads = DyadicTerms(a.dyads.terms - b.dyads.terms, a.dyads.possible)
        spreads = [spread_of(a.trainings), spread_of(b.trainings)]
        if same_trainings:
            spreads = [spread_of(np.subtract(a.trainings, b.trainings).tolist())]
        self.people, self._of_trainings = max(a.people, b.people), sum(part for part, _ in spreads)
        of_people = variance_of(influence, dyads) + a.extra_variance + b.extra_variance
        self.variance = of_people + self._of_trainings
        self.df = _joint_df([(of_people, min(a.df, b.df)), *spreads])

        # The variance depends on the true gap. How fast it grows on each side of the gap that was
        # seen follows from the skew of the influences, and from an unseen person who is all wrong
        # for one system, whether the rate counts hits or errors.
        squares = np.square(influence)
        skew, unseen = (
            (squares * influence).sum(),
            _UNSEEN_PERSON * (1 / a.effective_size**2 + 1 / b.effective_size**2),
        )
        cluster_weights = (
            (a.cluster_weight, b.cluster_weight)
            if a.value + b.value > a.ceiling
            else (b.cluster_weight, a.cluster_weight)
        )
        self.growth_below, self.growth_above = (
            float((max(0, side * skew) + unseen * cluster_weight) / (squares.sum() + unseen))
            for side, cluster_weight in zip((-1, 1), cluster_weights)
        )
        towards_zero = self.growth_above if self.difference < 0 else self.growth_below
        self.variance_if_equal = self.variance + abs(self.difference) * towards_zero

    @property
    def p(self) -> float:
        """Two-sided."""
        if self.difference == 0 or self.df < 1:
            return 1.0
        statistic = abs(self.difference) / math.sqrt(self.variance_if_equal)
        return float(2 * stdtr(self.df, -statistic))

    def _half_widths(self, alpha: float) -> list[float]:
        """How far the score interval extends below and above the difference.

        The variance at a distance h is `variance` + h × growth, so h solves h² = t² × that.
        """
        if self.df < 1:
            return [math.inf, math.inf]
        squared = quantile(self.df, alpha) ** 2
        halves = (squared * growth / 2 for growth in (self.growth_below, self.growth_above))
        return [half + math.sqrt(half**2 + squared * self.variance) for half in halves]

    def interval(self, alpha: float) -> Interval:
        below, above = self._half_widths(alpha)
        return max(-self.ceiling, self.difference - below), min(
            self.ceiling, self.difference + above
        )

    def ratio_interval(self, alpha: float) -> Interval:
        """For a / b, if they are error rates: each R with (a - R b)² ≤ R h²."""
        if self.df < 1:
            return 0.0, math.inf
        least = quantile(self.df, alpha) * math.sqrt(self.variance_if_equal)
        widths = (max(width, least) for width in self._half_widths(alpha))
        below, above = (h + math.sqrt(h**2 + 4 * self.a * self.b) for h in widths)
        return (2 * self.a / below) ** 2, (above / (2 * self.b)) ** 2 if self.b else math.inf

    def margin(self, alpha: float) -> float:
        """By what factor the variance could grow before the test ceased to reject."""
        if self.difference == 0 or self.df < 1:
            return 0.0
        return self.difference**2 / (quantile(self.df, alpha) ** 2 * self.variance_if_equal)

    def people_needed(self, gap: float, alpha: float) -> float:
        """To find this gap 4 times in 5, if new people bring as many cases each.

        It is infinite if the trainings alone vary too much. A gap beyond the one that was seen
        means more disagreement, and so more variance.
        """
        df = max(self.df, 1)
        allowed = (gap / (quantile(df, alpha) + quantile(df, 2 * (1 - _POWER)))) ** 2
        growth = self.growth_below if self.difference < 0 else self.growth_above
        of_people = self.variance - self._of_trainings + max(0, gap - abs(self.difference)) * growth
        room = allowed - self._of_trainings
        return math.ceil(self.people * of_people / room) if room > 0 else math.inf


def _joint_df(parts: Sequence[tuple[float, float]]) -> float:
    """Of the people's variance with that of few trainings (Welch and Satterthwaite)."""
    (_, df), *spreads = parts
    if df < 1 or not any(part for part, _ in spreads):
        return df
    total = sum(part for part, _ in parts)
    return max(1.0, total**2 / sum(part**2 / degrees for part, degrees in parts))


def holm(p_values: Sequence[float], alpha: float) -> tuple[list[float], list[float]]:
    """Each test's corrected p-value, and the level of the step that judged it.

    Those after the first failure get that step's level. So an interval at its level excludes 0
    exactly when its corrected p-value is below `alpha`.
    """
    order = np.argsort(p_values, kind="stable")
    remaining = np.arange(len(order), 0, -1)
    corrected = np.minimum(np.maximum.accumulate(remaining * np.take(p_values, order)), 1)
    steps = np.minimum(np.arange(len(order)), np.count_nonzero(corrected < alpha))
    back = np.argsort(order)
    return corrected[back].tolist(), (alpha / remaining[steps])[back].tolist()
