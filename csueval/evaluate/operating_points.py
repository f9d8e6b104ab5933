"""Both kinds of error at each threshold that is wanted."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from csueval.core.errors import Option, UsageError
from csueval.core.results import Row
from csueval.evaluate.cases import Cases
from csueval.metrics.tradeoff import require_target
from csueval.stats.estimate import Estimate
from csueval.stats.thresholds import at_equal_rates, at_target

_DEFAULT_TARGETS = {"fmr": (0.1, 0.01, 0.001, 1e-4, 1e-5, 1e-6), "fpir": (0.1, 0.01, 0.001)}
_REJECTION = {"fmr": "fnmr", "fpir": "fnir"}


@dataclass(frozen=True)
class OperatingPoints:
    """Where to report. With no targets, each default that is at least one case.

    A `curve` has every genuine score, unless it is `thinned` to the points that the eye can part.
    """

    fmrs: Sequence[float] = ()
    fpirs: Sequence[float] = ()
    threshold: float | None = None
    rank: int = 1
    curve: bool = False
    thinned: bool = False
    where_possible: bool = False  # A target of less than one case is passed over, not refused.

    def __post_init__(self) -> None:
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise UsageError("the threshold must be a finite number.")
        if self.rank < 1:
            raise UsageError(f"{Option('rank')} counts from 1.")

    def targets(self, acceptance: str, cases: int, source: str) -> list[float]:
        given = np.ravel(self.fmrs if acceptance == "fmr" else self.fpirs).tolist()
        if self.where_possible and given:
            return [target for target in given if target * cases >= 1 - 1e-6]
        for target in given:
            require_target(target, cases, acceptance.upper(), source)
        possible = [t for t in _DEFAULT_TARGETS[acceptance] if t * cases >= 1 - 1e-6]
        return list(dict.fromkeys(given)) or possible

    def errors(
        self, own: Row, acceptance: str, cases: Cases, similarity: bool, source: str
    ) -> Iterator[tuple[Row, Estimate]]:
        """At each target, at the user's threshold and, if `acceptance` is the FMR, at the EER."""
        tradeoff, sign = cases.tradeoff, -1 if similarity else 1
        # For each point: how the names of its measures end, its target, and its threshold.
        points: list[tuple[str, float | None, float]] = []
        if acceptance == "fmr":
            points.append(("_at_eer", None, tradeoff.equal_threshold()))
        for wanted in self.targets(acceptance, cases.impostors.count, source):
            points.append(("", wanted, tradeoff.threshold_for(wanted)))
        if self.threshold is not None:
            points.append(("_at_threshold", None, sign * float(self.threshold)))
        if not points:
            return
        thresholds = [threshold for *_, threshold in points]
        estimates = cases.false_rejections(thresholds), cases.false_acceptances(thresholds)
        for (ending, target, threshold), miss, match in zip(points, *estimates):
            here = replace(own, at=target, threshold=sign * threshold + 0.0)
            accepted, rejected = tradeoff.errors(threshold)
            if ending == "_at_eer":
                slope = tradeoff.elasticity(accepted)
                yield replace(here, measure="eer"), at_equal_rates(miss, match, slope)
            elif target:
                slope = tradeoff.elasticity(tradeoff.allowed(target))
                miss = at_target(miss, match, target, slope, tradeoff.steps_beside(threshold))
            for measure, count, estimate, total in (
                (acceptance, accepted, match, cases.impostors.count),
                (_REJECTION[acceptance], rejected, miss, len(cases.genuine)),
            ):
                yield replace(here, measure=measure + ending, count=count, of=total), estimate

    def det_curve(self, own: Row, cases: Cases, similarity: bool) -> list[Row]:
        if not self.curve:
            return []
        thresholds, fmrs, fnmrs = cases.tradeoff.curve()
        points = np.column_stack([-thresholds if similarity else thresholds, fmrs, fnmrs])
        if self.thinned:
            along = np.subtract(*ndtri(np.clip([fmrs, fnmrs], 1e-12, 1 - 1e-12)))
            points = points[np.unique(np.round(100 * along), return_index=True)[1]]
        return [
            Row(own.algorithm, "", own.set, "det_curve", fmr, "", fnmr, threshold=threshold)
            for threshold, fmr, fnmr in points.tolist()
        ]
