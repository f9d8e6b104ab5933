"""The error rates at thresholds that the test data did not choose."""

from typing import NamedTuple

from csueval.core.results import Results, Row
from csueval.report.benchmark_measures import beside
from csueval.report.comparisons import Marks
from csueval.report.table import (
    Cell,
    Table,
    by_set,
    interval,
    level,
    number,
    short,
    small_percent,
    with_counts,
)

# What the title of any other table of error rates ends with, beside these.
RETUNED = ", at thresholds tuned on the test data"


class FixedPoint(NamedTuple):
    """`rates` has the FMR, the FNMR, and any HTER."""

    set_at: str
    rates: list[Row]


def fixed_points(results: Results) -> list[FixedPoint]:
    points = []
    for hter in results.select("hter"):
        rates = [beside(results, hter, f"{rate}_at_dev") for rate in ("fmr", "fnmr")]
        points.append(FixedPoint(f"FMR {short(hter.at)}" if hter.at else "EER", [*rates, hter]))
    for fmr in results.select("fmr_at_threshold"):
        points.append(FixedPoint("given", [fmr, beside(results, fmr, "fnmr_at_threshold")]))
    return points


def _where(points: list[FixedPoint]) -> str:
    set_at = list(dict.fromkeys(point.set_at for point in points))
    if "given" in set_at:
        return "the fixed thresholds" if set_at[1:] else "the given threshold"
    return "the development set's threshold" + ("" if set_at[1:] else f" for its {set_at[0]}")


def fixed_tables(results: Results) -> list[Table]:
    """Each rate has its interval below it. An only target goes in the title."""
    if not (points := fixed_points(results)):
        return []
    marks, rows = Marks(results), list[tuple[str, list[Cell | str]]]()
    several, names = len({point.set_at for point in points}) > 1, _names(points)
    for set_at, rates in points:
        first, blank = rates[0], [""] * (len(names) - len(rates))
        labels: list[Cell | str] = [marks.name(first.algorithm), *([set_at] if several else [])]
        labels.append(number(first.threshold, ".7g"))
        texts = [with_counts(r, ".3g") if r.of else number(r.value, ".4f") for r in rates]
        bounds = [interval(r, ".3g" if r.of else ".4f") for r in rates]
        rows.append((first.set, [*labels, *map(marks.figure, rates, texts), *blank]))
        rows.append((first.set, [*[""] * len(labels), *bounds, *blank]))
    headings = ["algorithm", *(["set at"] if several else []), "threshold", *names]
    title = f"At {_where(points)}, with {level(results)} intervals"
    return [by_set("fixed-thresholds", title, headings, rows, 1 + several)]


def deployed_table(results: Results) -> Table:
    """The same in brief, and in percent."""
    marks, points, rows = (
        Marks(results),
        fixed_points(results),
        list[tuple[str, list[Cell | str]]](),
    )
    names = _names(points)
    for set_at, rates in points:
        cells = [marks.figure(row, small_percent(row)) for row in rates]
        blank = [""] * (len(names) - len(rates))
        rows.append((rates[0].set, [marks.name(rates[0].algorithm), set_at, *cells, *blank]))
    title = f"Errors at {_where(points)}, in percent"
    return by_set("deployed", title, ["system", "set at", *names], rows, 2)


def _names(points: list[FixedPoint]) -> list[str]:
    return [row.metric.name for row in points[0].rates]
