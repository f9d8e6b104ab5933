"""What csu-crossval prints."""

from csueval.core.errors import counted
from csueval.core.results import Results
from csueval.report.caveats import caveats
from csueval.report.table import Sheet, Table, number


def crossval_sheet(results: Results) -> Sheet:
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
    rows = [
        [row.algorithm, number(row.value), number(figure("std", algorithm=row.algorithm))]
        for row in results.select("mean")
    ]
    table = Table("cross-validation", title, ["algorithm", "mean", "std"], rows, notes=notes)
    return Sheet([table], caveats=caveats(results))
