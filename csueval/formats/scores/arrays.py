"""A matrix as named arrays, which is how NumPy and MATLAB files hold one."""

from pathlib import Path
from typing import Any

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, some
from csueval.core.scores import Matrix
from csueval.formats.scores.raw import Labels, Scores

NAME_KEYS = (
    "names",
    "subjects",
    "probes",
    "gallery",
    "probe_subjects",
    "gallery_subjects",
    "training_images",
)
_DIRECTIONS = {"distances": False, "similarities": True}


def strings(values: Any) -> list[str]:
    """Labels as text. Whole numbers, which MATLAB stores as floats, lose their ``.0``."""

    def text(value: Any) -> str:
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        return value.decode() if isinstance(value, bytes) else str(value)

    return [text(value) for value in np.ravel(values).tolist()]


def scores_key(shapes: dict[str, tuple[int, ...]], variable: str | None, path: Path) -> str:
    """Which of a file's arrays holds the scores."""
    tables = [key for key, shape in shapes.items() if len(shape) == 2 and key not in NAME_KEYS]
    named = [key for key in tables if key in _DIRECTIONS]
    chosen = [variable] if variable else named or [key for key in tables if min(shapes[key]) > 1]
    if {"features", "embeddings"} & set(chosen) and not variable:
        raise InputError(
            f"{path} holds features, not scores. Use {Option('features', '', 'distances')}."
        )
    if len(chosen) != 1 or chosen[0] not in tables:
        raise InputError(
            f"{path} needs one matrix called distances or similarities; it has "
            f"{some(shapes, shown=6) or 'nothing'}. Rename it, or name it with "
            f"{Option('variable', '', 'convert')}."
        )
    return chosen[0]


def scores_from_arrays(key: str, values: Array, named: dict[str, list[str]]) -> Scores:
    def labels(side: str, subjects: str) -> Labels | None:
        names = named.get(side, named.get("names"))
        return None if names is None else Labels(names, named.get(subjects, named.get("subjects")))

    rows, columns = labels("probes", "probe_subjects"), labels("gallery", "gallery_subjects")
    return Scores(values, rows, columns, _DIRECTIONS.get(key), named.get("training_images", ()))


def names_of(matrix: Matrix) -> dict[str, list[str]]:
    return {key: list(names) for key in NAME_KEYS[2:] if (names := getattr(matrix, key))}
