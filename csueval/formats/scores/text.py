"""Telling a matrix in text from a list of pairs."""

from pathlib import Path

from csueval.core import limits
from csueval.core.errors import InputError, Option, UsageError
from csueval.formats.pairs.headings import find_header, meaning
from csueval.formats.pairs.layouts import NAMED_LAYOUTS
from csueval.formats.pairs.ranking import ranking_scores
from csueval.formats.pairs.table import read_pair_table
from csueval.formats.scores.grid_text import read_bare_matrix, read_labelled_matrix, text_columns
from csueval.formats.scores.raw import RawScores, ReadOptions
from csueval.formats.text.roles import heading_key
from csueval.formats.text.tables import TextTable, is_fraction, is_word


def read_text_scores(path: Path, reading: ReadOptions) -> RawScores:
    table, name = TextTable(path, limits.SCORE_BYTES), reading.format
    if name in ("bare", "csv", "tsv") or (reading.probes and not name):
        if reading.columns:
            raise UsageError(f"{Option('columns')} is for a line for each pair. Leave it out.")
        return (
            read_labelled_matrix(table, reading.transpose)
            if name in ("csv", "tsv")
            else read_bare_matrix(table)
        )
    found = find_header(table, reading.columns)
    if not found and name == "bob-csv":
        raise InputError(
            f"{path} lacks Bob's header: bio_ref_subject_id, probe_subject_id, probe_key and score."
        )
    if not found and name:
        found = find_header(table, NAMED_LAYOUTS[name])
    if not found and is_matrix(table):
        return read_labelled_matrix(table, reading.transpose)
    return ranking_scores(read_pair_table(table, found, reading.similarity), reading)


def is_matrix(table: TextTable) -> bool:
    """A matrix has each name once, and under its header only one column of names."""
    whole = table.of_numbers()
    if whole.width <= 1:
        raise InputError(
            f"{table.path} has one column, so it holds no ranking. Use "
            f"{Option('genuine', '', 'verify')} and {Option('impostor')}."
        )
    layout, first = whole.under_first_row(), whole.sample[0].cells
    texts = text_columns(layout)
    if (
        heading_key(first[0]) == "probe"
        and len(set(layout.cells(0))) == len(layout.sample)
        and len(texts) < 2
    ):
        return True
    names = layout.cells(texts[0] if texts else 0)
    if len(texts) > 1:  # The others may be notes.
        return len(set(names)) == len(names) and layout.width - len(texts) > 2
    if layout.width > 6 or not (layout.header and layout.header.cells[0]):
        return True
    if not texts and any(map(is_fraction, [first[0], *names])):
        return whole.width > 2 or {None} == set(map(meaning, whole.cells(0) + whole.cells(1)))
    headed = is_word(first[-1]) and not (texts and texts[-1] == layout.width - 1)
    return len({first[0], *names}) > len(names) and (headed or texts in ([0], []))
