"""Writing a BEE matrix, with its mask and sigsets beside it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from csueval.core.arrays import codes
from csueval.core.errors import InputError, Option
from csueval.core.same_picture import same_pictures
from csueval.core.scores import PairScores, Scores
from csueval.formats.derived import derived_files
from csueval.formats.lists.sigset import encode_sigset
from csueval.formats.output import new_file, protect_inputs, require_space
from csueval.formats.scores.bee import GENUINE, IGNORED, IMPOSTOR, LARGEST


def _companions(path: Path) -> list[Path]:
    """The mask and the two sigsets that are written beside a matrix."""
    return [path.with_suffix(suffix) for suffix in (".mask", ".gallery.xml", ".probes.xml")]


def write_bee(matrix: Scores, path: Path, inputs: list[Path | str]) -> None:
    for file in _companions(path):
        protect_inputs(file, inputs)
    if not matrix.rows.subjects or not matrix.columns.subjects:
        raise InputError(
            "BEE's sigsets cannot hold images without subjects. Give "
            f"{Option('subjects', tool='convert')}."
        )
    require_space(path, 5 * matrix.shape[0] * matrix.shape[1])
    contents = (
        _mask(matrix, path, [*matrix.rows.subjects, *matrix.columns.subjects]),
        [encode_sigset(matrix.gallery, matrix.columns.subjects)],
        [encode_sigset(matrix.probes, matrix.rows.subjects)],
    )
    # These need no score, so a file in their way is found before any is computed.
    with (
        derived_files(zip(_companions(path), contents)),
        new_file(path) as scratch,
        scratch.open("wb") as stream,
    ):
        stream.writelines(_distances(matrix, path))


def _header(direction: str, kind: str, matrix: Scores, path: Path) -> bytes:
    sigsets, (height, width) = [file.name for file in _companions(path)[1:]], matrix.shape
    lines = [f"{direction}2", *sigsets, f"M{kind} {height} {width} \x78\x56\x34\x12\n"]
    return "\n".join(lines).encode()


def _mask(matrix: Scores, path: Path, subjects: list[str]) -> Iterator[bytes]:
    # OpenBR negates whatever starts with D, which would turn every cell of a mask into 'ignored'.
    yield _header("S", "B", matrix, path)
    height, width = matrix.shape
    people, own = codes(subjects), same_pictures(matrix.rows, matrix.columns)
    compared = (
        (columns for _, columns, _ in matrix.comparisons())
        if isinstance(matrix, PairScores)
        else [np.arange(width)] * height
    )
    for row, columns in enumerate(compared):
        truth = np.full(width, IGNORED, np.uint8)
        truth[columns] = np.where(people[row] == people[height + columns], GENUINE, IMPOSTOR)
        truth[np.arange(width) == own[row]] = IGNORED
        yield truth.tobytes()


def _distances(matrix: Scores, path: Path) -> Iterator[bytes]:
    yield _header("D", "F", matrix, path)
    for _, columns, distances in matrix.comparisons():
        values = np.full(matrix.shape[1], np.nan, "<f4")
        with np.errstate(over="ignore"):
            values[columns] = distances
        if not np.array_equal(values[columns], distances, equal_nan=True):
            raise InputError(
                "a BEE matrix cannot hold these distances: it has float32, and rounding can "
                f"make ties. Round them on purpose with {Option('float32', True, 'convert')}."
            )
        if (abs(values) == LARGEST).any():
            raise InputError(
                "a BEE matrix cannot hold the largest float32, which marks a failure. Write .h5."
            )
        yield values.tobytes()
