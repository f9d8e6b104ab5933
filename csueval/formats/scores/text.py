"""Telling the text formats of scores apart."""

import logging
from pathlib import Path

from csueval.core import limits
from csueval.core.errors import InputError, Option
from csueval.formats.numbers import is_score, is_word
from csueval.formats.scores.grid_text import Grid, filled, read_bare_matrix, read_labelled_matrix
from csueval.formats.scores.pairs import (
    LAYOUT_BY_WIDTH,
    head_of,
    pair_header,
    read_pairs,
    scores_from_pairs,
)
from csueval.formats.scores.raw import RawScores, ReadOptions
from csueval.formats.streams import read_text

log = logging.getLogger(__name__)


def read_text_scores(path: Path, reading: ReadOptions) -> RawScores:
    text = read_text(path, limits.SCORE_BYTES)
    layout = reading.format or ("bare" if reading.probes else text_layout(text, path))
    if not reading.format:
        log.info("Reading %s in the format '%s'.", path, layout)
    if layout == "bare":
        return read_bare_matrix(Grid.of(text, path))
    if layout in ("csv", "tsv"):
        return read_labelled_matrix(Grid.of(text, path))
    pairs = read_pairs(text, path, "long" if layout == "pyeer" else layout, reading.similarity)
    return scores_from_pairs(pairs, reading.true_pairs)


def text_layout(text: str, path: Path) -> str:
    if found := pair_header(text, path):
        return found[0]
    head = head_of(text, path)
    rows = [filled(head.cells(i)) for i in range(min(len(head.lines), 5000))]
    width = sorted(map(len, rows))[len(rows) // 2]
    if len(rows) > 1 and (not rows[0][0] or len(rows[0]) == width - 1):
        return "csv"
    rows = [row for row in rows if len(row) == width and row]
    if width <= 1:
        raise InputError(
            f"{path} has one column, so it holds no ranking. Use "
            f"{Option('genuine', '', 'verify')} and {Option('impostor')}."
        )
    # A matrix has each label once, and scores from its second column on. A list of pairs does not.
    repeats = len({row[0] for row in rows}) < len(rows)
    worded = any(is_word(row[1]) for row in rows[1:])
    fractions = all(is_score(row[0]) for row in rows) and any("." in row[0] for row in rows)
    headed = is_word(rows[0][-1])
    if width in LAYOUT_BY_WIDTH and (repeats or (worded and not headed)) and not fractions:
        if headed:
            raise InputError(
                f"{path}, line {head.lines[0][0]}: which of these columns is which? Head them "
                f"probe, gallery and score. If it is a matrix, give {Option('format', 'csv')}."
            )
        return LAYOUT_BY_WIDTH[width]
    return "csv"
