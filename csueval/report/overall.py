"""The table of the mean over the sets, beside each set's own value."""

from collections.abc import Iterator

from csueval.core.headlines import headlines, in_tar
from csueval.core.results import MEAN, PERMUTED, Results, families
from csueval.report.columns import Column, Marks
from csueval.report.measures import measure_name
from csueval.report.numbers import notation, with_intervals
from csueval.report.table import Table


def mean_tables(results: Results) -> Iterator[Table]:
    """One for each main measure."""
    marks, tar = Marks(results), in_tar(results)
    for number, (measure, at) in enumerate(headlines(results, MEAN) if results.averaged else ()):
        rows = [row for row in results.select(measure, at=at) if row.set != PERMUTED]
        written, spreads = notation(results, rows[0]), results.select(f"{measure}_std", at=at)
        columns = [marks.column(own, tar).headed(own[0].set) for own in families(rows, "set")]
        spread = {("", row.algorithm): written.text(row.value) for row in spreads}
        name = measure_name(rows[0], tar)
        name = name if name[1:] != name[1:].lower() else name.capitalize()
        yield marks.table(
            f"mean-{number + 1}" if number else "mean",
            f"{name}{written.unit} on each set, and its mean, {with_intervals(results)}",
            [*columns, Column("std", spread)],
            ["Each set weighs the same in the mean; std is the standard deviation over the sets."],
        )
