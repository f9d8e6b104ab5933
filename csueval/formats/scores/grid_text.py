"""Numbers laid out in rows of text: labelled or bare matrices, and feature vectors."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.core.scores import Scores
from csueval.core.spreadsheet import from_spreadsheet
from csueval.formats.numbers import MISSING, is_score, is_word, parse_scores, refuse_cut_number
from csueval.formats.scores.raw import Labels, RawScores
from csueval.formats.table import SEPARATORS, join_line, split_line

_CELLS_A_BATCH = 1 << 20
_SUMMARIES = ("total", "sum", "mean", "average")


def filled(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    while cells and not cells[-1]:
        cells = cells[:-1]
    return cells


@dataclass(frozen=True)
class Grid:
    """The lines of a text that hold anything, with their numbers, less any title above them."""

    path: Path
    text: str
    separator: str
    lines: list[tuple[int, str]]

    @classmethod
    def of(cls, text: str, path: Path) -> "Grid":
        numbered = enumerate(text.split("\n"), 1)
        lines = [
            (n, line)
            for n, line in numbered
            if line.strip(SEPARATORS + ' "').strip() and not line.startswith("# ")
        ]
        if not lines:
            raise InputError(f"{path} is empty.")
        sample = [line for _, line in lines[:50]]
        separator = _separator(sample[len(sample) // 2 :][-3:])
        if separator == "," and all(
            re.fullmatch(r"[^,]*\s-?\d+,\d+\s*", line) for line in sample[-3:]
        ):
            raise InputError(
                f"{path}: its commas could mark decimals or columns. Save it with decimal points."
            )
        rows = [split_line(line, separator) for line in sample]
        width = sorted(len(filled(row)) for row in rows)[len(rows) // 2]
        # A title has fewer cells than the header, which has at most one fewer than the rows.
        title = next((i for i, row in enumerate(rows) if not _is_title(row, width)), 0)
        return cls(path, text, separator, lines[title:])

    def last_cell(self, index: int) -> str:
        return "".join(filled(self.cells(index))[-1:])

    def cells(self, index: int) -> list[str]:
        return split_line(self.lines[index][1], self.separator)

    def numbers(self, first: int, width: int, labelled: list[int]) -> tuple[Array, list[list[str]]]:
        """The rows from `first` on: their numbers, and the texts in each `labelled` column."""
        labels: list[list[str]] = [[] for _ in labelled]
        cells: list[str] = []
        parts = []
        for index in range(first, len(self.lines)):
            row = self.cells(index)
            if len(row) < width or any(row[width:]):
                raise InputError(
                    f"{self.path}, line {self.lines[index][0]}: there are {len(row):,} cells, not "
                    f"{width:,}. The file is truncated, or the line needs correcting."
                )
            del row[width:]
            for texts, column in zip(labels, labelled):
                texts.append(from_spreadsheet(row[column]))
            for column in sorted(labelled, reverse=True):
                del row[column]
            cells += row
            if len(cells) >= _CELLS_A_BATCH or index == len(self.lines) - 1:
                parts.append(pl.Series(cells, dtype=pl.String))
                cells = []
        count = width - len(labelled)
        if not parts or count < 1:
            raise InputError(f"{self.path} holds no numbers. Check its separator and its header.")
        column_of_all = pl.concat(parts)
        values = parse_scores(column_of_all, lambda i: self.lines[first + i // count][0], self.path)
        refuse_cut_number(self.text, column_of_all, self.path)
        return values.reshape(-1, count), labels


def _is_title(row: list[str], width: int) -> bool:
    worded = [cell for cell in row if cell]
    return (
        len(worded) < width - 1
        and bool(row and row[0])
        and not any(map(is_score, worded[1:2]))
        and not (len(row) >= width and is_score(row[0]))
    )


def _separator(lines: list[str]) -> str:
    """The separator under which the lines end in scores. Commas come late: they may mark
    decimals."""

    def fits(separator: str) -> bool:
        rows = [split_line(line, separator) for line in lines]
        ends = [filled(row)[-1] if len(filled(row)) > 1 else "" for row in rows if len(row) > 1]
        return 2 * len(ends) > len(rows) and any(
            is_score(end) or end.lower() in MISSING for end in ends
        )

    return next(filter(fits, "\t;|, "), ",")


def read_bare_matrix(grid: Grid) -> RawScores:
    first = next((i for i in range(len(grid.lines)) if not grid.lines[i][1].startswith("#")), 0)
    width = max(len(filled(grid.cells(i))) for i in range(first, min(first + 50, len(grid.lines))))
    return RawScores(grid.numbers(first, width, [])[0])


def read_labelled_matrix(grid: Grid) -> RawScores:
    header = filled(grid.cells(0))
    rows = [filled(grid.cells(i)) for i in range(1, min(50, len(grid.lines)))]
    if max(map(len, rows), default=0) == len(header) + 1 and header[0]:
        # R, and anything separated by spaces, leaves out the corner.
        names_last = any(map(is_word, (row[-1] for row in rows if row)))
        header = (
            [*header, ""]
            if names_last and not any(is_word(row[0]) for row in rows if row)
            else ["", *header]
        )
    corner = (
        header.index("") if "" in header and not any(is_word(row[0]) for row in rows if row) else 0
    )
    if is_score(header[corner]):
        raise InputError(
            f"{grid.path} starts with a number, so it has no names. Give them with "
            f"{Option('listed')}, or with {Option('probes')} and {Option('gallery')}."
        )
    values, (probes,) = grid.numbers(1, len(header), [corner])
    gallery = [from_spreadsheet(name) for i, name in enumerate(header) if i != corner]
    if summaries := [name for name in (probes[-1], gallery[-1]) if name.lower() in _SUMMARIES]:
        raise InputError(
            f"{grid.path} ends with '{summaries[0]}', which is not an image. Delete that row or "
            f"column."
        )
    return RawScores(values, Labels(probes), Labels(gallery))


def labelled_matrix_text(matrix: Scores, layout: str, separator: str) -> Iterator[str]:
    names = [join_line([name], separator) for name in matrix.probes]
    yield separator + join_line(matrix.gallery, separator) + "\n"
    for rows, block in matrix.blocks():
        for row, values in zip(rows, block):
            yield separator.join([names[row], *map(repr, values.tolist())]) + "\n"
