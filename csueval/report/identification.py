"""What csu-rank and csu-permute print."""

from dataclasses import replace

from csueval.core.errors import counted
from csueval.core.results import PERMUTED, Results, Row, distinct, families
from csueval.report import groups
from csueval.report.caveats import caveats, inputs
from csueval.report.columns import IN_TRAINING, Column, Marks
from csueval.report.comparisons import comparison_tables, planning_tables
from csueval.report.conclusion import conclusion
from csueval.report.group_sentences import group_paragraphs
from csueval.report.measures import without_own_place
from csueval.report.numbers import Notation, counts, level, notation, number, with_intervals
from csueval.report.overall import mean_tables
from csueval.report.selection import selection_tables
from csueval.report.table import Cell, Heading, Sheet, Table, by_set
from csueval.report.tested import of_one_run, tested

_FEW_ALGORITHMS = 3  # whose probabilities fit beside their rates


def identification_sheet(results: Results, view: str) -> Sheet:
    if view in ("curve", "probes"):
        tables = _curve_tables(results) if view == "curve" else probe_tables(results)
        return Sheet(tables, (), caveats(results), inputs(results), tested(results))
    details = view == "details"
    tables = [*rate_tables(results), *permutation_tables(results, aside=not details)]
    tables += selection_tables(results)
    tables += [count_table(results), *comparison_tables(results)] if details else []
    tables += [*planning_tables(results), *size_tables(results), *groups.rate_tables(results)]
    tables += groups.detail_tables(results) if details else []
    paragraphs = [*conclusion(results), *group_paragraphs(results)]
    tables = Marks(results).explained(tables)
    return Sheet(tables, paragraphs, caveats(results), inputs(results), tested(results))


def rate_tables(results: Results) -> list[Table]:
    """Of the probe sets. With one measure, each set is a column, as in FERET's papers."""
    if results.averaged:
        return list(mean_tables(results))
    rows = [row for row in results.select("rate", *without_own_place()) if row.set != PERMUTED]
    if not rows:
        return []
    marks, rank, sets = Marks(results), results.figure("rank"), families(rows, "set")
    if len(columns := marks.columns(rows)) > 1:
        return [marks.table("retrieval", f"Recognition rates {with_intervals(results)}", columns)]
    if sets[1:]:
        columns = [
            marks.column(s).headed(s[0].set, counted(of_one_run(results, s[0]), "probe"))
            for s in sets
        ]
    else:
        columns.append(Column.of("correct", rows, counts))
    title = f"Rank-{rank} recognition rate (%) {with_intervals(results)}"
    return [marks.table(f"rank-{rank}-rates", title, columns)]


def permutation_tables(results: Results, aside: bool = False) -> list[Table]:
    """CSU's figures. Many algorithms' probabilities get a table of their own, which may be an
    `aside`."""
    if not (rates := results.select("rate", set=PERMUTED)):
        return []
    marks, written = Marks(results), notation(results, rates[0])

    def of_trials(measure: str) -> Column:
        def cell(row: Row) -> Cell:
            plain = Cell(written.text(results.figure(measure, algorithm=row.algorithm)))
            return marks.marked(row, plain) if measure == "mean" else plain

        return Column.of(measure, rates, cell).headed(measure)

    bounds = f"{level(results)} CI of the mean"
    columns = [*map(of_trials, ("lower", "mean", "upper"))]
    columns.append(Column.of(bounds, rates, written.interval).headed(bounds))
    title = (
        f"CSU permutation test: rank-{results.figure('rank')} rate (%) in "
        f"{counted(results.figure('trials'), 'trial')} on "
        f"{counted(results.figure('permuted_subjects'), 'subject')}"
    )
    note = (
        "Each trial redraws every subject's probe and gallery image (seed "
        f"{results.figure('seed')}). Lower to upper: the middle 95%."
    )
    meaning = "the share of the trials in which the row was ahead, not tied. It is not a p-value"
    greater = _probabilities(marks)
    if len(greater) <= _FEW_ALGORITHMS:
        notes = [note, *([f"P(R > R(…)): {meaning}."] if greater else [])]
        return [marks.table("permutation", title, columns + greater, notes)]
    narrow = [each._replace(heading=each.heading[0][7:-1]) for each in greater]
    apart = marks.table("probabilities", f"P(R(row) > R(column)): {meaning}", narrow)
    return [marks.table("permutation", title, columns, [note]), replace(apart, aside=aside)]


def _probabilities(marks: Marks) -> list[Column]:
    if not (pairs := marks.results.comparisons("p_greater")):
        return []
    greater = {(row.algorithm, row.against): row.value for row in pairs}
    return [
        Column(
            (f"P(R > R({marks.name(b).key or b}))",),
            {("", a): number(greater.get((a, b)), ".4f") for a in marks.algorithms},
        )
        for b in marks.algorithms
    ]


def count_table(results: Results) -> Table:
    """What the tables of rates have no room for."""
    rates = [row for row in results.without_mean.select("rate") if row.set != PERMUTED]
    columns = [
        Column.of(("correct", f"at rank {own[0].at}"), own, counts) for own in families(rates, "at")
    ]
    columns.append(Column.of("ties", results.select("ties"), _ties))
    if trained := results.select("in_training"):
        columns += [
            Column.of(("subject", "in training"), trained, lambda row: str(row.seen)),
            Column.of(("image", "in training"), trained, lambda row: str(row.count)),
        ]
    return Marks(results).table("counts", "Numbers of probes", columns)


def _ties(row: Row) -> str:
    """The permutation test counts the pairs of a probe and a mate."""
    return counted(row.count or 0, "pair") if row.set == PERMUTED else str(row.count)


def size_tables(results: Results) -> list[Table]:
    return [*_smaller_galleries(results), *_fewer_distractors(results)]


def _smaller_galleries(results: Results) -> list[Table]:
    if not (rates := results.select("rate_by_gallery_size")):
        return []
    written, rank = Notation.of(rates), results.figure("rank")

    def cell(row: Row) -> Cell:
        return replace(written.cell(row), marks=IN_TRAINING if row.seen else "")

    columns = [Column.of(f"{own[0].at:,} subjects", own, cell) for own in families(rates, "at")]
    title = f"Rank-{rank} recognition rate (%) in smaller galleries, {with_intervals(results)}"
    note = (
        "Each rate is the mean over all the galleries of that size that hold the probe's subject."
    )
    return [Marks(results).table("smaller-galleries", title, columns, [note])]


def _fewer_distractors(results: Results) -> list[Table]:
    rates = results.select("rate_by_distractors")
    enrolled, written = results.figure("enrolled"), Notation.of(rates)
    rows: list[tuple[str, list[Cell | str]]] = [
        (r.set, [r.algorithm, f"{enrolled + r.at:,}", f"{r.at:,}", written.cell(r)]) for r in rates
    ]
    if not rows:
        return []
    headings = ["algorithm", "gallery", "distractors", f"rank-{results.figure('rank')} rate (%)"]
    title = f"Recognition rate by the size of the gallery, {with_intervals(results)}"
    note = "Each rate is the mean over all ways to draw that many of the distractors."
    return [by_set("gallery-size", title, headings, rows, notes=[note])]


def _curve_tables(results: Results) -> list[Table]:
    tables, percent = [], Notation("percent", 2).text
    if fixed := results.select("match_curve"):
        rows = [(r.set, [r.algorithm, str(r.at), str(r.count), percent(r.value)]) for r in fixed]
        headings: list[Heading] = ["algorithm", "rank", "correct", "rate (%)"]
        tables.append(by_set("curves", "Cumulative match characteristic (CMC)", headings, rows))
    if permuted := results.select("permutation_curve"):
        cells = [
            [r.algorithm, str(r.at), *map(percent, (r.low, r.value, r.high))] for r in permuted
        ]
        headings = ["algorithm", "rank", "lower", "mean", "upper"]
        title = "CSU permutation test: rate (%) at every rank"
        tables.append(Table("permutation-curves", title, headings, cells))
    return tables


def probe_tables(results: Results) -> list[Table]:
    found, ranks = results.select("probe_rank"), dict[tuple[str, str], list[str]]()
    for row in found:
        ranks.setdefault((row.set, row.group), []).append(f"{row.number:.10g}")
    rows = [(name, [probe, *cells]) for (name, probe), cells in ranks.items()]
    headings = ["probe", *distinct(found, "algorithm")]
    return [by_set("ranks", "The rank of each probe", headings, rows)] if rows else []
