"""Other people's published results, as a table of algorithms by benchmarks."""

from pathlib import Path

from csueval.core.errors import InputError
from csueval.core.results import Published, PublishedValue
from csueval.core.spreadsheet import from_spreadsheet
from csueval.formats.text.roles import Roles
from csueval.formats.text.tables import MISSING, TextTable, number

_ROLES = Roles({"algorithm": "method model system"}, [["algorithm"]])
_BLANK = {*MISSING, "", "-", "--", "---", "–", "—"}


def read_published(path: Path) -> Published:
    table = TextTable(path)
    found = _ROLES.find(table)
    if not (found and found.layout.header and (rows := found.rows(table))):
        raise InputError(
            f"{path} needs a header with algorithm and the table's columns, and a row for each "
            "published algorithm. Add them."
        )
    names, values = found.filled(rows, "algorithm", path), []
    for position, heading in enumerate(found.layout.header.cells[: found.layout.width]):
        for name, row in zip(names, rows) if position != found.positions["algorithm"] else ():
            if (cell := from_spreadsheet(row.cells[position])).lower() in _BLANK:
                continue
            digits = cell.removesuffix("%").strip()
            if (value := number(digits)) is None or not 0 <= value < float("inf"):
                raise InputError(
                    f"{path}, line {row.line}: '{cell[:40]}' is no result. Write it as 91.25% or "
                    "0.9125, leave it empty, or delete its column."
                )
            decimals = len(digits.replace(",", ".").partition(".")[2])
            if decimals > 7:  # A program wrote it, with its rounding errors.
                decimals = len(f"{value:.7f}".rstrip("0").partition(".")[2])
            if percent := "%" in cell + heading:
                value, decimals = value / 100, decimals + 2
            values.append(PublishedValue(name, heading, value, decimals, percent, row.line))
    filled = {each.line for each in values}
    if bare := [row.line for row in rows if row.line not in filled]:
        raise InputError(
            f"{path}, line {bare[0]}: this row has no result. Fill it in, or delete it."
        )
    return Published(str(path), names, values)
