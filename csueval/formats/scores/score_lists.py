"""Lists of genuine and impostor scores, which need not form a matrix."""

import logging
from pathlib import Path

import numpy as np
import polars as pl

from csueval.core import limits
from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.names import image_name
from csueval.core.scores import Scores, UnnamedScores
from csueval.formats.columns import Columns, read_columns
from csueval.formats.numbers import is_word
from csueval.formats.scores.grid_text import filled
from csueval.formats.scores.pairs import LAYOUT_BY_WIDTH, head_of, pair_header, read_pairs
from csueval.formats.scores.raw import Labels, RawScores, ReadOptions, as_scores
from csueval.formats.streams import read_text

log = logging.getLogger(__name__)


def read_score_list(path: Path, similarity: bool) -> Scores | UnnamedScores:
    """Bob's 2, 4 or 5 columns or CSV, or a long table with subjects. Pairs may repeat."""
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
    if "truth" in columns.frame.columns:
        lines = columns.frame["line"].to_numpy()
        truth = columns.frame["truth"].cast(pl.Float64, strict=False).to_numpy()
        if len(odd := np.flatnonzero(~np.isin(truth, (1, 0, -1)))):
            raise InputError(
                f"{path}, line {lines[odd[0]]}: the label must be 1 (genuine), or -1 or 0 "
                f"(impostor)."
            )
        if len(np.unique(truth)) > 2:
            raise InputError(f"{path} has the labels 1, 0 and -1. Use one label for impostors.")
        distances = -columns.scores if similarity else columns.scores
        return UnnamedScores(distances, truth == 1, lines, str(path), similarity)
    if "gallery_subject" not in columns.frame.columns:
        raise InputError(f"{path} has probe_subject but no gallery_subject. Add that column.")
    (probes, rows), (gallery, places) = (_samples(columns, side) for side in ("probe", "gallery"))
    images = codes([*probes.names, *gallery.names])
    if itself := np.count_nonzero(images[rows] == images[len(probes.names) + places]):
        log.warning("Leaving out %d lines of %s that compare an image with itself.", itself, path)
    raw = RawScores(columns.scores, probes, gallery, similarity, places=(rows, places))
    return as_scores(raw, ReadOptions(), str(path))


def _samples(columns: Columns, side: str) -> tuple[Labels, Array]:
    """The probes or the gallery images, and each line's position among them."""
    subjects, subject_of = columns.labels(f"{side}_subject")
    labels, label_of = ["model"], np.zeros_like(subject_of)
    if side in columns.frame.columns:
        spellings, spelling_of = columns.labels(side)
        labels = list(dict.fromkeys(map(image_name, spellings)))
        label_of = codes(map(image_name, spellings))[spelling_of]
    kinds, positions = np.unique(label_of * len(subjects) + subject_of, return_inverse=True)
    people = [subjects[number] for number in kinds % len(subjects)]
    if len(kinds) > len(labels) or side not in columns.frame.columns:
        # A label that several people share, such as Bob's "x", names no image.
        numbers = kinds // len(subjects)
        labels = [f"{person}/{side} {labels[n]}" for person, n in zip(people, numbers)]
    return Labels(labels, people), positions


def read_two_kinds(
    genuine: Path, impostor: Path, similarity: bool, histogram: bool = False
) -> UnnamedScores:
    """PyEER's lists, with a score last on each line. Line k of a `histogram` counts the score k."""
    if genuine == impostor:
        raise UsageError(f"{Option('genuine')} and {Option('impostor')} name the same file.")
    kinds = _read_one_kind(genuine, False), _read_one_kind(impostor, histogram)
    scores, lines = map(np.concatenate, zip(*kinds))
    is_genuine, source = np.arange(len(scores)) < len(kinds[0][0]), f"{genuine} with {impostor}"
    return UnnamedScores(-scores if similarity else scores, is_genuine, lines, source, similarity)


def _read_one_kind(path: Path, histogram: bool) -> tuple[Array, Array]:
    """The scores, and their lines."""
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
        limits.require_memory(200 * scores.sum(), str(path), "Check that it is a histogram.")
        scores, lines = (
            np.repeat(v, scores.astype(np.intp))
            for v in (np.arange(len(scores), dtype=float), lines)
        )
    return scores, lines
