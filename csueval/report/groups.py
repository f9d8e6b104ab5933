"""The tables of the groups of a covariate."""

from csueval.core.covariates import FEWEST_TO_TEST
from csueval.core.results import GROUP_MEASURES, Results, Row, distinct, families
from csueval.report.numbers import (
    Notation,
    counts,
    level,
    p_value,
    ratio_cell,
    target,
    with_intervals,
)
from csueval.report.points import OperatingPoint
from csueval.report.table import COUNT, Cell, Heading, Table, by_set

_RATES = {"rate": "misses", "fmr": "FMR", "fnmr": "FNMR"}
_SUMMARIES = {
    "worst_to_best": "worst / best",
    "worst_to_geomean": "worst / geomean",
    "gini": "Gini",
}
_Rows = list[tuple[str, list[Cell | str]]]


def point_name(results: Results, row: Row) -> str:
    if row.measure.startswith(("group_rate", "rest_rate")):
        return f"rank {row.at}"
    at = f"FMR {target(row.at)}" if row.at else "the EER"
    if results.select("hter"):
        return f"the development threshold for {at}"
    return "the given threshold" if not row.at and results.select("fmr_at_threshold") else at


def rate_name(row: Row) -> str:
    return _RATES[row.measure.split("_")[1]]


def group_points(results: Results) -> list[OperatingPoint]:
    """Each group's FMR and FNMR. A row has no value where the group has no such pairs."""
    keys, pairs = ("set", "at", "covariate", "algorithm", "group"), []
    rows = [row for row in results.rows if row.measure in ("group_fmr", "group_fnmr")]
    for own in families(rows, *keys):
        found = {row.measure: row for row in own}
        named = {key: getattr(own[0], key) for key in (*keys, "people", "threshold")}
        rates = (found.get(m) or Row(measure=m, **named) for m in ("group_fmr", "group_fnmr"))
        pairs.append(OperatingPoint(*rates))
    return pairs


def group_ratios(results: Results) -> list[Row]:
    """Of pairs of groups."""
    return results.comparisons(*(f"{measure}_ratio" for measure in GROUP_MEASURES))


def rest_ratios(results: Results) -> list[Row]:
    """Of each group against all the others."""
    return results.comparisons("rest_rate_ratio", "rest_fmr_ratio", "rest_fnmr_ratio")


def error_tables(results: Results) -> list[Table]:
    """Of verification: one for each covariate and operating point."""
    tables, points = list[Table](), group_points(results)
    for place in dict.fromkeys((fmr.covariate, fmr.at) for fmr, _ in points):
        own = [point for point in points if (point.accepted.covariate, point.accepted.at) == place]
        written, rows = [Notation.of(rates) for rates in zip(*own)], _Rows()
        for point in own:
            first, cells = point.accepted, list[Cell | str]()
            for style, rate in zip(written, point):
                cells += [style.cell(rate), counts(rate)]
            rows.append((first.set, [first.algorithm, first.group, str(first.people), *cells]))
        title = (
            f"Error rates by {place[0]} at {point_name(results, first)}, {with_intervals(results)}"
        )
        headings = ["algorithm", "group", "subjects", "FMR", COUNT, "FNMR (%)", COUNT]
        note = "All of an algorithm's groups share one threshold."
        tables.append(by_set(f"groups-{len(tables) + 1}", title, headings, rows, 2, [note]))
    return tables


def rate_tables(results: Results) -> list[Table]:
    """Of identification: the rates, and the regression."""
    if not (rates := results.select("group_rate")):
        return []
    written, rank = Notation.of(rates), results.figure("rank")
    rows: _Rows = [
        (r.set, [r.algorithm, r.covariate, r.group, str(r.people), written.cell(r), counts(r)])
        for r in rates
    ]
    first = ["algorithm", "covariate", "group"]
    title = f"Rank-{rank} recognition rate by the probe's group, {with_intervals(results)}"
    tables = [by_set("breakdown", title, [*first, "subjects", "rate (%)", "correct"], rows, 3)]
    if effects := results.comparisons("odds_ratio"):
        rows = [
            (e.set, [e.algorithm, e.covariate, e.group, e.against, ratio_cell(e), p_value(e.p)])
            for e in effects
        ]
        notes = [
            "Each covariate is adjusted for the others. The p-values are not corrected for their "
            "number, and an association is not a cause."
        ]
        if any(effect.value is None for effect in effects):
            notes.append(
                f"A row is empty where a group has only hits or only misses, has fewer than "
                f"{FEWEST_TO_TEST} subjects, or cannot be told from another covariate."
            )
        title = f"Logistic regression of hits, clustered by subject, {with_intervals(results)}"
        headings = [*first, "against", "odds ratio", "p"]
        tables.append(by_set("regression", title, headings, rows, 4, notes))
    return tables


def detail_tables(results: Results) -> list[Table]:
    return [*_ratio_tables(results), *_summary_tables(results)]


def _by(results: Results, row: Row, among: list[Row]) -> str:
    several = len(distinct(among, "at")) > 1
    return row.covariate + (f", {point_name(results, row)}" if several else "")


def _summary_tables(results: Results) -> list[Table]:
    def cell(first: Row, summary: str) -> str:
        measure = first.measure.replace("worst_to_best", summary)
        alike = {key: getattr(first, key) for key in ("algorithm", "set", "at", "covariate")}
        found, equal = (results.select(m, **alike)[0] for m in (measure, f"{measure}_if_equal"))
        bound = "≥" if found.count != found.of and summary != "gini" else ""
        return f"{bound}{found.value:.2f} ({equal.value:.2f}, {equal.high:.2f})"

    if not (firsts := [row for row in results.rows if row.measure.endswith("_worst_to_best")]):
        return []
    rows = [
        (
            r.set,
            [r.algorithm, _by(results, r, firsts), rate_name(r), *(cell(r, s) for s in _SUMMARIES)],
        )
        for r in firsts
    ]
    notes = [f"In brackets: what equal groups would give, usually and at most ({level(results)})."]
    if any(row.count != row.of for row in firsts):
        notes.append("≥ marks a ratio that passes over groups with no errors.")
    headings = ["algorithm", "by", "of", *_SUMMARIES.values()]
    return [by_set("inequality", "How unequal the groups are", headings, rows, 3, notes)]


def _ratio_tables(results: Results) -> list[Table]:
    ratios, rows = [*rest_ratios(results), *group_ratios(results)], _Rows()
    for row in ratios:
        words = [row.algorithm, _by(results, row, ratios), rate_name(row), row.group, row.against]
        rows.append((row.set, [*words, ratio_cell(row), p_value(row.p_holm)]))
    if not rows:
        return []
    headings: list[Heading] = ["algorithm", "by", "of", "a", "b", "a / b", "Holm p"]
    title = f"Ratios of the groups' error rates, {with_intervals(results)}"
    note = "An interval excludes 1 exactly when the difference is significant."
    return [by_set("group-ratios", title, headings, rows, 5, [note])]
