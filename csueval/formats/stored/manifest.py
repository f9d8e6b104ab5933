"""The hidden manifest of an output folder, which says which of its files are ours."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from csueval.core.errors import InputError
from csueval.formats.output import write_lines
from csueval.formats.ownership import may_replace

MANIFEST = ".csueval.json"
FORMAT_VERSION = 2
DISTANCES = "distances"


@dataclass(frozen=True)
class Manifest:
    """`checksums` has one for each file, since CSU's formats carry none of their own. Where those
    are not of the bytes, `byte_checksums` are.

    `pictures` has, for each face, the checksum of the photograph that it was made from, and
    `source` is the way from this folder to the photographs.
    """

    kind: str
    files: list[str]
    settings: Mapping[str, Any]
    finished: bool
    checksums: Mapping[str, int]
    pictures: Mapping[str, str] = field(default_factory=dict)
    byte_checksums: Mapping[str, int] = field(default_factory=dict)
    source: str = ""
    format_version: int = FORMAT_VERSION

    def may_replace(self, folder: Path, name: str, new: Path | None = None) -> bool:
        recorded = self.byte_checksums.get(name, self.checksums.get(name))
        of_numbers = self.kind == DISTANCES and name not in self.byte_checksums
        checksum = _of_numbers if of_numbers else lambda file: zlib.crc32(file.read_bytes())
        return may_replace(folder / name, [] if recorded is None else [recorded], checksum, new)


def _of_numbers(file: Path) -> int | None:
    """All that format 1 recorded of a CSU directory's file. None if that is not as we lay it
    out."""
    import numpy as np

    content = file.read_bytes()
    words = content.split()
    lines = zip(words[::2], words[1::2])
    if content != b"\n".join([*map(b"\t".join, lines), b""]):
        return None
    try:
        return int(np.array(list(map(float, words[1::2]))).view(np.uint64).sum())
    except ValueError:
        return None


def stays_inside(name: str) -> bool:
    """Whether `name`, as a path, is a visible file below the folder that it is joined to."""
    hidden_or_upward = any(not part or part.startswith(".") for part in name.split("/"))
    on_a_drive = ":" in name and PureWindowsPath(name).drive
    return not (hidden_or_upward or "\\" in name or "\0" in name or on_a_drive)


def read_manifest(folder: Path, *, unfinished_too: bool = False) -> Manifest | None:
    path = folder / MANIFEST
    if not path.exists():
        return None
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer csueval. Upgrade to read it.")
        own_checksum, manifest = stored.pop("checksum"), Manifest(**stored)
        intact = not manifest.finished or own_checksum == zlib.crc32(json.dumps(stored).encode())
        if not intact or not all(map(stays_inside, manifest.files)):
            raise ValueError
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InputError(f"{path} is damaged. Delete the folder and make it again.") from None
    if not manifest.finished and not unfinished_too:
        raise InputError(f"the run that wrote {folder} did not finish. Run it again.")
    return manifest


def changed(file: Path) -> InputError:
    return InputError(
        f"{file} has changed since csueval wrote it. Delete it and make it again or, if you "
        f"changed it on purpose, delete the hidden {MANIFEST} of its folder."
    )


def write_manifest(folder: Path, manifest: Manifest) -> None:
    checksum = zlib.crc32(json.dumps(vars(manifest)).encode())
    write_lines(folder / MANIFEST, [json.dumps({**vars(manifest), "checksum": checksum})])
