"""Feature vectors (embeddings) that another program computed."""

from dataclasses import dataclass
from pathlib import Path

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, UsageError
from csueval.core.names import distinct_names, image_name
from csueval.formats.lists import read_labels
from csueval.formats.npz import Archive, read_npy
from csueval.formats.scores import Labels, Reading
from csueval.formats.streams import read_text
from csueval.formats.table import IMAGE_COLUMN, SUBJECT_COLUMN, column_key


@dataclass(frozen=True)
class Features:
    """A row of `values` for each image."""

    values: Array
    labels: Labels
    source: str = "the features"
    named_by_list: bool = False

    def __post_init__(self) -> None:
        names, subjects = self.labels.names, self.labels.subjects
        if self.values.ndim != 2 or self.values.dtype.kind not in "fiub" or not self.values.size:
            raise InputError(
                f"{self.source} holds {self.values.dtype} of shape {self.values.shape}. Give a row "
                f"of numbers for each image."
            )
        if len(names) != len(self.values) or (subjects is not None and len(subjects) != len(names)):
            raise InputError(
                f"{self.source} has {len(self.values):,} rows, and needs a name (and any subject) "
                f"for each."
            )
        object.__setattr__(self, "labels", Labels(distinct_names(names, self.source), subjects))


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
            f"in {like.source}."
        )
    return values, list(map(image_name, labels.names)) if labels else []


def _read(path: Path) -> tuple[Array, Labels | None]:
    if path.suffix.lower() == ".npy":
        return read_npy(path, Reading()).values, None
    if path.suffix.lower() != ".npz":
        return _read_text(path)
    archive = Archive(path)
    if "features" not in archive.shapes:
        raise InputError(
            f"{path} has no array called features; it has {', '.join(archive.shapes)}. Rename it."
        )
    named = archive.names()
    return archive.array("features"), Labels(
        named["names"], named.get("subjects")
    ) if "names" in named else None


def read_features(path: Path, names: Path | None = None) -> Features:
    """`names` is a list in the order of the rows, for a file that does not name them itself."""
    values, labels = _read(path)
    if labels:
        return Features(values, labels, str(path))
    if names is None:
        raise UsageError(f"{path} does not name its rows. Give a list in their order with --names.")
    labels = read_labels(names, len(values) if values.ndim else 0, alone=True)
    return Features(values, labels, str(path), named_by_list=True)


def _read_text(path: Path) -> tuple[Array, Labels | None]:
    from csueval.formats.grid_text import Grid, filled, read_bare_matrix
    from csueval.formats.numbers import is_score, is_word

    grid = Grid.of(read_text(path, limits.SCORE_BYTES), path)
    first, last = filled(grid.cells(0)), grid.cells(-1)
    keys = [column_key(cell) for cell in first]
    counting = any(first[1:] == list(map(str, range(n, n + len(first) - 1))) for n in (0, 1))
    worded = is_word(first[-1])
    if not (worded or keys[0] in ("", *IMAGE_COLUMN) or (counting and len(first) > 3)):
        starts = [grid.cells(i)[0] for i in range(min(50, len(grid.lines)))]
        if all(map(is_score, starts)):
            if not all(map(str.isdigit, starts)):
                return read_bare_matrix(grid).values, None
            raise InputError(
                f"{path}: its first column could be names or features. Add a header line that "
                "starts with 'image' if they are names, or with 'f1' if they are not."
            )
        values, (names,) = grid.numbers(0, len(first), [0])
        return values, Labels(names)
    if len(filled(last)) == len(keys) + 1:
        keys = ["", *keys]
    image = next((keys.index(key) for key in IMAGE_COLUMN if key in keys), None)
    if image is None and keys[0] not in ("", "id") and is_score(last[0]):
        return grid.numbers(1, len(keys), [])[0], None
    subject = [keys.index(key) for key in SUBJECT_COLUMN if key in keys][:1]
    # Row numbers and ids are numbers too, but they are not features.
    other = [
        i
        for i, key in enumerate(keys)
        if key in ("", "id", "index", "unnamed_0", *SUBJECT_COLUMN)
        and i not in (image or 0, *subject)
    ]
    values, texts = grid.numbers(1, len(keys), [image or 0, *subject, *other])
    return values, Labels(texts[0], texts[1] if subject else None)
