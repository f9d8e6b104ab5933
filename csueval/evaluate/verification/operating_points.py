"""Both kinds of error at each threshold that is wanted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.special import ndtri

from csueval.core.options import Options
from csueval.core.results import Row, as_tar
from csueval.evaluate.verification.cases import Cases
from csueval.evaluate.verification.development import FixedThreshold
from csueval.metrics.tradeoff import cost_weights, require_target
from csueval.stats.estimate import Estimate
from csueval.stats.thresholds import at_equal_rates, at_least_cost, at_target, half_total

_DEFAULT_TARGETS = {"fmr": (0.1, 0.01, 0.001, 1e-4, 1e-5, 1e-6), "fpir": (0.1, 0.01, 0.001)}
_REJECTION = {"fmr": "fnmr", "fpir": "fnir"}
_USUAL_FOR_GROUPS = 0.001


@dataclass(frozen=True)
class OperatingPoints:
    """Where to report. With no targets, each default that is at least one case.

    A `curve` has every genuine score, or `for_report` the points that the eye can part, and a
    band.
    `priors` are those of the detection costs. `as_tar` gives each FNMR as a TAR too. `suspects`
    lists the errors that all the systems share.
    """

    fmrs: Sequence[float] = ()
    fpirs: Sequence[float] = ()
    threshold: float | None = None
    rank: int = 1
    curve: bool = False
    for_report: bool = False
    priors: Sequence[float] = ()
    as_tar: bool = False
    suspects: bool = False
    where_possible: bool = False  # A target of less than one case is passed over, not refused.

    @classmethod
    def of(cls, o: Options, of_pairs: bool) -> Self:
        """Benchmarks of pairs speak of a FAR, unless the user says FMR."""
        as_tar = bool(o.fars) or (of_pairs and not o.fmrs)
        curve = o.curve or o.for_report
        where = o.fmr_targets, o.fpirs, o.threshold, o.rank[0]
        return cls(*where, curve, o.for_report, o.dcfs, as_tar, o.suspects)

    def asked(self) -> list[Row]:
        """The rows that record which targets the user chose."""
        chosen = {"fnmr": self.fmrs, "fnir": self.fpirs}
        return [Row(measure="asked", group=key, at=at) for key in chosen for at in chosen[key]]

    def by_each_name(self, row: Row) -> list[Row]:
        if not (self.as_tar and row.measure == "fnmr" and not row.against):
            return [row]
        return [row, as_tar(row)]

    def targets(self, acceptance: str, cases: int, source: str) -> list[float]:
        given = list(self.fmrs if acceptance == "fmr" else self.fpirs)
        if self.where_possible and given:
            return [target for target in given if target * cases >= 1 - 1e-6]
        for target in given:
            require_target(target, cases, acceptance.upper(), source)
        possible = [t for t in _DEFAULT_TARGETS[acceptance] if t * cases >= 1 - 1e-6]
        return given or possible

    def errors(
        self,
        own: Row,
        acceptance: str,
        cases: Cases,
        similarity: bool,
        source: str,
        fixed: Sequence[FixedThreshold] = (),
    ) -> Iterator[tuple[Row, Estimate]]:
        """At each target, at the user's threshold, and at those `fixed` beforehand. If `acceptance`
        is the FMR, also at the EER and at each least cost."""
        tradeoff, sign = cases.tradeoff, -1 if similarity else 1
        # For each point: how the names of its measures end, its target, and its threshold.
        points: list[tuple[str, float | None, float]] = []
        if acceptance == "fmr":
            points.append(("_at_eer", None, tradeoff.equal_threshold()))
            points += [("_at_cost", p, tradeoff.cheapest_threshold(p)) for p in self.priors]
        points += [("_at_dev", each.target, each.distance) for each in fixed]
        for wanted in self.targets(acceptance, cases.impostors.count, source):
            points.append(("", wanted, tradeoff.threshold_for(wanted)))
        if self.for_report and acceptance == "fmr":
            points += [("_band", fmr, tradeoff.threshold_for(fmr)) for fmr in _band(cases)]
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
            elif ending == "_at_dev":
                variance = next(each.variance for each in fixed if each.target == target)
                yield replace(here, measure="hter"), half_total(miss, match, variance)
            elif ending == "_at_cost" and target:
                (by_miss, by_match), slope = cost_weights(target), tradeoff.elasticity(accepted)
                cost = at_least_cost(miss, by_miss, match, by_match, slope)
                yield replace(here, measure="min_dcf"), cost
            elif target:
                slope = tradeoff.elasticity(tradeoff.allowed(target))
                miss = at_target(miss, match, target, slope, tradeoff.steps_beside(threshold))
            for measure, count, estimate, total in (
                (acceptance, accepted, match, cases.impostors.count),
                (_REJECTION[acceptance], rejected, miss, len(cases.genuine)),
            ):
                yield replace(here, measure=measure + ending, count=count, of=total), estimate

    def for_groups(self, rows: Sequence[Row], similarity: bool) -> list[tuple[Row, float]]:
        """Of these rows' points, those at which groups are compared, each with its distance."""

        def at(ending: str) -> list[Row]:
            return [row for row in rows if row.measure == "fmr" + ending]

        usual = [row for row in at("") if (row.at or 0) >= _USUAL_FOR_GROUPS][-1:]
        given = [*(at("") if self.fmrs else ()), *at("_at_threshold")]
        chosen = at("_at_dev") or given or usual or at("_at_eer")
        return [(row, (row.threshold or 0) * (-1 if similarity else 1)) for row in chosen]

    def det_curve(self, own: Row, cases: Cases, similarity: bool) -> list[Row]:
        if not self.curve:
            return []
        thresholds, fmrs, fnmrs = cases.tradeoff.curve()
        points = np.column_stack([-thresholds if similarity else thresholds, fmrs, fnmrs])
        if self.for_report:
            along = np.subtract(*ndtri(np.clip([fmrs, fnmrs], 1e-12, 1 - 1e-12)))
            points = points[np.unique(np.round(100 * along), return_index=True)[1]]
        point = partial(Row, own.algorithm, set=own.set, measure="det_curve")
        return [
            point(at=fmr, value=fnmr, threshold=threshold)
            for threshold, fmr, fnmr in points.tolist()
        ]


def _band(cases: Cases) -> list[float]:
    """Two FMRs to each power of ten, if they mean neither very few false matches nor very many."""
    fmrs = (float(f"{digit}e-{power}") for power in range(1, 8) for digit in (3, 1))
    return [fmr for fmr in fmrs if 3 <= fmr * cases.impostors.count <= 2e6]
