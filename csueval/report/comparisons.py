"""The table of every comparison, and that of how many subjects it would take."""

import math

from csueval.core.errors import counted
from csueval.core.headlines import headlines, in_tar
from csueval.core.metric_table import METRICS
from csueval.core.results import Results, Row, distinct
from csueval.report.measures import as_shown, has_several_measures, measure_name
from csueval.report.numbers import level, notation, p_value, ratio_cell
from csueval.report.table import Cell, Heading, Table, by_set


def companion(results: Results, pair: Row, kind: str) -> Row | None:
    """The ratio, margin or plan that goes with a comparison."""
    named = {"algorithm": pair.algorithm, "against": pair.against, "set": pair.set, "at": pair.at}
    return next(iter(results.comparisons(f"{pair.measure}_{kind}", **named)), None)


def comparison_tables(results: Results) -> list[Table]:
    if not (pairs := results.comparisons(*METRICS)):
        return []
    of_errors = any(pair.metric.lower_is_better for pair in pairs)
    named, fewer = has_several_measures(results), any(pair.of for pair in pairs)
    margins = results.comparisons(*(f"{measure}_margin" for measure in METRICS))
    tested, rows = not margins or any(pair.interval for pair in pairs), []
    notations = {(p.measure, p.at): p for p in pairs}
    written = {key: notation(results, pair) for key, pair in notations.items()}
    for pair in pairs:
        cells: dict[Heading, Cell | str] = {}
        cells |= {"measure": measure_name(pair, in_tar(results))} if named else {}
        cells |= {"a": pair.algorithm, "b": pair.against}
        cells |= {("significantly", "better"): pair.finding} if tested else {}
        cells |= (
            {("not in", "training"): f"{pair.count}/{pair.of}" if pair.of else "all"}
            if fewer
            else {}
        )
        shown, cells["a − b"] = as_shown(results, pair), ""
        if shown.value is not None:
            value, *ends = written[pair.measure, pair.at].signed(shown.value, *shown.interval or ())
            cells["a − b"] = Cell(value, f"[{', '.join(ends)}]" if ends else "")
        if of_errors:
            cells["errors,", "a / b"] = ratio_cell(companion(results, pair, "ratio"))
        cells |= {"p": p_value(pair.p), "Holm p": p_value(pair.p_holm)} if tested else {}
        if margins:
            margin = companion(results, pair, "margin")
            cells["margin"] = f"{margin.number:.1f}" if margin else ""
        rows.append((pair.set, list(cells.values())))
    notes = ["Differences between rates are in percentage points, but for an FMR or FPIR."]
    if tested:
        tests = counted(results.figure("systems_compared") or 1, "test")
        notes.append(
            f"Holm's correction for {tests} widens these intervals, so that one excludes 0 exactly "
            "when the difference is significant."
        )
    algorithms = distinct(results.select(*METRICS), "algorithm")
    if tested and len(results.select("trainings")) < len(algorithms):
        notes.append("For an algorithm with one run, they leave out how much its runs would vary.")
    if margins:
        notes.append(
            "A difference holds unless repeated subjects inflate the variance by more than its "
            "margin."
        )
    title = "Differences" + (f" with {level(results)} confidence intervals" if tested else "")
    return [by_set("differences", title, list(cells), rows, 2 + named + tested, [" ".join(notes)])]


def planning_tables(results: Results) -> list[Table]:
    if not (gap := results.figure("gap")):
        return []
    rows = []
    for pair in results.comparisons(*METRICS):
        needed = companion(results, pair, "people_for_gap")
        if needed and (pair.measure, pair.at) in headlines(results, pair.set):
            names = [measure_name(pair, in_tar(results)), pair.algorithm, pair.against]
            plans = map(_subjects_needed, (needed, companion(results, pair, "people")))
            rows.append((pair.set, [*names, f"{needed.people:,}", *plans]))
    title = f"Subjects needed to find a difference of {100 * gap:g} points, with 80% power"
    note = "Take these as rough minimums, for subjects with as many comparisons each as here."
    headings: list[Heading] = ["measure", "a", "b", "tested", "needed"]
    headings.append(("needed for the", "difference seen"))
    return [by_set("planning", title, headings, rows, 3, [note])] if rows else []


def _subjects_needed(plan: Row | None) -> str:
    """To two digits, since another pilot could give three times as many."""
    if not plan or math.isinf(plan.number):
        return "more runs" if plan else ""
    return f"{round(plan.number, 2 - len(str(int(plan.number)))):,.0f}"
