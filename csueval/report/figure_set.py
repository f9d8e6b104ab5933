"""Which figures a set of results gets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from csueval.core.headlines import headlines
from csueval.core.metric_table import METRICS
from csueval.core.results import PERMUTED, Results, Row, distinct, families
from csueval.report import figures, groups
from csueval.report.figures import Curve, DrawnFigure
from csueval.report.findings import alike, focus_of, lead_of, other_of, topic_of
from csueval.report.measures import measure_name

_FEW_SYSTEMS, _MAPPED_SYSTEMS = 5, 2
_MARKED = ("_at_eer", "", "_at_threshold", "_at_dev", "_at_cost")  # the points on a DET curve


def draw_all(rates: Results, errors: Results) -> dict[str, list[DrawnFigure]]:
    """By kind. Files are numbered, since labels need not suit a file's name.

    The first of the differences, or without any of the rates, is the page's main figure.
    """
    main = rates if rates.rows else errors
    with figures.style():
        differences = list(_differences(main))
        kinds = {
            "rates": [] if differences else _rates(main),
            "differences": differences,
            "match-curves": _match_curves(rates),
            "gallery-size": _sizes(rates),
            "permutation": _trials(rates),
            "det": _det(errors),
            "breakdown": _breakdowns(rates),
            "groups": _breakdowns(errors),
            "fmr-between": _heat_maps(errors),
        }
        return {
            kind: [
                DrawnFigure(f"{kind}-{n}", f"{kind}: {f.get_suptitle()}", f)
                for n, f in enumerate(made, 1)
            ]
            for kind, made in kinds.items()
        }


def foremost(results: Results) -> list[Row]:
    """For each set, a row of its foremost measure. The permutation test's comes first."""
    sets = sorted(distinct(results.select(*METRICS), "set"), key=lambda name: name != PERMUTED)
    keys = ((name, *headlines(results, name)[0]) for name in sets)
    return [results.select(measure, set=name, at=at)[0] for name, measure, at in keys]


def best_first(results: Results) -> list[str]:
    first = foremost(results)[0]
    rows = results.select(first.measure, set=first.set, at=first.at)
    rows.sort(key=lambda row: -row.metric.advantage(row.number))
    return distinct(rows, "algorithm")


def _curve(rows: Sequence[Row]) -> Curve:
    places, values = np.transpose([(row.at, row.value) for row in rows])
    return Curve(
        rows[0].algorithm, places, values, places, np.array([row.interval for row in rows])
    )


def _rates(results: Results) -> Iterator[Figure]:
    first = foremost(results)[0]
    shown = [
        (f"{row.set}: {row.algorithm}, {measure_name(row)}", row, True)
        for each in foremost(results)
        for row in results.select(each.measure, set=each.set, at=each.at)
        if each.metric.unit == first.metric.unit
    ]
    yield figures.forest(
        "Each figure, with its interval",
        shown,
        "percent" if first.metric.unit == "rate" else first.metric.unit,
    )


def _differences(results: Results) -> Iterator[Figure]:
    """By how much each system is better than the baseline or, without one, than the leader."""
    for first in foremost(results):
        if not (pairs := [pair for pair in alike(results, first) if pair.interval]):
            continue
        focus, rows = focus_of(results, pairs), []
        for pair in (pair for pair in pairs if focus in (pair.algorithm, pair.against)):
            name = other_of(pair, focus)
            lead = pair.metric.advantage(pair.number if name == pair.algorithm else -pair.number)
            low, high = lead_of(pair, name)
            rows.append((name, replace(pair, value=lead, low=low, high=high), bool(pair.finding)))
        rows.sort(key=lambda row: -row[1].number)
        unit = "points" if first.metric.unit == "rate" else first.metric.unit
        across = f"{unit} worse (−) or better (+) than {figures.shortened(focus, 24)}"
        yield figures.forest(topic_of(results, *pairs), rows, across, zero=True)


def _match_curves(results: Results) -> Iterator[Figure]:
    points = results.select("match_curve", "permutation_curve")
    for rows in families((row for row in points if row.interval and (row.at or 0) <= 100), "set"):
        title = f"{PERMUTED} (bands: these people only)" if rows[0].set == PERMUTED else rows[0].set
        yield figures.match_curves(title, list(map(_curve, families(rows, "algorithm"))))


def _sizes(results: Results) -> Iterator[Figure]:
    for rows in families(results.select("rate_by_distractors"), "set"):
        sized = [replace(row, at=results.figure("enrolled") + row.at) for row in rows]
        yield figures.scaling_curves(rows[0].set, list(map(_curve, families(sized, "algorithm"))))


def _trials(results: Results) -> Iterator[Figure]:
    """Of the differences only the leader's, since many systems make very many pairs."""
    if not (subjects := results.figure("permuted_subjects")):
        return
    each = {rows[0].algorithm: rows for rows in families(results.select("trial_hits"), "algorithm")}
    across = f"rate at rank {results.figure('rank')} in a trial"
    yield figures.distributions("each rate", each, subjects, across)
    focus = [*distinct(results.select("baseline"), "algorithm"), *best_first(results)][0]
    pairs = (
        row for row in results.comparisons("trial_hits") if focus in (row.algorithm, row.against)
    )
    gaps = {
        f"{r[0].algorithm} − {r[0].against}": r for r in families(pairs, "algorithm", "against")
    }
    if gaps:
        yield figures.distributions(
            "differences", gaps, subjects, "difference in a trial", zero=True
        )


def _det(results: Results) -> Iterator[Figure]:
    for first in families(results.select("eer"), "set"):
        curves = []
        for eer in first:
            own = {"algorithm": eer.algorithm, "set": eer.set}
            band = sorted(results.select("fnmr_band", **own), key=lambda row: row.at or 0)
            # The mean of several trainings has only the points of its band.
            line = results.select("det_curve", **own) or band or [replace(eer, at=eer.value)]
            marked = zip(
                *(results.select(*(m + e for e in _MARKED), **own) for m in ("fmr", "fnmr"))
            )
            curve = _curve(line)._replace(
                band_places=np.array([row.at for row in band]),
                band=np.array([row.interval for row in band]),
                points=np.array([(fmr.value, fnmr.value) for fmr, fnmr in marked]),
            )
            curves.append(curve)
        yield figures.det_curves(first[0].set, curves)


def _breakdowns(results: Results) -> Iterator[Figure]:
    """Of many systems, the best few."""
    measures = {"group_rate": "recognition rate", "group_fmr": "FMR", "group_fnmr": "FNMR"}
    rows = results.select(*measures)
    chosen = best_first(results)[:_FEW_SYSTEMS] if rows else []
    rows = [row for row in rows if row.algorithm in chosen]
    for own in families(rows, "set", "at", "covariate"):
        title = f"{own[0].set} by {own[0].covariate}, at {groups.point_name(results, own[0])}"
        panels = {measures[each[0].measure]: each for each in families(own, "measure")}
        yield figures.group_forest(title, panels, distinct(results.select(*METRICS), "algorithm"))


def _heat_maps(results: Results) -> Iterator[Figure]:
    cells = results.comparisons("fmr_between")
    chosen = best_first(results)[:_MAPPED_SYSTEMS] if cells else []
    for own in families(cells, "set", "at", "covariate", "algorithm"):
        crossing = any(row.group != row.against for row in own)
        if own[0].algorithm in chosen[: None if crossing else 1]:
            yield figures.heat_map(f"{own[0].set}: {own[0].algorithm} by {own[0].covariate}", own)
