"""From one tool's scores to another's."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from csueval import __version__
from csueval.core.arrays import Array
from csueval.core.errors import UsageError
from csueval.core.identity import looked_up
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.formats.scores.files import input_format, matrix_from, read_scores
from csueval.formats.scores.raw import Reading, Scores


def imported(path: Path, reading: Reading, subjects: ImageList | None, command: str) -> Matrix:
    found = read_scores(path, input_format(path, reading.format), reading)
    matrix = matrix_from(found, reading, path)
    if subjects:
        sides = (ImageList(names, names, str(path)) for names in (matrix.probes, matrix.gallery))
        probes, gallery = (looked_up(side, subjects) for side in sides)
        matrix = replace(matrix, probe_subjects=probes, gallery_subjects=gallery)
    return replace(
        matrix, provenance={"version": __version__, "command": command, **matrix.provenance}
    )


def in_single_precision(matrix: Matrix) -> Matrix:
    def stream(rows: Array) -> Iterator[Array]:
        with np.errstate(over="ignore"):
            yield from (block.astype(np.float32) for block in matrix.stream(rows))

    if matrix.distractors:
        raise UsageError(f"{matrix.source} was searched among distractors, and cannot be rounded.")
    return replace(matrix, stream=stream, dtype=np.dtype(np.float32))


def describe(path: Path, reading: Reading) -> dict[str, Any]:
    """The facts of a file, with its scores as they are stored."""
    from csueval.report.info import matrix_record

    found = read_scores(path, input_format(path, reading.format), reading)
    stated: bool | None = False
    if isinstance(found, Scores):
        stated, found = found.similarity, replace(found, similarity=False)
    direction = {None: "direction not stated", False: "distances", True: "similarities"}[stated]
    return matrix_record(matrix_from(found, replace(reading, similarity=None), path), direction)
