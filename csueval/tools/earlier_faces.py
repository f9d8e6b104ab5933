"""Telling a rerun from a second set of photographs, whose faces would displace the first's."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from csueval.core.errors import InputError, counted, some
from csueval.core.limits import IMAGE_BYTES
from csueval.formats.images.files import picture_checksum
from csueval.formats.stored.folder import NewFolder
from csueval.formats.text.streams import read_bytes


def protect_other_faces(folder: NewFolder, photographs: Mapping[str, Path]) -> None:
    """`photographs` are those of this run, by the names of their faces."""
    earlier = folder.earlier
    if earlier.source == folder.source:
        return
    stems = {name.rpartition(".")[0] for name in earlier.files if (folder.path / name).exists()}
    faces = stems & earlier.pictures.keys() or {s for s in stems if "contact-sheet-" not in s}
    at_stake = faces & photographs.keys() if folder.keeps_earlier else faces
    if not at_stake:
        return
    if earlier.pictures:
        coming = set(map(_checksum, photographs.values()))
        lost = {name for name in at_stake if earlier.pictures.get(name) not in coming}
    else:  # Format 1 knows the faces only by name.
        lost = at_stake - photographs.keys()
    # Where the source is not on record, one photograph in common makes this a rerun.
    if lost and (earlier.source or lost == at_stake):
        raise InputError(
            f"{folder.path} holds {counted(len(lost), 'face')} of other photographs, which would "
            f"be lost: {some(sorted(lost))}. Write to another folder, or delete those faces first."
        )


def way_to(images: Path, output: Path) -> str:
    """Relative, so that it stays true when a project is moved."""
    try:
        return Path(os.path.relpath(images.resolve(), output.resolve())).as_posix()
    except ValueError:  # on another drive
        return images.resolve().as_posix()


def _checksum(photograph: Path) -> str:
    """Empty if it cannot be read, which the work itself reports."""
    with suppress(InputError, OSError):
        return picture_checksum(read_bytes(photograph, IMAGE_BYTES))
    return ""
