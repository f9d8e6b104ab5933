"""BEE matrices (.mtx), as OpenBR writes them, with their sigsets and masks."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from csueval.core.arrays import Array, codes, spans
from csueval.core.errors import InputError, Option
from csueval.core.limits import require_memory
from csueval.core.names import image_name
from csueval.core.same_person import linked_people
from csueval.core.same_picture import same_pictures
from csueval.core.samples import Samples
from csueval.formats.lists.samples import read_labels
from csueval.formats.scores.raw import Labels, RawScores, ReadOptions

GENUINE, IMPOSTOR, IGNORED = 0xFF, 0x7F, 0x00
LARGEST = np.finfo(np.float32).max
_HEADER = re.compile(
    rb"([SDM])2\n(.*)\n(.*)\nM([FB]) (\d{1,9}) (\d{1,9}) (\x78\x56\x34\x12|\x12\x34\x56\x78)\n"
)


@dataclass(frozen=True)
class _Stored:
    values: Array
    similarity: bool
    gallery: Path
    probes: Path


def _read(path: Path, kind: bytes) -> _Stored:
    with path.open("rb") as file:
        header = _HEADER.match(file.read(10_000))
    if not header or header[4] != kind or (header[1], kind) == (b"M", b"F"):
        raise InputError(
            f"{path} does not start as a BEE {'matrix' if kind == b'F' else 'mask'} does. Check "
            f"the file."
        )
    shape = int(header[5]), int(header[6])
    dtype = np.dtype("u1" if kind == b"B" else "<f4" if header[7][0] == 0x78 else ">f4")
    size, needed = path.stat().st_size - header.end(), math.prod(shape) * dtype.itemsize
    if size != needed or not needed:
        raise InputError(
            f"{path} is truncated or damaged: {shape[0]} × {shape[1]} entries take {needed:,} "
            f"bytes, and it has {size:,}. Copy it again."
        )
    # Sigsets are looked for beside the matrix only, wherever its header says that they once were.
    gallery, probes = (
        path.parent / PureWindowsPath(header[i].decode(errors="replace").replace("\0", "")).name
        for i in (2, 3)
    )
    values = np.asarray(np.memmap(path, dtype, "r", header.end(), shape))
    return _Stored(values, header[1] == b"S", gallery, probes)


def read_bee(path: Path, reading: ReadOptions) -> RawScores:
    stored = _read(path, b"F")
    values, rows, columns = _with_failures(stored), None, None
    places, inferred = None, False
    mask_file = reading.mask or path.with_suffix(".mask")
    mask = _read(mask_file, b"B").values if reading.mask or mask_file.is_file() else None
    if mask is not None and (
        mask.shape != values.shape or not np.isin(mask, (GENUINE, IMPOSTOR, IGNORED)).all()
    ):
        raise InputError(f"{mask_file} is not the mask of {path}. Give that with {Option('mask')}.")
    height, width = values.shape
    lists = reading.probes or stored.probes, reading.gallery or stored.gallery
    if reading.probes or all(file.suffix.lower() == ".xml" and file.is_file() for file in lists):
        rows = read_labels(lists[0], height)
        try:
            columns = read_labels(lists[1], width)
        except InputError:
            if width > 1:
                raise
            pairs = _listed_pairs(
                values, rows, read_labels(lists[1], height), mask, mask_file, path
            )
            return replace(pairs, similarity=stored.similarity)
    elif width == 1:
        raise InputError(
            f"{path} has one column, which is either one gallery image or a list of pairs. Put "
            f"its sigsets ({stored.probes.name}, {stored.gallery.name}) beside it, or give "
            f"{Option('probes', '', 'convert')} and {Option('gallery')}."
        )
    if mask is not None:
        ignored = mask == IGNORED
        if rows and columns:  # An image against itself is never used, so its score may stay.
            own = same_pictures(
                *(Samples(side.names, source=str(path)) for side in (rows, columns))
            )
            ignored &= own[:, None] != np.arange(width)
        elif _is_one_list(mask):
            np.fill_diagonal(ignored, False)
        # Where cells are ignored, two groups that no cell links may still be one person.
        inferred = bool(ignored.any())
        places = np.nonzero(~ignored) if inferred else None
        if rows is None or columns is None:
            _refuse_candidates(
                np.where(ignored, np.nan, -values if stored.similarity else values), path
            )
            rows, columns = _from_mask(mask, mask_file)
        elif rows.subjects and columns.subjects:
            _require_agreement(codes([*rows.subjects, *columns.subjects]), mask, mask_file)
            inferred = False
        else:
            found = _from_mask(mask, mask_file)
            rows = Labels(rows.names, found[0].subjects)
            columns = Labels(columns.names, found[1].subjects)
    if rows is None:
        raise InputError(
            f"{path} comes with neither its sigsets ({stored.probes.name}, {stored.gallery.name}) "
            f"nor {mask_file.name}. Put them beside it, or give "
            f"{Option('probes', '', 'convert')} and {Option('gallery')}, or {Option('mask')}."
        )
    made = values[places] if places else values
    return RawScores(made, rows, columns, stored.similarity, None, {}, places, inferred)


def _with_failures(stored: _Stored) -> Array:
    """OpenBR gives a failed comparison the lowest float32, which is the highest as a distance."""
    values = stored.values
    for span in spans(len(values), max(1, (1 << 22) // values.shape[1])):
        failed = (values[span] if stored.similarity else -np.abs(values[span])) == -LARGEST
        if failed.any():
            if not values.flags.writeable:  # Without failures, the scores can stay on the disk.
                require_memory(values.nbytes, "a BEE matrix with failures", "Split it by rows.")
                values = values.copy()
            values[span][failed] = np.nan
    return values


def _listed_pairs(
    values: Array, queries: Labels, targets: Labels, mask: Array | None, mask_file: Path, path: Path
) -> RawScores:
    """One column of scores, in which query i was compared with target i."""
    names = [image_name(name) for name in (*queries.names, *targets.names)]
    images = codes(names).reshape(2, -1)
    stated = queries.subjects and targets.subjects
    subjects = [*(queries.subjects or ()), *(targets.subjects or ())] if stated else []
    made = np.arange(len(values))
    if mask is not None:
        made = np.flatnonzero(mask != IGNORED)
        if not stated:
            mates = images[:, mask[:, 0] == GENUINE]
            groups = linked_people(mates[0], mates[1], images.max() + 1)
            subjects = [f"subject-{group + 1}" for group in groups[images.ravel()]]
        people = codes(subjects).reshape(2, -1, 1)
        _require_cells(people[0] == people[1], mask, mask_file)
    subject_of: dict[str, str] = {}
    for name, subject in zip(names, subjects):
        if subject_of.setdefault(name, subject) != subject:
            raise InputError(
                f"the lists of {path} give {name} the subjects {subject_of[name]} and {subject}. "
                "Give it one."
            )
    if not len(made):
        raise InputError(f"{mask_file} ignores every pair. Give the mask that belongs to {path}.")
    sides = [[names[first + i] for i in made] for first in (0, len(values))]
    rows, columns = (
        Labels(once, [subject_of[name] for name in once] if subjects else None)
        for once in (list(dict.fromkeys(side)) for side in sides)
    )
    places, inferred = tuple(map(codes, sides)), bool(subjects and not stated)
    return RawScores(values[made, 0], rows, columns, places=places, subjects_inferred=inferred)


def files_beside(path: Path) -> list[Path]:
    """The mask and the sigsets that go with a matrix, whether they exist or not."""
    stored = _read(path, b"F")
    return [
        path.with_suffix(".mask"),
        *(f for f in (stored.probes, stored.gallery) if f.suffix.lower() == ".xml"),
    ]


def _refuse_candidates(distances: Array, path: Path) -> None:
    steps = np.diff(distances, axis=1)
    # Each step that goes up halves the chance that this order is an accident.
    if not (steps < 0).any() and (steps > 0).sum() >= 20:
        raise InputError(
            f"{path} is a candidate list: each row is sorted best first, so a column is a rank and "
            "not a person. It holds no ranking of a gallery; export the whole matrix instead."
        )


def _is_one_list(mask: Array) -> bool:
    """A square mask that ignores its diagonal compares one list with itself."""
    return len(mask) == mask.shape[1] and bool((mask.diagonal() == IGNORED).all())


def _from_mask(mask: Array, path: Path) -> tuple[Labels, Labels]:
    """Rows and columns that genuine cells link are one subject."""
    height, width = mask.shape
    linked = mask == GENUINE
    one_list = _is_one_list(mask)
    rows, columns = np.nonzero(linked | np.eye(height, dtype=bool) if one_list else linked)
    people = linked_people(rows, height + columns, height + width)
    _require_agreement(people, mask, path)

    def labels(side: str, numbers: Array) -> Labels:
        names = [f"{'image' if one_list else side}-{i}" for i in range(1, len(numbers) + 1)]
        return Labels(names, [f"subject-{number + 1}" for number in numbers])

    return labels("probe", people[:height]), labels("gallery", people[height:])


def _require_agreement(people: Array, mask: Array, path: Path) -> None:
    _require_cells(people[: len(mask), None] == people[len(mask) :], mask, path)


def _require_cells(same: Array, mask: Array, path: Path) -> None:
    if len(wrong := np.argwhere(np.where(same, mask == IMPOSTOR, mask == GENUINE))):
        row, column = wrong[0] + 1
        raise InputError(
            f"{path}, row {row}, column {column}: this cell contradicts who is who in the sigsets "
            "or in the rest of the mask. Give the mask that belongs to the matrix."
        )
