"""From a model and faces, or from another program's features, to a matrix."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from csueval.algorithms.base import Model
from csueval.algorithms.blocks import Source
from csueval.core.errors import Option, UsageError
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.core.workers import ALL_CORES, Workers
from csueval.formats.images.folders import scan_images
from csueval.formats.lists.protocol import ProbeSets, open_protocol
from csueval.formats.lists.samples import Listed
from csueval.formats.scores.features import read_features, read_vectors
from csueval.formats.scores.files import output_format, save_scores
from csueval.study.systems import face_source, face_system, feature_system, vector_source
from csueval.study.training import parameter_files, ready_model

log = logging.getLogger(__name__)


def open_distances(
    model: Model | Path | str | None = None,
    *,
    images: Path | None = None,
    features: Path | None = None,
    names: Path | None = None,
    listed: Listed | None = None,
    gallery: Listed | None = None,
    probes: ProbeSets | None = None,
    protocol: Protocol | Path | str | None = None,
    parameters: Mapping[str, object] | None = None,
    folders_are_subjects: bool = False,
    distractors: Path | None = None,
    workers: Workers = ALL_CORES,
) -> tuple[Matrix, list[Path | str]]:
    """The matrix, which is computed as it is read, and the files that it comes from."""
    if listed and gallery:
        raise UsageError(f"give {Option('listed')}, or a gallery and probes; not both.")
    given, parameters = (model, images, features, names, listed, distractors), parameters or {}
    read: list[Path | str] = [path for path in given if isinstance(path, Path | str)]
    strangers: tuple[Source, Sequence[str]] | None = None
    if features and not (model or images):
        if parameters.keys() - {"measure"}:
            raise UsageError(f"the only parameter of {Option('features')} is measure.")
        vectors = read_features(
            features, names, Path(listed) if isinstance(listed, Path | str) else None
        )
        log.info(
            "Read %s rows of %d features.", f"{len(vectors.values):,}", vectors.values.shape[1]
        )
        # A list that only names the rows is used up by that.
        chosen = open_protocol(protocol, gallery, probes, None if vectors.named_by_list else listed)
        system = feature_system(vectors, str(parameters.get("measure", "Cosine")))
        if distractors:
            values, labels = read_vectors(distractors, like=vectors)
            strangers = vector_source(values), labels
    elif model and images and not (features or names):
        folder = scan_images(workers.reachable(images))
        chosen = open_protocol(protocol, gallery, probes, listed)
        system, ready = face_system(ready_model(model, parameters), folder, chosen)
        read += [*(path for _, path in parameter_files(ready.algorithm)), *folder.paths()]
        if distractors:
            others = scan_images(workers.reachable(distractors))
            strangers = face_source(ready, others, others.names), others.names
    else:
        raise UsageError(
            f"give an algorithm or a model with {Option('images')}, or else {Option('features')}."
        )
    if folders_are_subjects:
        available = system.available
        chosen = replace(chosen, subjects=ImageList.by_folder(available.names, available.where))
    matrix = (
        system.among(*strangers, chosen, workers) if strangers else system.matrix(chosen, workers)
    )
    return matrix, [*read, *chosen.sources()]


def write_distances(
    model: Path | str | None = None,
    *,
    output: Path | str,
    to: str | None = None,
    command: str = "",
    **options: Any,
) -> None:
    """The `options` are those of `open_distances`."""
    if output_format(output, to) != "hdf5" and options.get("distractors"):
        raise UsageError("only an .h5 file can hold the counts of distractors.")
    matrix, read = open_distances(model, **options)
    save_scores(
        replace(matrix, provenance={**matrix.provenance, "command": command}), output, to, read
    )
    log.info("Wrote %s: %s.", output, matrix.extent)
