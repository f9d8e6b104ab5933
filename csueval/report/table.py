"""Tables and sentences, apart from how they are written out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from csueval.core.results import LISTED, Results, Row


@dataclass(frozen=True)
class Cell:
    """`marks` name the rows that this figure beats, and `key` is what they call this row."""

    text: str
    bold: bool = False
    marks: str = ""
    key: str = ""


@dataclass(frozen=True)
class Table:
    """The first `labels` columns hold words, and the others figures.

    A heading may have two lines. `name` tells it from the other tables of a paper, and a paper
    leaves out an `aside`.
    """

    name: str
    title: str
    headings: Sequence[str | tuple[str, str]]
    rows: Sequence[Sequence[Cell | str]]
    labels: int = 1
    notes: Sequence[str] = ()
    aside: bool = False

    def cells(self) -> list[list[Cell]]:
        return [[Cell(c) if isinstance(c, str) else c for c in row] for row in self.rows]


@dataclass(frozen=True)
class Sheet:
    """What a tool prints. `caveats` bear on the figures; `inputs` says how they were read, and may
    name local files."""

    tables: Sequence[Table]
    findings: Sequence[str] = ()
    caveats: Sequence[str] = ()
    inputs: Sequence[str] = ()


def by_set(
    name: str,
    title: str,
    headings: Sequence[str | tuple[str, str]],
    rows: Sequence[tuple[str, Sequence[Cell | str]]],
    labels: int = 1,
    notes: Sequence[str] = (),
) -> Table:
    """Of rows that each belong to a set. A page is narrow, so an only set goes in the title."""
    sets = list(dict.fromkeys(probe_set for probe_set, _ in rows))
    if len(sets) == 1:
        title = title if sets[0] in (LISTED, "") else f"{title} ({sets[0]})"
        return Table(name, title, headings, [c for _, c in rows], labels, notes)
    cells = [
        [probe_set, *cells] for probe_set, cells in sorted(rows, key=lambda r: sets.index(r[0]))
    ]
    return Table(name, title, ["set", *headings], cells, labels + 1, notes)


def number(value: float | None, spec: str = ".3f") -> str:
    return "" if value is None else format(value, spec)


def short(target: float) -> str:
    """0.001, but 1e-4."""
    return f"{target:g}" if target >= 1e-3 else re.sub(r"\.?0*e-0?", "e-", f"{target:e}")


def small_percent(row: Row) -> str:
    """To three digits, since an FMR is often a thousand times smaller than its FNMR."""
    return f"{100 * row.number:#.3g}".removesuffix(".")


def with_counts(row: Row, spec: str = ".3f") -> str:
    return number(row.value, spec) + (f" ({row.count}/{row.of})" if row.count is not None else "")


def seen_text(row: Row) -> str:
    """Nothing if the algorithm records no training."""
    return "" if row.seen is None else str(row.seen)


def interval(row: Row, spec: str = ".3f") -> str:
    return f"[{row.low:{spec}}, {row.high:{spec}}]" if row.interval else ""


def p_value(p: float | None) -> str:
    return number(p, ".4f") if p is None or p >= 1e-4 else "<0.0001"


def level(results: Results) -> str:
    return f"{100 * results.figure('confidence_level'):g}%"
