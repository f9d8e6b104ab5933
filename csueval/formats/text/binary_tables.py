"""Parquet files and workbooks, which serve wherever a table of text does."""

from pathlib import Path
from typing import TYPE_CHECKING

from csueval.core import limits
from csueval.core.containers import text_of
from csueval.core.errors import InputError, some
from csueval.formats.in_memory import InMemory

if TYPE_CHECKING:
    import polars

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_PANDAS_INDEX = "__index_level_0__"


def held_table(path: Path) -> InMemory | None:
    """The table as a frame. None for a file of any other kind."""
    if isinstance(path, InMemory):
        return path
    if (suffix := path.suffix.lower()) not in (".parquet", *_WORKBOOKS):
        return None
    limits.require_memory(10 * path.stat().st_size, str(path), "Save it as CSV.")
    found = InMemory(path)
    found.frame, found.headings = _parquet(path) if suffix == ".parquet" else (_sheet(path), [])
    if found.frame.is_empty():
        raise InputError(f"{path} is empty. Give it a row for each image or pair.")
    return found


def _parquet(path: Path) -> tuple["polars.DataFrame", list[str]]:
    import polars as pl

    def plain(name: str, kind: pl.DataType) -> pl.Expr:
        column = pl.col(name)
        if not isinstance(kind, pl.List | pl.Array):
            return column.cast(pl.Float64) if kind.is_float() else column
        inner = kind.inner
        while isinstance(inner, pl.List | pl.Array):  # axes of length 1
            column, inner = (
                column.cast(pl.List(inner)).list.eval(pl.element().explode()),
                inner.inner,
            )
        return column.cast(pl.List(pl.Float64), strict=False)

    try:
        with path.open("rb") as file:  # Given a name, polars would take it for a pattern or a URL.
            frame = pl.read_parquet(file)
        # What no text could hold, such as the images themselves, is no column of ours.
        names = [
            n for n, kind in frame.schema.items() if not isinstance(kind, pl.Struct | pl.Binary)
        ]
        names.sort(key=lambda name: name != _PANDAS_INDEX)
        numbered = frame.select(names).rename({name: str(i) for i, name in enumerate(names)})
        frame = numbered.select(plain(*each).alias(each[0]) for each in numbered.schema.items())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{path} is truncated, damaged or not Parquet. Save it again.") from None
    return frame, ["" if name == _PANDAS_INDEX else " ".join(name.split()) for name in names]


def _sheet(path: Path) -> "polars.DataFrame":
    """Cell by cell, since a title or a header may stand above a column of numbers, and polars
    would then round those to text."""
    import polars as pl
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(str(path)) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in book.sheet_names
            }
    except (CalamineError, OSError):
        raise InputError(f"{path} is truncated, damaged or no workbook. Save it again.") from None
    if len(filled := {name: rows for name, rows in sheets.items() if rows}) > 1:
        raise InputError(f"{path} has several sheets: {some(filled)}. Keep one in each file.")
    columns = zip(*next(iter(filled.values()), []))
    return pl.DataFrame(
        {str(i): [text_of(c) or None for c in cells] for i, cells in enumerate(columns)},
        strict=False,
    )
