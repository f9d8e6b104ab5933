"""A function for each measure of verification and of open-set search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from csueval.core.options import Options
from csueval.core.results import Row
from csueval.evaluate.rivals import Rivals, ranks_with_bounds
from csueval.evaluate.verification.calibration import costs
from csueval.evaluate.verification.cases import Cases, cases_of_open_set
from csueval.evaluate.verification.failures import completed, failure_rates
from csueval.evaluate.verification.plotted import along_the_scores, det_curve, trade_off
from csueval.metrics.det import cost_weights, require_target
from csueval.metrics.sorted_scores import Span
from csueval.stats import thresholds
from csueval.stats.estimate import Estimate

_DEFAULT_TARGETS = {"fmr": (0.1, 0.01, 0.001, 1e-4, 1e-5, 1e-6), "fpir": (0.1, 0.01, 0.001)}
_CLOSED_SET_RANKS = (1, 5, 10)


class Point(NamedTuple):
    """A threshold at which both error rates get a row, whose measures have this `ending`.

    `estimate` makes that of the `measure` from theirs. With no measure, it is the FNMR's own.
    """

    distance: float
    ending: str
    at: float | None = None
    measure: str = ""
    estimate: Callable[[Estimate, Estimate], Estimate] | None = None
    threshold_variances: Sequence[float] = (0, 0)  # of the FNMR and the FMR, in comparisons
    chosen_among: Span | None = None  # the thresholds whose counts decided it, if not just its own


Measured = tuple[Row, Estimate]
Measure = Callable[
    [Cases, Options], Iterator[Measured | Point | Row]
]  # A plain row has no interval.


def accuracy(cases: Cases, options: Options) -> Iterator[Measured]:
    if cases.decisions:
        yield cases.decisions.accuracy(cases.own)


def equal_error_rate(cases: Cases, options: Options) -> Iterator[Point]:
    distance = cases.curve.equal_threshold()
    estimate = partial(thresholds.at_equal_rates, elasticity=_elasticity(cases, distance))
    yield Point(distance, "_at_eer", None, "eer", estimate)


def min_dcf(cases: Cases, options: Options) -> Iterator[Point]:
    for prior in dict.fromkeys([*options.dcfs, *options.claimed("min_dcf")]):
        distance = cases.curve.cheapest_threshold(prior)
        weights, slope = cost_weights(prior), _elasticity(cases, distance)
        estimate = partial(thresholds.at_least_cost, weights=weights, elasticity=slope)
        yield Point(
            distance,
            "_at_cost",
            prior,
            "min_dcf",
            estimate,
            chosen_among=cases.curve.maybe_cheapest(prior),
        )


def hter(cases: Cases, options: Options) -> Iterator[Point]:
    for fixed in cases.fixed:
        *of_rates, of_hter = fixed.variances
        estimate = partial(thresholds.half_total, of_threshold=of_hter)
        yield Point(fixed.distance, "_at_dev", fixed.target, "hter", estimate, of_rates)


def at_targets(cases: Cases, options: Options) -> Iterator[Point]:
    """The FNMR at each FMR, or the FNIR at each FPIR. Each target must be at least one case."""
    accepted, count = cases.rates[0], cases.impostors.count
    given = options.fmr_targets if accepted == "fmr" else options.fpirs
    needed = [*given, *options.claimed(cases.rates[1])]
    with_defaults = sorted([*_DEFAULT_TARGETS[accepted], *needed], reverse=True)
    for target in dict.fromkeys(needed if given else with_defaults):
        if target in needed and not options.where_possible:
            require_target(target, count, accepted.upper(), cases.source)
        if target * (count if target in needed else cases.different_impostors) >= 1 - 1e-6:
            yield _at_target(cases, target, "")


def det_band(cases: Cases, options: Options) -> Iterator[Point]:
    """Two FMRs to each power of ten, if they mean neither very few false matches nor very many."""
    for fmr in (float(f"{digit}e-{power}") for power in range(1, 8) for digit in (3, 1)):
        if options.for_report and 3 <= fmr * cases.impostors.count <= 2e6:
            yield _at_target(cases, fmr, "_band")


def at_threshold(cases: Cases, options: Options) -> Iterator[Point]:
    if (threshold := options.threshold_of(cases.own.algorithm)) is not None:
        yield Point(cases.on_users_scale(threshold), "_at_threshold")


def without_failures(cases: Cases, options: Options) -> Iterator[Measured]:
    if options.failures == "miss":
        usual = (equal_error_rate, hter, at_targets, at_threshold)
        points = (point for measure in usual for point in measure(cases, options))
        yield from failure_rates(cases)
        yield from completed(
            cases, {(p.ending, p.at): min(p.distance, cases.worst_score) for p in points}
        )


def open_set(cases: Cases, options: Options) -> Iterator[Measured | Row]:
    """The error rates of a search, and the ranks of its mated probes."""
    if not (search := cases.search):
        return
    search.scores.require_every_distance("open-set search")
    ranks = sorted({*options.ranks, *(r for r in _CLOSED_SET_RANKS if r < search.enrolled)})
    rivals, mated = Rivals(search, ranks[-1]), np.flatnonzero(search.has_mate)
    ranked = rivals.ranked()
    if len(mated) < len(search.probes):
        searches = cases_of_open_set(cases, rivals, ranked, options.rank[0])
        yield from measured(searches, options, (at_targets, at_threshold, det_band, trade_off))
    for at in ranks_with_bounds(ranks):
        row = cases.row(
            "match_curve", at=at, count=int((ranked.rank[mated] <= at).sum()), of=len(mated)
        )
        yield row, (estimate := rivals.rate(at, mated))
        if at in ranks:
            yield replace(row, measure="rate"), estimate


# Those that yield points, at which the impostors are first counted exactly.
AT_POINTS: Sequence[Measure] = (equal_error_rate, min_dcf, hter, at_targets, det_band, at_threshold)
MEASURES: Sequence[Measure] = (
    accuracy,
    *AT_POINTS,
    without_failures,
    costs,
    open_set,
    det_curve,
    trade_off,
    along_the_scores,
)


def deciding_spans(cases: Cases, options: Options) -> list[Span]:
    """Where the impostors' scores must be exact."""
    points = (each for measure in AT_POINTS for each in measure(cases, options))
    spans = [p.chosen_among or (p.distance, p.distance) for p in points if isinstance(p, Point)]
    return spans + [(cases.worst_score, cases.worst_score)] * (options.failures == "miss")


def measured(
    cases: Cases, options: Options, measures: Sequence[Measure] = MEASURES
) -> Iterator[Measured | Row]:
    """The scores are read once more, for the errors at all the points together."""
    found = [each for measure in measures for each in measure(cases, options)]
    distances = [each.distance for each in found if isinstance(each, Point)]
    matches = cases.false_acceptances(distances) if distances else []
    rates = zip(cases.false_rejections(distances), matches)
    for each in found:
        yield from _at_point(cases, each, *next(rates)) if isinstance(each, Point) else [each]


def _at_point(cases: Cases, point: Point, fnmr: Estimate, fmr: Estimate) -> Iterator[Measured]:
    row = partial(cases.row, at=point.at, threshold=cases.on_users_scale(point.distance))
    if point.estimate and point.measure:
        yield row(point.measure), point.estimate(fnmr, fmr)
    elif point.estimate:
        fnmr = point.estimate(fnmr, fmr)
    accepted, rejected = cases.curve.errors(point.distance)
    added = zip((fnmr, fmr), point.threshold_variances)
    fnmr, fmr = (replace(rate, threshold_variance=variance) for rate, variance in added)
    yield row(cases.rates[0] + point.ending, count=accepted, of=cases.impostors.count), fmr
    yield row(cases.rates[1] + point.ending, count=rejected, of=len(cases.genuine)), fnmr


def _elasticity(cases: Cases, distance: float) -> float:
    return cases.curve.elasticity(cases.curve.errors(distance)[0])


def _at_target(cases: Cases, target: float, ending: str) -> Point:
    curve = cases.curve
    distance, slope = curve.threshold_for(target), curve.elasticity(curve.allowed(target))
    steps = curve.steps_beside(distance)

    def fnmr_at(other: float) -> float:
        return curve.errors(curve.threshold_for(other))[1] / curve.genuine.count

    estimate = partial(
        thresholds.at_target, target=target, elasticity=slope, steps=steps, fnmr_at=fnmr_at
    )
    return Point(distance, ending, target, estimate=estimate)
