"""Results as one table, with a row for each figure."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import fields
from operator import attrgetter

from csueval.core.results import CURVES, Note, Results, Row
from csueval.core.spreadsheet import for_spreadsheet, one_line

COLUMNS = [field.name for field in fields(Row)]
SEPARATORS = {"tsv": "\t", "csv": ","}


def tidy_rows(results: Results, curves: bool) -> list[tuple[object, ...]]:
    values = attrgetter(*COLUMNS)
    return [values(row) for row in results.rows if curves or row.measure not in CURVES]


def whole_table(results: Results, style: str) -> str:
    """With the curves, and with each note as a row whose measure is its kind."""
    return delimited(tidy_rows(with_notes(results, results.notes), curves=True), style)


def with_notes(results: Results, notes: Iterable[Note]) -> Results:
    rows = (Row(note.algorithm, measure=note.kind, group=note.text) for note in notes)
    return Results([*results.rows, *rows])


def delimited(
    rows: Iterable[Sequence[object]], style: str, headings: Sequence[str] = COLUMNS
) -> str:
    """Exact values, and an empty cell for None."""
    text = io.StringIO()
    csv.writer(text, delimiter=SEPARATORS[style], lineterminator="\n").writerows(
        [for_spreadsheet(one_line(v)) if v and isinstance(v, str) else v for v in row]
        for row in (headings, *rows)
    )
    return text.getvalue()
