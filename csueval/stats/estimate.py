"""A value and each subject's influence on it, from which come cluster-robust variances."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import stdtrit

from csueval.core.arrays import Array, looked_up

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Interval = tuple[float, float]
# When errors are few, their spread says little about how they cluster. So it is estimated as if
# this much of one more person had been all wrong, and as much of another all right.
_EXTRA_PERSON = 0.25
# Past this, as with about one subject, the data say nothing and the interval is the whole range.
_HOPELESS_QUANTILE = 38
_FEW_LEVELS = 6


def quantile(df: float, alpha: float) -> float:
    """Of Student's t, for a two-sided interval."""
    return float(-stdtrit(df, alpha / 2))


@dataclass(frozen=True)
class DyadicTerms:
    """What two people do together, which the influences of both count.

    `terms[s, t]` has s < t, and `possible` is how many dyads could have had a term.
    """

    terms: "csr_array"
    possible: float

    @classmethod
    def of(
        cls, first: Array, second: Array, terms: Array, people: int, possible: float
    ) -> "DyadicTerms":
        from scipy.sparse import csr_array

        places = np.minimum(first, second), np.maximum(first, second)
        return cls(csr_array((terms, places), shape=(people, people)), possible)

    def times(self, factor: float) -> "DyadicTerms":
        return DyadicTerms(self.terms * factor, self.possible)

    def __add__(self, other: "DyadicTerms") -> "DyadicTerms":
        return DyadicTerms(self.terms + other.terms, self.possible)


def variance_of(influence: Array, dyads: DyadicTerms | None) -> float:
    """The dyadic-robust variance: the sum of squared influences, less what that counts twice."""
    total = float(np.square(influence).sum())
    if dyads is None:
        return total
    terms = dyads.terms.data
    twice = np.square(terms).sum() - terms.sum() ** 2 / dyads.possible
    return float(np.clip(total - twice, total / 2, total))


def spread_of(trainings: Sequence[float]) -> tuple[float, int]:
    """The variance of their mean, and its degrees of freedom."""
    count = len(trainings)
    return (float(np.var(trainings, ddof=1)) / count, count - 1) if count else (0.0, 1)


class Packed(NamedTuple):
    """An estimate that is put by. Its influence has the `places` among a few levels, if it can.

    Where each case is a subject of its own, that takes a byte a case in place of eight.
    """

    estimate: "Estimate"
    places: Array | None = None

    @classmethod
    def of(cls, estimate: "Estimate") -> "Packed":
        influence, levels = estimate.influence, list[float]()
        places = np.zeros(len(influence), np.uint8)
        waiting = np.ones(len(influence), bool)
        while waiting.any():
            if len(levels) == _FEW_LEVELS:
                return cls(estimate)
            levels.append(influence[waiting.argmax()])
            waiting &= influence != levels[-1]
            places += waiting
        return cls(replace(estimate, influence=np.array(levels)), places)

    def unpacked(self) -> "Estimate":
        if self.places is None:
            return self.estimate
        return replace(self.estimate, influence=looked_up(self.estimate.influence, self.places))


class ErrorClusters(NamedTuple):
    """How a system's errors lie among the subjects.

    `worst` is the most errors of one subject, and one more, over an all-wrong subject's. `subjects`
    is among how many they lie in effect, and 0 if there are none.
    """

    worst: float
    subjects: float


@dataclass(frozen=True)
class Estimate:
    """A rate or a cost, from 0 to its `ceiling`.

    Estimates that are to be compared must number their people alike.
    """

    value: float
    influence: Array  # the influence function, summed by person
    cluster_weight: float  # how far one more person, all wrong, would move the value; 0 if certain
    cases: float
    df: float  # degrees of freedom of the variance
    dyads: DyadicTerms | None = None
    extra_variance: float = 0.0  # what no person's influence explains
    threshold_variance: float = 0.0  # what a threshold from other data adds to a difference
    errors: ErrorClusters | None = None
    independent: bool = False  # each person has one case
    in_a_gallery: bool = False  # its dyads are of a probe and a rival
    open_above: bool = False  # the data set no upper bound on it
    people: int = 0  # how many took part
    trainings: Sequence[float] = ()  # the values that it is the mean of
    ceiling: float = 1  # infinite for a cost, whose variance then grows with its value
    subjects: Sequence[str] = ()  # whose the first influences are, if sets are to be averaged

    @classmethod
    def mean_of(cls, trainings: Sequence["Estimate"]) -> "Estimate":
        """For a system, from one or more trainings of it on the same cases."""
        first, count = trainings[0], len(trainings)
        if count == 1:
            return first
        values = [each.value for each in trainings]
        shared = [t.dyads for t in trainings if t.dyads]
        dyads = None
        if len(shared) == count:
            dyads = DyadicTerms(sum(each.terms for each in shared) / count, shared[0].possible)
        errors = [each.errors for each in trainings if each.errors]
        return replace(
            first,
            errors=ErrorClusters(*np.mean(errors, axis=0).tolist()) if errors else None,
            threshold_variance=float(np.mean([each.threshold_variance for each in trainings])),
            value=float(np.mean(values)),
            influence=np.mean([each.influence for each in trainings], axis=0),
            df=min(each.df for each in trainings),
            dyads=dyads,
            extra_variance=float(np.mean([each.extra_variance for each in trainings])),
            independent=False,
            open_above=any(each.open_above for each in trainings),
            trainings=values,
        )

    def as_cost(self) -> "Estimate":
        """With no ceiling. No cost is that of being all wrong, so a person who was not sampled
        may move the value twice as far as the worst who was."""
        return replace(
            self,
            ceiling=math.inf,
            errors=None,
            cluster_weight=max(self.cluster_weight, 2 * float(self.influence.max())),
        )

    def complement(self) -> "Estimate":
        """The misses of a rate of hits, or the reverse."""
        dyads = self.dyads and self.dyads.times(-1)
        trainings = [1 - t for t in self.trainings]
        return replace(
            self, value=1 - self.value, influence=-self.influence, dyads=dyads, trainings=trainings
        )

    @property
    def variance(self) -> float:
        return (
            variance_of(self.influence, self.dyads)
            + self.extra_variance
            + spread_of(self.trainings)[0]
        )

    @property
    def effective_size(self) -> float:
        """How many independent cases would be as certain: p(1 - p) / variance.

        It falls smoothly to the number of people as errors, or hits, become few.
        """
        if not (extra := _EXTRA_PERSON * self.cluster_weight):
            return self.cases
        spread = self.value * (1 - self.value / self.ceiling) + extra
        # Other dyads stay counted twice, which makes up for the skew of rare false matches.
        variance = variance_of(self.influence, self.dyads if self.in_a_gallery else None)
        variance += self.extra_variance + spread_of(self.trainings)[0]
        return min(self.cases, float(spread / (variance + extra * self.cluster_weight)))

    def interval(self, alpha: float) -> Interval:
        """Wilson's score interval on the effective sample size, with Student's quantile."""
        if not self.cluster_weight:
            return self.value, self.value
        ceiling = float(self.ceiling)
        size, value, df = self.cases, min(self.value, ceiling), math.inf
        if not (self.independent and ceiling == 1):
            size, df = self.effective_size, self.df
        if not df > 0 or not (t := quantile(df, alpha)) < _HOPELESS_QUANTILE:
            return 0.0, ceiling
        # The spread of a few trainings keeps its own quantile (Banerjee, 1961). Welch's rule covers
        # too little here if that spread happens to be small.
        spread, degrees = spread_of(self.trainings)
        share = spread / self.variance if spread else 0
        t2_over_n = ((1 - share) * t**2 + share * quantile(degrees, alpha) ** 2) / size
        # statsmodels has it too, but takes a second to load, which every analysis would pay.
        center, denominator = value + t2_over_n / 2, 1 + t2_over_n / ceiling
        delta = math.sqrt(t2_over_n * (value * (1 - value / ceiling) + t2_over_n / 4))
        low, high = (center - delta) / denominator, (center + delta) / denominator
        high = ceiling if self.open_above else max(min(high, ceiling), value)
        return min(max(low, 0.0), value), high
