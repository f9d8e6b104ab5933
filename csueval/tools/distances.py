"""From a model and faces, or from another program's features, to a matrix."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from csueval.algorithms.base import Model
from csueval.algorithms.blocks import FeatureSource
from csueval.algorithms.measures import GENERAL_MEASURES
from csueval.core.errors import Option, UsageError, choose, some
from csueval.core.lookup import as_pair_scores, in_order
from csueval.core.names import NameIndex
from csueval.core.protocol import Protocol
from csueval.core.same_person import by_folder
from csueval.core.samples import ImageList, Samples
from csueval.core.scores import Scores
from csueval.core.selection import absent_images
from csueval.core.workers import ALL_CORES, Workers
from csueval.formats.checksums import as_recorded
from csueval.formats.images.folders import scan_images
from csueval.formats.lists.protocol import ProbeSets, open_protocol, with_folders_as_subjects
from csueval.formats.lists.samples import Listed
from csueval.formats.output import protect_inputs, require_writable
from csueval.formats.scores.features import read_feature_rows, write_features
from csueval.formats.scores.files import output_format, save_scores
from csueval.formats.text.whose_columns import whose_columns
from csueval.tools.embeddings import features_for, in_pair_order
from csueval.tools.listing import each_picture_once
from csueval.tools.systems import (
    distractor_rows,
    face_source,
    face_system,
    feature_measure,
    feature_system,
)
from csueval.tools.training import parameter_files, ready_model

log = logging.getLogger(__name__)


def open_distances(
    model: Model | Path | str | None = None,
    *,
    images: Path | None = None,
    features: Path | None = None,
    names: Path | None = None,
    listed: Listed | None = None,
    gallery: ProbeSets | None = None,
    probes: ProbeSets | None = None,
    protocol: Protocol | Path | str | None = None,
    pairs: Mapping[str, Path] | None = None,
    templates: Sequence[Path] = (),
    parameters: Mapping[str, object] | None = None,
    columns: str | Sequence[str] | None = None,
    folders_are_subjects: bool = False,
    subject_folder: int | None = None,
    failures: str = "refuse",
    distractors: Path | None = None,
    save_features: Path | None = None,
    workers: Workers = ALL_CORES,
) -> tuple[Scores, list[Path | str]]:
    """The matrix, which is computed as it is read, and the files that it comes from.

    If the protocol has only lists of pairs, just those are scored.
    """
    if listed and gallery:
        raise UsageError(f"give {Option('listed')}, or a gallery and probes; not both.")
    given, parameters = (model, images, features, names, listed, distractors), parameters or {}
    read: list[Path | str] = [path for path in given if isinstance(path, Path | str)]
    strangers: tuple[FeatureSource, Samples | None] | None = None
    of_pairs, of_features, _ = whose_columns(columns, bool(pairs))
    open_lists = partial(
        open_protocol,
        protocol,
        gallery,
        probes,
        subject_folder=subject_folder,
        pairs=pairs,
        templates=templates,
        columns=of_pairs,
    )
    if distractors and pairs:
        raise UsageError(
            f"distractors join a gallery, and pairs have none. Leave out {Option('distractors')}."
        )
    if save_features and (features or save_features.suffix.lower() != ".npz"):
        raise UsageError(
            f"{Option('save_features')} writes the features of faces to a name that ends in .npz."
        )
    failures, extract_first = choose(failures, ("refuse", "miss"), "failures"), bool(save_features)
    if features and not (model or images):
        if parameters.keys() - {"measure"}:
            raise UsageError(f"the only parameter of {Option('features')} is measure.")
        rows = read_feature_rows(
            features, names, listed if isinstance(listed, Path) else None, of_features
        )
        measure = feature_measure(parameters.get("measure") or rows.default_measure())
        # A list that only names the rows is used up by that.
        chosen = open_lists(listed=None if rows.naming and not names else listed)
        if ordered := in_pair_order(rows, chosen, GENERAL_MEASURES[measure], workers):
            if subject_folder is not None or folders_are_subjects:
                chosen = with_folders_as_subjects(chosen, subject_folder, [], str(features))
            return as_pair_scores(chosen, in_order(ordered, chosen.pairs, failures)), [
                *read,
                *chosen.sources(),
            ]
        vectors = features_for(rows, chosen, failures)
        system = feature_system(vectors, measure)
        if distractors:
            strangers = distractor_rows(distractors, vectors)
    elif model and images and not (features or names or of_features):
        folder = scan_images(workers.reachable(images))
        chosen = open_lists(listed=listed)
        if chosen.templates:
            raise UsageError(f"templates pool embeddings. Give those with {Option('features')}.")
        system, ready = face_system(ready_model(model, parameters), folder, chosen)
        read += [*parameter_files(ready.algorithm), *folder.paths()]
        extract_first |= bool(ready.algorithm.faces_at_once)
        if distractors:
            strangers = _other_faces(ready, distractors, workers)
    else:
        raise UsageError(
            f"give an algorithm or a model with {Option('images')}, or else {Option('features')}."
        )
    if failures == "miss":
        system = system.with_failures(absent_images(system.available, chosen))
    chosen = _with_subjects(chosen, system.available, subject_folder, folders_are_subjects)
    read += chosen.sources()
    if save_features:
        protect_inputs(save_features, read)
        require_writable(save_features)
    if extract_first:
        system, extracted = system.extracted(chosen, workers)
        if save_features:
            named = (name for name, each in GENERAL_MEASURES.items() if each is system.measure)
            write_features(extracted, save_features, next(named, None))
    matrix = (
        system.among(*strangers, chosen, workers) if strangers else system.matrix(chosen, workers)
    )
    if failed := sorted(system.failed.intersection([*matrix.probes, *matrix.gallery])):
        log.warning(
            "Failures to enrol, whose comparisons all fail: %d (%s).", len(failed), some(failed)
        )
    if chosen.pairs and not (chosen.gallery or chosen.permute):
        return as_pair_scores(chosen, in_order(matrix, chosen.pairs, failures)), read
    return matrix, read


def _other_faces(model: Model, folder: Path, workers: Workers) -> tuple[FeatureSource, Samples]:
    others = scan_images(workers.reachable(folder))
    checksums = others.picture_checksums(others.names, workers)
    who = each_picture_once(Samples(others.names, None, str(folder), checksums=checksums))
    return face_source(model, others, who.names), who


def _with_subjects(
    protocol: Protocol, available: NameIndex, subject_folder: int | None, by_folders: bool
) -> Protocol:
    names, source = available.names, available.where
    if subject_folder is not None:
        return with_folders_as_subjects(protocol, subject_folder, names, source)
    if by_folders:
        return replace(protocol, subjects=ImageList(names, by_folder(names, source), source))
    return protocol


def write_distances(
    model: Path | str | None = None,
    *,
    output: Path | str | None,
    to: str | None = None,
    command: str = "",
    **options: Any,
) -> None:
    """The `options` are those of `open_distances`."""
    features = options.get("save_features")
    if not output and features and not (to or options.get("distractors")):
        open_distances(model, **options)
        return
    if not output:
        raise UsageError(f"name the file for the distances with {Option('output', 'MATRIX')}.")
    if Path(output) == features:
        raise UsageError(f"{output} cannot hold both the distances and the features. Rename one.")
    if (kind := output_format(output, to)) != "hdf5" and options.get("distractors"):
        raise UsageError("only an .h5 file can hold the counts of distractors.")
    if kind != "csu":
        require_writable(Path(output))
    matrix, read = open_distances(model, **options)
    save_scores(
        replace(matrix, provenance={**matrix.provenance, "command": as_recorded(command, output)}),
        output,
        to,
        read,
    )
    log.info("Wrote %s: %s.", output, matrix.extent)
