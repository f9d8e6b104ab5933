"""Reading back the tidy table of results."""

import csv
import io
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args, get_type_hints

from csueval.core.errors import InputError
from csueval.core.results import Note, Results, Row
from csueval.core.spreadsheet import from_spreadsheet
from csueval.formats.text.streams import read_text

_TEXT = {field.name for field in fields(Row) if field.type is str}
_NOTE_KINDS = get_args(get_type_hints(Note)["kind"])


def read_results(path: Path) -> Results:
    text = read_text(path)
    separator = "\t" if "\t" in text.partition("\n")[0] else ","
    table = csv.DictReader(io.StringIO(text), delimiter=separator, strict=True)
    rows, notes = [], []
    try:
        for line in table:
            if None in line or None in line.values():
                raise ValueError
            row = Row(**{field.name: _value(field.name, line[field.name]) for field in fields(Row)})
            if row.measure in _NOTE_KINDS:
                notes.append(Note(row.measure, row.group, row.algorithm))  # type: ignore[arg-type]
            elif row.measure:
                rows.append(row)
        if not rows:
            raise ValueError
    except (KeyError, ValueError, TypeError, csv.Error):
        raise InputError(
            f"{path}, line {table.line_num}: this is not a table of results as csueval writes "
            "them. Save the results again, as .tsv."
        ) from None
    return Results(rows, notes)


def _value(column: str, cell: str) -> Any:
    if column in _TEXT:
        return from_spreadsheet(cell)
    return None if cell == "" else int(cell) if cell.removeprefix("-").isdigit() else float(cell)
