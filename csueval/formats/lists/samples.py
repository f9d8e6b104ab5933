"""Image lists, in each form that they come in."""

import re
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from csueval.core import limits
from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.names import has_image_extension
from csueval.core.same_person import by_folder
from csueval.core.samples import ImageList
from csueval.formats.images.folders import scan_images
from csueval.formats.in_memory import as_path
from csueval.formats.lists.feret import partition
from csueval.formats.lists.templates import listed_templates
from csueval.formats.scores.array_files import Arrays, key_among, open_arrays
from csueval.formats.scores.raw import Labels
from csueval.formats.text.roles import IMAGE, SUBJECT, FoundColumns, Roles
from csueval.formats.text.streams import content_suffix, read_text
from csueval.formats.text.tables import ONE_COLUMN, Layout, TextTable, join_line, words_by_line

Listed: TypeAlias = ImageList | Path | str
NAME_ARRAYS, SUBJECT_ARRAYS = ("names", "paths", "filenames", "files"), ("subjects", "labels")
BOTH_ROLES = ("image", "subject")
_HEADINGS = {"image": IMAGE, "subject": SUBJECT}
_BOTH = Roles(_HEADINGS, [("image", "subject")])
_EITHER = Roles(_HEADINGS, [["image"], ["subject"]])


def read_list(
    path: Path | str, *, columns: str | None = None, subject_folder: int | None = None
) -> ImageList:
    """Read a list of images and their subjects.

    Parameters
    ----------
    path : path or data frame
        An ``.srt`` file, a table with the columns image and subject, a sigset, or a folder with a
        subfolder for each subject.
    columns : str, optional
        The roles of a table's columns, as ``subject,-,image`` or ``subject=who``.
    subject_folder : int, optional
        Which of the nested folders is the subject: 1 is the top one, and -1 the file's own.

    Examples
    --------
    >>> csueval.read_list("photos").groups()["s00"]
    ['s00/1', 's00/2', 's00/3', 's00/4']
    """
    return _read_list(as_path(path, "the list", BOTH_ROLES), columns, subject_folder)


def _read_list(
    path: Path, columns: str | None, subject_folder: int | None, templates: bool = False
) -> ImageList:
    if columns and (path.is_dir() or content_suffix(path) == ".xml"):
        raise UsageError(f"{path} is no table. Leave out {Option('columns')}.")
    if path.is_dir():
        names = scan_images(path, sources_only=True).index.names
        return ImageList(names, by_folder(names, str(path), subject_folder), str(path))
    stated, text = _stated(path, columns, templates=templates)
    if stated and stated.subjects is not None:
        return ImageList(stated.names, stated.subjects, str(path))
    if content_suffix(path) in (".csv", ".tsv", ".parquet", ".xlsx") or stated:
        raise InputError(
            f"{path} has no header with the columns image and subject. Add one as its first line."
        )
    return ImageList.from_groups((row.cells for row in words_by_line(text)), str(path))


def open_list(
    given: Listed, subject_folder: int | None = None, templates: bool = False
) -> ImageList:
    """Where `templates` are compared, a table of both those and images lists the templates."""
    if isinstance(given, ImageList):
        return given
    return _read_list(as_path(given, "the list"), None, subject_folder, templates)


def read_labels(path: Path, count: int, *, alone: bool = False) -> Labels:
    """The labels of `count` rows, in order: any list, or just a name a line.

    The lines of an ``.srt`` file say who is who only if it is `alone`, with no second list. A
    column of subjects alone serves as the names too.
    """
    labels, text = _stated(path, None, count)
    labels = labels or _one_column(TextTable(path, text=text), count)
    if labels is None:
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        groups = [row.cells for row in words_by_line(text)]
        names = [name for group in groups for name in group]
        if len(lines) == count and (len(names) != count or len(groups) == count):
            labels = Labels([re.sub(r'^"(.*)"$', r"\1", line) for line in lines])
        else:
            grouping = alone and len(groups) < len(names)
            subjects = ImageList.from_groups(groups, str(path)).subjects if grouping else None
            labels = Labels(names, subjects)
    if len(labels.names) != count:
        raise InputError(
            f"{path} has {len(labels.names):,} names, where {count:,} are needed. Give one for "
            f"each row or column, in order."
        )
    return labels


def _one_column(table: TextTable, count: int) -> Labels | None:
    if not (found := _EITHER.find(table)) or len(rows := found.rows(table)) != count:
        return None
    (role,) = found.positions
    cells = found.filled(rows, role, table.path)
    return Labels(cells, cells if role == "subject" else None)


def _stated(
    path: Path, columns: str | None, count: int | None = None, templates: bool = False
) -> tuple[Labels | None, str]:
    """The labels of a list whose form says what they are, and the text of one that may not."""
    if arrays := open_arrays(path):
        return _of_arrays(arrays, path), ""
    if content_suffix(path) == ".xml":
        from csueval.formats.lists.sigset import read_sigset

        return read_sigset(path, count), ""
    table = TextTable(path, text=(text := read_text(path)))
    if count is None and not columns and (listed := listed_templates(table, templates)):
        return listed, ""
    headed = _BOTH.find(table, columns)
    found = headed or _name_and_class(table, count is None)
    # Counted before anything is built from it. An image is a line of a table, or else a word.
    entries = re.finditer(r"(?m)^[^\n]" if found else r"\S+", text)
    if next(islice(entries, limits.LIST_IMAGES + (50 if headed else 0), None), None):
        raise InputError(
            f"{path} is too long: a list takes from 1 to {limits.LIST_IMAGES:,} images."
        )
    lines = [] if headed else [row.cells for row in words_by_line(text)]
    if (of_feret := partition(lines, content_suffix(path))) or not found:
        return of_feret, text
    rows = found.rows(table)
    names, subjects = (found.filled(rows, role, path) for role in ("image", "subject"))
    if not columns and found.heading("subject") in ("label", "class"):
        _refuse_yes_and_no(found, subjects, path)
        found.refuse_groups(rows, {*range(found.layout.width)} - {*found.positions.values()}, path)
    if not (headed and [found.heading(role) for role in _HEADINGS] == list(_HEADINGS)):
        found.tell(path, f"{len(names):,} images of {len(set(subjects)):,} people")
    return Labels(names, subjects), text


def _refuse_yes_and_no(found: FoundColumns, subjects: list[str], path: Path) -> None:
    if found.layout.width > 2 and set(subjects) == {"0", "1"}:
        raise InputError(
            f"{path}: the column {found.heading('subject')} has only 0 and 1, which need not be "
            "people. Head the column that names the people subject."
        )


def _name_and_class(table: TextTable, is_list: bool) -> FoundColumns | None:
    """Two columns without a header, of which just one has the names of files. If it `is_list` of
    who is who, a second column that mostly repeats cannot be images, as in Kaldi's utt2spk."""
    separator, rows = next(table.separators())
    if content_suffix(table.path) == ".srt" or separator == ONE_COLUMN:
        return None
    layout = Layout(separator, None, [row for row in rows if not row.cells[0].startswith("#")])
    if any(row.width != 2 for row in layout.sample):
        return None
    for looks_like_file in (has_image_extension, lambda cell: "/" in cell):
        kinds = [set(map(looks_like_file, layout.cells(position))) for position in (0, 1)]
        if {True} in kinds and {False} in kinds:
            at = {"image": kinds.index({True}), "subject": kinds.index({False})}
            # In "Ann Lee/1.jpg", the space is part of the name.
            spaced = separator == " " and at["image"] and not all(map(str.isdigit, layout.cells(0)))
            return None if spaced else FoundColumns(layout, at)
    names, labels = (set(layout.cells(position)) for position in (0, 1))
    repeats = 0 < 2 * len(labels) <= len(names) == len(layout.sample) and names.isdisjoint(labels)
    files = any(map(has_image_extension, labels))
    return (
        FoundColumns(layout, {"image": 0, "subject": 1})
        if is_list and repeats and not files
        else None
    )


def _of_arrays(arrays: Arrays, path: Path) -> Labels:
    for side in ("gallery", "probe"):  # TinyFace's
        if arrays.shapes.keys() == {f"{side}_set", f"{side}_ids"}:
            return Labels(arrays.strings(f"{side}_set"), arrays.strings(f"{side}_ids"))
    names, subjects = key_among(arrays, NAME_ARRAYS), key_among(arrays, SUBJECT_ARRAYS)
    if names is None and subjects:
        return Labels(labels := arrays.strings(subjects), labels)
    if (names := key_among(arrays, NAME_ARRAYS, or_only=True)) is None:
        raise InputError(f"{path} has no array called names; it has {some(arrays.shapes)}.")
    return Labels(arrays.strings(names), arrays.strings(subjects) if subjects else None)


def encode_list(images: ImageList) -> bytes:
    rows = [("image", "subject"), *zip(images.names, images.subjects)]
    return "".join(join_line(row, ",") + "\n" for row in rows).encode()
