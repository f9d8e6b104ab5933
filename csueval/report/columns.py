"""Tables with a row for each algorithm, whose values have intervals and marks of significance."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, product
from string import ascii_lowercase
from typing import NamedTuple

from csueval.core.metric_table import METRICS
from csueval.core.results import Results, Row, as_tar, distinct, families
from csueval.report.measures import measure_heading
from csueval.report.numbers import Notation, notation
from csueval.report.table import ABSENT, Cell, Heading, Table, by_set

IN_TRAINING = "†"


class Column(NamedTuple):
    """The `cells` go by set and algorithm."""

    heading: Heading
    cells: Mapping[tuple[str, str], Cell | str]

    @classmethod
    def of(
        cls, heading: Heading, rows: Iterable[Row], cell: Callable[[Row], Cell | str]
    ) -> "Column":
        return cls(heading, {(row.set, row.algorithm): cell(row) for row in rows})

    def headed(self, *heading: str) -> "Column":
        """For a column of one set, which the heading names."""
        return Column(heading, {("", name): cell for (_, name), cell in self.cells.items()})


class Marks:
    """A key for each algorithm, the best value in bold, and the keys of those that it beats."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.algorithms = distinct(results.select(*METRICS), "algorithm")
        self.shown = any(pair.interval for pair in results.comparisons(*METRICS))
        self.lettered = len(self.algorithms) <= len(ascii_lowercase)

    def key(self, position: int) -> str:
        return ascii_lowercase[position] if self.lettered else str(position + 1)

    @property
    def legend(self) -> list[str]:
        if not self.shown:
            return []
        alpha = 1 - self.results.figure("confidence_level")
        corrected = (self.results.figure("systems_compared") or 1) > 1
        how = ["paired by subject", *["Holm-corrected"] * corrected]
        how += [f"only against {row.algorithm}" for row in self.results.select("baseline")]
        if not any(pair.finding for pair in self.results.comparisons(*METRICS)):
            return [f"No difference is significant at the {alpha:.3g} level ({', '.join(how)})."]
        how.insert(0, f"p < {alpha:.3g}")
        return [f"Letters: the rows that a value significantly beats ({', '.join(how)})."]

    def name(self, algorithm: str) -> Cell:
        return Cell(algorithm, key=self.key(self.algorithms.index(algorithm)) if self.shown else "")

    def marked(self, row: Row, cell: Cell, always_bold: bool = False) -> Cell:
        flag = IN_TRAINING if row.seen else ""
        if not (self.shown or always_bold):
            return replace(cell, marks=flag)
        alike = {"set": row.set, "at": row.at}
        own = [
            pair
            for pair in self.results.comparisons(row.measure, **alike)
            if row.algorithm in (pair.algorithm, pair.against)
        ]
        beaten = {pair.other_than(row.algorithm) for pair in own if pair.finding == row.algorithm}
        runs = []
        for is_beaten, run in groupby(enumerate(self.algorithms), lambda each: each[1] in beaten):
            keys = [self.key(position) for position, _ in run] if is_beaten else []
            runs += [f"{keys[0]}-{keys[-1]}"] if len(keys) > 3 else keys
        between = "" if self.lettered and all(len(run) == 1 for run in runs) else ","
        # A lead that rests on probes in training is none.
        unbeaten = all(pair.finding in ("", row.algorithm) for pair in own)
        leads = row.value == best(self.results.select(row.measure, **alike)).value
        bold = leads and unbeaten and bool(beaten or not row.seen)
        return replace(cell, bold=bold, marks=between.join(runs) + flag)

    def column(
        self,
        rows: Sequence[Row],
        tar: bool = False,
        written: Notation | None = None,
        always_bold: bool = False,
    ) -> Column:
        """Of one measure, at one rank or target. With `tar`, an FNMR is shown as a TAR."""
        first, style = rows[0], written or notation(self.results, rows[0])

        def cell(row: Row) -> Cell:
            shown = as_tar(row) if tar and row.measure == "fnmr" else row
            return self.marked(row, style.cell(shown), always_bold)

        return Column.of(measure_heading(first, style.unit, tar), rows, cell)

    def columns(self, rows: Iterable[Row], tar: bool = False) -> list[Column]:
        """One for each measure and target."""
        return [self.column(each, tar) for each in families(rows, "measure", "at")]

    def table(
        self, name: str, title: str, columns: Sequence[Column], notes: Sequence[str] = ()
    ) -> Table:
        present = dict.fromkeys(key for each in columns for key in each.cells)
        keys = product(dict.fromkeys(probe_set for probe_set, _ in present), self.algorithms)
        rows = [
            (key[0], [self.name(key[1]), *(each.cells.get(key, ABSENT) for each in columns)])
            for key in keys
            if key in present
        ]
        return by_set(name, title, ["algorithm", *(c.heading for c in columns)], rows, 1, notes)

    def explained(self, tables: Sequence[Table]) -> list[Table]:
        """The marks are explained once, under the first table."""
        return [replace(tables[0], notes=[*self.legend, *tables[0].notes]), *tables[1:]]


def best(rows: Sequence[Row]) -> Row:
    return max(rows, key=lambda row: row.metric.advantage(row.number))
