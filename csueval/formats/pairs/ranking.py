"""A list of pairs with its scores, as probes against a gallery."""

import logging
from dataclasses import replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, some
from csueval.core.pair_subjects import same_subject, subjects_if_known
from csueval.core.pairs import PairList
from csueval.core.protocol import Protocol
from csueval.formats.pairs.names import has_sides, lists_best_candidates, pair_list, shares_names
from csueval.formats.pairs.table import PairTable
from csueval.formats.pairs.true_pairs import true_subjects
from csueval.formats.scores.raw import Labels, RawScores, ReadOptions
from csueval.formats.text.columns import truncated

log = logging.getLogger(__name__)
AS_A_LIST = Option("scores", tool="verify")


def with_sides(
    pairs: PairList, scores: Array, protocol: Protocol, id_width: int | None = None
) -> RawScores:
    """The labels are lost in this form, so the subjects must give them again."""
    subjects = subjects_if_known(pairs, protocol, (), id_width)
    labels = subjects.labels if subjects else ()
    if (
        labels
        and pairs.genuine is not None
        and (odd := same_subject(pairs, labels) != pairs.genuine).any()
    ):
        raise InputError(
            f"{pairs.source} has labels that contradict the genuine pairs that link their images: "
            f"{some(pairs.examples(odd), int(odd.sum()))}. Correct them."
        )
    sides, places = [], []
    for side, samples in zip(pairs.sides or (), (pairs.first, pairs.second)):
        names = [pairs.samples.names[i] for i in side.tolist()]
        sides.append(Labels(names, [labels[i] for i in side.tolist()] if labels else None))
        position = np.zeros(len(pairs.samples), np.int32)
        position[side] = np.arange(len(side))
        places.append(position[samples])
    return RawScores(
        scores,
        sides[0],
        sides[1],
        places=tuple(places),
        subjects_inferred=bool(subjects and not subjects.certain),
        subjects_source=subjects.source if subjects and pairs.genuine is not None else "",
        best_candidates=lists_best_candidates(pairs, scores),
    )


def ranking_scores(table: PairTable, reading: ReadOptions) -> RawScores:
    """The comparisons of named probes with a gallery, each once."""
    path = table.path
    if "probe" not in table.texts or not has_sides(table):
        raise InputError(f"{path} names no probes, so it holds no ranking. Use {AS_A_LIST}.")
    if shares_names(table, "probe"):
        raise InputError(
            f"{path} holds no ranking: different probes share the label "
            f"'{table.texts['probe'].different[0]}'. Give each its own, or measure verification "
            f"with {AS_A_LIST}."
        )
    if "fold" in table.texts:
        log.warning("The folds of %s are left out. For the accuracy, keep it as the pairs.", path)
    pairs = pair_list(replace(table, texts={k: v for k, v in table.texts.items() if k != "fold"}))
    subjects = pairs.samples.subjects
    if reading.true_pairs:
        subjects = true_subjects(pairs, reading.true_pairs)
    elif reading.subjects_of and not subjects:
        subjects = reading.subjects_of(pairs.samples)
    pairs = replace(pairs, samples=replace(pairs.samples, subjects=subjects))
    raw = _without_repeats(with_sides(pairs, table.scores[""], Protocol()), table, pairs)
    (rows, columns), (height, width) = raw.places or (), map(len, pairs.sides or ())
    if table.ends_midline and len(rows) < height * width - 1:
        by_row, by_column = np.bincount(rows)[:-1] == width, np.bincount(columns)[:-1] == height
        if by_row.all() or by_column.all():  # Only the last one is short.
            raise truncated(path)
    return raw


def _without_repeats(raw: RawScores, table: PairTable, pairs: PairList) -> RawScores:
    rows, columns = raw.places or ()
    cells = rows * np.int64(len(pairs.samples)) + columns
    if (cells[1:] > cells[:-1]).all():
        return raw
    order = np.argsort(cells, kind="stable")
    cells.sort()
    again = 1 + np.flatnonzero(cells[1:] == cells[:-1])
    if not len(again):
        return raw
    first, second = raw.values[order[again - 1]], raw.values[order[again]]
    if len(clashes := order[again][(first != second) & ~(np.isnan(first) & np.isnan(second))]):
        at, names = clashes[0], pairs.samples.names
        raise InputError(
            f"{table.path}, lines "
            f"{some(table.lines[(rows == rows[at]) & (columns == columns[at])])}: the pair "
            f"{names[pairs.first[at]]}, {names[pairs.second[at]]} is repeated with different "
            "scores, so there is no ranking. Keep one line, or measure verification with "
            f"{AS_A_LIST}."
        )
    log.info("Lines of %s that only repeat another, and are left out: %d.", table.path, len(again))
    values, *places = (np.delete(each, order[again]) for each in (raw.values, rows, columns))
    return replace(raw, values=values, places=tuple(places))
