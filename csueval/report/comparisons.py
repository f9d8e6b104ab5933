"""The table of every comparison, and that of how many subjects it would take."""

import math
from dataclasses import replace

from csueval.core.headlines import headlines, in_tar
from csueval.core.metric_table import METRICS
from csueval.core.results import Results, Row, distinct
from csueval.report.measures import as_shown, fixed_threshold, has_several_measures, measure_name
from csueval.report.numbers import notation, p_value, ratio_cell, with_intervals
from csueval.report.table import Cell, Heading, Table, by_set


def companion(results: Results, pair: Row, kind: str) -> Row | None:
    """The ratio, margin or plan that goes with a comparison."""
    named = {"algorithm": pair.algorithm, "against": pair.against, "set": pair.set, "at": pair.at}
    return next(iter(results.comparisons(f"{pair.measure}_{kind}", **named)), None)


def comparison_tables(results: Results) -> list[Table]:
    """Each fixed threshold has a table of its own, since its name is too long for a column."""
    apart: dict[str, list[Row]] = {}
    for pair in results.comparisons(*METRICS):
        apart.setdefault(fixed_threshold(pair), []).append(pair)
    wheres = sorted(apart, key=lambda where: not where)
    tables = [_differences(results, apart[where], where) for where in wheres]
    numbered = (replace(t, name=f"{t.name}-{n}", notes=()) for n, t in enumerate(tables[:-1], 1))
    return [*numbered, *tables[-1:]]


def _differences(results: Results, pairs: list[Row], where: str) -> Table:
    of_errors = any(pair.metric.lower_is_better for pair in pairs)
    named, fewer = has_several_measures(results), any(pair.of for pair in pairs)
    margins = results.comparisons(*(f"{measure}_margin" for measure in METRICS))
    tested, rows = not margins or any(pair.interval for pair in pairs), []
    notations = {(p.measure, p.at): p for p in pairs}
    written = {key: notation(results, pair) for key, pair in notations.items()}
    for pair in pairs:
        name = measure_name(pair, in_tar(results)).removesuffix(where)
        cells: dict[Heading, Cell | str] = {}
        cells |= {"measure": name} if named else {}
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
    if tested and (tests := results.figure("systems_compared") or 1) > 1:
        notes.append(
            f"Holm's correction for {tests:,} tests widens these intervals, so that one excludes 0 "
            "exactly when the difference is significant."
        )
    elif tested:
        notes.append("Intervals exclude 0 exactly when the difference is significant.")
    algorithms = distinct(results.select(*METRICS), "algorithm")
    if tested and len(results.select("trainings")) < len(algorithms):
        notes.append("For an algorithm with one run, they leave out how much its runs would vary.")
    if margins:
        notes.append(
            "A difference holds unless repeated subjects inflate the variance by more than its "
            "margin."
        )
    title = f"Differences{where}"
    title += f"{',' if where else ''} {with_intervals(results)}" if tested else ""
    return by_set("differences", title, list(cells), rows, 2 + named + tested, [" ".join(notes)])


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
    note = (
        "Take these as rough minimums, for subjects with as many comparisons each as here. The "
        "last column is empty where the difference is already significant."
    )
    headings: list[Heading] = ["measure", "algorithm", "against", ("subjects", "tested")]
    headings += [("needed for", f"{100 * gap:g} points"), ("needed for their", "own difference")]
    return [by_set("planning", title, headings, rows, 3, [note])] if rows else []


def _subjects_needed(plan: Row | None) -> str:
    if not plan or math.isinf(plan.number):
        return "more runs" if plan else ""
    return roughly(plan.number)


def roughly(subjects: float) -> str:
    """To two digits, since another pilot could give three times as many."""
    return f"{round(subjects, 2 - len(str(int(subjects)))):,.0f}"
