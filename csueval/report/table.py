"""Tables and sentences, apart from how they are written out."""

from collections.abc import Sequence
from dataclasses import dataclass

from csueval.core.results import CROSS_VALIDATED, LISTED, UNNAMED

Heading = str | tuple[str, ...]  # one line, or several
COUNT = "count"  # heads the counts of the rate before it
ABSENT = "–"  # where an algorithm has no such value


@dataclass(frozen=True)
class Cell:
    """`marks` name the rows that this value is better than, and `key` is what they call this
    row."""

    text: str
    interval: str = ""
    bold: bool = False
    marks: str = ""
    key: str = ""
    apart: bool = False

    @property
    def named(self) -> str:
        return f"({self.key}) {self.text}" if self.key else self.text


@dataclass(frozen=True)
class Table:
    """The first `labels` columns hold words, and the others numbers.

    `name` tells it from the other tables of a paper, and a paper leaves out an `aside`. A row that
    starts with a cell that is `apart` has a rule above it.
    """

    name: str
    title: str
    headings: Sequence[Heading]
    rows: Sequence[Sequence[Cell | str]]
    labels: int = 1
    notes: Sequence[str] = ()
    aside: bool = False

    def cells(self) -> list[list[Cell]]:
        return [[Cell(c) if isinstance(c, str) else c for c in row] for row in self.rows]

    def heading_lines(self) -> list[tuple[str, ...]]:
        return [(each,) if isinstance(each, str) else each for each in self.headings]


@dataclass(frozen=True)
class Sheet:
    """What a tool prints: what was `tested`, the tables, and the paragraphs of the `conclusion`.

    `caveats` bear on the values. `inputs` says how they were read, and may name local files.
    """

    tables: Sequence[Table]
    conclusion: Sequence[str] = ()
    caveats: Sequence[str] = ()
    inputs: Sequence[str] = ()
    tested: str = ""


def is_named(probe_set: str) -> bool:
    """Whether its name tells a reader anything."""
    return probe_set not in (LISTED, UNNAMED, CROSS_VALIDATED, "")


def by_set(
    name: str,
    title: str,
    headings: Sequence[Heading],
    rows: Sequence[tuple[str, Sequence[Cell | str]]],
    labels: int = 1,
    notes: Sequence[str] = (),
) -> Table:
    """Of rows that each belong to a set. A page is narrow, so an only set goes in the title."""
    sets = list(dict.fromkeys(probe_set for probe_set, _ in rows))
    if len(sets) == 1:
        title = f"{title} ({sets[0]})" if is_named(sets[0]) else title
        return Table(name, title, headings, [c for _, c in rows], labels, notes)
    cells = [
        [probe_set, *cells] for probe_set, cells in sorted(rows, key=lambda r: sets.index(r[0]))
    ]
    return Table(name, title, ["set", *headings], cells, labels + 1, notes)
