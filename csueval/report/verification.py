"""What csu-verify prints."""

from dataclasses import replace

from csueval.core.headlines import in_tar
from csueval.core.results import LISTED, Results, Row, as_tar, distinct
from csueval.report import groups
from csueval.report.benchmark_measures import benchmark_tables, closed_set_tables
from csueval.report.caveats import caveats, inputs
from csueval.report.comparisons import Marks, comparison_tables, planning_tables
from csueval.report.findings import findings
from csueval.report.fixed_thresholds import RETUNED, fixed_points, fixed_tables
from csueval.report.suspects import suspect_notes, suspect_tables
from csueval.report.table import (
    Cell,
    Sheet,
    Table,
    by_set,
    interval,
    level,
    number,
    seen_text,
    short,
    with_counts,
)

VERIFICATION, OPEN_SET = ("fmr", "fnmr"), ("fpir", "fnir")


def operating_points(results: Results, kind: tuple[str, str], own: Row) -> list[tuple[Row, Row]]:
    """The rows of both kinds of error, at each target and then at the user's threshold."""
    accepted, rejected = (
        results.select(rate, f"{rate}_at_threshold", algorithm=own.algorithm, set=own.set)
        for rate in kind
    )
    return list(zip(accepted, rejected))


def equal_point(results: Results, own: Row) -> tuple[Row, Row]:
    accepted, rejected = results.select(
        "fmr_at_eer", "fnmr_at_eer", algorithm=own.algorithm, set=own.set
    )
    return accepted, rejected


def _names(results: Results, kind: tuple[str, str]) -> tuple[str, str]:
    if kind == VERIFICATION and in_tar(results):
        return "FAR", "TAR"
    return kind[0].upper(), kind[1].upper()


def _shown(results: Results, rejection: Row) -> Row:
    if rejection.measure.startswith("fnmr") and in_tar(results):
        return as_tar(rejection)
    return rejection


def verification_sheet(results: Results, view: str) -> Sheet:
    notes, read = [*_notes(results), *caveats(results)], [*inputs(results)]
    if view == "curve":
        return Sheet([_curve_table(results)], (), [*_directions(results), *notes], read)
    if view == "details" or len(results.select("similarity")) == 1:
        tables, last = point_tables(results), comparison_tables(results)
        notes = [*_directions(results), *notes]
    else:
        tables, last = overview_tables(results), []
        notes = [*(_directions(results) if results.select("fmr_at_threshold") else ()), *notes]
    # The marks are explained once, under the first table.
    first, *others = (
        *fixed_tables(results),
        *benchmark_tables(results),
        *tables,
        *closed_set_tables(results),
        *last,
    )
    first = replace(first, notes=[*first.notes, *Marks(results).legend])
    others += planning_tables(results)
    others += [*groups.group_tables(results), *groups.summary_tables(results)]
    others += groups.ratio_tables(results) if view == "details" else []
    others += suspect_tables(results)
    sentences = [*findings(results), *(each.text for each in groups.group_findings(results))]
    return Sheet([first, *others], [*sentences, *suspect_notes(results)], notes, read)


def overview_tables(results: Results, at_points: bool = True) -> list[Table]:
    """A row for each algorithm and set, and a column for each operating point."""
    marks, equal = Marks(results), results.select("eer")
    with_interval = not at_points or len(distinct(equal, "set")) == 1
    any_seen = any(row.seen for row in equal)

    def first_cells(row: Row) -> list[Cell | str]:
        area = results.figure("auc", algorithm=row.algorithm, set=row.set)
        bounds = [interval(row, ".4f")] if with_interval else []
        seen = [seen_text(row)] if any_seen else []
        return [marks.figure(row, number(row.value, ".4f")), *bounds, number(area, ".4f"), *seen]

    first = ["algorithm", "EER", *([f"{level(results)} interval"] if with_interval else []), "AUC"]
    first += ["seen"] if any_seen else []
    headings, cells = (
        _columns(results, marks, VERIFICATION) if at_points else ([], [[]] * len(equal))
    )
    rows = [(r.set, [marks.name(r.algorithm), *first_cells(r), *c]) for r, c in zip(equal, cells)]
    accepted, rejected = _names(results, VERIFICATION)
    title = (
        f"Error rates, with the {rejected} at (@) each {accepted}" if at_points else "Error rates"
    )
    title += RETUNED if fixed_points(results) else ""
    tables = [by_set("error-rates", title, [*first, *headings], rows)]
    headings, cells = _columns(results, marks, OPEN_SET)
    if at_points and headings:
        rows = [(r.set, [marks.name(r.algorithm), *c]) for r, c in zip(equal, cells) if any(c)]
        title = f"Open-set search at rank {results.figure('rank')}: the FNIR at (@) each FPIR"
        tables.append(by_set("open-set", title, ["algorithm", *headings], rows))
    return tables


def _columns(
    results: Results, marks: Marks, kind: tuple[str, str]
) -> tuple[list[tuple[str, str]], list[list[Cell | str]]]:
    """The headings of the operating points, and their cells for each algorithm and set."""
    accepted, rejected = _names(results, kind)
    found: list[dict[tuple[str, str], Cell]] = []
    for own in results.select("eer"):
        found.append({})
        for acceptance, rejection in operating_points(results, kind, own):
            text = number(_shown(results, rejection).value, ".4f")
            if rejection.at:
                heading = rejected, f"@{short(rejection.at)}"
                found[-1][heading] = marks.figure(rejection, text)
            elif kind == OPEN_SET:
                at = number(rejection.threshold, ".7g")
                passed = number(acceptance.value, ".3g")
                found[-1][f"{accepted} at", at] = marks.figure(acceptance, passed)
                found[-1][f"{rejected} at", at] = marks.figure(rejection, text)
    headings = max((list(cells) for cells in found), key=len)  # The largest set has every target.
    return headings, [[cells.get(heading, "") for heading in headings] for cells in found]


def point_tables(results: Results) -> list[Table]:
    """The EER, then both error rates at each threshold, with their counts and intervals."""
    tables, marks = overview_tables(results, at_points=False), Marks(results)
    titles = {
        VERIFICATION: "Verification" + (RETUNED if fixed_points(results) else ""),
        OPEN_SET: f"Open-set search at rank {results.figure('rank')}",
    }
    for kind, title in titles.items():
        accepted, rejected = _names(results, kind)
        rows: list[tuple[str, list[Cell | str]]] = []
        for own in results.select("eer"):
            points = [("EER", equal_point(results, own))] if kind == VERIFICATION else []
            for point in operating_points(results, kind, own):
                if point[0].at or kind == OPEN_SET:
                    at = f"{accepted} {short(point[0].at)}" if point[0].at else "given"
                    points.append((at, point))
            for at, (acceptance, rejection) in points:
                cells: list[Cell | str] = [
                    marks.name(own.algorithm),
                    at,
                    number(acceptance.threshold, ".7g"),
                ]
                cells += [with_counts(acceptance, ".3g"), interval(acceptance, ".3g")]
                shown = _shown(results, rejection)
                text = with_counts(shown, ".3g" if shown is rejection else ".4f")
                cells += [marks.figure(rejection, text) if rejection.at else text]
                rows.append(
                    (own.set, [*cells, interval(shown, ".3g" if shown is rejection else ".4f")])
                )
        bounds = f"{level(results)} interval"
        headings = ["algorithm", "at", "threshold", accepted, bounds, rejected, bounds]
        note = (
            f"At a target {accepted}, the {rejected}'s interval allows for an uncertain threshold."
        )
        if rows:
            tables.append(by_set(f"{kind[1]}-at-{kind[0]}", title, headings, rows, 2, [note]))
    return tables


def _curve_table(results: Results) -> Table:
    rows = [
        (r.set, [r.algorithm, *(number(value, ".6g") for value in (r.threshold, r.at, r.value))])
        for r in results.select("det_curve")
    ]
    title = "ROC and DET curves, at each genuine score"
    return by_set("det-curves", title, ["algorithm", "threshold", "FMR", "FNMR"], rows)


def verification_notes(results: Results) -> list[str]:
    return [*_directions(results), *_notes(results)]


def _directions(results: Results) -> list[str]:
    notes = []
    for similarity, words in enumerate(("A distance at or below", "A similarity at or above")):
        if names := distinct(results.select("similarity", value=similarity), "algorithm"):
            only_some = len(names) < len(results.select("similarity"))
            whose = f" ({', '.join(names)})" if only_some else ""
            notes.append(f"{words} the threshold is accepted{whose}.")
    cosine = distinct(results.select("by_cosine"), "algorithm")
    if any(not results.figure("similarity", algorithm=name) for name in cosine):
        notes.append("The distance between embeddings is 1 less their cosine.")
    return notes


def _notes(results: Results) -> list[str]:
    notes = []
    if not results.figure("people_known"):
        notes.append(
            "The subjects are not stated, so the intervals are too narrow if anybody appears more "
            "often than the scores show. Findings need scores with names, and their subjects."
        )
    own = {LISTED, *distinct(results.select("compared"), "set")}  # Nobody expects folds there.
    lists = [name for name in distinct(results.select("pairs"), "set") if name not in own]
    if foldless := [name for name in lists if not results.select("accuracy", set=name)]:
        notes.append(f"There is no accuracy for {', '.join(foldless)}, which has no folds.")
    # Of a sparse list of pairs, nobody expects a search.
    if partial := [row for row in results.select("compared") if 0.1 <= row.number < 1]:
        notes.append(
            f"Only some pairs were compared ({partial[0].count:,} of "
            f"{partial[0].of:,} in {partial[0].set}), so there is no open-set search."
        )
    if unshared := [
        f"{r.value:,} of {r.algorithm}" for r in results.select("images_left_out") if r.value
    ]:
        notes.append(f"Images that are left out, since not all have them: {', '.join(unshared)}.")
    if results.figure("distractors"):
        notes.append("The distractors take no part: their distances are not stored.")
    unmated = (row.set for row in results.select("unmated") if row.value)
    if few := [
        name for name in unmated if not results.select("fpir", "fpir_at_threshold", set=name)
    ]:
        notes.append(f"Too few probes of {few[0]} lack a mate for any of the default FPIRs.")
    return notes
