"""A figure and each person's pull on it: all that the statistics read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtrit

from csueval.core.arrays import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Interval = tuple[float, float]
# When errors are few, their spread says little about how they cluster. So it is estimated as if
# this much of one more person had been all wrong, and as much of another all right.
_EXTRA_PERSON = 0.25


def quantile(freedom: float, alpha: float) -> float:
    """Of Student's t, for a two-sided interval."""
    return float(-stdtrit(freedom, alpha / 2))


@dataclass(frozen=True)
class Couples:
    """What two people do together, which the pulls of both count.

    `terms[s, t]` has s < t, and `possible` is how many couples could have had a term.
    """

    terms: "csr_array"
    possible: float

    @classmethod
    def of(
        cls, first: Array, second: Array, terms: Array, people: int, possible: float
    ) -> "Couples":
        from scipy.sparse import csr_array

        places = np.minimum(first, second), np.maximum(first, second)
        return cls(csr_array((terms, places), shape=(people, people)), possible)

    def times(self, factor: float) -> "Couples":
        return Couples(self.terms * factor, self.possible)


def variance_of(pull: Array, couples: Couples | None) -> float:
    """The sum of squared pulls, less what that counts twice, which is at most half of it."""
    total = float(np.square(pull).sum())
    if couples is None:
        return total
    terms = couples.terms.data
    twice = np.square(terms).sum() - terms.sum() ** 2 / couples.possible
    return float(np.clip(total - twice, total / 2, total))


def spread_of(trainings: Sequence[float]) -> tuple[float, int]:
    """The variance of their mean, and its degrees of freedom."""
    count = len(trainings)
    return (float(np.var(trainings, ddof=1)) / count, count - 1) if count else (0.0, 1)


@dataclass(frozen=True)
class Estimate:
    """A rate or a cost, from 0 to its `ceiling`.

    Estimates that are to be compared must number their people alike.
    """

    value: float
    pull: Array  # the influence function, summed by person
    grain: float  # how far one more person, all wrong, would move the value
    cases: float
    freedom: float  # degrees of freedom of the variance
    couples: Couples | None = None
    extra_variance: float = 0.0  # what no person's pull explains
    independent: bool = False  # each person has one case
    open_above: bool = False  # the data set no upper bound on it
    people: int = 0  # how many took part
    trainings: Sequence[float] = ()  # the values that it is the mean of
    ceiling: float = 1  # infinite for a cost, whose variance then grows with its value

    @classmethod
    def mean_of(cls, trainings: Sequence["Estimate"]) -> "Estimate":
        """For a system, from one or more trainings of it on the same cases."""
        first, count = trainings[0], len(trainings)
        if count == 1:
            return first
        values = [each.value for each in trainings]
        shared = [t.couples for t in trainings if t.couples]
        couples = None
        if len(shared) == count:
            couples = Couples(sum(each.terms for each in shared) / count, shared[0].possible)
        return replace(
            first,
            value=float(np.mean(values)),
            pull=np.mean([each.pull for each in trainings], axis=0),
            freedom=min(each.freedom for each in trainings),
            couples=couples,
            extra_variance=float(np.mean([each.extra_variance for each in trainings])),
            independent=False,
            open_above=any(each.open_above for each in trainings),
            trainings=values,
        )

    def as_cost(self) -> "Estimate":
        """With no ceiling. No cost is that of being all wrong, so a person who was not sampled
        may move the value twice as far as the worst who was."""
        return replace(self, ceiling=math.inf, grain=max(self.grain, 2 * float(self.pull.max())))

    def complement(self) -> "Estimate":
        """The misses of a rate of hits, or the reverse."""
        couples = self.couples and self.couples.times(-1)
        trainings = [1 - t for t in self.trainings]
        return replace(
            self, value=1 - self.value, pull=-self.pull, couples=couples, trainings=trainings
        )

    @property
    def variance(self) -> float:
        return (
            variance_of(self.pull, self.couples)
            + self.extra_variance
            + spread_of(self.trainings)[0]
        )

    @property
    def size(self) -> float:
        """How many independent cases would be as certain: p(1 - p) / variance.

        It falls smoothly to the number of people as errors, or hits, become few.
        """
        extra = _EXTRA_PERSON * self.grain
        spread = self.value * (1 - self.value / self.ceiling) + extra
        # Couples stay counted twice, which makes up for the skew of rare false matches.
        variance = np.square(self.pull).sum() + self.extra_variance + spread_of(self.trainings)[0]
        return min(self.cases, float(spread / (variance + extra * self.grain)))

    def interval(self, alpha: float) -> Interval:
        """Wilson's on the effective size, with Student's quantile in place of the normal one."""
        ceiling = float(self.ceiling)
        size, value, freedom = self.cases, min(self.value, ceiling), math.inf
        if not (self.independent and ceiling == 1):
            size, freedom = self.size, self.freedom
        if not freedom > 0 or not (t := quantile(freedom, alpha)) < 38:  # Nothing is known.
            return 0.0, ceiling
        # The spread of a few trainings keeps its own quantile (Banerjee, 1961). Welch's rule covers
        # too little here if that spread happens to be small.
        spread, degrees = spread_of(self.trainings)
        share = spread / self.variance if spread else 0
        reach = ((1 - share) * t**2 + share * quantile(degrees, alpha) ** 2) / size
        # statsmodels has it too, but takes a second to load, which every analysis would pay.
        half = math.sqrt(reach * (value * (1 - value / ceiling) + reach / 4))
        low, high = ((value + reach / 2 + side * half) / (1 + reach / ceiling) for side in (-1, 1))
        high = ceiling if self.open_above else max(min(high, ceiling), value)
        return min(max(low, 0.0), value), high
