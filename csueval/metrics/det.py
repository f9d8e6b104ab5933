"""False rejections against false acceptances, as a threshold moves.

It serves verification, where the cases are comparisons, and open-set search, where they are
probes. Scores are distances, and one at or below the threshold is accepted.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, UsageError
from csueval.metrics.sorted_scores import SortedScores, Span


def require_target(target: float, impostors: int, what: str, source: str) -> None:
    if not 0 < target < 1:
        raise UsageError(f"an {what} is a fraction between 0 and 1, not {target:g}.")
    if target * impostors < 1 - 1e-6:
        raise InputError(
            f"an {what} of {target:g} is less than one of the {impostors:,} cases in {source}. "
            f"Ask for {1 / impostors:.2g} or more."
        )


def cost_weights(prior: float) -> tuple[float, float]:
    """Of the two error rates, such that the better of accepting all and accepting none costs 1."""
    if not 0 < prior < 1:
        raise UsageError(f"the prior of a detection cost is between 0 and 1, not {prior:g}.")
    return prior / min(prior, 1 - prior), (1 - prior) / min(prior, 1 - prior)


def bounded(distances: Array) -> Array:
    """With the least finite number for -inf, which is kept for a threshold that accepts nothing."""
    return np.maximum(distances, np.finfo(distances.dtype).min)


def midway(accepted: float, refused: float, dtype: np.dtype[Any]) -> float:
    """A threshold to carry to other data: the middle of the gap between two scores, as in Bob.

    At the edge of the gap, new scores would fall on the wrong side more often than they need.
    """
    if not (math.isfinite(accepted) and math.isfinite(refused)):
        return accepted
    middle = float(dtype.type(accepted / 2 + refused / 2))
    return middle if middle < refused else accepted


class DetCurve:
    """The scores must be `bounded`."""

    def __init__(self, genuine: Array, impostors: SortedScores) -> None:
        self.genuine, self.impostors = SortedScores.of(genuine), impostors
        ordered = self.genuine.values
        ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        self._scores, self._repeats = ordered[ends], np.diff(ends, prepend=-1)

    def errors(self, threshold: float) -> tuple[int, int]:
        """The numbers of false acceptances and false rejections."""
        return self.impostors.up_to(threshold), self.genuine.count - self.genuine.up_to(threshold)

    @cached_property
    def _impostors_nearer(self) -> tuple[Array, Array]:
        return self.impostors.counts(self._scores)

    def points(self) -> tuple[Array, Array, Array]:
        """At each genuine score: that threshold, and the rates of both kinds of error."""
        scored = self._scores < np.inf
        accepted = self._impostors_nearer[1] / self.impostors.count
        rejected = 1 - np.cumsum(self._repeats) / self.genuine.count
        return self._scores[scored], accepted[scored], rejected[scored]

    def area(self, *, failures: bool = True) -> float:
        """Under the ROC: the chance that a genuine score beats an impostor's, a tie counting half.

        Without the `failures`, which are +inf, it is 0.5 if nothing is left.
        """
        weights, impostors = self._repeats, self.impostors.count
        if not failures:
            weights = np.where(self._scores < np.inf, weights, 0)
            impostors = self.impostors.up_to(np.finfo(self.impostors.dtype).max)
        if not (pairs := int(weights.sum()) * impostors):
            return 0.5
        return float(1 - (np.add(*self._impostors_nearer) / 2 * weights).sum() / pairs)

    def equal_threshold(self) -> float:
        """Where the two rates are closest; of two such places, that with fewer errors."""

        def rates(threshold: float) -> tuple[int, int]:
            """Over one denominator, so that they compare exactly."""
            accepted, rejected = self.errors(threshold)
            return accepted * self.genuine.count, rejected * self.impostors.count

        def excess(threshold: float) -> int:
            accepted, rejected = rates(threshold)
            return accepted - rejected

        kinds = (self.genuine, self.impostors)
        crossing = min(scores.first_where(lambda score: excess(score) >= 0) for scores in kinds)
        return min(self.below(crossing), crossing, key=lambda t: (abs(excess(t)), sum(rates(t))))

    def cheapest_threshold(self, prior: float) -> float:
        """Where the detection cost is least; of several such places, the strictest."""
        thresholds, accepted, rejected = self.points()
        fnmr_weight, fmr_weight = cost_weights(prior)
        costs = np.concatenate(
            [[fnmr_weight], fnmr_weight * rejected + fmr_weight * accepted, [fmr_weight]]
        )
        return float(np.concatenate([[-np.inf], thresholds, [np.inf]])[costs.argmin()])

    def maybe_cheapest(self, prior: float) -> Span:
        """The thresholds that could be, while the impostors' scores are approximate."""
        thresholds, _, rejected = self.points()
        fnmr_weight, fmr_weight = cost_weights(prior)
        least, most = (
            fnmr_weight * rejected
            + fmr_weight * self.impostors.counts(ends)[1] / self.impostors.count
            for ends in self.impostors.uncertainty(thresholds)
        )
        possible = thresholds[least <= most.min(initial=min(fnmr_weight, fmr_weight))]
        best = self.cheapest_threshold(prior)
        return float(possible.min(initial=best)), float(possible.max(initial=best))

    def allowed(self, target: float) -> int:
        """How many false acceptances a rate of `target` allows."""
        return math.floor(target * self.impostors.count + 1e-6)

    def threshold_for(self, target: float) -> float:
        """The most lenient score that accepts no more than this share of the impostors."""
        allowed = self.allowed(target)
        within = allowed < self.impostors.count
        return self.below(self.impostors.nth(allowed) if within else math.inf)

    def below(self, score: float) -> float:
        """The next stricter threshold."""
        return max(self.genuine.below(score), self.impostors.below(score))

    def carried(self, threshold: float) -> float:
        """The one that decides these scores alike, `midway` to the next."""
        kinds = (self.genuine, self.impostors)
        refused = min(scores.above(threshold) for scores in kinds)
        return midway(threshold, refused, self.genuine.dtype)

    def steps_beside(self, threshold: float) -> list[tuple[float, float, int]]:
        """What turns on the last impostor score that is accepted, and on the first that is not.

        For each: the acceptance rate that includes it, the share of the genuine scores that stand
        or fall with it, and how many impostors have it.
        """
        impostors, steps = self.impostors, []
        accepted = impostors.up_to(threshold)
        for place in (place for place in (accepted - 1, accepted) if 0 <= place < impostors.count):
            score = impostors.nth(place)
            before, rejected = self.errors(self.below(score))
            including = impostors.up_to(score)
            jump = rejected - self.errors(self.threshold_for(including / impostors.count))[1]
            steps.append(
                (including / impostors.count, jump / self.genuine.count, including - before)
            )
        return steps

    def elasticity(self, accepted: int) -> float:
        """-d log(rejections) / d log(acceptances), from a third to three times `accepted`."""
        last = self.impostors.count - 1
        few, many = min(accepted // 3, last), min(3 * accepted + 2, last)
        if few == many:
            return 0.0
        strict, lenient = (self.errors(self.below(self.impostors.nth(n)))[1] for n in (few, many))
        return math.log((strict + 0.5) / (lenient + 0.5)) / math.log((many + 0.5) / (few + 0.5))
