"""The CMC, the rate by the size of the gallery, and the permutation test's trials."""

from collections.abc import Iterator, Sequence

import numpy as np

from csueval.core.results import PERMUTED, Results, Row, distinct, families
from csueval.report.plots.choice import (
    about_bands,
    algorithms,
    band_of,
    banded,
    best_few,
    of_whom,
    on_set,
)
from csueval.report.plots.shapes import Axis, Curve, Lines

_RATE = Axis("rate", "recognition rate (%)", ticks="percent")
_LAST_RANK, _MOST_HISTOGRAMS = 100, 7


def _curves(results: Results, rows: Sequence[Row], shift: int = 0) -> list[Curve]:
    shown, with_bands = best_few(results, rows[0].set), banded(results, rows[0].set)
    curves = []
    for own in (own for own in families(rows, "algorithm") if own[0].algorithm in shown):
        name, (x, y) = own[0].algorithm, np.transpose([(row.at, row.value) for row in own])
        band = band_of(own if name in with_bands else []) + np.array([shift, 0, 0])
        curves.append(Curve(name, algorithms(results).index(name), x + shift, y, band))
    return curves


def match_curves(results: Results) -> Iterator[Lines]:
    points = results.select("match_curve", "permutation_curve")
    for rows in families((row for row in points if (row.at or 0) <= _LAST_RANK), "set"):
        name, curves = rows[0].set, _curves(results, rows)
        caption = (
            f"Cumulative match characteristic (CMC){on_set(name)}: how often a probe's own subject "
            f"is within each rank. Higher is better.{of_whom(results, [c.label for c in curves])}"
            + about_bands(results, name, "the middle 95% of the trials" if name == PERMUTED else "")
        )
        ranks = Axis("rank", "rank", "log", limits=(0.93, 1.05 * max(curves[0].x[-1], 2)))
        yield Lines(caption, ranks, _RATE, curves, "markers")


def gallery_sizes(results: Results) -> Iterator[Lines]:
    with_distractors = results.select("rate_by_distractors")
    shift, how = results.figure("enrolled"), "as distractors join the gallery"
    if not with_distractors:
        shift, how = 0, "in smaller galleries: the mean over all that hold the probe's subject"
    for rows in families(with_distractors or results.select("plotted_rate_by_gallery_size"), "set"):
        name, curves = rows[0].set, _curves(results, rows, shift)
        caption = (
            f"The rank-{results.figure('rank')} rate{on_set(name)} {how}."
            f"{of_whom(results, [c.label for c in curves])}{about_bands(results, name)}"
        )
        yield Lines(
            caption, Axis("gallery", "subjects in the gallery", "log"), _RATE, curves, "markers"
        )


def trials(results: Results) -> Iterator[Lines]:
    """Of the differences only the leader's or the baseline's, since there may be very many."""
    if not (subjects := results.figure("permuted_subjects")):
        return
    shown, looks = best_few(results, PERMUTED, _MOST_HISTOGRAMS), algorithms(results)
    (focus,), rate = best_few(results, PERMUTED, 1), f"rank-{results.figure('rank')} rate"

    def curve(label: str, other: str, rows: list[Row], sign: int = 1) -> Curve:
        hits, shares = np.transpose([(row.at, row.value) for row in rows])
        hits, shares = np.pad(hits, 1, "reflect", reflect_type="odd"), np.pad(shares, 1)
        hits[[0, -1]] = hits[1] - 1, hits[-2] + 1
        return Curve(label, looks.index(other), sign * hits / subjects, shares)

    share = Axis("share", "share of the trials (%)", ticks="percent")
    curves = [curve(name, name, results.select("trial_hits", algorithm=name)) for name in shown]
    caption = f"The {rate} in the trials of the permutation test.{of_whom(results, shown)}"
    yield Lines(caption, Axis("rate", f"{rate} (%)", ticks="percent"), share, curves, "outline")
    curves = []
    for rows in families(results.comparisons("trial_hits"), "algorithm", "against"):
        other = rows[0].other_than(focus)
        if other in shown and focus in distinct(rows, "algorithm") + distinct(rows, "against"):
            sign = 1 if rows[0].algorithm == focus else -1
            curves.append(curve(f"{focus} − {other}", other, rows, sign))
    if curves:
        axis = Axis("difference", f"difference in {rate} (points)", ticks="percent")
        caption = "The differences in those trials. The share above 0 is CSU's P(R > R)."
        yield Lines(caption, axis, share, curves, "outline", {"no difference": 0})
