"""The one reader of delimited text: its cells, its numbers, and its header."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

from csueval.core import limits
from csueval.core.errors import InputError, some
from csueval.core.spreadsheet import for_spreadsheet
from csueval.formats.text.binary_tables import held_table
from csueval.formats.text.streams import text_blocks

log = logging.getLogger(__name__)
SEPARATORS = "\t;|, "  # Commas come late, since they may mark decimals.
ONE_COLUMN = "\x1f"  # a separator that no text has
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none")
_BRACKETED = re.compile(r"(\w*\()?[\[(]+\s*-?\.?\d.*[,\s]", re.DOTALL)
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*"(?![^\s,;|])')
_ENDS_IN_A_NUMBER = re.compile(r"[\s,;|]-?\d*\.\d[\de+-]*$")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*(\[\s*)?"[^"\n]*"\s*,|\s*\[\s*\[[^\[\]]*\]\s*,\s*\[')
_TOP_CHARACTERS, _TOP_LINES = 1 << 18, 5


class TextRow(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """Without the empty cells at the end."""
        width = len(self.cells)
        while width and not self.cells[width - 1]:
            width -= 1
        return width


def number(cell: str) -> float | None:
    """With a decimal point or comma; None for anything else."""
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def may_group_thousands(cell: str) -> bool:
    return re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell) is not None


def finite_number(cell: str) -> float | None:
    """For a cell that stands alone, so that nothing tells what the comma of 1,234 is."""
    value = None if may_group_thousands(cell) else number(cell)
    return value if value is not None and abs(value) < float("inf") else None


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor a way to say that one is missing."""
    return number(cell) is None and cell.lower() not in MISSING


def is_fraction(cell: str) -> bool:
    """Whether a cell is a number with a decimal point."""
    return "." in cell and number(cell) is not None


def is_vector(cell: str) -> bool:
    """Whether a cell holds a list of numbers."""
    return bool(
        _BRACKETED.match(cell) or re.match(r"(-?\d*\.\d[^\s,;|]*[\s,;|]+){2}-?\d*\.\d", cell)
    )


def words_by_line(text: str) -> list[TextRow]:
    """For CSU's files, whose lines have any number of words, and where ``#`` starts a comment."""
    lines = (line.partition("#")[0].split() for line in text.split("\n"))
    return [TextRow(number, words) for number, words in enumerate(lines, 1) if words]


def split_rows(text: str, separator: str, first_line: int, path: Path) -> Iterator[TextRow]:
    """The rows that hold anything, comments too."""
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$", "", text.replace("\t", " "))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if first_line + reader.line_num > line + 1 and _swallows_rows(cells, separator):
                raise csv.Error
            if any(cells := [cell.strip() for cell in cells]):
                yield TextRow(line, cells)
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError(
            f"{path}, line {line}: a quote opens here and is not closed. Close or delete it."
        ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A quoted cell may hold several lines, but not lines that are whole rows themselves."""
    own, *further = (part.count(separator) for part in separator.join(cells).rstrip().split("\n"))
    return min(own, max(further, default=-1)) >= len(cells) - 1


def is_comment(row: TextRow) -> bool:
    return row.cells[0][:2] in ("#", "# ", "#\n")


@dataclass(frozen=True)
class Layout:
    """How a table begins: its `header`, if it has one, and a `sample` of the rows under that."""

    separator: str
    header: TextRow | None
    sample: Sequence[TextRow]

    @cached_property
    def width(self) -> int:
        widest = max((row.width for row in self.sample), default=0)
        if self.header:
            return max(self.header.width, min(len(self.header.cells), widest))
        # A last column may often be empty.
        usual = median_high(len(row.cells) for row in self.sample)
        return min(usual, widest)

    def cells(self, position: int) -> list[str]:
        return [row.cells[position] for row in self.sample if position < len(row.cells)]

    def is_numeric(self, position: int) -> bool:
        """A few odd cells do not make a column text. They are named when it is read."""
        cells = [cell for cell in self.cells(position)[:200] if cell]
        return 2 * sum(map(is_word, cells)) <= len(cells)

    def under_first_row(self) -> "Layout":
        """With the first row as the header. R, and anything parted by spaces, has no corner."""
        header, *rows = self.sample
        longer = [r.width == header.width + 1 and len(r.cells) > len(header.cells) for r in rows]
        lacks_corner = 2 * sum(longer) > len(rows) and header.cells[0]
        cells = ["", *header.cells] if lacks_corner else header.cells
        return replace(self, header=TextRow(header.line, cells), sample=rows)


class TextTable:
    """A file of rows. Its top may be looked at in any way, and then the whole is read once."""

    def __init__(self, path: Path, limit: int = limits.LIST_BYTES, text: str | None = None) -> None:
        self.path, self._start = path, text or ""
        self.held = held_table(path) if text is None else None
        self._blocks = text_blocks(self.held or path, limit) if text is None else iter(())
        while self._start.count("\n") < _TOP_LINES and (block := next(self._blocks, None)):
            self._start += block[1]
        end = _TOP_CHARACTERS
        for _ in range(_TOP_LINES):  # A wide matrix may have less than a line in that much.
            end = self._start.find("\n", end) + 1 or len(self._start)
        if _JSON.match(self._start):
            raise InputError(
                f"{path} is JSON. Save it as a table, as with "
                "pandas.read_json(file).to_csv('t.csv'); add orient='index' if it maps names to "
                "vectors, or lines=True for JSON lines."
            )
        if end > _TOP_CHARACTERS and self._start.count('"', 0, end) % 2:  # It ends inside a cell.
            end = (
                self._start.rfind("\n", _TOP_CHARACTERS // 2, self._start.rfind('"', 0, end)) + 1
                or end
            )
        self._top, self._tops = self._start[:end], dict[str, list[TextRow]]()

    def top(self, separator: str) -> list[TextRow]:
        """The first rows, as far as this separator can split them."""
        if separator not in self._tops:
            rows = self._tops[separator] = []
            with suppress(InputError):  # If this is the separator, reading the rows says so.
                rows += islice(split_rows(self._top, separator, 1, self.path), 5000)
        return list(self._tops[separator])

    def separators(self) -> Iterator[tuple[str, list[TextRow]]]:
        """Each that parts most of the first rows, with those rows. Last, the lines as they are."""
        lines = (line.strip(" ") for line in _QUOTED.sub("x", self._top).split("\n"))
        filled = [line for line in lines if line.strip() and line[:2] not in ("#", "# ")]
        # Nothing parts the cells of a frame's only column, such as vectors.
        alone = self.held and self.held.frame is not None and self.held.frame.width == 1
        for separator in "" if alone else SEPARATORS:
            parted = sum(
                separator in line or (separator == " " and "\t" in line) for line in filled
            )
            if 2 * parted >= max(len(filled), 1):
                yield separator, self.top(separator)
        yield ONE_COLUMN, self.top(ONE_COLUMN)

    def of_numbers(self) -> Layout:
        """The rows of a table that holds numbers, less any title. A header is still among them."""
        separator, rows = next(filter(_has_numbers, self.separators()), None) or next(
            self.separators()
        )
        rows = [row for row in rows if not is_comment(row)]
        if not rows:
            raise InputError(
                f"{self.path} is empty, or its first line has a quote that is not closed."
            )
        if separator == "," and all(
            row.width == 2 and re.search(r"\s-?\d+$", row.cells[0]) and row.cells[1].isdigit()
            for row in rows[-3:]
        ):
            raise commas_are_unclear(self.path)
        width = median_high(row.width for row in rows)
        titles = (_is_title(*pair, width) for pair in zip(rows, [*rows[1:], None]))
        title = next((i for i, is_title in enumerate(titles) if not is_title), 0)
        return Layout(separator, None, rows[title:])

    def blocks(self, layout: Layout) -> Iterator[tuple[int, str]]:
        """The text of the rows, each piece with the number of its first line."""
        top = (layout.header or layout.sample[0]).line - 1
        above = top + bool(layout.header)
        if self._start.count("\n") < above:
            self._start += "\n"
        *lines, start = self._start.split("\n", above)
        if title := [line for line in lines[:top] if re.match(r"(?!#)\W*\w", line)]:
            log.info("Passing over the title of %s: %s.", self.path, some(t[:40] for t in title))
        self._start = ""
        return (block for block in chain([(above + 1, start)], self._blocks) if block[1])

    def rows(self, layout: Layout) -> Iterator[TextRow]:
        """Those under the header, however wide they are. Rows take many times the memory of their
        text, so the lines are counted first."""
        blocks = []
        for line, block in self.blocks(layout):
            if line > limits.LIST_IMAGES:
                raise too_many_lines(self.path)
            blocks.append((line, block))
        for line, block in blocks:
            yield from rows_in(block, line, layout, self.path)


def rows_in(block: str, line: int, layout: Layout, path: Path) -> Iterator[TextRow]:
    """Without comments, and without the header where joined files repeat it."""
    headings = layout.header.cells if layout.header else None
    rows = split_rows(block, layout.separator, line, path)
    return (row for row in rows if not is_comment(row) and row.cells != headings)


def fitted(rows: Iterable[TextRow], layout: Layout, needed: int, path: Path) -> Iterator[TextRow]:
    """With a cell for each column. Only those after the first `needed` may be left off."""
    width = layout.width
    least = width if layout.separator == " " else needed
    for row in rows:
        if len(row.cells) == width:
            yield row
        elif least <= len(row.cells) and row.width <= width:
            yield TextRow(row.line, (row.cells + [""] * width)[:width])
        else:
            raise InputError(
                f"{path}, line {row.line}: there are {len(row.cells):,} cells, not {width:,}. "
                + (
                    "The file is truncated, or the line needs correcting."
                    if len(row.cells) < width
                    else "Put quotes round a cell that holds the separator."
                )
            )


def refuse_summary(cell: str, line: int, path: Path) -> None:
    """`cell` starts the last row, or heads the last column."""
    if re.fullmatch(r"(?i)(grand )?(totals?|sum|mean|average):?", cell):
        raise InputError(
            f"{path}, line {line}: it ends with '{cell}', which is not an image. Delete that row "
            "or column."
        )


def too_many_lines(path: Path) -> InputError:
    return InputError(
        f"{path} has more than the limit of {limits.LIST_IMAGES:,} lines. Keep only those that "
        "are needed."
    )


def commas_are_unclear(path: Path) -> InputError:
    return InputError(
        f"{path}: its commas could mark decimals or columns. Save it with decimal points."
    )


def _has_numbers(split: tuple[str, list[TextRow]]) -> bool:
    separator, rows = split[0], split[1][-20:]
    if all(_is_parted_amiss(row.cells) for row in rows[-3:]) and separator not in " " + ONE_COLUMN:
        return False
    cells = (cell for row in rows for cell in (*row.cells[:20], *row.cells[-20:]))
    # After a tab, numbers with only spaces between them are cells of their own.
    return any(
        number(cell) is not None
        or (is_vector(cell) and (separator != "\t" or re.search("[,;|[(]", cell)))
        for cell in cells
    )


def _is_parted_amiss(cells: list[str]) -> bool:
    """With two separators in a line, the wrong one leaves the first of a list, or the only
    fraction, in a cell of text."""
    fractions = sum(map(is_fraction, cells[:20]))
    glued = cells[0] if fractions >= 2 else "" if fractions else cells[-1]
    return bool(_ENDS_IN_A_NUMBER.search(glued)) and not is_vector(glued)


def _is_title(row: TextRow, below: TextRow | None, width: int) -> bool:
    """Too few cells for a header, or a few words above more words."""
    filled = [cell for cell in row.cells if cell]
    if len(filled) < width - 1 and len(row.cells) < width:
        return sum(not is_word(cell) for cell in filled) <= 1 or is_word(filled[-1])
    if len(filled) == 1 and width > 1 and is_word(row.cells[0]):  # A spreadsheet may pad it.
        return True
    groups = len(set(filled)) < width - 1  # The upper line of a header names groups of columns.
    cells = [*filled, *filter(None, below.cells)] if below and (width <= 2 or groups) else []
    return bool(cells) and all(is_word(cell) and not is_vector(cell) for cell in cells)


def join_line(cells: Sequence[str], separator: str) -> str:
    """A row of names, as it reads back."""
    if bad := [
        cell for cell in cells if cell != cell.strip() or re.search(r"[\0\r\n]|^#( |$)", cell)
    ]:
        raise InputError(f"a text table cannot hold the name {bad[0]!r}. Rename it, or write .h5.")
    special = '^"' if separator == " " else '["\t;|,]'
    escaped = map(for_spreadsheet, cells)
    return separator.join(
        '"' + cell.replace('"', '""') + '"' if re.search(special, cell) else cell
        for cell in escaped
    )
