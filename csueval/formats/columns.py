"""The columns of a table of any length, as arrays. Its text is never held whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from pathlib import Path

import numpy as np
import polars as pl

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.spreadsheet import from_spreadsheet
from csueval.core.workers import read_ahead
from csueval.formats.scores.arrays import strings
from csueval.formats.tables import (
    MISSING,
    Layout,
    Table,
    fitted,
    may_group_thousands,
    refuse_summary,
    rows_in,
)


@dataclass(frozen=True)
class Texts:
    """A column's `different` cells in order of appearance, and each row's number among them."""

    different: list[str]
    codes: Array

    @classmethod
    def of(cls, values: Array) -> "Texts":
        different, first, codes = np.unique(values, return_index=True, return_inverse=True)
        order = np.argsort(first)
        return cls(strings(different[order]), np.argsort(order)[codes])

    def __getitem__(self, rows: Array) -> "Texts":
        used = Texts.of(self.codes[rows])
        return Texts([self.different[int(code)] for code in used.different], used.codes)

    def each(self) -> list[str]:
        return [self.different[code] for code in self.codes.tolist()]


@dataclass(frozen=True)
class Columns:
    """The `texts` by position, a row of `numbers` for each row, and the number of its line."""

    path: Path
    texts: Mapping[int, Texts]
    numbers: Array
    lines: Array
    ends_midline: bool = False

    def filled(self, position: int, role: str) -> Texts:
        texts = self.texts[position]
        if "" in texts.different:
            line = self.lines[np.argmax(texts.codes == texts.different.index(""))]
            raise InputError(
                f"{self.path}, line {line}: the {role.replace('_', ' ')} is empty. Fill it in."
            )
        return texts


def read_columns(
    table: Table, layout: Layout, texts: Sequence[int], numeric: Sequence[int]
) -> Columns:
    """A number that is missing is NaN."""
    width, parser = layout.width, _Numbers(table.path)
    seen: dict[int, dict[str, int]] = {position: {} for position in texts}
    codes: dict[int, list[Array]] = {position: [] for position in texts}
    numbers, lines, block = [], [], "\n"
    split = partial(_split, layout=layout, needed=max([*texts, *numeric]) + 1, path=table.path)
    pieces = read_ahead(starmap(split, read_ahead(table.blocks(layout))))
    for block, cells, their_lines in pieces:
        if not len(their_lines):
            continue
        for position, known in seen.items():
            column = cells.gather_every(width, position)
            different = column.unique(maintain_order=True)
            renumbered = np.array(
                [known.setdefault(c, len(known)) for c in different.to_list()], np.int32
            )
            codes[position].append(
                renumbered[column.cast(pl.Enum(different)).to_physical().to_numpy()]
            )
        places = np.arange(len(their_lines))[:, None] * width + np.array(numeric, np.intp)
        wanted = cells.gather(places.ravel())
        numbers.append(parser.parse(wanted, their_lines).reshape(places.shape))
        lines.append(their_lines)
        last_start = cells[-width]
        if not block[-1].isspace():
            parser.refuse_cut_number(block, wanted)
    if not lines:
        raise InputError(f"{table.path} holds no numbers. Check its separator and its header.")
    parser.require_clear_commas()
    refuse_summary(last_start, lines[-1][-1], table.path)
    found = {p: Texts(list(map(from_spreadsheet, seen[p])), _joined(codes[p])) for p in texts}
    return Columns(table.path, found, _joined(numbers), _joined(lines), not block[-1].isspace())


def _joined(parts: list[Array]) -> Array:
    """Each part is let go as it is copied, so that the whole is never held twice."""
    whole = np.empty((end := sum(map(len, parts)), *parts[0].shape[1:]), parts[0].dtype)
    while parts:
        whole[end - len(parts[-1]) : end] = parts[-1]
        end -= len(parts.pop())
    return whole


def _split(
    first_line: int, block: str, layout: Layout, needed: int, path: Path
) -> tuple[str, pl.Series, Array]:
    """The block, all its cells in a row, and the line of each row."""
    if (cells := _plain_cells(block, layout)) is not None:
        return block, cells, first_line + np.arange(len(cells) // layout.width, dtype=np.uint32)
    rows = list(fitted(rows_in(block, first_line, layout, path), layout, needed, path))
    cells = pl.Series([cell for row in rows for cell in row.cells], dtype=pl.String)
    return block, cells, np.array([row.line for row in rows], np.uint32)


def _plain_cells(block: str, layout: Layout) -> pl.Series | None:
    """Several times as fast, where each line is a whole row and quotes hold nothing special."""
    if layout.separator == " " and "\t" in block:
        return None
    lines = pl.Series([block.removesuffix("\n")]).str.split("\n").explode()
    rows = lines.str.split(layout.separator)
    if (rows.list.len() != layout.width).any() or lines.str.contains(r'^[\s",;|]*(#|$)').any():
        return None
    cells = rows.explode()
    if not block.isascii() or any(gap in block for gap in " \t" if gap != layout.separator):
        cells = cells.str.strip_chars()
    if layout.separator == " " and (cells == "").any():
        return None
    if '"' in block:
        if cells.str.contains(r'^"([^"]*$|.*".)').any():
            return None
        inner = cells.str.strip_chars('"').str.strip_chars()
        cells = inner.zip_with(cells.str.starts_with('"'), cells)
    last = cells.gather_every(layout.width, layout.width - 1)
    return (
        None if layout.header and (last == layout.header.cells[layout.width - 1]).any() else cells
    )


class _Numbers:
    """The decimal mark may be a comma, if it is so throughout and cannot group thousands."""

    def __init__(self, path: Path) -> None:
        self.path, self.first_comma = path, ""
        self.has_point = self.has_decimal_comma = False

    def parse(self, cells: pl.Series, lines: Array) -> Array:
        def place(chosen: pl.Series) -> str:
            first = chosen.arg_true()[0]
            return f"line {lines[first * len(lines) // len(cells)]}: '{cells[first][:40]}'"

        values = cells.cast(pl.Float64, strict=False)
        self.has_point = self.has_point or cells.str.contains(".", literal=True).any()
        if values.has_nulls():
            plain = cells.str.replace_many([",", "−"], [".", "-"])
            values = plain.cast(pl.Float64, strict=False)
            if (odd := values.is_null() & ~cells.str.to_lowercase().is_in(MISSING)).any():
                raise InputError(
                    f"{self.path}, {place(odd)} is not a number. Correct it, or write nan if it "
                    "is missing."
                )
            if (commas := cells.str.contains(",", literal=True)).any():
                self.first_comma = self.first_comma or place(commas)
                self.has_decimal_comma |= not all(map(may_group_thousands, cells.filter(commas)))
        return values.fill_null(float("nan")).to_numpy().copy()

    def require_clear_commas(self) -> None:
        if self.first_comma and (self.has_point or not self.has_decimal_comma):
            raise InputError(
                f"{self.path}, {self.first_comma} has a comma that could mark decimals or "
                "thousands. Save the numbers with a decimal point and no grouping."
            )

    def refuse_cut_number(self, block: str, cells: pl.Series) -> None:
        """A last line without an end is common. One whose number is the shortest of all was cut."""
        lengths = cells.str.len_bytes()
        if len(cells) > 8 and block.endswith(cells[-1]) and (lengths[:-1] > lengths[-1]).all():
            raise truncated(self.path)


def truncated(path: Path) -> InputError:
    return InputError(
        f"{path} looks truncated: its last line breaks off. Copy it again, or end it with a "
        "newline if it is whole."
    )
