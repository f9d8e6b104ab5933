"""Feature vectors (embeddings) that another program computed."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.names import image_name
from csueval.core.samples import Samples
from csueval.formats.lists.samples import read_labels
from csueval.formats.scores.npz import Archive, read_npy
from csueval.formats.scores.raw import Labels, ReadOptions
from csueval.formats.streams import read_text
from csueval.formats.table import IMAGE_COLUMN, SUBJECT_COLUMN, column_key

_ROW_NUMBERS = ("", "id", "index", "unnamed_0")
# What an .npz file may call its features, its names and its subjects.
_ARRAYS = (
    ("features", "embeddings"),
    ("names", "paths", "filenames", "files"),
    ("subjects", "labels"),
)


@dataclass(frozen=True)
class Features:
    """A row of `values` for each sample."""

    values: Array
    samples: Samples
    named_by_list: bool = False

    def __post_init__(self) -> None:
        values, source = self.values, self.samples.source
        if values.ndim != 2 or values.dtype.kind not in "fiub" or not values.size:
            raise InputError(
                f"{source} holds {values.dtype} of shape {values.shape}. Give a row of numbers for "
                "each image."
            )
        if len(self.samples) != len(values):
            raise InputError(f"{source} has {len(values):,} rows, and needs a name for each.")


def read_vectors(path: Path, like: Features) -> tuple[Array, list[str]]:
    """More features of the same length, and their names if they have any."""
    values, labels = _read(path)
    if (
        values.dtype.kind not in "fiub"
        or values.shape[1:] != like.values.shape[1:]
        or not len(values)
    ):
        raise InputError(
            f"{path} has the shape {values.shape}. Give rows of {like.values.shape[1]} numbers, as "
            f"in {like.samples.source}."
        )
    return values, list(map(image_name, labels.names))


def read_features(path: Path, names: Path | None = None, listed: Path | None = None) -> Features:
    """`names` is a list in the order of the rows. `listed` serves as one if the file has no
    names."""
    values, labels = _read(path)
    if labels.names and not names:
        return Features(values, Samples(labels.names, labels.subjects, str(path)))
    if not (naming := names or listed):
        raise UsageError(
            f"{path} does not name its rows. Give a list in their order with {Option('names')}."
        )
    given = read_labels(naming, len(values) if values.ndim else 0, alone=True)
    if labels.names and list(map(image_name, labels.names)) != list(map(image_name, given.names)):
        raise InputError(
            f"{path} names its own rows, and {naming} names them differently. "
            f"Leave out {Option('names')}."
        )
    samples = Samples(given.names, given.subjects or labels.subjects, str(path))
    return Features(values, samples, named_by_list=not names)


def _read(path: Path) -> tuple[Array, Labels]:
    """The labels have no names if the file gives none."""
    if path.suffix.lower() == ".npy":
        return read_npy(path, ReadOptions()).values, Labels(())
    if path.suffix.lower() != ".npz":
        return _read_text(path)
    archive = Archive(path)
    features, names, subjects = (
        next((key for key in keys if key in archive.shapes), None) for keys in _ARRAYS
    )
    if not features:
        raise InputError(
            f"{path} has no array called features; it has {some(archive.shapes)}. Save it with "
            "numpy.savez(file, features=rows, names=names)."
        )
    labels = Labels(
        archive.strings(names) if names else (), archive.strings(subjects) if subjects else None
    )
    return archive.array(features), labels


def _read_text(path: Path) -> tuple[Array, Labels]:
    from csueval.formats.numbers import is_score, is_word
    from csueval.formats.scores.grid_text import Grid, filled, read_bare_matrix

    grid = Grid.of(read_text(path, limits.SCORE_BYTES), path)
    first, last = filled(grid.cells(0)), grid.cells(-1)
    if any(cell.startswith("[") for cell in last[1:]):
        raise InputError(f"{path} has a whole vector in one cell. Give each number a column.")
    keys = [column_key(cell) for cell in first] or [""]
    counting = len(first) > 3 and any(
        first[1:] == list(map(str, range(n, n + len(first) - 1))) for n in (0, 1)
    )
    if not (
        counting
        or is_word(grid.last_cell(0))
        or keys[0] in (*_ROW_NUMBERS, *IMAGE_COLUMN, *SUBJECT_COLUMN)
    ):
        starts = [grid.cells(i)[0] for i in range(min(50, len(grid.lines)))]
        if all(map(str.isdigit, starts)):
            raise InputError(
                f"{path}: its first column could be names or features. Add a header line that "
                "starts with 'image' if they are names, or with 'f1' if they are not."
            )
        if all(map(is_score, starts)):
            return read_bare_matrix(grid).values, Labels(())
        values, (names,) = grid.numbers(0, len(first), [0])
        return values, Labels(names)

    keys = ["", *keys] if len(filled(last)) == len(keys) + 1 else keys
    subject = next((keys.index(key) for key in SUBJECT_COLUMN if key in keys), None)
    image = next((keys.index(key) for key in IMAGE_COLUMN if key in keys), None)
    if image is None and subject != 0 and (keys[0] in _ROW_NUMBERS or is_word(last[0])):
        image = 0
    labelled = [
        i for i, key in enumerate(keys) if i == image or key in (*_ROW_NUMBERS, *SUBJECT_COLUMN)
    ]
    _require_one_family([key for i, key in enumerate(keys) if i not in labelled], path)
    values, texts = grid.numbers(1, len(keys), labelled)
    names = [] if image is None else texts[labelled.index(image)]
    if (
        image is not None
        and keys[image] in _ROW_NUMBERS
        and names == list(map(str, range(len(names))))
    ):
        names = []  # pandas numbered the rows
    return values, Labels(names, None if subject is None else texts[labelled.index(subject)])


def _require_one_family(headings: list[str], path: Path) -> None:
    """Beside e0, e1, e2…, a column such as age is no feature, though it holds numbers."""
    stems = [re.sub(r"\d+", "#", heading) for heading in headings]
    usual, count = Counter(stems).most_common(1)[0] if stems else ("", 0)
    if 1 < count < len(stems) and 2 * count > len(stems):
        odd = [heading for heading, stem in zip(headings, stems) if stem != usual]
        raise InputError(
            f"{path}: the columns {some(odd)} are not headed like the features. Delete them, or "
            "head them like the others if they are features."
        )
