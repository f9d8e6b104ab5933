"""The table of failures to enrol and to acquire, with the error rates with and without them."""

from collections.abc import Iterator

from csueval.core.headlines import headlines
from csueval.core.results import Results, Row
from csueval.report.columns import Column, Marks
from csueval.report.measures import fixed_threshold
from csueval.report.numbers import notation, target, with_intervals
from csueval.report.table import Table


def failure_tables(results: Results) -> Iterator[Table]:
    """At the foremost threshold, if anything failed."""
    if not any(row.value for row in results.select("failures")) or not results.select("fta"):
        return
    ending, at, where = _foremost_point(results)
    unenrolled = any(row.count for row in results.select("fte"))
    far, frr = ("GFAR", "GFRR") if unenrolled else ("FAR", "FRR")
    shown = {"FTE": results.select("fte") * unenrolled, "FTA": results.select("fta")}
    measures = {"FMR": "completed_fmr", "FNMR": "completed_fnmr", far: "fmr", frr: "fnmr"}
    shown |= {name: results.select(each + ending, at=at) for name, each in measures.items()}
    columns = [
        Column.of(name + (written := notation(results, rows[0])).unit, rows, written.cell)
        for name, rows in shown.items()
        if rows
    ]
    note = (
        "FTE: failure to enrol, the share of gallery images that gave no score. "
        * unenrolled
        + f"FTA: failure to acquire, the share of {'the other ' * unenrolled}genuine comparisons "
        "that gave no score. This FMR and FNMR are of the comparisons that gave one. The "
        f"{far} and {frr} count a failure as a rejection, as all the other tables do."
    )
    title = f"Failures, and error rates without and with them{where}, {with_intervals(results)}"
    yield Marks(results).table("failures", title, columns, [note])


def _foremost_point(results: Results) -> tuple[str, float | None, str]:
    """The ending of its measures, its target, and its name."""
    for measure, at in headlines(results, results.select("fta")[0].set):
        if measure == "fnmr" and at:
            return "", at, f" at FAR {target(at)}"
        if measure.startswith("fnmr_"):
            return measure.removeprefix("fnmr"), at, fixed_threshold(Row(measure=measure, at=at))
    return "_at_eer", None, " at the EER"
