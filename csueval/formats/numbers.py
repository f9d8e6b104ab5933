"""Columns of scores in text files."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from csueval.core.arrays import Array
from csueval.core.errors import InputError

MISSING = ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"]


def is_score(cell: str) -> bool:
    """Whether a cell could be a score that is present."""
    try:
        float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return False
    return "_" not in cell


def is_word(cell: str) -> bool:
    """Whether a cell is neither a score nor a way to say that one is missing."""
    return not is_score(cell) and cell.lower() not in MISSING


def parse_scores(cells: pl.Series, line_of: Callable[[int], int], path: Path) -> Array:
    """Floats, with NaN for what is missing. The decimal mark may be a comma, if it is so
    throughout."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() > cells.null_count():
        cells = cells.fill_null("").str.strip_chars().str.replace("−", "-", literal=True)
        commas = cells.str.contains(",", literal=True)
        grouped = cells.str.contains(r"^[+-]?[1-9]\d{0,2}(,\d{3})+$")
        if commas.any() and (
            cells.str.contains(".", literal=True).any() or (commas == grouped).all()
        ):
            first = commas.arg_true()[0]
            raise InputError(
                f"{path}, line {line_of(first)}: the comma in '{cells[first]}' could mark decimals "
                "or thousands. Save the numbers with a decimal point and no grouping."
            )
        values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        bad = values.is_null() & ~cells.str.to_lowercase().is_in(MISSING)
        if bad.any():
            first = bad.arg_true()[0]
            raise InputError(
                f"{path}, line {line_of(first)}: '{cells[first][:40]}' is not a number. Correct "
                f"it, "
                "or write nan for a comparison that was not made."
            )
    return values.fill_null(float("nan")).to_numpy()


def refuse_cut_number(text: str, cells: pl.Series, path: Path) -> None:
    """A last line without an end is common. One whose number is shorter than all others was cut."""
    lengths = cells.fill_null("").str.len_bytes()
    if (
        len(cells) > 8
        and not text[-1].isspace()
        and text.endswith(cells[-1] or "")
        and (lengths[:-1] > lengths[-1]).all()
    ):
        raise truncated(path)


def truncated(path: Path) -> InputError:
    return InputError(
        f"{path} looks truncated: its last line breaks off. Copy it again, or end it with a "
        "newline if it is whole."
    )
