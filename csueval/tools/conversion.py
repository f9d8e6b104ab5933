"""From one tool's scores to another's."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.lookup import OpenedSystem, as_pair_scores, in_order
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.same_person import by_folder
from csueval.core.samples import Samples
from csueval.core.scores import Matrix, PairScores, Scores
from csueval.formats.checksums import as_recorded
from csueval.formats.lists.protocol import open_protocol, with_folders_as_subjects
from csueval.formats.lists.samples import Listed, open_list
from csueval.formats.scores import files
from csueval.formats.scores.raw import RawScores, ReadOptions
from csueval.formats.text.whose_columns import whose_columns
from csueval.tools.opening import open_systems, system_reader
from csueval.version import __version__

log = logging.getLogger(__name__)


def read_options(listed: Path | None = None, **options: Any) -> ReadOptions:
    """`listed` names both the rows and the columns."""
    reading = ReadOptions(**options)
    if bool(reading.probes) != bool(reading.gallery) or (listed and reading.probes):
        raise UsageError(
            f"give {Option('listed')}, or both {Option('probes')} and {Option('gallery')}."
        )
    if reading.transpose:  # The gallery is then in the file's rows.
        reading = replace(reading, probes=reading.gallery, gallery=reading.probes)
    return replace(reading, probes=listed, gallery=listed) if listed else reading


def imported(
    path: Path,
    reading: ReadOptions,
    subjects: Listed | None = None,
    subject_folder: int | None = None,
) -> Scores:
    subjects_of: Callable[[Samples], list[str]] | None = None
    if subjects:
        if subject_folder is not None and not Path(str(subjects)).is_dir():
            raise UsageError(f"give {Option('subjects')} or {Option('subject_folder')}, not both.")
        subjects_of = open_list(subjects, subject_folder).subjects_of
    elif subject_folder is not None:
        subjects_of = lambda side: by_folder(side.names, side.source, subject_folder)  # noqa: E731
    reading = replace(reading, subjects_of=subjects_of)
    found = files.read_scores(path, files.input_format(path, reading.format), reading)
    scores = files.scores_from(found, reading, path)
    if not subjects_of:
        return scores
    rows, columns = (replace(s, subjects=subjects_of(s)) for s in (scores.rows, scores.columns))
    return replace(scores, rows=rows, columns=columns, subjects_inferred=False)


def convert(
    source: Path,
    target: Path | str,
    *,
    to: str | None = None,
    float32: bool = False,
    command: str = "",
    **options: Any,
) -> None:
    files.output_format(target, to)
    scores, read = open_converted(source, **options)
    provenance = {
        "version": __version__,
        "command": as_recorded(command, target),
        **scores.provenance,
    }
    scores = replace(scores, provenance=provenance)
    files.save_scores(_in_single_precision(scores) if float32 else scores, target, to, read)
    log.info("Wrote %s: %s.", target, scores.extent)


def open_converted(
    source: Path,
    *,
    subjects: Path | None = None,
    subject_folder: int | None = None,
    pairs: Mapping[str, Path] | None = None,
    protocol: Path | None = None,
    failures: str | None = None,
    columns: str | Sequence[str] | None = None,
    **options: Any,
) -> tuple[Scores, list[Path]]:
    """The scores, and the files that they come from. With `pairs`, or a `protocol` that has them,
    only theirs."""
    of_pairs, columns, _ = whose_columns(columns, bool(pairs))
    reading = read_options(columns=columns, **options)
    lists = open_protocol(protocol, pairs=pairs, columns=of_pairs)
    if (protocol or failures) and not lists.pairs:
        unused = Option("protocol" if protocol else "failures")
        raise UsageError(
            f"here {unused} goes with a list of pairs, and there is none. Leave it out."
        )
    if lists.pairs:
        lists = open_protocol(lists, subjects=subjects, subject_folder=subject_folder)
        if subject_folder is not None:
            lists = with_folders_as_subjects(lists, subject_folder, [], str(source))
        scores: Scores = _of_pairs(source, reading, lists, failures or "refuse")
    else:
        scores = imported(source, reading, subjects, subject_folder)
    read = [path for path in (subjects, *options.values()) if isinstance(path, Path)]
    return scores, [*read, *files.files_of(source, reading.format), *map(Path, lists.sources())]


def _of_pairs(source: Path, reading: ReadOptions, lists: Protocol, failures: str) -> PairScores:
    if replace(reading, similarity=None, columns=None) != files.AS_STORED:
        found: OpenedSystem = imported(source, reading)
    else:
        options = Options(similarity=reading.similarity, failures=failures)
        opened = open_systems(
            {"": source}, lists, options, system_reader(lists, options, reading.columns)
        )
        if len(opened) > 1:
            choice = Option("columns", f"score={list(opened)[-1]}")
            raise InputError(f"{source} holds several systems. Choose with {choice} or the like.")
        found = opened[""]
    return as_pair_scores(lists, in_order(found, lists.pairs, failures))


def _in_single_precision(scores: Scores) -> Scores:
    def rounded(distances: Array) -> Array:
        with np.errstate(over="ignore"):
            return distances.astype(np.float32)

    def stream(rows: Array) -> Iterator[Array]:
        return map(rounded, scores.read_rows(rows))

    scores.require_every_distance("rounding")
    described = {**scores.described(), "dtype": np.dtype(np.float32)}
    if isinstance(scores, PairScores):
        return PairScores(**described, cells=scores.cells, distances=rounded(scores.distances))
    return Matrix(**described, stream=stream)


def describe(path: Path, reading: ReadOptions) -> dict[str, Any]:
    """The facts of a file, with its scores as they are stored."""
    from csueval.report.info import scores_record

    found = files.read_scores(path, files.input_format(path, reading.format), reading)
    stated: bool | None = False
    if isinstance(found, RawScores):
        stated, found = found.similarity, replace(found, similarity=False)
    direction = {None: "direction not stated", False: "distances", True: "similarities"}[stated]
    return scores_record(
        files.scores_from(found, replace(reading, similarity=None), path), direction
    )
