"""The columns of a table of any length, as arrays. Its text is never held whole."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, filterfalse, starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from csueval.core.arrays import Array
from csueval.core.containers import strings
from csueval.core.errors import InputError
from csueval.core.spreadsheet import from_spreadsheet
from csueval.core.workers import read_ahead
from csueval.formats.text.tables import (
    MISSING,
    Layout,
    TextTable,
    fitted,
    may_group_thousands,
    refuse_summary,
    rows_in,
)

_WAITING_CELLS = 600_000
_LARGEST_NAME = 1 << 24  # of the whole numbers that are looked up in an array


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
    table: TextTable,
    layout: Layout,
    texts: Sequence[int],
    numeric: Sequence[int],
    *,
    narrow: bool = False,
) -> Columns:
    """A number that is missing is NaN.

    A table of texts alone can be read `narrow`: faster, and with codes of as few bytes as will do.
    """
    parser, numberings = _Numbers(table.path), {position: _Numbering(narrow) for position in texts}
    numbers, lines, last = list[Array](), list[Array](), None
    for piece in _pieces(table, layout, texts, numeric, narrow):
        if len(piece.lines):
            for position, numbering in numberings.items():
                numbering.add(piece.texts[str(position)])
            numbers.append(
                parser.parse(piece.numbers, piece.lines).reshape(len(piece.lines), len(numeric))
            )
            lines.append((last := piece).lines)
    if not last:
        raise InputError(f"{table.path} holds no numbers. Check its separator and its header.")
    if ends_midline := not piece.ending[-1].isspace():
        parser.refuse_cut_number(last.ending, last.numbers)
    parser.require_clear_commas()
    refuse_summary(last.last_start, last.lines[-1], table.path)
    found = {position: numbering.texts() for position, numbering in numberings.items()}
    return Columns(table.path, found, _joined(numbers), _joined(lines), ends_midline)


class _Piece(NamedTuple):
    """Some rows: a frame of their `texts` by position, and their `numbers` row after row.

    `last_start` is the first cell of the last row, and `ending` the end of their text.
    """

    texts: pl.DataFrame
    numbers: pl.Series
    lines: Array
    last_start: str = ""
    ending: str = "\n"


def _pieces(
    table: TextTable, layout: Layout, texts: Sequence[int], numeric: Sequence[int], narrow: bool
) -> Iterator[_Piece]:
    """Here every table becomes frames. The caller's own frame is one already."""
    path, held, top = table.path, table.held, layout.sample[0].line if layout.sample else 0
    if held and (frame := held.frame) is not None:
        numbers = frame.select(map(str, numeric))
        whole = (top, layout.width) == (1 + bool(held.headings), frame.width)
        whole = whole and not any(frame.dtypes[i].is_nested() for i in texts)
        if whole and all(kind.is_numeric() for kind in numbers.dtypes):
            cells = frame.select(
                pl.col(str(i)).cast(pl.String).fill_null("").str.strip_chars() for i in texts
            )
            flat = pl.Series(numbers.cast(pl.Float64).to_numpy().ravel(), dtype=pl.Float64)
            return iter([_Piece(cells, flat, top + np.arange(frame.height), str(frame[-1, 0]))])

    def split(first_line: int, block: str) -> _Piece:
        if narrow and (frame := _whole_numbers(block, layout)) is not None:
            lines = first_line + np.arange(frame.height, dtype=np.uint32)
            return _Piece(frame, pl.Series(dtype=pl.Float64), lines)
        if (cells := _plain_cells(block, layout)) is not None:
            lines = first_line + np.arange(len(cells) // layout.width, dtype=np.uint32)
        else:
            rows = rows_in(block, first_line, layout, path)
            kept = list(fitted(rows, layout, max([*texts, *numeric]) + 1, path))
            cells = pl.Series([cell for row in kept for cell in row.cells], dtype=pl.String)
            lines = np.array([row.line for row in kept], np.uint32)
        frame = pl.DataFrame({str(i): cells.gather_every(layout.width, i) for i in texts})
        places = np.arange(len(lines))[:, None] * layout.width + np.array(numeric, np.intp)
        start = cells[-layout.width] if len(cells) else ""
        return _Piece(frame, cells.gather(places.ravel()), lines, start, block[-100:])

    return read_ahead(starmap(split, read_ahead(table.blocks(layout))))


class _Numbering:
    """Gives a column's different cells their numbers, in order of appearance."""

    def __init__(self, narrow: bool) -> None:
        self.narrow, self.known, self.parts = narrow, dict[str, int](), list[Array]()
        self.waiting = list[pl.Series]()  # Each cell is looked up once for many blocks.
        self.of_number = np.zeros(0, np.int32)  # each code plus one, so that 0 is none yet

    def _numbers(self, cells: list[str]) -> Array:
        """Of different cells."""
        self.known.update(
            zip(list(filterfalse(self.known.__contains__, cells)), count(len(self.known)))
        )
        if len(self.known) == len(cells) and not self.parts:
            return np.arange(len(cells), dtype=np.int32)
        return np.fromiter(map(self.known.__getitem__, cells), np.int32, len(cells))

    def _keep(self, codes: Array) -> None:
        self.parts.append(
            codes.astype(np.min_scalar_type(len(self.known))) if self.narrow else codes
        )

    def add(self, column: pl.Series) -> None:
        if column.dtype == pl.Int64:
            self._add_waiting()
            return self._add_numbers(column.to_numpy())
        self.waiting.append(column)
        if sum(map(len, self.waiting)) >= _WAITING_CELLS:
            self._add_waiting()

    def _add_waiting(self) -> None:
        if self.waiting:
            column, self.waiting = pl.concat(self.waiting), []
            rows = column.to_frame("cell").with_row_index()
            firsts = rows.select(pl.col("index").first().over("cell")).to_series().to_numpy()
            new = np.flatnonzero(firsts == np.arange(len(firsts)))
            numbers = np.empty(len(firsts), np.int32)
            numbers[new] = self._numbers(column.gather(new).to_list())
            self._keep(numbers[firsts])

    def _add_numbers(self, column: Array) -> None:
        if not len(self.of_number):  # Its last entry is for -1.
            self.of_number = np.zeros(_LARGEST_NAME + 2, np.int32)
        if not (codes := self.of_number[column]).all():
            runs = column[(codes == 0) & np.append(True, column[1:] != column[:-1])]
            new = list(dict.fromkeys(runs.tolist()))
            self.of_number[new] = 1 + self._numbers(list(map(str, new)))
            codes = self.of_number[column]
        self._keep(codes - 1)

    def texts(self) -> Texts:
        self._add_waiting()
        return Texts(list(map(from_spreadsheet, self.known)), _joined(self.parts))


def _joined(parts: list[Array]) -> Array:
    """Each part is let go as it is copied, so that the whole is never held twice."""
    whole = np.empty((end := sum(map(len, parts)), *parts[0].shape[1:]), parts[-1].dtype)
    while parts:
        whole[end - len(parts[-1]) : end] = parts[-1]
        end -= len(parts.pop())
    return whole


def _whole_numbers(block: str, layout: Layout) -> pl.DataFrame | None:
    """Fastest of all, where each cell is a whole number, spelled in the shortest way."""
    if (text := block.encode()).translate(None, f"0123456789-\n{layout.separator}".encode()):
        return None
    schema = dict.fromkeys(map(str, range(layout.width)), pl.Int64)
    try:
        read = pl.read_csv(text, has_header=False, separator=layout.separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if any(column.has_nulls() for column in read):
        return None
    length = 0
    for column in (each.to_numpy() for each in read):
        if column.min() < -1 or (largest := int(column.max())) > _LARGEST_NAME:
            return None
        longer = (column >= 10**digits for digits in range(1, len(str(largest))))
        length += 2 * len(column) + sum(map(np.count_nonzero, (column < 0, *longer)))
    # So 007, which is another name than 7, is read as text.
    return read if length == len(block) else None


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
    if layout.header and (last == layout.header.cells[layout.width - 1]).any():
        return None
    return cells


class _Numbers:
    """The decimal mark may be a comma, if it is so throughout and cannot group thousands."""

    def __init__(self, path: Path) -> None:
        self.path, self.first_comma = path, ""
        self.has_point = self.has_decimal_comma = False

    def parse(self, cells: pl.Series, lines: Array) -> Array:
        def place(chosen: pl.Series) -> str:
            first = chosen.arg_true()[0]
            return f"line {lines[first * len(lines) // len(cells)]}: '{cells[first][:40]}'"

        if cells.dtype == pl.Float64:
            return cells.to_numpy().copy()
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
