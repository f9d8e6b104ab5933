"""Small tables with named columns, as spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from csueval.core.errors import InputError
from csueval.core.spreadsheet import for_spreadsheet, from_spreadsheet

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
IMAGE_COLUMN = ("image", "file", "filename", "file_name", "image_name", "path", "name")
SUBJECT_COLUMN = ("subject", "subject_id", "person", "person_id", "identity", "label", "class")


def column_key(heading: str) -> str:
    """``Left X`` and ``left-x`` both head the column ``left_x``."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def split_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def join_line(cells: Sequence[str], separator: str) -> str:
    """The inverse of `split_line`, for names."""
    if bad := [
        cell for cell in cells if cell != cell.strip() or re.search(r"[\0\r\n]|^#( |$)", cell)
    ]:
        raise InputError(f"a text table cannot hold the name {bad[0]!r}. Rename it, or write .h5.")
    escaped = map(for_spreadsheet, cells)
    if separator != " ":
        escaped = map(_quoted, escaped)
    return separator.join(escaped)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if re.search(f'["{SEPARATORS}]', cell) else cell


@dataclass(frozen=True)
class Header:
    """`line` counts from 0, and `positions` says where each wanted column is."""

    line: int
    separator: str
    headings: list[str]
    positions: dict[str, int]


def find_header(text: str, wanted: Mapping[str, Sequence[str]], path: Path) -> Header | None:
    """The first line that has each wanted column, under the first of its names that occurs."""
    for number, line in enumerate(text[: 1 << 20].split("\n")[:HEADER_WITHIN]):
        for separator in SEPARATORS + " ":
            headings = split_line(line, separator)
            keys = [column_key(heading) for heading in headings]
            found = {role: [n for n in names if n in keys] for role, names in wanted.items()}
            if not all(found.values()) or (separator == " " and line.lstrip().startswith("#")):
                continue
            if twice := [names[0] for names in found.values() if keys.count(names[0]) > 1]:
                raise InputError(
                    f"{path}, line {number + 1}: two columns are called {twice[0]}. Rename one."
                )
            positions = {role: keys.index(names[0]) for role, names in found.items()}
            return Header(number, separator, headings, positions)
    return None


@dataclass(frozen=True)
class TextTable:
    """The cells under a header, with the number of each row's line."""

    path: Path
    header: Header
    lines: list[int]
    rows: list[list[str]]

    def column(self, role: str) -> list[str]:
        """A wanted column, in which no cell may be empty."""
        position = self.header.positions[role]
        cells = [from_spreadsheet(row[position]) for row in self.rows]
        if "" in cells:
            raise InputError(
                f"{self.path}, line {self.lines[cells.index('')]}: the column "
                f"{self.header.headings[position]} is empty. Fill it in, or delete the line."
            )
        return cells


def parse_table(text: str, wanted: Mapping[str, Sequence[str]], path: Path) -> TextTable | None:
    """The table in `text`, or None if no header has the wanted columns."""
    header = find_header(text, wanted, path)
    if header is None:
        return None
    width = len(header.headings)
    lines, rows = [], []
    for number, cells in _records(text, header, path):
        if (
            not any(cells)
            or cells == header.headings
            or (cells[0][:1] == "#" and not any(cells[1:]))
        ):
            continue
        if any(cells[width:]):
            raise InputError(
                f"{path}, line {number}: there are {len(cells)} cells under {width} headings. "
                "Put quotes round a cell that holds the separator."
            )
        lines.append(number)
        rows.append(cells[:width] + [""] * (width - len(cells)))
    return TextTable(path, header, lines, rows)


def _records(text: str, header: Header, path: Path) -> list[tuple[int, list[str]]]:
    body = [*text.split("\n", header.line + 1), ""][header.line + 1]
    if header.separator == " ":
        return list(enumerate(map(str.split, body.split("\n")), header.line + 2))
    reader = csv.reader(io.StringIO(body), delimiter=header.separator, skipinitialspace=True)
    records = []
    first_line = header.line + 2
    try:
        for row in reader:
            records.append((first_line, [cell.strip() for cell in row]))
            first_line = header.line + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {first_line}: {error}. Check its quotes.") from None
    return records


def parse_number(cell: str) -> float | None:
    """A finite number, with a decimal point or comma; None for anything else.

    ``1,234`` is None too, since its comma might group thousands.
    """
    if "_" in cell or re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell):
        return None
    try:
        number = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
