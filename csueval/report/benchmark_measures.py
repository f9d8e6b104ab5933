"""The tables of what csu-verify measures only for some benchmarks."""

from collections.abc import Iterator

from csueval.core.results import Results, Row, distinct, families
from csueval.report.comparisons import Marks
from csueval.report.measures import measure_name, without_own_place
from csueval.report.table import Cell, Table, by_set, interval, level, number, short


def benchmark_tables(results: Results) -> list[Table]:
    marks, bounds = Marks(results), f"{level(results)} interval"
    kinds = (_accuracy, _others)
    return [table for kind in kinds for table in kind(results, marks, bounds)]


def beside(results: Results, row: Row, measure: str) -> Row:
    """Another figure at the same point."""
    return results.select(measure, algorithm=row.algorithm, set=row.set, at=row.at)[0]


def _accuracy(results: Results, marks: Marks, bounds: str) -> Iterator[Table]:
    def cells(row: Row) -> list[Cell | str]:
        mean, error = (beside(results, row, m).number for m in ("fold_mean", "fold_standard_error"))
        errors = f"{(row.of or 0) - (row.count or 0)}/{row.of}"
        figure = marks.figure(row, number(row.value, ".4f"))
        return [
            marks.name(row.algorithm),
            figure,
            interval(row, ".4f"),
            errors,
            f"{mean:.4f} ± {error:.4f}",
        ]

    if rows := [(row.set, cells(row)) for row in results.select("accuracy")]:
        headings = ["algorithm", "accuracy", bounds, "errors", "folds' mean ± s.e."]
        title = "Accuracy, each fold at the threshold that is best on the others"
        yield by_set("accuracy", title, headings, rows)


def _others(results: Results, marks: Marks, bounds: str) -> Iterator[Table]:
    """One for each further measure and target."""

    def cells(row: Row) -> list[Cell | str]:
        figure = marks.figure(row, number(row.value, ".4f"))
        return [marks.name(row.algorithm), figure, interval(row, ".4f")]

    for rows in families(results.select(*without_own_place("accuracy")), "measure", "at"):
        first = rows[0]
        name = "-".join([first.measure, *([short(first.at)] if first.at else [])])
        headings = ["algorithm", first.metric.name, bounds]
        yield by_set(name, measure_name(first), headings, [(row.set, cells(row)) for row in rows])


def closed_set_tables(results: Results) -> list[Table]:
    marks, rates = Marks(results), results.select("rate")
    ranks, rows = sorted(distinct(rates, "at")), list[tuple[str, list[Cell | str]]]()
    for first in (row for row in rates if row.at == 1):
        own = {r.at: r for r in results.select("rate", algorithm=first.algorithm, set=first.set)}
        cells: list[Cell | str] = [
            marks.figure(own[at], number(own[at].value, ".4f")) if at in own else "" for at in ranks
        ]
        rows.append((first.set, [marks.name(first.algorithm), *cells, str(first.of)]))
    headings = ["algorithm", *(f"rank {rank}" for rank in ranks), "probes"]
    if rows:
        return [by_set("closed-set", "Ranks of the probes that have a mate", headings, rows)]
    return []
