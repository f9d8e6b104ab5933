"""Tables of covariates: a CSV by image or by subject, or CSU's facecovariates.cov."""

import re
from collections.abc import Sequence
from pathlib import Path

from csueval.core.covariates import NUMBERS_AS_LEVELS, Covariates, Key
from csueval.core.errors import InputError, Option, UsageError, choose
from csueval.core.spreadsheet import from_spreadsheet
from csueval.formats.text.roles import IMAGE, SUBJECT, FoundColumns, Roles, heading_key
from csueval.formats.text.streams import content_suffix, read_text
from csueval.formats.text.tables import MISSING, TextTable, finite_number, is_word, words_by_line

_ROLES = Roles({"image": IMAGE, "subject": SUBJECT}, [["image"], ["subject"]])
_UNKNOWN = set(MISSING) - {"none"}  # which is a kind of glasses


def read_covariates(path: Path, wanted: Sequence[str], columns: str | None = None) -> Covariates:
    """The `wanted` columns, whose names may be in any letter case."""
    if content_suffix(path) == ".cov" and not columns:
        images, cells = _csu_covariates(read_text(path), path)
        keys, lines = [Key(images, by_subject=False)], list(range(2, len(images) + 2))
    else:
        keys, cells, lines = _read_table(TextTable(path), wanted, columns)
    if not wanted:
        raise UsageError(
            f"name the columns of {path} to break down by, with {Option('by')}: {', '.join(cells)}."
        )
    names = [choose(name, cells, "column") for name in wanted]
    return Covariates(keys, {n: typed_values(cells[n], n, lines, path) for n in names}, str(path))


def _read_table(
    table: TextTable, wanted: Sequence[str], columns: str | None
) -> tuple[list[Key], dict[str, list[str]], list[int]]:
    if columns and "=" not in columns:
        raise UsageError(
            f"covariates have headings, so give {Option('columns', 'subject=HEADING')}."
        )
    found = _ROLES.find(table, columns) or _with_unknown_key(table, wanted)
    if not found or not found.layout.header:
        raise InputError(
            f"{table.path} has no header with the column image or subject. Add one, or name that "
            f"column with {Option('columns', 'subject=HEADING')} or image=HEADING."
        )
    rows, headings = found.rows(table), found.layout.header.cells[: found.layout.width]
    if not rows:
        raise InputError(
            f"{table.path} has only a header. Give it a row for each image or subject."
        )
    cells = {
        name: [from_spreadsheet(row.cells[i]) for row in rows]
        for i, name in enumerate(headings)
        if name
    }
    if columns:
        keys = [
            Key(found.filled(rows, role, table.path), role == "subject")
            for role in _ROLES.renamed(columns)
        ]
    elif not found.positions:  # Words that are all different may name people, or files.
        named = (c for c in cells.values() if len(set(c)) == len(c) and all(map(is_word, c)))
        keys = [Key(column, by_subject) for column in named for by_subject in (True, False)]
    else:  # A column called name may hold files or people. The probes will show which.
        # Of those that find them all, the one with the plainest heading counts.
        columns_by_key = {heading_key(name): column for name, column in cells.items()}
        usual = {False: _ROLES.plurals("image"), True: [*_ROLES.plurals("subject"), "name"]}
        keys = [
            Key(columns_by_key[heading], by_subject)
            for by_subject, headings in usual.items()
            for heading in headings
            if heading in columns_by_key
        ]
    return keys, cells, [row.line for row in rows]


def _with_unknown_key(table: TextTable, wanted: Sequence[str]) -> FoundColumns | None:
    """A header that has a wanted column, over some column of different words."""
    headings = {heading_key(name): "" for name in wanted}
    found = Roles(headings, [[name] for name in headings]).find(table)
    columns = map(found.layout.cells, range(found.layout.width)) if found else ()
    keyed = any(len(set(c)) == len(c) and all(map(is_word, c)) for c in columns)
    return FoundColumns(found.layout, {}) if found and keyed else None


def typed_values(
    cells: list[str], name: str, lines: list[int], path: Path
) -> Sequence[str | float | None]:
    """Numbers, if they all are; else words, spelled alike whatever their case."""
    # Among codes of two capitals, NA is Namibia or North America.
    coded = any(re.fullmatch("[A-Z]{2}", cell) for cell in set(cells) - {"NA"})
    known = [None if c.lower() in _UNKNOWN and not (coded and c == "NA") else c for c in cells]
    numbers = [None if cell is None else finite_number(cell) for cell in known]
    odd = [i for i, cell in enumerate(known) if cell is not None and numbers[i] is None]
    if not odd:
        return numbers
    measured = len(set(numbers) - {None}) > NUMBERS_AS_LEVELS or len(odd) == 1
    if measured and len(odd) < len(numbers) - numbers.count(None):
        raise InputError(
            f"{path}, line {lines[odd[0]]}: '{cells[odd[0]][:40]}' is not a number, unlike the "
            f"rest of {name}. Correct it, or leave it empty if it is not known."
        )
    spelling: dict[str, str] = {}
    return [cell and spelling.setdefault(cell.casefold(), cell) for cell in known]


def _csu_covariates(text: str, path: Path) -> tuple[list[str], dict[str, list[str]]]:
    """A count, then lines of an image, its subject, two integers, and pairs of a key and a
    value."""
    lines = words_by_line(text)
    if not lines or lines[0][1] != [str(len(lines) - 1)]:
        raise InputError(
            f"{path} is truncated, or its first line is not its number of rows. Correct it."
        )
    for number, words in lines[1:]:
        if len(words) < 6 or len(words) % 2:
            raise InputError(
                f"{path}, line {number}: expected four fields, then pairs of a key and a value."
            )
    rows = [dict(zip(words[4::2], words[5::2])) for _, words in lines[1:]]
    keys = dict.fromkeys(key for row in rows for key in row)
    return [words[0] for _, words in lines[1:]], {
        key: [row.get(key, "") for row in rows] for key in keys
    }
