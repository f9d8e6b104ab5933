"""What csu-crossval prints."""

from csueval.core.errors import counted
from csueval.core.results import Results, Row
from csueval.report.caveats import caveats
from csueval.report.columns import Marks
from csueval.report.comparisons import comparison_tables, planning_tables
from csueval.report.conclusion import conclusion
from csueval.report.numbers import Notation, with_intervals
from csueval.report.table import Cell, Sheet, Table
from csueval.report.tested import tested


def crossval_rate(results: Results, algorithm: str) -> Row:
    """The mean with its interval, or an empty row where results were saved without one."""
    return next(iter(results.select("rate", algorithm=algorithm)), Row())


def crossval_sheet(results: Results, view: str) -> Sheet:
    figure, marks, rows = results.figure, Marks(results), list[list[Cell | str]]()
    written = Notation.of(results.select("rate"))
    for row in results.select("mean"):
        rate, spread = crossval_rate(results, row.algorithm), figure("std", algorithm=row.algorithm)
        mean = marks.marked(rate, Cell(written.text(row.value), written.interval(rate)))
        rows.append([marks.name(row.algorithm), mean, written.text(spread)])
    title = f"{figure('k')}-nearest-neighbour recognition rate (%)"
    title += f" {with_intervals(results)}" if marks.algorithms else ""
    notes = [
        *marks.legend,
        f"The mean and std are over {counted(figure('runs'), 'repeat')} of {figure('folds')}-fold "
        f"cross-validation (seed {figure('seed')}).",
    ]
    if figure("unmated"):
        notes.append(
            f"On average, {figure('unmated'):g} images had no mate outside their fold. They are "
            "misses."
        )
    tables = [Table("cross-validation", title, ["algorithm", "mean", "std"], rows, notes=notes)]
    tables += comparison_tables(results) if view == "details" else []
    tables += planning_tables(results)
    return Sheet(tables, conclusion(results), caveats(results), tested=tested(results))
