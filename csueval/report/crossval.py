"""What csu-crossval prints."""

from csueval.core.errors import counted
from csueval.core.results import Results, Row
from csueval.report.caveats import caveats
from csueval.report.comparisons import Marks, comparison_tables, planning_tables
from csueval.report.findings import findings
from csueval.report.table import Cell, Sheet, Table, interval, level, number


def crossval_rate(results: Results, algorithm: str) -> Row:
    """The mean with its interval, or an empty row where results were saved without one."""
    return next(iter(results.select("rate", algorithm=algorithm)), Row())


def crossval_sheet(results: Results, view: str) -> Sheet:
    figure = results.figure
    notes = [f"{figure('images'):,} images; seed {figure('seed')}."]
    if figure("unmated"):
        notes.append(
            f"In the mean run, {figure('unmated'):g} images had no mate outside their fold. They "
            "are misses."
        )
    title = (
        f"{figure('k')}-nearest-neighbour rates over {counted(figure('runs'), 'run')} of "
        f"{figure('folds')}-fold cross-validation"
    )
    marks, rows = Marks(results), list[list[Cell | str]]()
    for row in results.select("mean"):
        rate, spread = crossval_rate(results, row.algorithm), figure("std", algorithm=row.algorithm)
        rows.append(
            [marks.name(row.algorithm), marks.figure(rate, number(row.value)), number(spread)]
        )
        rows[-1] += [interval(rate)] if rate.interval else []
    headings = ["algorithm", "mean", "std"]
    if marks.algorithms:
        headings.append(f"{level(results)} interval")
        notes.append("The std is that of the runs. The interval is for other people like these.")
    tables = [Table("cross-validation", title, headings, rows, notes=[*marks.legend, *notes])]
    tables += [
        *(comparison_tables(results) if view == "details" else ()),
        *planning_tables(results),
    ]
    return Sheet(tables, findings(results), caveats(results))
