"""What csu-verify prints."""

from collections.abc import Iterator
from dataclasses import replace

from csueval.core.headlines import headlines, in_tar
from csueval.core.results import Results, Row, as_tar, distinct, families
from csueval.report import groups
from csueval.report.calibration import cost_tables, map_tables
from csueval.report.caveats import caveats, directions, inputs, verification_notes
from csueval.report.columns import Column, Marks
from csueval.report.comparisons import comparison_tables, planning_tables
from csueval.report.conclusion import conclusion
from csueval.report.failures import failure_tables
from csueval.report.group_sentences import group_paragraphs
from csueval.report.measures import measure_name, terms, without_own_place
from csueval.report.numbers import (
    counts,
    notation,
    number,
    scientific,
    short,
    target,
    with_intervals,
)
from csueval.report.overall import mean_tables
from csueval.report.points import OPEN_SET, VERIFICATION, beside, points
from csueval.report.selection import selection_tables
from csueval.report.suspects import suspect_notes, suspect_tables
from csueval.report.table import COUNT, Cell, Heading, Sheet, Table, by_set
from csueval.report.tested import tested

_FEW_TARGETS = 3


def verification_sheet(results: Results, view: str) -> Sheet:
    notes = [*directions(results), *verification_notes(results), *caveats(results)]
    if view == "curve":
        return Sheet([_curve_table(results)], (), notes, inputs(results), tested(results))
    details = view == "details"
    sets = results.without_mean
    shown = sets if details else _with_few_targets(sets)
    tables = Marks(results).explained([*mean_tables(results), *main_tables(shown)])
    tables += [*failure_tables(results), *map_tables(results)]
    if details or len(results.select("similarity")) == 1:
        tables += point_tables(sets)
    elif not results.select("hter", "fmr_at_threshold"):
        tables.append(_threshold_table(shown))
    tables += selection_tables(results)
    tables += comparison_tables(results) if details else []
    tables += [*planning_tables(results), *groups.error_tables(results)]
    tables += groups.detail_tables(results) if details else []
    tables += suspect_tables(results)
    paragraphs = [*conclusion(results), *group_paragraphs(results), *suspect_notes(results)]
    words = terms(line for table in tables for each in table.heading_lines() for line in each)
    return Sheet(tables, paragraphs, notes, [words, *inputs(results)], tested(results))


def _with_few_targets(results: Results) -> Results:
    """Of the default FMRs, the strictest few that every set has."""
    sets, rates = distinct(results.select("eer"), "set"), results.select("fnmr")
    if results.select("asked", group="fnmr"):
        return results
    everywhere = [own[0].at for own in families(rates, "at") if distinct(own, "set") == sets]
    main = [at for name in sets for _, at in headlines(results, name)]
    kept = {*everywhere[-_FEW_TARGETS:], *main}
    return Results([r for r in results.rows if r.measure not in VERIFICATION or r.at in kept])


def main_tables(results: Results) -> list[Table]:
    """Every measure that is compared, the foremost first."""
    marks, kinds = Marks(results), (_fixed, _accuracy, cost_tables, _others, _error_rates, _search)
    return [table for kind in kinds for table in kind(results, marks)]


def headline_table(results: Results) -> Table:
    """For a first screen: the first of those, unless it lacks some of the main measures."""
    if results.averaged:
        return next(mean_tables(results))
    rows = [
        row
        for name in distinct(results.select("eer"), "set")
        for measure, at in headlines(results, name)
        for row in results.select(measure, set=name, at=at)
    ]
    first, marks = main_tables(_with_few_targets(results))[0], Marks(results)
    if len(distinct(rows, "measure")) == 1 or rows[0].metric.at_fixed_threshold:
        return first
    title = f"The main measures {with_intervals(results)}"
    return marks.table("main", title, marks.columns(rows, in_tar(results)))


def _threshold(row: Row) -> str:
    return number(row.threshold, ".7g") or "–"


def _fixed(results: Results, marks: Marks) -> Iterator[Table]:
    """One for each threshold that the test data did not choose."""
    for rows in families(results.select("hter", "fmr_at_threshold"), "measure", "at"):
        first, name, notes = rows[0], "fixed-thresholds", []
        if first.measure == "hter":
            measures = ["fmr_at_dev", "fnmr_at_dev", "hter"]
            aim = f"FMR {target(first.at)}" if first.at else "the EER"
            where = f"the threshold set for {aim} on development data"
            notes.append(
                "Quote this FMR and FNMR for that very threshold. The HTER and any differences "
                "have wider intervals, since other development data would give other thresholds."
            )
            name += f"-{short(first.at) if first.at else 'eer'}"
        else:
            measures, where = ["fmr_at_threshold", "fnmr_at_threshold"], "the given threshold"
        columns = [Column.of("threshold", rows, _threshold)]
        columns += _briefly(marks.columns(results.select(*measures, at=first.at)))
        title = f"Error rates at {where}, {with_intervals(results)}"
        yield marks.table(name, title, columns, notes)


def _briefly(columns: list[Column]) -> list[Column]:
    """Where the title says the rest."""
    return [each._replace(heading=each.heading[0]) for each in columns]


def _accuracy(results: Results, marks: Marks) -> Iterator[Table]:
    def of_folds(row: Row) -> str:
        mean, error = (beside(results, row, m).number for m in ("fold_mean", "fold_standard_error"))
        return f"{100 * mean:.2f} ± {100 * error:.2f}"

    if rows := results.select("accuracy"):
        columns = [
            marks.column(rows),
            Column.of("errors", rows, lambda row: f"{(row.of or 0) - (row.count or 0)}/{row.of}"),
            Column.of(("folds' mean", "± s.e. (%)"), rows, of_folds),
        ]
        note = (
            "Each part of the list (fold) is judged at the threshold that is best on "
            "the others. The folds' standard error (s.e.) is customary, but ignores that subjects "
            "recur. Judge by the interval."
        )
        title = f"Verification accuracy {with_intervals(results)}"
        yield marks.table("accuracy", title, columns, [note])


def _others(results: Results, marks: Marks) -> Iterator[Table]:
    """One for each further measure."""
    for rows in families(
        results.select(*without_own_place("accuracy", "cllr", "min_cllr")), "measure"
    ):
        name = measure_name(rows[0]).partition(" at ")[0]
        better = "lower" if rows[0].metric.lower_is_better else "higher"
        title = f"{name} {with_intervals(results)}; {better} is better"
        yield marks.table(rows[0].measure, title, marks.columns(rows))


def _error_rates(results: Results, marks: Marks) -> Iterator[Table]:
    columns = marks.columns(results.select("eer", "fnmr"), in_tar(results))
    columns.append(Column.of("AUC", results.select("auc"), lambda row: number(row.value, ".4f")))
    title = "Verification rates" if in_tar(results) else "Verification error rates"
    if results.select("hter", "fmr_at_threshold"):
        title = "For reference: rates at thresholds tuned on the test data,"
    yield marks.table("error-rates", f"{title} {with_intervals(results)}", columns)


def _search(results: Results, marks: Marks) -> Iterator[Table]:
    if rows := results.select("fnir", "fpir_at_threshold", "fnir_at_threshold"):
        title = f"Open-set search: error rates at rank {results.figure('rank')}"
        yield marks.table("open-set", f"{title} {with_intervals(results)}", marks.columns(rows))
    if rows := results.select("rate"):
        columns = marks.columns(sorted(rows, key=lambda row: row.at or 0))
        columns.append(Column.of("probes", rows, lambda row: str(row.of)))
        title = f"Recognition rates of the probes that have a mate, {with_intervals(results)}"
        yield marks.table("closed-set", title, columns)


def _names(results: Results, kind: tuple[str, str]) -> tuple[str, str]:
    if kind == VERIFICATION and in_tar(results):
        return "FAR", "TAR"
    return kind[0].upper(), kind[1].upper()


def _point_name(results: Results, kind: tuple[str, str], accepted: Row) -> str:
    at = f"{_names(results, kind)[0]} {target(accepted.at)}" if accepted.at else "EER"
    ending = accepted.measure.removeprefix(kind[0])
    return {"_at_threshold": "given", "_at_dev": f"dev. {at}"}.get(ending, at)


def _threshold_table(results: Results) -> Table:
    columns = [
        Column.of(_point_name(results, VERIFICATION, own[0]), own, _threshold)
        for own in families(results.select("fmr_at_eer", "fmr"), "at")
    ]
    table = Marks(results).table("thresholds", "The threshold at each operating point", columns)
    return replace(table, aside=True)


def point_tables(results: Results) -> list[Table]:
    """Both error rates at each threshold, with their counts."""
    tables, marks = [], Marks(results)
    titles = {VERIFICATION: "Verification", OPEN_SET: "Open-set search"}
    for kind, title in titles.items():
        rows: list[tuple[str, list[Cell | str]]] = []
        accepted_name, rejected_name = _names(results, kind)
        for own in results.select("eer"):
            every = points(results, kind, own, "_at_dev", "_at_threshold", "_at_eer", "")
            for accepted, rejected in every:
                shown = as_tar(rejected) if rejected_name == "TAR" else rejected
                cells: list[Cell | str] = [marks.name(own.algorithm)]
                cells += [_point_name(results, kind, accepted), _threshold(accepted)]
                cells += [notation(results, accepted).cell(accepted), counts(accepted)]
                cells += [notation(results, rejected).cell(shown), counts(shown)]
                rows.append((own.set, cells))
        headings: list[Heading] = ["algorithm", "at", "threshold", accepted_name, COUNT]
        headings += [f"{rejected_name} (%)", COUNT]
        note = (
            f"At a target {accepted_name}, the {rejected_name}'s interval allows for an uncertain "
            "threshold."
        )
        title += f" at each threshold, {with_intervals(results)}"
        if rows:
            tables.append(by_set(f"{kind[1]}-at-{kind[0]}", title, headings, rows, 2, [note]))
    return tables


def _curve_table(results: Results) -> Table:
    rows = [
        (r.set, [r.algorithm, _threshold(r), scientific(r.at or 0), f"{100 * r.number:.4f}"])
        for r in results.select("det_curve")
    ]
    title = "ROC and DET curves, at each genuine score"
    return by_set("det-curves", title, ["algorithm", "threshold", "FMR", "FNMR (%)"], rows)
