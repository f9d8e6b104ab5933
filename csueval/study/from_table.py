"""The photographs that a table of `image` and `subject` names."""

import os
from dataclasses import replace
from pathlib import Path

from csueval.core.samples import ImageList
from csueval.core.workers import ALL_CORES
from csueval.formats.images.folders import scan_images
from csueval.tools.listing import each_picture_once, list_images


def listed_photographs(table: Path) -> tuple[Path, ImageList]:
    """The deepest folder that holds them all, and each picture once, named from there.

    Paths start at the table's folder, or else are the ends of paths below it.
    """
    listed = list_images(table, None, None, None)
    paths = [Path(os.path.normpath(table.absolute().parent / name)) for name in listed.names]
    if all(parent.is_dir() for parent in {path.parent for path in paths}):
        start, names = _from_common_folder(paths)
    else:
        start, names = table.absolute().parent, list(listed.names)
    folder = scan_images(start, sources_only=True)
    found = folder.full_names(names, str(table))
    root, names = _from_common_folder([start / name for name in found])
    checksums = folder.picture_checksums(found, ALL_CORES)
    images = each_picture_once(replace(listed, names=names, checksums=checksums))
    return root if table.is_absolute() else Path(os.path.relpath(root)), images


def _from_common_folder(paths: list[Path]) -> tuple[Path, list[str]]:
    root = Path(os.path.commonpath([path.parent for path in paths]))
    return root, [path.relative_to(root).as_posix() for path in paths]
