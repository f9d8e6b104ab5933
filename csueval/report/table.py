"""A table of results, apart from how it is written out."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    """What a reader sees, and the exact `values` that a program gets instead."""

    text: str
    values: Sequence[float | int | str] = ()
    bold: bool = False
    superscript: str = ""
    letter: str = ""  # what superscripts call this row


@dataclass(frozen=True)
class Column:
    """`fields` name the values of its cells where there are several; words stand to the left."""

    heading: str
    fields: Sequence[str] = ()
    words: bool = False


@dataclass(frozen=True)
class Table:
    """`legend` explains the cells' marks, and is shown only where they are."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    findings: Sequence[str] = ()
    legend: str = ""


ALGORITHM = Column("algorithm", words=True)
PROBE_SET = Column("probe set", ["probe_set"], words=True)
RATE = Column("rate", ["rate", "hits", "probes"])
INTERVAL = Column("95% interval", ["low", "high"])


def label(text: str) -> Cell:
    return Cell(text, [text])


def number(value: float | None, spec: str = ".3f") -> Cell:
    return Cell("", [""]) if value is None else Cell(format(value, spec), [value])


def count(value: int | None) -> Cell:
    return number(value, "d")


def rate(hits: int, probes: int) -> Cell:
    return Cell(f"{hits / probes:.3f} ({hits}/{probes})", [hits / probes, hits, probes])


def interval(bounds: tuple[float, float] | None, spec: str = ".3f") -> Cell:
    return (
        Cell(f"[{bounds[0]:{spec}}, {bounds[1]:{spec}}]", bounds) if bounds else Cell("", ["", ""])
    )
