"""Scores as another tool stored them, and what it takes to make them a matrix."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.limits import require_memory
from csueval.core.names import image_name
from csueval.core.scores import Matrix, exact_floats

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    """What the user says about a file. `probes` and `gallery` name its rows and its columns."""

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


@dataclass(frozen=True)
class Labels:
    """The labels of the rows, or of the columns; they may repeat."""

    names: Sequence[str]
    subjects: Sequence[str] | None = None


@dataclass(frozen=True)
class Scores:
    """`similarity` is None where the file does not say which way its scores run."""

    values: Array
    rows: Labels | None = None
    columns: Labels | None = None
    similarity: bool | None = None
    training_images: Sequence[str] = ()
    provenance: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, matrix: Matrix) -> "Scores":
        provenance = {k: v for k, v in matrix.provenance.items() if k != "scores"}
        rows = Labels(matrix.probes, matrix.probe_subjects)
        columns = Labels(matrix.gallery, matrix.gallery_subjects)
        values = -matrix.to_array() if matrix.was_similarity else matrix.to_array()
        return cls(values, rows, columns, matrix.was_similarity, matrix.training_images, provenance)


def as_matrix(scores: Scores, reading: Reading, source: str) -> Matrix:
    values, rows, columns = exact_floats(scores.values, source), scores.rows, scores.columns
    if rows is None or columns is None:
        raise UsageError(
            f"{source} does not name its rows and columns. Give {Option('listed', '', 'convert')}, "
            f"or {Option('probes')} and {Option('gallery')}. If it holds embeddings, use "
            f"{Option('features', '', 'distances')}."
        )
    similarity = scores.similarity if reading.similarity is None else reading.similarity
    if similarity is None:
        raise UsageError(
            f"{source} does not say which way its scores run. Give "
            f"{Option('similarity', False, 'convert')} if smaller is more alike, or "
            f"{Option('similarity', True)} if larger is."
        )
    if scores.similarity not in (None, similarity):
        kinds = ["distances", "similarities"]
        log.warning(
            "%s says that it holds %s; reading them as %s.",
            source,
            kinds[not similarity],
            kinds[similarity],
        )
    if values.shape != (len(rows.names), len(columns.names)):
        raise InputError(
            f"{source} has the shape {values.shape}, but {len(rows.names):,} rows and "
            f"{len(columns.names):,} columns are named. Give one name for each."
        )
    if reading.transpose:
        values, rows, columns = values.T, columns, rows
    if reading.labels_are_subjects:
        rows, columns = (
            named_after_subjects(rows.names, "probe"),
            named_after_subjects(columns.names, "gallery"),
        )
    if reading.symmetric:
        values, rows = _mirrored(values, rows, columns, source)
        columns = rows
    known = rows.subjects is not None and columns.subjects is not None
    return Matrix.from_array(
        values,
        rows.names,
        columns.names,
        similarity=similarity,
        source=source,
        probe_subjects=rows.subjects if known else None,
        gallery_subjects=columns.subjects if known else None,
        training_images=scores.training_images,
        provenance=scores.provenance,
    )


def named_after_subjects(subjects: Sequence[str], side: str) -> Labels:
    """Subject 7's probes become ``7/probe-1``, ``7/probe-2``, and so on."""
    seen: Counter[str] = Counter()
    names = []
    for subject in subjects:
        seen[subject] += 1
        names.append(f"{subject}/{side}-{seen[subject]}")
    return Labels(names, subjects)


def _mirrored(values: Array, rows: Labels, columns: Labels, source: str) -> tuple[Array, Labels]:
    """The square matrix in which each pair has its score both ways."""
    spelled = [[image_name(name) for name in side.names] for side in (rows, columns)]
    position = {name: i for i, name in enumerate(dict.fromkeys(spelled[0] + spelled[1]))}
    if any(len(set(side)) < len(side) for side in spelled):
        raise InputError(f"{source} repeats a name. Give each image one row and one column.")
    require_memory(20 * len(position) ** 2, source, f"Leave out {Option('symmetric', True)}.")
    square = np.full((len(position),) * 2, np.nan, values.dtype)
    square[np.ix_(*([position[name] for name in side] for side in spelled))] = values
    names = list(position)
    if len(unequal := np.argwhere(square > square.T)):
        raise InputError(
            f"{source} is not symmetric: it has two scores for "
            f"{some((f'{names[i]} and {names[j]}' for i, j in unequal[:3]), len(unequal))}. "
            f"Leave out {Option('symmetric', True)}."
        )
    labels = Labels(names)
    if rows.subjects and columns.subjects:
        subject_of = dict(zip(spelled[0] + spelled[1], [*rows.subjects, *columns.subjects]))
        labels = replace(labels, subjects=[subject_of[name] for name in names])
    return np.fmax(square, square.T), labels
