"""Keeping users' text from being run as a formula by a spreadsheet."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@]")


def for_spreadsheet(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def from_spreadsheet(cell: str) -> str:
    """The inverse of `for_spreadsheet`."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
