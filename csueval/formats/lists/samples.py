"""Image lists, in each form that they come in."""

import re
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from csueval.core import limits
from csueval.core.errors import InputError, some
from csueval.core.samples import ImageList
from csueval.formats.images.folders import scan_images
from csueval.formats.lists.feret import partition
from csueval.formats.scores.arrays import strings
from csueval.formats.scores.npz import read_npy
from csueval.formats.scores.raw import Labels, ReadOptions
from csueval.formats.streams import content_suffix, read_text, words_by_line
from csueval.formats.table import IMAGE_COLUMN, SUBJECT_COLUMN, find_header, join_line, parse_table

Listed: TypeAlias = ImageList | Path | str
_COLUMNS = {"image": IMAGE_COLUMN, "subject": SUBJECT_COLUMN}


def read_list(path: Path | str) -> ImageList:
    """Read a list of images and their subjects.

    Parameters
    ----------
    path : path
        An ``.srt`` file, a table with the columns image and subject, a sigset, or a folder with a
        subfolder for each subject.

    Examples
    --------
    >>> csueval.read_list("photos").groups()["s00"]
    ['s00/1', 's00/2', 's00/3', 's00/4']
    """
    path = Path(path)
    if path.is_dir():
        return _list_folder(path)
    stated, text = _stated(path)
    if stated and stated.subjects is not None:
        return ImageList(stated.names, stated.subjects, str(path))
    if content_suffix(path) in (".csv", ".tsv"):
        raise InputError(
            f"{path} has no header with the columns image and subject. Add one as its first line."
        )
    return ImageList.from_groups((words for _, words in words_by_line(text)), str(path))


def open_list(given: Listed) -> ImageList:
    return given if isinstance(given, ImageList) else read_list(given)


def read_labels(path: Path, count: int, *, alone: bool = False) -> Labels:
    """The labels of `count` rows, in order: any list, or just a name a line.

    The lines of an ``.srt`` file say who is who only if it is `alone`, with no second list.
    """
    labels, text = _saved_names(path) if path.suffix.lower() == ".npy" else _stated(path)
    if labels is None:
        table = parse_table(text, {"image": IMAGE_COLUMN}, path)
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        groups = [words for _, words in words_by_line(text)]
        if table and len(table.rows) == count:
            labels = Labels(table.column("image"))
        elif (len(lines) == count and sum(map(len, groups)) != count) or len(lines) == len(
            groups
        ) == count:
            labels = Labels(lines)
        else:
            names = [name for group in groups for name in group]
            grouping = alone and len(groups) < len(names)
            labels = Labels(
                names, ImageList.from_groups(groups, str(path)).subjects if grouping else None
            )
    if len(labels.names) != count:
        raise InputError(
            f"{path} has {len(labels.names):,} names, where {count:,} are needed. Give one for "
            f"each row or column, in order."
        )
    return labels


def _saved_names(path: Path) -> tuple[Labels, str]:
    return Labels(strings(read_npy(path, ReadOptions()).values)), ""


def _stated(path: Path) -> tuple[Labels | None, str]:
    """The labels of a list that states its subjects, and the text of one that may not."""
    if content_suffix(path) == ".xml":
        from csueval.formats.lists.sigset import read_sigset

        return read_sigset(path), ""
    text = read_text(path)
    # Counted before anything is built from it. A table has a line for each image, and others a
    # word.
    header = find_header(text, _COLUMNS, path)
    entries = re.finditer(r"(?m)^[^\n]" if header else r"\S+", text)
    if next(islice(entries, limits.LIST_IMAGES + (header.line + 1 if header else 0), None), None):
        raise InputError(
            f"{path} is too long: a list takes from 1 to {limits.LIST_IMAGES:,} images."
        )
    if table := parse_table(text, _COLUMNS, path):
        return Labels(table.column("image"), table.column("subject")), text
    return partition([words for _, words in words_by_line(text)], content_suffix(path)), text


def _list_folder(path: Path) -> ImageList:
    names = scan_images(path, sources_only=True).names
    if loose := [name for name in names if "/" not in name]:
        raise InputError(
            f"{path} is given as a list, but some of its images are in no subfolder: "
            f"{some(loose)}. Put each subject's images in a subfolder, or give a CSV with the "
            f"columns image and subject."
        )
    return ImageList(names, [name.partition("/")[0] for name in names], str(path))


def encode_list(images: ImageList) -> bytes:
    rows = [("image", "subject"), *zip(images.names, images.subjects)]
    return "".join(join_line(row, ",") + "\n" for row in rows).encode()
