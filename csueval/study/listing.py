"""From a folder or a list to the images that a protocol is made of."""

import logging
from dataclasses import replace
from pathlib import Path

from csueval.core.errors import InputError, Option, UsageError, counted, some
from csueval.core.names import base_name
from csueval.core.same_person import by_folder, prefix_rule, require_clear_labels
from csueval.core.same_picture import Kind, without_copies
from csueval.core.samples import ImageList
from csueval.core.workers import ALL_CORES
from csueval.formats.images.folders import scan_images
from csueval.formats.lists.samples import read_list

log = logging.getLogger(__name__)


def list_images(
    source: Path, id_width: int | None, subject_folder: int | None, columns: str | None
) -> ImageList:
    """Each picture once, with its subject."""
    if id_width and subject_folder is not None:
        raise UsageError(f"give {Option('id_width')} or {Option('subject_folder')}, not both.")
    folder = scan_images(source, sources_only=True) if source.is_dir() and not columns else None
    listed = None if folder else read_list(source, columns=columns)
    names = folder.index.names if folder else listed.names if listed else ()
    if id_width:
        if len(set(map(base_name, names))) < len(names):
            raise InputError(
                f"{source} has files of one name in several folders, so their names do not tell "
                f"the subject. Leave out {Option('id_width')}."
            )
        listed = ImageList(names, list(map(prefix_rule(id_width), names)), str(source))
    elif not listed or subject_folder is not None:
        listed = ImageList(names, by_folder(names, str(source), subject_folder), str(source))
    require_clear_labels(listed, listed)
    if not folder:
        return listed
    return each_picture_once(replace(listed, checksums=folder.picture_checksums(names, ALL_CORES)))


def each_picture_once(samples: Kind) -> Kind:
    kept = without_copies(samples)
    if copies := [name for name in samples.names if name not in kept.index]:
        log.info(
            "Leaving out %s, as copies of others: %s.",
            counted(len(copies), "picture"),
            some(copies),
        )
    return kept
