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


@dataclass(frozen=True)
class Column:
    """`fields` name the values of its cells where there are several; words stand to the left."""

    heading: str
    fields: Sequence[str] = ()
    words: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()


ALGORITHM = Column("algorithm", words=True)
PROBE_SET = Column("probe set", ["probe_set"], words=True)


def label(text: str) -> Cell:
    return Cell(text, [text])


def number(value: float | None, spec: str = ".3f") -> Cell:
    return Cell("", [""]) if value is None else Cell(format(value, spec), [value])


def count(value: int | None) -> Cell:
    return number(value, "d")
