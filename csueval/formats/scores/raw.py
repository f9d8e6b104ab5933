"""Scores as another tool stored them, and what it takes to make them ours."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.limits import require_memory
from csueval.core.same_picture import (
    is_one_list,
    refuse_hidden_self_matches,
    require_one_extension,
    same_pictures,
)
from csueval.core.samples import Samples
from csueval.core.scores import Matrix, PairScores, Scores, exact_floats

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. `probes` and `gallery` name its rows and its columns as
    stored."""

    format: str | None = None
    similarity: bool | None = None
    transpose: bool = False
    symmetric: bool = False
    labels_are_subjects: bool = False
    probes: Path | None = None
    gallery: Path | None = None
    mask: Path | None = None
    true_pairs: Path | None = None
    variable: str | None = None
    columns: str | None = None
    # Who is who, for a list of pairs whose labels must agree with it.
    subjects_of: Callable[[Samples], list[str]] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Labels:
    """The labels of the rows, or of the columns. Unlike samples, they may repeat."""

    names: Sequence[str]
    subjects: Sequence[str] | None = None
    checksums: Sequence[str] | None = None


@dataclass(frozen=True)
class RawScores:
    """`values` is a table, or a list whose rows and columns `places` gives.

    `similarity` is None where the file does not say which way its scores run.
    """

    values: Array
    rows: Labels | None = None
    columns: Labels | None = None
    similarity: bool | None = None
    training: Samples | None = None
    provenance: Mapping[str, str] = field(default_factory=dict)
    places: tuple[Array, ...] | None = None
    subjects_inferred: bool = False
    best_candidates: bool = False
    subjects_source: str = ""

    @classmethod
    def of(cls, scores: Scores) -> "RawScores":
        listed = scores if isinstance(scores, PairScores) else None
        distances = listed.distances if listed else scores.to_array()
        rows, columns = (
            Labels(side.names, side.subjects, side.checksums)
            for side in (scores.rows, scores.columns)
        )
        return cls(
            -distances if scores.similarity else distances,
            rows,
            columns,
            scores.similarity,
            scores.training,
            scores.provenance,
            listed.places() if listed else None,
            scores.subjects_inferred,
            scores.best_candidates,
        )


def as_scores(raw: RawScores, reading: ReadOptions, source: str) -> Scores:
    values, rows, columns = exact_floats(raw.values, source), raw.rows, raw.columns
    if rows is None or columns is None:
        raise UsageError(
            f"{source} does not name its rows and columns. Give "
            f"{Option('probes', tool='convert')} and {Option('gallery')}, or {Option('listed')}. "
            f"If it holds embeddings, use {Option('features', tool='distances')}."
        )
    details: dict[str, Any] = {
        "similarity": _direction(raw.similarity, reading.similarity, source),
        "source": source,
        "training": raw.training,
        "provenance": raw.provenance,
        "subjects_inferred": raw.subjects_inferred,
        "best_candidates": raw.best_candidates,
        "subjects_source": raw.subjects_source,
    }
    places = raw.places
    if not places and values.shape != (len(rows.names), len(columns.names)):
        raise InputError(
            f"{source} has the shape {values.shape}, but {len(rows.names):,} rows and "
            f"{len(columns.names):,} columns are named. Give one name for each."
        )
    if reading.transpose:
        values, rows, columns, places = values.T, columns, rows, places and places[::-1]
    if reading.labels_are_subjects:
        sides = ("image", "image") if reading.symmetric else ("probe", "gallery")
        rows, columns = map(named_after_subjects, (rows.names, columns.names), sides)
    require_one_extension(rows.names, columns.names, source)

    known = rows.subjects is not None and columns.subjects is not None
    probes, gallery = (
        Samples(s.names, s.subjects if known else None, f"{source} {role}", checksums=s.checksums)
        for s, role in ((rows, "(its probes)"), (columns, "(its gallery)"))
    )
    if reading.symmetric:
        require_memory(100 * values.size, source, f"Leave out {Option('symmetric', True)}.")
        places = places or tuple(np.indices(values.shape).reshape(2, -1))
        values, places, probes = _both_ways(values.ravel(), places, probes, gallery, source)
        gallery = probes
    refuse_hidden_self_matches(
        probes.names, gallery.names, partial(scores_at, values, places), values, source
    )
    if not places:
        _refuse_unnamed_diagonal(values, probes, gallery, reading, source)
        return Matrix.from_array(values, probes, gallery, **details)
    cells = places[0] * np.int64(len(gallery)) + places[1]
    if not (cells[1:] >= cells[:-1]).all():
        values = values[np.argsort(cells, kind="stable")]
        cells.sort()
    if len(cells) == len(probes) * len(gallery):
        _refuse_unnamed_diagonal(values.reshape(len(probes), -1), probes, gallery, reading, source)
    distances = -values if details["similarity"] else values
    listed = PairScores(probes, gallery, values.dtype, cells, distances, **details)
    return listed.as_matrix_if_whole()


def scores_at(
    values: Array, places: tuple[Array, ...] | None, rows: Array, columns: Array
) -> Array:
    """The scores of these pairs, one for each of the `rows`, as far as a list has any."""
    if not places:
        return values[rows, columns]
    partner = np.full(int(max(rows.max(), places[0].max())) + 1, -1)
    partner[rows] = columns
    return values[partner[places[0]] == places[1]]


def _refuse_unnamed_diagonal(
    values: Array, probes: Samples, gallery: Samples, reading: ReadOptions, source: str
) -> None:
    """Each picture would be its own best match."""
    if len(probes) != len(gallery):
        return
    by_name = np.ix_(*(np.argsort(side.names)[:20] for side in (probes, gallery)))
    if (is_one_list(values) or is_one_list(values[by_name])) and (
        same_pictures(probes, gallery) < 0
    ).all():
        cure = f"Name the columns as the rows, such as {probes.names[0]} for {gallery.names[0]}"
        if reading.labels_are_subjects:
            cure = f"Add {Option('symmetric', True)}, which leaves it out"
        raise InputError(
            f"{source} is symmetric, so its rows and columns are the same pictures, and its "
            f"diagonal compares each with itself. {cure}."
        )


def _direction(stated: bool | None, given: bool | None, source: str) -> bool:
    """Whether the scores are similarities."""
    similarity = stated if given is None else given
    if similarity is None:
        raise UsageError(
            f"{source} does not say which way its scores run. Give "
            f"{Option('similarity', False, 'convert')} if smaller is more alike, or "
            f"{Option('similarity', True)} if larger is."
        )
    if stated not in (None, similarity):
        kinds = ("similarities", "distances") if stated else ("distances", "similarities")
        log.warning("%s says that it holds %s; reading them as %s.", source, *kinds)
    return similarity


def named_after_subjects(subjects: Sequence[str], side: str) -> Labels:
    """Subject 7's probes become ``7/probe-1``, ``7/probe-2``, and so on."""
    seen: Counter[str] = Counter()
    names = []
    for subject in subjects:
        seen[subject] += 1
        names.append(f"{subject}/{side}-{seen[subject]}")
    return Labels(names, subjects)


def _both_ways(
    values: Array, places: tuple[Array, ...], rows: Samples, columns: Samples, source: str
) -> tuple[Array, tuple[Array, ...], Samples]:
    """Each pair's score in both directions, among all the images of either side."""
    added = columns.take([i for i, name in enumerate(columns.names) if name not in rows.index])
    everyone = replace(
        rows,
        names=[*rows.names, *added.names],
        subjects=rows.subjects and [*rows.subjects, *(added.subjects or ())],
        checksums=rows.checksums
        and columns.checksums
        and [*rows.checksums, *(added.checksums or ())],
    )
    side = len(everyone)
    first = places[0].astype(np.int64)
    second = np.array(everyone.index.find_all(columns.names, source))[places[1]]
    cells, cell_of = np.unique([first * side + second, second * side + first], return_inverse=True)
    merged = np.full(len(cells), np.nan, values.dtype)
    np.fmax.at(merged, cell_of.ravel(), np.tile(values, 2))
    if len(unequal := np.flatnonzero(merged[cell_of.ravel()[: len(values)]] > values)):
        pairs = (f"{everyone.names[first[i]]} and {everyone.names[second[i]]}" for i in unequal[:3])
        raise InputError(
            f"{source} is not symmetric: it has two scores for {some(pairs, len(unequal))}. "
            f"Leave out {Option('symmetric', True)}."
        )
    return merged, np.divmod(cells, side), everyone
