"""Lists of genuine and impostor scores, which need not form a matrix."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from csueval.core import limits
from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, Option
from csueval.core.names import image_name
from csueval.formats.columns import Columns, read_columns
from csueval.formats.numbers import is_word
from csueval.formats.scores.grid_text import filled
from csueval.formats.scores.pairs import (
    LAYOUT_BY_WIDTH,
    head_of,
    pair_header,
    read_pairs,
    scores_from_pairs,
)
from csueval.formats.scores.raw import Scores
from csueval.formats.streams import read_text

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScoreList:
    """Scores as they are stored. `subjects` numbers each one's probe subject and gallery subject.

    `table` has them as a matrix too, if every probe meets the whole gallery exactly once.
    """

    scores: Array
    genuine: Array
    lines: Array
    subjects: tuple[Array, Array] | None = None
    table: Scores | None = None


def read_score_list(path: Path, similarity: bool) -> ScoreList:
    """Bob's 2, 4 or 5 columns or CSV, or a long table with subjects."""
    text, layout = read_text(path, limits.SCORE_BYTES), "long"
    if not pair_header(text, path):
        head = head_of(text, path)
        width = len(filled(head.cells(len(head.lines) // 2)))
        layout = LAYOUT_BY_WIDTH.get(width, "")
    columns = read_pairs(text, path, layout, similarity) if layout else None
    if columns is None or not {"truth", "probe_subject"} & set(columns.frame.columns):
        raise InputError(
            f"{path} does not say which comparisons are genuine. Give Bob's 2, 4 or 5 columns, or "
            f"a table with probe_subject and gallery_subject; or use {Option('genuine')} and "
            f"{Option('impostor')}."
        )
    lines = columns.frame["line"].to_numpy()
    if "truth" in columns.frame.columns:
        truth = columns.frame["truth"].cast(pl.Float64, strict=False).to_numpy()
        if len(odd := np.flatnonzero(~np.isin(truth, (1, 0, -1)))):
            raise InputError(
                f"{path}, line {lines[odd[0]]}: the label must be 1 (genuine), or -1 or 0 "
                f"(impostor)."
            )
        if len(np.unique(truth)) > 2:
            raise InputError(f"{path} has the labels 1, 0 and -1. Use one label for impostors.")
        return ScoreList(columns.scores, truth == 1, lines)
    if "gallery_subject" not in columns.frame.columns:
        raise InputError(f"{path} has probe_subject but no gallery_subject. Add that column.")
    table = _whole_table(columns)
    if "gallery" in columns.frame.columns:
        columns = columns.only(pl.Series(~_self_matches(columns)))
        lines = columns.frame["line"].to_numpy()
    (probes, first), (gallery, second) = (
        columns.labels(f"{side}_subject") for side in ("probe", "gallery")
    )
    number = {label: i for i, label in enumerate(sorted({*probes, *gallery}))}
    first, second = (
        np.array([number[s] for s in probes])[first],
        np.array([number[s] for s in gallery])[second],
    )
    return ScoreList(columns.scores, first == second, lines, (first, second), table)


def _self_matches(columns: Columns) -> Array:
    (probes, first), (gallery, second) = (columns.labels(side) for side in ("probe", "gallery"))
    images = codes(map(image_name, [*probes, *gallery]))
    same = images[first] == images[len(probes) + second]
    # A label that several people share, such as Bob's "x", names no image.
    same &= len(probes) == columns.frame.n_unique(["probe", "probe_subject"])
    same &= (columns.frame["probe_subject"] == columns.frame["gallery_subject"]).to_numpy()
    if same.all():
        raise InputError(f"{columns.path} only compares images with themselves. Check its names.")
    if same.any():
        log.warning(
            "Leaving out %d lines of %s that compare an image with itself.",
            same.sum(),
            columns.path,
        )
    return same


def _whole_table(columns: Columns) -> Scores | None:
    frame = columns.frame
    gallery = "gallery" if "gallery" in frame.columns else "gallery_subject"
    whole = (
        frame["probe"].n_unique() * frame[gallery].n_unique()
        == len(frame)
        == frame.n_unique(["probe", gallery])
    )
    labelled = frame["probe"].n_unique() == frame.n_unique(["probe", "probe_subject"])
    return scores_from_pairs(columns, None) if whole and labelled else None


def read_one_kind(path: Path, genuine: bool, histogram: bool = False) -> ScoreList:
    """PyEER's list, with a score last on each line; or its histogram, where line k counts the score
    k."""
    text = read_text(path, limits.SCORE_BYTES)
    head = head_of(text, path)
    width = max(1, *(len(filled(head.cells(i))) for i in range(len(head.lines))[-50:]))
    first = int(is_word("".join(head.cells(0)[width - 1 : width])) and len(head.lines) > 1)
    if (
        head.separator == ","
        and width == 2
        and all(cell.lstrip("-").isdigit() for cell in head.cells(first))
    ):
        raise InputError(
            f"{path}: its commas could mark decimals or columns. Save it with decimal points."
        )
    separator = head.separator if width > 1 else " "
    columns = read_columns(
        text, path, separator, head.lines[first][0] - 1, width, {"score": width - 1}
    )
    scores, lines = columns.scores, columns.frame["line"].to_numpy()
    if histogram:
        if not ((scores >= 0) & (scores == np.floor(scores))).all() or not scores.sum() < 1e12:
            raise InputError(f"{path} is not a histogram: each line must be a count.")
        limits.require_memory(40 * scores.sum(), str(path), "Check that it is a histogram.")
        scores, lines = (
            np.repeat(v, scores.astype(np.intp))
            for v in (np.arange(len(scores), dtype=float), lines)
        )
    return ScoreList(scores, np.full(len(scores), genuine), lines)
