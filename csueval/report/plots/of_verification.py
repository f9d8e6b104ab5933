"""ROC and DET curves, the FNIR against the FPIR, and each algorithm's scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.headlines import in_tar
from csueval.core.results import Results, Row, families
from csueval.report.numbers import target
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
from csueval.report.points import OPEN_SET, VERIFICATION, points

_MARKED = {
    "_at_eer": "EER",
    "_at_dev": "development threshold",
    "_at_threshold": "given threshold",
    "_at_cost": "minDCF",
}
_STEPS_IN_A_BIN, _MOST_HISTOGRAMS = 4, 8


def _trade_offs(results: Results, kind: tuple[str, str]) -> Iterator[tuple[str, list[Curve], str]]:
    """For each set, the curves of one error rate against the other, and the end of their
    caption."""
    for rows in families(results.select(f"plotted_{kind[1]}"), "set"):
        name, curves = rows[0].set, []
        shown, with_bands = best_few(results, name), banded(results, name)
        for own in (own for own in families(rows, "algorithm") if own[0].algorithm in shown):
            label, (x, y) = own[0].algorithm, np.transpose([(row.at, row.value) for row in own])
            band = results.select(f"{kind[1]}_band", algorithm=label, set=name)
            marked = [
                (title, accepted.number, rejected.number)
                for ending, title in _MARKED.items()
                for accepted, rejected in points(results, kind, own[0], ending)
            ]
            bounds = band_of(band if label in with_bands else [])
            curves.append(Curve(label, algorithms(results).index(label), x, y, bounds, marked))
        bands = about_bands(results, name) if any(len(curve.band) for curve in curves) else ""
        bands += " Below 3 false matches, too little is known to draw a band." * bool(bands)
        yield name, curves, of_whom(results, shown) + bands


def roc(results: Results) -> Iterator[Lines]:
    for name, curves, about in _trade_offs(results, VERIFICATION):
        turned = [
            replace(
                c,
                y=1 - c.y,
                band=np.column_stack([c.band[:, 0], 1 - c.band[:, 2], 1 - c.band[:, 1]]),
                marked=[(title, x, 1 - y) for title, x, y in c.marked],
            )
            for c in curves
        ]
        yield Lines(
            f"Receiver operating characteristic (ROC){on_set(name)}, over all thresholds. Higher "
            f"is better.{about}",
            Axis("far", "false accept rate (FAR)", "log", "scientific"),
            Axis("tar", "true accept rate, TAR (%)", ticks="percent"),
            turned,
        )


def det(results: Results) -> Iterator[Lines]:
    for name, curves, about in _trade_offs(results, VERIFICATION):
        # The curves are cut where there is nothing left to see.
        last = max(0.5, *(min(x, 0.9) for curve in curves for _, x, _ in curve.marked))
        curves = [replace(c, x=c.x[c.x <= last], y=c.y[c.x <= last]) for c in curves]
        edge = " A rate of 0 lies on the edge." if not all(c.y.all() for c in curves) else ""
        yield Lines(
            f"Detection error trade-off (DET){on_set(name)}, over all thresholds. Lower is "
            f"better.{about}{edge}",
            Axis("fmr", "false match rate (FMR)", "normal deviate", "scientific"),
            Axis("fnmr", "false non-match rate, FNMR (%)", "normal deviate", "percent"),
            curves,
        )


def open_set(results: Results) -> Iterator[Lines]:
    for name, curves, about in _trade_offs(results, OPEN_SET):
        yield Lines(
            f"Open-set search{on_set(name)} at rank {results.figure('rank')}. Lower is "
            f"better.{about}",
            Axis("fpir", "false positive identification rate (FPIR)", "log", "scientific"),
            Axis("fnir", "miss rate, FNIR (%)", ticks="percent"),
            curves,
        )


def calibration(results: Results) -> Iterator[Lines]:
    for rows in families(results.select("plotted_calibration"), "set"):
        shown, looks = best_few(results, rows[0].set, _MOST_HISTOGRAMS), algorithms(results)
        curves = [
            Curve(name, looks.index(name), *np.transpose([(row.at, row.value) for row in own]))
            for own in families(rows, "algorithm")
            if (name := own[0].algorithm) in shown
        ]
        yield Lines(
            f"Calibration{on_set(rows[0].set)}: each stated likelihood ratio (LR) against the one "
            "that the test data bear out. A curve flatter than the diagonal overstates the "
            f"evidence.{of_whom(results, shown)}",
            Axis("stated", "stated log₁₀ LR"),
            Axis("found", "log₁₀ LR in the test data"),
            curves,
            "markers",
            diagonal="perfect calibration",
        )


def by_threshold(results: Results) -> Iterator[Lines]:
    """Both error rates against the threshold, for each of the best few algorithms."""
    for whose, x, thresholds, fmr, fnmr, rules in _scores(results):
        curves = [
            Curve(label, look, thresholds[rates > 0], rates[rates > 0])
            for label, look, rates in (("FNMR", 0, fnmr), ("FMR", 1, fmr))
        ]
        caption = f"The error rates of {whose} at each threshold. A curve ends at its last error."
        y = Axis("rate", "error rate", "log", "scientific")
        yield Lines(caption, replace(x, label=f"threshold ({x.label})"), y, curves, rules=rules)


def histograms(results: Results) -> Iterator[Lines]:
    for whose, x, thresholds, fmr, fnmr, rules in _scores(results):
        edges = thresholds[::_STEPS_IN_A_BIN]
        curves = [
            Curve(label, look, (edges[1:] + edges[:-1]) / 2, abs(np.diff(rates[::_STEPS_IN_A_BIN])))
            for label, look, rates in (("genuine pairs", 0, fnmr), ("impostor pairs", 1, fmr))
        ]
        caption = f"The scores of {whose}. The less the two kinds overlap, the better."
        y = Axis("share", "share of that kind (%)", ticks="percent")
        yield Lines(caption, x, y, curves, "histogram", rules)


def _scores(results: Results) -> Iterator[tuple[str, Axis, Array, Array, Array, dict[str, float]]]:
    """Whose they are, their axis, thresholds with both rates there, and the thresholds to mark."""
    most = max(2, _MOST_HISTOGRAMS // max(len(families(results.select("eer"), "set")), 1))
    for fmrs in families(results.select("plotted_fmr_at_threshold"), "set", "algorithm"):
        own = fmrs[0]
        if own.algorithm not in best_few(results, own.set, most):
            continue
        fnmrs = results.select("plotted_fnmr_at_threshold", algorithm=own.algorithm, set=own.set)
        run = "'s first run" if results.select("trainings", algorithm=own.algorithm) else ""
        kind = "similarity" if results.figure("similarity", algorithm=own.algorithm) else "distance"
        values = np.transpose([(a.threshold, a.value, b.value) for a, b in zip(fmrs, fnmrs)])
        thresholds, fmr, fnmr = values
        whose = f"{own.algorithm}{run}{on_set(own.set)}"
        yield whose, Axis(kind, kind), thresholds, fmr, fnmr, _thresholds(results, own)


def _thresholds(results: Results, own: Row) -> dict[str, float]:
    """Any fixed ones; else that of the EER, and those of the FMRs that were asked for."""

    def first_run(*measures: str) -> list[Row]:
        whose = {"algorithm": own.algorithm, "set": own.set}
        runs = results.select(*(f"{each}_training" for each in measures), **whose, group="1")
        return runs or results.select(*measures, **whose)

    asked = [None, *(row.at for row in results.select("asked", group="fnmr"))]
    rules, rate = {}, "FAR" if in_tar(results) else "FMR"
    tuned = [row for row in first_run("eer", "fnmr") if row.at in asked]
    for row in first_run("fnmr_at_dev", "fnmr_at_threshold") or tuned:
        name = f"threshold for {f'{rate} {target(row.at)}' if row.at else 'the EER'}"
        name = "given threshold" if "_at_threshold" in row.measure else name
        if row.threshold is not None and np.isfinite(row.threshold):
            rules[f"{'dev. ' if '_at_dev' in row.measure else ''}{name}: {row.threshold:.4g}"] = (
                row.threshold
            )
    return rules
