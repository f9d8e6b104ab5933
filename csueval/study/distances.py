"""From a model and faces to a matrix."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csueval import __version__
from csueval.algorithms.base import Model
from csueval.algorithms.blocks import distance_blocks, gather_rows
from csueval.algorithms.measures import GENERAL_MEASURES, Measure
from csueval.core.arrays import Array
from csueval.core.errors import InputError, choose
from csueval.core.lists import ImageList
from csueval.core.matrix import Matrix
from csueval.core.names import NameIndex
from csueval.core.protocol import Protocol
from csueval.core.workers import ALL_CORES, Workers, single_threaded_blas
from csueval.formats.features import Features
from csueval.formats.image_folder import ImageFolder
from csueval.study.faces import Faces


@dataclass(frozen=True)
class Selection:
    """The rows and columns of a matrix, and their subjects where a file states them."""

    probes: Sequence[str]
    gallery: Sequence[str]
    probe_subjects: Sequence[str] | None = None
    gallery_subjects: Sequence[str] | None = None

    @property
    def names(self) -> list[str]:
        """Each image once, the gallery first."""
        return list(dict.fromkeys([*self.gallery, *self.probes]))


def select(available: NameIndex, protocol: Protocol) -> Selection:
    """The comparisons that `protocol` needs, or else everything against everything.

    Its list to permute stands for any square matrix.
    """

    def found(images: ImageList) -> ImageList:
        positions = available.find_all(images.names, images.source)
        return replace(images, names=[available.names[position] for position in positions])

    square = protocol.permute and found(protocol.permute)
    gallery = protocol.gallery and found(protocol.gallery)
    probes = {name: found(images) for name, images in protocol.probes.items()}
    resolved = Protocol(gallery, probes, square)
    rows = resolved.row_names() or available.names
    columns = resolved.column_names() or available.names
    lists = [images for images in (square, gallery, *probes.values()) if images]

    subject_of: dict[str, str] = {}
    if protocol.subjects:
        index = NameIndex(protocol.subjects.names, protocol.subjects.source)
        for name in {*rows, *columns}:
            positions = index.candidates(name) or index.candidates(name.rpartition("/")[2])
            if len(positions) == 1:
                subject_of[name] = protocol.subjects.subjects[positions[0]]
    elif all(images.stated for images in lists) or (len(lists) == 1 and _groups_images(lists[0])):
        for images in lists:
            for name, subject in zip(images.names, images.subjects):
                if subject_of.setdefault(name, subject) != subject:
                    raise InputError(f"{images.source} and another list disagree on who {name} is.")
    if not subject_of.keys() >= {*rows, *columns}:
        return Selection(rows, columns)
    return Selection(rows, columns, [subject_of[n] for n in rows], [subject_of[n] for n in columns])


def _groups_images(images: ImageList) -> bool:
    """False for a plain list of names, whose lines say nothing of who is who."""
    return 1 < len(set(images.subjects)) < len(images)


def face_matrix(
    model: Model, folder: ImageFolder, selection: Selection, workers: Workers = ALL_CORES
) -> Matrix:
    """Extract features now; compare them as the matrix is read."""
    faces = Faces.of(folder, selection.names)
    faces.require_like(model)
    provenance = {
        "algorithm": model.name,
        "parameters": json.dumps(model.algorithm.parameters()),
        "preprocessing": json.dumps(faces.preprocessing),
        "seed": str(model.seed),
    }

    with single_threaded_blas():
        measure = model.algorithm.comparison()

    def extracted(span: slice) -> Array:
        features = np.asarray(model.algorithm.extract(faces.read(span)))
        if features.ndim < 2 or len(features) != span.stop - span.start:
            raise InputError(
                f"{model.name} gave features of shape {features.shape}; it must give a row for "
                f"each face."
            )
        return features.reshape(len(features), -1)

    return computed_matrix(
        extracted,
        measure,
        selection,
        workers,
        faces.batch,
        training_images=model.training_images,
        provenance=provenance,
    )


def feature_matrix(
    features: Features, measure: str, protocol: Protocol, workers: Workers = ALL_CORES
) -> Matrix:
    """The matrix between another program's feature vectors."""
    measure = choose(measure, GENERAL_MEASURES, "measure for features")
    names, subjects = features.labels.names, features.labels.subjects
    if subjects and not protocol.subjects:
        protocol = replace(protocol, subjects=ImageList(names, subjects, features.source))
    index = NameIndex(names, features.source)
    selection = select(index, protocol)
    rows = np.array(index.find_all(selection.names, features.source))

    def vectors(span: slice) -> Array:
        chosen = features.values[rows[span]].astype(np.float64)
        chosen[~np.isfinite(chosen).all(axis=1)] = np.nan  # a face that failed to enrol
        return chosen

    provenance = {"algorithm": "features", "parameters": json.dumps({"measure": measure})}
    return computed_matrix(
        vectors, GENERAL_MEASURES[measure], selection, workers, 1024, provenance=provenance
    )


def computed_matrix(
    features: Callable[[slice], Array],
    measure: Measure,
    selection: Selection,
    workers: Workers,
    batch: int,
    *,
    provenance: dict[str, str],
    **details: Any,
) -> Matrix:
    """`features` gives the rows for a span of ``selection.names``."""
    position_of = {name: position for position, name in enumerate(selection.names)}
    prepared = gather_rows(
        lambda span: measure.prepare(features(span)), len(position_of), workers, "Extracting", batch
    )
    width = len(selection.gallery)
    probe_positions = np.array([position_of[name] for name in selection.probes])

    def stream(rows: Array) -> Iterator[Array]:
        return distance_blocks(measure, prepared, probe_positions[rows], width, workers)

    return Matrix(
        selection.probes,
        selection.gallery,
        stream,
        measure.compare(prepared[:1], prepared[:1]).dtype,
        probe_subjects=selection.probe_subjects,
        gallery_subjects=selection.gallery_subjects,
        provenance={**provenance, "version": __version__},
        **details,
    )
