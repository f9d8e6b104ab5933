"""The points of curves."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from csueval.core.options import Options
from csueval.core.results import Row
from csueval.evaluate.verification.cases import Cases

_POINTS, _THRESHOLDS = 300, 241
_FAR_TAIL = 2000  # One in so many scores may lie beyond the side of a plot where no errors are.


def det_curve(cases: Cases, options: Options) -> Iterator[Row]:
    """At every genuine score."""
    if options.curve:
        distances, fmrs, fnmrs = cases.curve.points()
        point = partial(Row, cases.own.algorithm, set=cases.own.set, measure="det_curve")
        for at, fmr, fnmr in np.column_stack(
            [cases.on_users_scale(distances), fmrs, fnmrs]
        ).tolist():
            yield point(at=fmr, value=fnmr, threshold=at)


def trade_off(cases: Cases, options: Options) -> Iterator[Row]:
    """The FNMR at FMRs that are the same for every run, so that runs can be averaged."""
    if options.for_report:
        count, (_, fmrs, fnmrs) = cases.impostors.count, cases.curve.points()
        targets = np.unique(np.geomspace(1, count, _POINTS).round()) / count
        rejected = np.append(1, fnmrs)[fmrs.searchsorted(targets, "right")]
        for at, value in zip(targets.tolist(), rejected.tolist()):
            yield cases.row(f"plotted_{cases.rates[1]}", at=at, value=value)


def along_the_scores(cases: Cases, options: Options) -> Iterator[Row]:
    """Both error rates at evenly spaced thresholds, whose differences are the histograms."""
    if not options.for_report:
        return
    kinds, ends = (cases.impostors, cases.curve.genuine), list[float]()
    for scores in kinds:
        largest = np.finfo(scores.dtype).max
        first, stop = scores.up_to(-largest), scores.up_to(largest)  # Others are failures.
        spare = (stop - first) // _FAR_TAIL
        places = (
            (first, stop - 1 - spare) if scores is cases.impostors else (first + spare, stop - 1)
        )
        ends += map(scores.nth, places) if first < stop else ()
    low, high = min(ends, default=0), max(ends, default=0)
    margin = (high - low) / 60 or 1
    for distance in np.linspace(low - margin, high + margin, _THRESHOLDS).tolist():
        for rate, errors, scores in zip(cases.rates, cases.curve.errors(distance), kinds):
            row = cases.row(f"plotted_{rate}_at_threshold", value=errors / scores.count)
            row.threshold = cases.on_users_scale(distance)
            yield row
