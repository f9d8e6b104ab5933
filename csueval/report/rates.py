"""What csu-rank and csu-permute print."""

from csueval.core.errors import counted
from csueval.core.results import PERMUTED, Results, Row, distinct
from csueval.report import groups
from csueval.report.caveats import caveats, inputs
from csueval.report.comparisons import Marks, comparison_tables, planning_tables
from csueval.report.findings import findings
from csueval.report.measures import has_several_measures, measure_name, without_own_place
from csueval.report.table import (
    Cell,
    Sheet,
    Table,
    by_set,
    interval,
    level,
    number,
    p_value,
    seen_text,
    with_counts,
)


def rates_sheet(results: Results, view: str) -> Sheet:
    if view in ("curve", "probes"):
        tables = _curve_tables(results) if view == "curve" else probe_tables(results)
        return Sheet(tables, (), caveats(results), inputs(results))
    tables = [*main_tables(results), *probability_tables(results, aside=view != "details")]
    if view == "details":
        tables += [count_table(results), *comparison_tables(results)]
    tables += [*planning_tables(results), *size_tables(results), *breakdown_tables(results)]
    tables += groups.summary_tables(results)
    tables += groups.ratio_tables(results) if view == "details" else []
    sentences = [*findings(results), *(each.text for each in groups.group_findings(results))]
    return Sheet(tables, sentences, caveats(results), inputs(results))


def main_tables(results: Results) -> list[Table]:
    if not has_several_measures(results):
        return [paper_table(results)]
    fixed = Results([row for row in results.rows if row.set != PERMUTED])
    permuted = Results([row for row in results.rows if row.set in ("", PERMUTED)])
    return [retrieval_table(fixed), *([paper_table(permuted)] if permuted.select("rate") else [])]


def paper_table(results: Results) -> Table:
    """A column for each probe set, then the permutation test: the layout of Ahonen et al.

    With only one of those, there is room for its counts and its interval.
    """
    marks, rates, rank = Marks(results), results.select("rate"), results.figure("rank")
    sets = distinct(rates, "set")
    alone, rows = len(sets) == 1, {name: [marks.name(name)] for name in marks.algorithms}
    for row in rates:
        if row.set == PERMUTED:
            lower, mean, upper = (
                number(results.figure(measure, algorithm=row.algorithm))
                for measure in ("lower", "mean", "upper")
            )
            rows[row.algorithm] += [Cell(lower), marks.figure(row, mean), Cell(upper)]
        else:
            rows[row.algorithm].append(
                marks.figure(row, with_counts(row) if alone else number(row.value))
            )
        rows[row.algorithm] += [Cell(interval(row))] if alone else []
    headings, notes = ["algorithm", *(name for name in sets if name != PERMUTED)], marks.legend
    if PERMUTED in sets:
        headings += ["lower", "mean", "upper"]
        notes.append(
            f"Lower to upper: the middle 95% of {counted(results.figure('trials'), 'permutation')} "
            f"(seed {results.figure('seed')}) of these {results.figure('permuted_subjects'):,} "
            "people's images."
        )
    title = f"Recognition rates at rank {rank}"
    if alone:
        headings.append(f"{level(results)} interval")
        title += ", with intervals for other people like these"
    lines, any_seen = [], any(row.seen for row in rates)
    for name, cells in rows.items():
        own = results.select("rate", algorithm=name)
        lines.append(cells + ([Cell(seen_text(own[0]))] if alone and any_seen else []))
        if not alone and any(row.seen for row in own):
            lines.append(_seen_line(own))
    headings += ["seen"] if alone and any_seen else []
    return Table(f"rank-{rank}-rates", title, headings, lines, notes=notes)


def retrieval_table(results: Results) -> Table:
    """A column for each measure, and a row for each algorithm and set."""
    marks, any_seen = Marks(results), any(row.seen for row in results.select("rate"))
    rows: list[tuple[str, list[Cell | str]]] = []
    for first in results.select("rate", at=results.figure("rank")):
        own = results.select("rate", *without_own_place(), algorithm=first.algorithm, set=first.set)
        bounded = own[-1] if own[-1].measure != "rate" else first
        cells = [marks.figure(row, number(row.value)) for row in own]
        seen = [seen_text(first)] if any_seen else []
        rows.append((first.set, [marks.name(first.algorithm), *cells, interval(bounded), *seen]))
    bounds = f"{level(results)} interval", f"of {measure_name(bounded)}"
    headings: list[str | tuple[str, str]] = [
        "algorithm",
        *map(measure_name, own),
        bounds,
        *(["seen"] if any_seen else []),
    ]
    return by_set("retrieval", "Recognition rates", headings, rows, notes=marks.legend)


def _seen_line(rates: list[Row]) -> list[Cell]:
    """Under an algorithm's rates, where a column for each set would not fit."""
    texts = ["(probes seen)"]
    for row in rates:
        texts += ["", seen_text(row), ""] if row.set == PERMUTED else [seen_text(row)]
    return list(map(Cell, texts))


def probability_tables(results: Results, aside: bool = False) -> list[Table]:
    greater = {(row.algorithm, row.against): row.value for row in results.comparisons("p_greater")}
    marks = Marks(results)
    names = marks.algorithms
    table = Table(
        "probabilities",
        "P(R(row) > R(column)): CSU's share of the trials with more hits. It is not a p-value",
        ["algorithm", *(f"({marks.name(name).key})" if marks.shown else name for name in names)],
        [[marks.name(a), *(number(greater.get((a, b)), ".4f") for b in names)] for a in names],
        aside=aside,
    )
    return [table] if greater else []


def count_table(results: Results) -> Table:
    """What the paper's table has no room for."""
    rates = results.select("rate", *without_own_place())
    named = has_several_measures(results)
    several = named or len(distinct(rates, "set")) > 1

    def cells(row: Row) -> list[str]:
        found = (
            results.select(m, algorithm=row.algorithm, set=row.set) for m in ("ties", "in_training")
        )
        hits = (
            ["" if row.count is None else f"{row.count}/{row.of}", interval(row)] if several else []
        )
        counts = (str(rows[0].count) if rows else "" for rows in found)
        return [row.algorithm, *([measure_name(row)] if named else []), *hits, *counts]

    hits = ["hits", f"{level(results)} interval"] if several else []
    title = "Counts, and intervals for other people like these" if several else "Counts"
    headings = ["algorithm", *(["measure"] if named else []), *hits, "ties", "trained on"]
    return by_set("counts", title, headings, [(row.set, cells(row)) for row in rates], 1 + named)


def size_tables(results: Results) -> list[Table]:
    enrolled = results.figure("enrolled")
    rows = [
        (r.set, [r.algorithm, str(enrolled + r.at), str(r.at), number(r.value), interval(r)])
        for r in results.select("rate_by_distractors")
    ]
    headings = ["algorithm", "gallery", "distractors", "rate", f"{level(results)} interval"]
    title = "Recognition rates against the size of the gallery"
    note = "Each rate is the mean over all ways to draw that many of the distractors."
    return [by_set("gallery-size", title, headings, rows, notes=[note])] if rows else []


def breakdown_tables(results: Results) -> list[Table]:
    first, bounds, tables = ["algorithm", "covariate", "level"], f"{level(results)} interval", []
    if rates := results.select("group_rate"):
        rows = [
            (r.set, [r.algorithm, r.covariate, r.group, with_counts(r), interval(r), str(r.people)])
            for r in rates
        ]
        title = f"Recognition rates at rank {results.figure('rank')}, by covariate of the probe"
        tables.append(by_set("breakdown", title, [*first, "rate", bounds, "people"], rows, 3))
    if effects := results.comparisons("odds_ratio"):
        rows = [
            (
                e.set,
                [
                    e.algorithm,
                    e.covariate,
                    e.group,
                    e.against,
                    number(e.value, ".2f"),
                    interval(e, ".2f"),
                    p_value(e.p),
                ],
            )
            for e in effects
        ]
        notes = [
            "Each covariate is adjusted for the others. The p-values are not corrected for their "
            "number, and an association is not a cause."
        ]
        if any(effect.value is None for effect in effects):
            notes.append(
                "A row is empty where a level has only hits or only misses, has fewer than 10 "
                "people, or cannot be told from another covariate."
            )
        headings = [*first, "against", "odds ratio", bounds, "p"]
        title = "Logistic regression of hits, clustered by subject"
        tables.append(by_set("regression", title, headings, rows, 4, notes))
    return tables


def _curve_tables(results: Results) -> list[Table]:
    tables = []
    if fixed := results.select("match_curve"):
        rows = [(r.set, [r.algorithm, str(r.at), str(r.count), number(r.value)]) for r in fixed]
        headings = ["algorithm", "rank", "hits", "rate"]
        tables.append(by_set("curves", "Cumulative match curves", headings, rows))
    if permuted := results.select("permutation_curve"):
        cells = [[r.algorithm, str(r.at), *map(number, (r.low, r.value, r.high))] for r in permuted]
        headings = ["algorithm", "rank", "lower", "mean", "upper"]
        tables.append(
            Table("permutation-curves", "Permutation test at every rank", headings, cells)
        )
    return tables


def probe_tables(results: Results) -> list[Table]:
    found, ranks = results.select("probe_rank"), dict[tuple[str, str], list[str]]()
    for row in found:
        ranks.setdefault((row.set, row.group), []).append(f"{row.number:.10g}")
    rows = [(name, [probe, *cells]) for (name, probe), cells in ranks.items()]
    headings = ["probe", *distinct(found, "algorithm")]
    return [by_set("ranks", "The rank of each probe", headings, rows)] if rows else []
