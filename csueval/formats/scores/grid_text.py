"""Matrices as text, with or without the names of their rows and columns."""

import logging
from collections.abc import Iterator
from itertools import chain

from csueval.core.errors import InputError, Option, some
from csueval.core.scores import Scores
from csueval.core.spreadsheet import from_spreadsheet
from csueval.formats.pairs.headings import ROLES
from csueval.formats.scores.raw import Labels, RawScores
from csueval.formats.text.columns import read_columns
from csueval.formats.text.roles import heading_key, is_header
from csueval.formats.text.tables import (
    Layout,
    TextTable,
    is_word,
    join_line,
    number,
    refuse_summary,
)

log = logging.getLogger(__name__)


def read_bare_matrix(table: TextTable) -> RawScores:
    layout = table.of_numbers()
    first, numeric = layout.sample[0].cells, range(layout.width)
    if not is_word(first[-1]) and is_header(layout, numeric):  # pandas's numbers
        layout, numeric = layout.under_first_row(), numeric[not first[0] :]
    return RawScores(read_columns(table, layout, [], numeric).numbers)


def text_columns(layout: Layout) -> list[int]:
    """Those at either end that hold words. In the middle of a wide table, a word is a slip."""
    ends = sorted({*range(layout.width)[:20], *range(layout.width)[-20:]})
    return [position for position in ends if not layout.is_numeric(position)]


def read_labelled_matrix(table: TextTable, transposed: bool = False) -> RawScores:
    layout = table.of_numbers().under_first_row()
    assert layout.header
    headings, texts = layout.header.cells[: layout.width], text_columns(layout)
    unheaded = [position for position, heading in enumerate(headings) if not heading]
    distinct = [i for i in texts if len(set(layout.cells(i))) == len(layout.sample)]
    name_headings = (*ROLES.plurals("probe"), "image", "name")
    headed_first = [0] if heading_key(headings[0]) in name_headings else []
    # Where pandas's index only counts the rows, the names come after it.
    counting = layout.cells(0) == [str(n) for n in range(len(layout.sample))]
    index = [0] if not headings[0] and counting and 1 in distinct else []
    # The column of the names, from the surest sign of it to the weakest.
    signs = headed_first, [1] if index else [], [i for i in unheaded if i in texts], unheaded
    corner = next(chain(*signs, distinct), 0)
    if number(headings[corner]) is not None:
        raise InputError(
            f"{table.path} starts with a number, so it has no names. Give them with "
            f"{Option('listed')}, or with {Option('probes')} and {Option('gallery')}. If it has a "
            f"line for each pair, give {Option('columns')}."
        )
    # With few rows, a slip cannot be told from a column of notes.
    notes = [i for i in texts if i != corner and not any(map(number, layout.cells(i)))]
    notes = notes if len(layout.sample) > 1 else []
    numeric = [i for i in range(layout.width) if i not in (corner, *notes, *index)]
    columns = read_columns(table, layout, [corner], numeric)
    probes = columns.filled(corner, "name").each()
    gallery = [from_spreadsheet(headings[i]) for i in numeric]
    refuse_summary(headings[-1], layout.header.line, table.path)
    passed = f", and passed over the text under {some(headings[i] for i in notes)}" if notes else ""
    line = "column" if transposed else "row"
    log.info("Read %s as a matrix with a %s for each probe%s.", table.path, line, passed)
    return RawScores(columns.numbers, Labels(probes), Labels(gallery))


def labelled_matrix_text(matrix: Scores, layout: str, separator: str) -> Iterator[str]:
    names = [join_line([name], separator) for name in matrix.probes]
    yield separator + join_line(matrix.gallery, separator) + "\n"
    for rows, block in matrix.blocks():
        for row, values in zip(rows, block):
            yield separator.join([names[row], *map(repr, values.tolist())]) + "\n"
