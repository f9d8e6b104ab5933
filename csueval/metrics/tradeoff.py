"""False rejections against false acceptances, as a threshold moves.

It serves verification, where the cases are comparisons, and open-set search, where they are
probes. Scores are distances, and one at or below the threshold is accepted.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csueval.core.arrays import Array
from csueval.metrics.sorted_runs import SortedScores
from csueval.stats.estimate import Interval, Rate, clustered_rate, effective_size, quantile

_PAIRS_COUNTED = 1_000_000

# Given a threshold, yields the scores of the impostors that it accepts and their two subjects.
Accepted = Callable[[float], Iterable[tuple[Array, Array, Array]]]


@dataclass(frozen=True)
class Cases:
    """Genuine and impostor scores. Subjects count from 0; without them, cases are independent.

    `involved` has two rows: in how many impostor cases each subject takes part as the probe, and
    as the gallery subject. In a `search`, that is whoever came first, and each has an equal share.
    """

    genuine: Array
    impostors: SortedScores
    genuine_subjects: Array | None = None
    involved: Array | None = None
    accepted: Accepted | None = None
    search: bool = False

    @classmethod
    def of(
        cls,
        genuine: Array,
        impostors: Array,
        subjects: tuple[Array, Array, Array] | None,
        searched: int = 0,
    ) -> "Cases":
        """`subjects` are those of the genuine cases, and the first and second of the impostor
        cases.

        For a search, `searched` is the number of gallery subjects, who are numbered first.
        """
        if subjects is None:
            return cls(genuine, SortedScores.of(impostors))
        own, first, second = subjects

        def accepted(threshold: float) -> Iterable[tuple[Array, Array, Array]]:
            chosen = impostors <= threshold
            return [(impostors[chosen], first[chosen], second[chosen])]

        people = max(searched, 1 + np.concatenate(subjects).max())
        involved = np.array(
            [np.bincount(side, minlength=people) for side in (first, second)], float
        )
        if searched:
            involved[1] = (np.arange(people) < searched) * len(impostors) / searched
        return cls(genuine, SortedScores.of(impostors), own, involved, accepted, bool(searched))


@dataclass(frozen=True)
class Errors:
    """Both kinds of error at one threshold. `correlation` is between the two estimates."""

    threshold: float
    rejected: int
    accepted: int
    rejection: Rate
    acceptance: Rate
    correlation: float


class Tradeoff:
    def __init__(self, cases: Cases) -> None:
        self.cases, self.impostors = cases, cases.impostors
        self.genuine = SortedScores.of(cases.genuine)

    def rejection_rate(self, threshold: float) -> float:
        return float(1 - self.genuine.up_to(threshold) / self.genuine.count)

    def curve(self) -> tuple[Array, Array, Array]:
        """At each genuine score: that threshold, and the rates of false acceptance and
        rejection."""
        thresholds = np.unique(self.cases.genuine[self.cases.genuine < np.inf])
        accepted = self.impostors.up_to(thresholds) / self.impostors.count
        return thresholds, accepted, 1 - self.genuine.up_to(thresholds) / self.genuine.count

    def area(self) -> float:
        """Under the ROC: the chance that a genuine score beats an impostor's, a tie counting
        half."""
        scores = np.sort(self.cases.genuine)
        beaten_by = self.impostors.up_to(scores) + self.impostors.up_to(scores, inclusive=False)
        return float(1 - beaten_by.mean() / (2 * self.impostors.count))

    def equal_threshold(self) -> float:
        """Where the two rates are closest; of two such places, that with fewer errors."""

        def errors(threshold: float) -> tuple[int, int]:
            rejected = self.genuine.count - int(self.genuine.up_to(threshold))
            return int(
                self.impostors.up_to(threshold)
            ) * self.genuine.count, rejected * self.impostors.count

        crossing = self.impostors.first_where(lambda t: errors(t)[0] >= errors(t)[1])
        return min(
            self._below(crossing),
            crossing,
            key=lambda t: (abs(errors(t)[0] - errors(t)[1]), sum(errors(t))),
        )

    def threshold_for(self, target: float) -> float:
        """The most lenient score that accepts no more than this share of the impostors."""
        allowed = math.floor(target * self.impostors.count + 1e-6)
        if allowed < 0:
            return -math.inf
        return self._below(
            self.impostors.nth(allowed) if allowed < self.impostors.count else math.inf
        )

    def _below(self, score: float) -> float:
        return max(self.genuine.below(score), self.impostors.below(score))

    def errors_at(self, thresholds: Sequence[float]) -> list[Errors]:
        """In one pass over the impostors."""
        cases = self.cases
        accepted = [int(self.impostors.up_to(threshold)) for threshold in thresholds]
        if cases.accepted is None or cases.involved is None or not thresholds:
            return [self._independent(*at) for at in zip(thresholds, accepted)]
        subjects = cases.involved.shape[1]
        counts = np.zeros((len(thresholds), 2, subjects))
        pairs: list[list[Array]] = [[] for _ in thresholds]
        for scores, first, second in cases.accepted(max(thresholds)):
            for i, threshold in enumerate(thresholds):
                chosen = np.flatnonzero(scores <= threshold)
                one, other = first[chosen], second[chosen]
                counts[i] += [np.bincount(side, minlength=subjects) for side in (one, other)]
                if accepted[i] <= _PAIRS_COUNTED:
                    pairs[i].append(np.minimum(one, other) * subjects + np.maximum(one, other))
        return [self._clustered(*at) for at in zip(thresholds, accepted, counts, pairs)]

    def _independent(self, threshold: float, accepted: int) -> Errors:
        rejected = self.genuine.count - int(self.genuine.up_to(threshold))
        rejection = Rate(rejected / self.genuine.count, self.genuine.count)
        acceptance = Rate(accepted / self.impostors.count, self.impostors.count)
        return Errors(threshold, rejected, accepted, rejection, acceptance, 0)

    def _clustered(
        self, threshold: float, accepted: int, counts: Array, pairs: list[Array]
    ) -> Errors:
        own, involved, total = (
            self.cases.genuine_subjects,
            self.cases.involved,
            self.impostors.count,
        )
        assert own is not None and involved is not None
        sizes = np.bincount(own, minlength=involved.shape[1])
        misses = np.bincount(own, self.cases.genuine > threshold, len(sizes))
        rejection = clustered_rate(misses, sizes)
        residuals = (counts - accepted / total * involved).sum(axis=0)
        acceptance = _rate_over_pairs(accepted, total, residuals, involved.sum(axis=0), pairs)
        if self.cases.search:  # However large the gallery, each probe is only one case.
            by_probe = clustered_rate(counts[0], involved[0])
            acceptance = replace(by_probe, size=min(by_probe.size, acceptance.size))
        others = misses - rejection.value * sizes
        scale = math.sqrt((residuals**2).sum() * (others**2).sum())
        correlation = float(residuals @ others / scale) if scale else 0.0
        return Errors(threshold, int(misses.sum()), accepted, rejection, acceptance, correlation)

    def rejection_interval(self, at: Errors, target: float) -> Interval:
        """For the rejection rate at the true threshold of `target`, which is itself uncertain."""
        # These shares of the observed impostors bracket that threshold.
        reach = quantile(at.acceptance.freedom) * math.sqrt(
            target * (1 - target) / at.acceptance.size
        )
        if not math.isfinite(reach):
            return 0.0, 1.0
        rate, half_a_case = at.rejection.value, 0.5 / self.impostors.count
        moved = (
            self.rejection_rate(
                self.threshold_for(target + sign * reach + half_a_case * (sign < 0))
            )
            for sign in (1, -1)
        )
        low, high = (
            math.sqrt(
                max(
                    0,
                    (own - rate) ** 2
                    + (shifted - rate) ** 2
                    + 2 * at.correlation * abs((own - rate) * (shifted - rate)),
                )
            )
            for own, shifted in zip(at.rejection.interval, moved)
        )
        return max(0.0, rate - low), min(1.0, rate + high)

    def equal_rate(self, at: Errors) -> Rate:
        """The mean of the two rates. Each one's error counts by how slowly that rate moves."""
        rate = (at.rejection.value + at.acceptance.value) / 2
        share = self._share_of_rejection(rate)
        one, other = (
            share / math.sqrt(at.rejection.size),
            (1 - share) / math.sqrt(at.acceptance.size),
        )
        size = 1 / (one**2 + other**2 + 2 * max(at.correlation, -0.5) * one * other)
        if not rate:  # No error was seen, and nothing shows that the threshold could halve them.
            size = min(at.rejection.size, at.acceptance.size)
        return Rate(rate, size, min(at.rejection.freedom, at.acceptance.freedom))

    def _share_of_rejection(self, rate: float) -> float:
        """1 / (1 + the slope of the DET curve), measured over a stretch in which it is nearly
        straight."""
        from scipy.special import ndtr, ndtri

        def deviate(scores: SortedScores, threshold: float) -> float:
            return ndtri((scores.up_to(threshold) + 0.5) / (scores.count + 1))

        strict, lenient = (self.threshold_for(ndtr(ndtri(rate) + step)) for step in (-1, 1))
        rise, fall = (
            deviate(scores, lenient) - deviate(scores, strict)
            for scores in (self.impostors, self.genuine)
        )
        return float((rise + 0.5) / (rise + fall + 1))


def _rate_over_pairs(
    accepted: int, total: int, residuals: Array, involved: Array, pairs: list[Array]
) -> Rate:
    """A rate over comparisons of two people, either of whom may be prone to error."""
    rate, people = accepted / total, involved.sum() ** 2 / (involved.astype(np.float64) ** 2).sum()
    couples = min(total, max(1, people * (people - 1) / 2))
    by_subject = (residuals**2).sum() * people / max(people - 2, 1)
    # That counts what belongs to a pair of people twice, once for each.
    by_pair = 0.0
    if pairs:
        repeats = np.unique(np.concatenate(pairs), return_counts=True)[1]
        by_pair = max(0, (repeats**2).sum() - accepted**2 / couples)
    variance = max(by_subject - by_pair, by_subject / 2) / total**2
    return Rate(rate, effective_size(rate, variance, couples, total), people - 1)
