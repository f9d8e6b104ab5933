"""Which column of a table has which role: by its heading, or as the user says."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from csueval.core.errors import InputError, Option, UsageError, choose, some
from csueval.core.spreadsheet import from_spreadsheet
from csueval.formats.text.tables import (
    ONE_COLUMN,
    Layout,
    TextRow,
    TextTable,
    fitted,
    is_comment,
    is_fraction,
    is_word,
)

log = logging.getLogger(__name__)
_HEADER_WITHIN, _FEW_GROUPS = 50, 7
# The headings of a role. Where a table has several, the earlier counts.
IMAGE = "file filename file_name image_name path image_path file_path filepath img name"
SUBJECT = "subject_id person person_id identity person_name label class class_id"


def heading_key(heading: str) -> str:
    """``Left X`` and ``left-x`` both head the column ``left_x``."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def in_order(positions: Mapping[str, int]) -> Option:
    """The option that gives each role its position, and passes over the other columns."""
    roles = {position: role for role, position in positions.items()}
    return Option("columns", ",".join(roles.get(i, "-") for i in range(max(roles) + 1)))


@dataclass(frozen=True)
class FoundColumns:
    """A table's layout, and the position of each role."""

    layout: Layout
    positions: dict[str, int]

    def heading(self, role: str) -> str:
        header = self.layout.header
        if header and role in self.positions:
            return heading_key(header.cells[self.positions[role]])
        return ""

    def rows(self, table: TextTable) -> list[TextRow]:
        """All of a short table, with a cell for each column."""
        return list(fitted(table.rows(self.layout), self.layout, 0, table.path))

    def filled(self, rows: Sequence[TextRow], role: str, path: Path) -> list[str]:
        """A column in which no cell may be empty."""
        cells = [from_spreadsheet(row.cells[self.positions[role]]) for row in rows]
        if "" in cells:
            raise InputError(
                f"{path}, line {rows[cells.index('')].line}: the column "
                f"{self.heading(role) or role} is empty. Fill it in, or delete the line."
            )
        return cells

    def refuse_groups(self, rows: Sequence[TextRow], others: Iterable[int], path: Path) -> None:
        """A label may be a sex or a region, which one of the `others` parts into people."""
        if (heading := self.heading("subject")) not in ("label", "class"):
            return
        whole = [row.cells for row in rows if len(row.cells) >= self.layout.width]
        labels = [cells[self.positions["subject"]] for cells in whole]
        if len(set(labels)) > _FEW_GROUPS:
            return
        for position in others:
            finer = [cells[position] for cells in whole]
            if len(set(labels)) < len(set(finer)) == len(set(zip(finer, labels))) <= len(whole) / 2:
                raise InputError(
                    f"{path}: the column {heading} has fewer values than another, and need not be "
                    "people. Head the column that names the people subject."
                )

    def tell(self, path: Path, counts: str) -> None:
        """The one line that says what was read."""
        headings = defaultdict(
            str, enumerate(self.layout.header.cells if self.layout.header else ())
        )
        parts = [
            role if heading_key(headings[i]) == role else f"{role} = {headings[i] or i + 1}"
            for role, i in sorted(self.positions.items(), key=lambda item: item[1])
        ]
        log.info("Read %s (columns %s): %s.", path, ", ".join(parts), counts)


@dataclass(frozen=True)
class Roles:
    """What a format wants: the `headings` of each role, and the sets of roles that suffice.

    A role that is `unheaded` is the first column, where that has no heading.
    """

    headings: Mapping[str, str]
    enough: Sequence[Sequence[str]]
    numeric: Sequence[str] = ()
    unheaded: str = ""

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        return {role: [role, *names.split()] for role, names in self.headings.items()}

    @cached_property
    def known(self) -> set[str]:
        return {name for names in self._names.values() for name in names}

    def find(self, table: TextTable, columns: str | None = None) -> FoundColumns | None:
        """By `columns`, if the user gives them, and else by a header. None if there is none."""
        if columns and "=" not in columns:
            return self._in_order(table, columns)
        renamed = self.renamed(columns) if columns else {}
        known = self.known | set(map(heading_key, renamed.values()))
        for separator, rows in table.separators():
            for i, row in enumerate(rows[:_HEADER_WITHIN]):
                parted = len(row.cells) > 1 or separator == ONE_COLUMN
                if not parted or known.isdisjoint(map(heading_key, row.cells)):
                    continue
                below = [other for other in rows[i + 1 :] if not is_comment(other)]
                if found := self._under(
                    Layout(separator, None, [row, *below]), renamed, table.path
                ):
                    return found
        if columns:
            raise InputError(
                f"{table.path} has no header with {some(renamed.values())} and the other columns "
                f"that are needed ({self._needs()}). Correct {Option('columns')}."
            )
        return None

    def suffice(self, roles: Iterable[str]) -> bool:
        return any(set(needed) <= set(roles) for needed in self.enough)

    def plurals(self, role: str) -> list[str]:
        """What an array of this role may be called."""
        return [name + ending for name in self._names[role] for ending in ("s", "")]

    def _needs(self) -> str:
        return "; or ".join(", ".join(needed) for needed in self.enough)

    def renamed(self, columns: str) -> dict[str, str]:
        pairs = [entry.partition("=")[::2] for entry in columns.split(",")]
        renamed = {choose(role.strip(), self.headings, "role"): name for role, name in pairs}
        if len(renamed) < len(pairs) or len(set(filter(None, renamed.values()))) < len(pairs):
            raise UsageError(
                f"{Option('columns')} takes each ROLE=HEADING once, or roles in order."
            )
        return renamed

    def _under(self, layout: Layout, renamed: Mapping[str, str], path: Path) -> FoundColumns | None:
        row, *below = layout.sample
        commented = is_comment(row)
        if commented and layout.separator == " ":  # as numpy writes a header
            row = TextRow(row.line, row.cells[1:])
        if not row.cells or (commented and below and row.width != below[0].width):
            return None
        if self.numeric and is_fraction(row.cells[-1]):
            return None  # The line says "score: 0.9".
        layout = replace(layout, header=row, sample=below)
        shifted = replace(layout, sample=[row, *below]).under_first_row()
        positions = self.positions(row.cells, renamed)
        # R numbers the rows, under no heading. A decimal comma would lengthen them too.
        pointed = any(is_fraction(cell) for other in below[:9] for cell in other.cells)
        numbered = (pointed or layout.separator != ",") and all(map(str.isdigit, shifted.cells(0)))
        if numbered or (self.unheaded and self.unheaded not in positions):
            layout = shifted
            assert layout.header
            positions = self.positions(layout.header.cells, renamed)
            if self.unheaded and not layout.header.cells[0]:
                positions.setdefault(self.unheaded, 0)
        if not (self.suffice(positions) and positions.keys() >= renamed.keys()):
            return None
        found, keys = FoundColumns(layout, positions), list(map(heading_key, row.cells))
        if twice := [key for key in map(found.heading, positions) if key and keys.count(key) > 1]:
            raise InputError(
                f"{path}, line {row.line}: two columns are called {twice[0]}. Rename one."
            )
        return found

    def positions(self, headings: Sequence[str], renamed: Mapping[str, str]) -> dict[str, int]:
        keys = list(map(heading_key, headings))
        given = {role: heading_key(name) for role, name in renamed.items()}
        free = set(keys) - set(given.values())
        found = {
            role: key
            for role, names in self._names.items()
            if (key := next((name for name in names if name in free), None))
        }
        # A heading that the user gave and the table lacks leaves its role without a column.
        return {role: keys.index(key) for role, key in (found | given).items() if key in keys}

    def _in_order(self, table: TextTable, columns: str) -> FoundColumns:
        roles = [choose(role.strip(), [*self.headings, "-"], "role") for role in columns.split(",")]
        positions = {role: i for i, role in enumerate(roles) if role != "-"}
        if len(positions) < len(roles) - roles.count("-") or not self.suffice(positions):
            raise UsageError(f"{Option('columns')} needs, once each: {self._needs()}.")
        if self.numeric:
            layout = table.of_numbers()
        else:
            separator, rows = next(table.separators())
            wide = [row for row in rows if row.width >= len(roles) and not is_comment(row)]
            layout = Layout(separator, None, wide)
        if not layout.sample or layout.width < len(roles):
            raise InputError(
                f"{table.path} has fewer than the {len(roles)} columns of "
                f"{Option('columns', columns)}."
            )
        first = layout.sample[0].cells + [""] * len(roles)
        if self.numeric:
            headed = is_header(layout, [i for role, i in positions.items() if role in self.numeric])
        else:
            headed = any(
                heading_key(first[i]) in self.known or _stands_out(layout.cells(i))
                for i in positions.values()
            )
        return FoundColumns(layout.under_first_row() if headed else layout, positions)


def _stands_out(column: Sequence[str]) -> bool:
    """Whether the first cell is plain words, above cells that are all numbered or are files."""
    plain = [re.fullmatch(r"[^\d./]+", cell) is not None for cell in column]
    return len(plain) > 2 and plain[0] and not any(plain[1:])


def is_header(layout: Layout, numeric: Sequence[int]) -> bool:
    """Whether the first row heads the others, of which these columns hold numbers."""
    first, *below = layout.sample
    cells = [first.cells[min(i, len(first.cells) - 1)] for i in numeric]
    cells = cells[1:] if cells[1:] and numeric[0] == 0 and not cells[0] else cells  # R's corner
    # One letter among digits is a slip, and not a heading.
    if all(
        is_word(cell) and not re.fullmatch(r"[-.\d]*.[.,]\d+|\d+[.,]\d*.\d*", cell)
        for cell in cells
    ):
        return bool(below)
    # pandas numbers the columns that have no names, after an empty corner if there is an index.
    numbers = first.cells[not first.cells[0] : first.width]
    counting = any(numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1))
    fractions = any(
        "." in cell for row in below[:1] for cell in row.cells[-3:] if not is_word(cell)
    )
    return counting and (not first.cells[0] or (len(numbers) > 2 and fractions))
