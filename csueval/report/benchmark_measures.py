"""The tables of what csu-verify measures only for some benchmarks."""

from collections.abc import Iterator

from csueval.core.results import Results, Row, distinct, families
from csueval.report.comparisons import Marks
from csueval.report.measures import measure_name, without_own_place
from csueval.report.table import Cell, Table, by_set, interval, level, number, short, with_counts

_AT_DEV = ("fmr_at_dev", "fnmr_at_dev")


def benchmark_tables(results: Results) -> list[Table]:
    marks, bounds = Marks(results), f"{level(results)} interval"
    kinds = (_accuracy, _at_dev, _others)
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


def _at_dev(results: Results, marks: Marks, bounds: str) -> Iterator[Table]:
    """The table is wide, so an only target goes in the title."""
    targets = list(dict.fromkeys(map(_set_at, results.select("hter"))))
    several = len(targets) > 1

    def cells(row: Row) -> list[Cell | str]:
        rates = (with_counts(beside(results, row, m), ".3g") for m in _AT_DEV)
        figure = marks.figure(row, number(row.value, ".4f"))
        return [
            marks.name(row.algorithm),
            *([_set_at(row)] if several else []),
            number(row.threshold, ".7g"),
            *rates,
            figure,
            interval(row, ".4f"),
        ]

    if rows := [(row.set, cells(row)) for row in results.select("hter")]:
        labels = ["algorithm", "set at"] if several else ["algorithm"]
        headings = [*labels, "threshold", "FMR", "FNMR", "HTER", bounds]
        title = "At the development set's threshold" + ("" if several else f" for its {targets[0]}")
        yield by_set("hter", title, headings, rows, len(labels))


def deployed_table(results: Results) -> Table:
    """What each system would do at its development set's threshold, in brief."""
    marks, rows = Marks(results), list[tuple[str, list[Cell | str]]]()
    for row in results.select("hter"):
        errors = (_percent(beside(results, row, m)) for m in _AT_DEV)
        hter = marks.figure(row, _percent(row))
        rows.append((row.set, [marks.name(row.algorithm), _set_at(row), *errors, hter]))
    title = "Errors at the development set's threshold, in percent"
    return by_set("deployed", title, ["system", "set at", "FMR", "FNMR", "HTER"], rows, 2)


def _percent(row: Row) -> str:
    """To three digits, since an FMR is often a thousand times smaller than its FNMR."""
    return f"{100 * row.number:#.3g}".removesuffix(".")


def _set_at(row: Row) -> str:
    return f"FMR {short(row.at)}" if row.at else "EER"


def _others(results: Results, marks: Marks, bounds: str) -> Iterator[Table]:
    """One for each further measure and target."""

    def cells(row: Row) -> list[Cell | str]:
        figure = marks.figure(row, number(row.value, ".4f"))
        return [marks.name(row.algorithm), figure, interval(row, ".4f")]

    for rows in families(results.select(*without_own_place("accuracy", "hter")), "measure", "at"):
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
