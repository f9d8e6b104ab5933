"""Tables of covariates: a CSV by image or by subject, or CSU's facecovariates.cov."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from csueval.core.covariates import Covariates
from csueval.core.errors import InputError, Option, UsageError, choose, some
from csueval.core.names import distinct_names
from csueval.formats.streams import content_suffix, read_text, words_by_line
from csueval.formats.table import IMAGE_COLUMN, SUBJECT_COLUMN, parse_number, parse_table


def read_covariates(path: Path, wanted: Sequence[str]) -> Covariates:
    """The `wanted` columns, whose names may be in any letter case."""
    text, by_subject = read_text(path), False
    if content_suffix(path) == ".cov":
        keys, columns = _csu_covariates(text, path)
    else:
        table = parse_table(text, {"key": IMAGE_COLUMN}, path)
        by_subject = table is None
        table = table or parse_table(text, {"key": SUBJECT_COLUMN}, path)
        if table is None:
            raise InputError(f"{path} has no header with the column image or subject. Add one.")
        keys = table.column("key")
        columns = {
            name: [row[i] for row in table.rows]
            for i, name in enumerate(table.header.headings)
            if name
        }
    if not wanted:
        raise UsageError(
            f"name the columns of {path} to break down by, with {Option('by')}: "
            f"{', '.join(columns)}."
        )
    if by_subject and (twice := [key for key, times in Counter(keys).items() if times > 1]):
        raise InputError(
            f"{path} has several rows for {some(twice)}. Keep one, or add a column called image."
        )
    names = [choose(name, columns, "column") for name in wanted]
    values = {name: _values(columns[name]) for name in names}
    return Covariates(
        keys if by_subject else distinct_names(keys, str(path)), values, str(path), by_subject
    )


def _values(cells: list[str]) -> Sequence[str | float | None]:
    """Numbers, if they all are; else words, spelled alike whatever their case."""
    known = [None if cell.lower() in ("", "na", "n/a", "nan") else cell for cell in cells]
    numbers = [None if cell is None else parse_number(cell) for cell in known]
    if numbers.count(None) == known.count(None):
        return numbers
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
