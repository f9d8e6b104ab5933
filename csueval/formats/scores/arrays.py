"""A matrix as named arrays, which is how NumPy and MATLAB files hold one."""

from pathlib import Path

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, some
from csueval.formats.scores.raw import Labels, RawScores
from csueval.formats.stored.samples import ROLES, SAMPLE_KEYS, samples_from

NAME_KEYS = ("names", "subjects", *SAMPLE_KEYS)
_DIRECTIONS = {"distances": False, "similarities": True}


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


def scores_from_arrays(
    key: str, values: Array, named: dict[str, list[str]], path: Path
) -> RawScores:
    def labels(names: str, subjects: str, checksums: str) -> Labels | None:
        found = named.get(names, named.get("names"))
        stated = named.get(subjects, named.get("subjects"))
        return None if found is None else Labels(found, stated, named.get(checksums))

    rows, columns = labels(*ROLES["rows"]), labels(*ROLES["columns"])
    training = samples_from(named, "training", path) or None
    return RawScores(values, rows, columns, _DIRECTIONS.get(key), training)
