"""Long text tables, with one comparison a line."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.spreadsheet import from_spreadsheet
from csueval.formats.numbers import parse_scores, refuse_cut_number


@dataclass(frozen=True)
class Columns:
    """A column of text for each role, the column ``line``, and the scores."""

    path: Path
    frame: pl.DataFrame
    scores: Array
    ends_midline: bool

    def labels(self, role: str) -> tuple[list[str], Array]:
        """A column's different labels, in order of appearance, and each row's number among them."""
        column = self.frame[role]
        different = column.unique(maintain_order=True)
        if different.has_nulls() or "" in different:
            line = self.frame.filter(column.fill_null("") == "")["line"][0]
            raise InputError(
                f"{self.path}, line {line}: the {role.replace('_', ' ')} is empty. Fill it in."
            )
        numbers = column.cast(pl.Enum(different)).to_physical().to_numpy()
        return [from_spreadsheet(label) for label in different], numbers.astype("int64")

    def only(self, chosen: pl.Series) -> "Columns":
        return Columns(
            self.path, self.frame.filter(chosen), self.scores[chosen.to_numpy()], self.ends_midline
        )


def read_columns(
    text: str, path: Path, separator: str, skipped: int, width: int, roles: Mapping[str, int]
) -> Columns:
    """Read the lines after the first `skipped`. `roles` gives the position of each wanted
    column."""
    body = [*text.split("\n", skipped), ""][skipped]
    if separator == " " and (
        body[:1] == " " or any(gap in body for gap in ("\t", "  ", "\n ", " \n"))
    ):
        body = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", body))
    # Our own header has a spare column, which catches lines with too many cells.
    header = separator.join(map(str, range(width + 1))) + "\n"
    try:
        frame = pl.read_csv(
            (header + body).encode(),
            separator=separator,
            quote_char=None if separator == " " else '"',
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        raise InputError(
            f"{path} has a quote that is not closed, or is truncated. Check it."
        ) from None
    frame = frame.select(pl.all().str.strip_chars()).with_row_index("line", skipped + 1)
    empty = pl.all_horizontal(pl.exclude("line").fill_null("") == "")
    comment = pl.col("0").fill_null("").str.contains("^#( |$)")
    frame = frame.filter(~empty & ~comment)
    if frame.is_empty():
        raise InputError(f"{path} holds no scores.")
    misshapen = pl.col(str(width)).fill_null("") != ""
    if separator == " ":
        misshapen |= pl.col(str(width - 1)).is_null()
    if len(bad := frame.filter(misshapen)):
        raise InputError(
            f"{path}, line {bad['line'][0]}: this line does not have {width} cells like the "
            "others. The file is truncated, or the line needs correcting."
        )
    frame = frame.select(
        "line", **{role: pl.col(str(position)) for role, position in roles.items()}
    )
    scores = parse_scores(frame["score"], lambda row: frame["line"][row], path)
    refuse_cut_number(text, frame["score"], path)
    return Columns(path, frame.drop("score"), scores, not text[-1].isspace())
