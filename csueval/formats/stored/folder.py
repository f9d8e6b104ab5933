"""Output folders, and the hidden manifest that says which of their files are ours."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from csueval.core.errors import InputError, UsageError
from csueval.formats.images import sfi
from csueval.formats.output import blaming, write_lines
from csueval.formats.scratch import scratch_path

MANIFEST = ".csueval.json"
_LOCK = ".csueval.lock"
FORMAT_VERSION = 2


@dataclass(frozen=True)
class Manifest:
    """`checksums` has one for each file, since CSU's formats carry none of their own.

    `pictures` has, for each face, the checksum of the photograph that it was made from.
    """

    kind: str
    files: list[str]
    settings: Mapping[str, Any]
    finished: bool
    checksums: Mapping[str, int]
    pictures: Mapping[str, str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION


def stays_inside(name: str) -> bool:
    """Whether `name`, as a path, is a visible file below the folder that it is joined to."""
    hidden_or_upward = any(not part or part.startswith(".") for part in name.split("/"))
    return not (hidden_or_upward or "\\" in name or "\0" in name or PureWindowsPath(name).drive)


def visible_files(root: Path, *, below_ours: bool = False) -> Iterator[tuple[str, list[str], bool]]:
    """For each folder under `root`: its prefix, its files, and whether it has a manifest.

    Hidden entries are passed over, and so is everything below a folder with a manifest, unless
    `below_ours`.
    """

    def refuse(error: OSError) -> None:
        raise error

    for folder, subfolders, files in os.walk(root, onerror=refuse, followlinks=True):
        here = Path(folder)
        ours = MANIFEST in files
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not (
                (ours and not below_ours)
                or name.startswith(".")
                or name == "__MACOSX"
                or _loops(here / name)
            )
        )
        prefix = "" if here == root else here.relative_to(root).as_posix() + "/"
        yield prefix, sorted(name for name in files if not name.startswith(".")), ours


def _loops(folder: Path) -> bool:
    return folder.is_symlink() and any(map(folder.samefile, folder.absolute().parents))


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
        f"{file} has changed since csueval wrote it. Make it again or, if you changed it on "
        f"purpose, delete the hidden {MANIFEST} of its folder."
    )


class NewFolder:
    """Files on their way into an output folder."""

    def __init__(self, scratch: Path, target: Path) -> None:
        self._scratch = scratch
        self._target = target
        self.checksums: dict[str, int] = {}
        self.pictures: dict[str, str] = {}
        self._made: set[str] = {""}

    def written(self, name: str) -> Path:
        """Where a file is until the folder is finished."""
        return self._scratch / name

    def write(self, name: str, content: bytes, checksum: int | None = None) -> None:
        self.checksums[name] = zlib.crc32(content) if checksum is None else checksum
        if not stays_inside(name):
            raise InputError(f"'{name}' cannot be the name of a file in {self._target}. Rename it.")
        if (parent := name.rpartition("/")[0]) not in self._made:
            (self._scratch / parent).mkdir(parents=True, exist_ok=True)
            self._made.add(parent)
        try:
            with (self._scratch / name).open("xb") as file:
                file.write(content)
        except FileExistsError:
            raise InputError(
                f"two files of {self._target} would be '{name}'. Rename one."
            ) from None


@contextmanager
def new_folder(
    path: Path,
    kind: str,
    settings: Mapping[str, Any],
    inputs: Iterable[Path | str] = (),
    *,
    keep_earlier: bool = False,
) -> Iterator[NewFolder]:
    """Collect files out of sight, then put them in `path` in place of an earlier run's, or beside
    them."""
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file. Name a folder to write into.")
    _earlier(path, kind)
    path.absolute().parent.mkdir(parents=True, exist_ok=True)
    with blaming(path), scratch_path(path if path.exists() else path.absolute().parent) as scratch:
        scratch.mkdir()
        yield (folder := NewFolder(scratch, path))
        files = sorted(folder.checksums)
        manifest = Manifest(kind, files, settings, True, folder.checksums, folder.pictures)
        _write_manifest(scratch, manifest)
        if path.exists() or not _renamed(scratch, path):
            _merge(scratch, path, manifest, inputs, keep_earlier)


def _renamed(scratch: Path, path: Path) -> bool:
    """False where another run has just made the folder."""
    with suppress(OSError):
        scratch.rename(path)
    return not scratch.exists()


def _merge(
    scratch: Path, path: Path, manifest: Manifest, inputs: Iterable[Path | str], keep_earlier: bool
) -> None:
    from filelock import FileLock

    with FileLock(path / _LOCK):
        earlier, new = _earlier(path, manifest.kind), manifest.files
        stale = sorted(set(earlier.files) - set(new)) if earlier else []
        if earlier and keep_earlier and earlier.finished:
            kept, stale = [name for name in stale if (path / name).exists()], []
            # Files made in different ways have no one record.
            settings = {} if kept and earlier.settings != manifest.settings else manifest.settings
            checksums = {**earlier.checksums, **manifest.checksums}
            pictures = {**earlier.pictures, **manifest.pictures}
            manifest = Manifest(manifest.kind, new + kept, settings, True, checksums, pictures)
        _check_destinations(path, new + stale, inputs)
        # CSU names distance files like images, so one mistyped folder could destroy its faces.
        if not earlier and (
            lost := [n for n in new if _is_face(path / n) and not _is_face(scratch / n)]
        ):
            raise UsageError(
                f"{path / lost[0]} is a face. Write the {manifest.kind} to another folder."
            )
        _write_manifest(path, replace(manifest, files=manifest.files + stale, finished=False))
        _remove(path, stale)
        for parent_name in {name.rpartition("/")[0] for name in new}:
            (path / parent_name).mkdir(parents=True, exist_ok=True)
        for name in new:
            (scratch / name).replace(path / name)
        _write_manifest(path, manifest)


def remove_folder(path: Path) -> None:
    """Remove the files that we wrote there, and the folder if that empties it."""
    if manifest := read_manifest(path, unfinished_too=True):
        _check_destinations(path, manifest.files, ())
        _remove(path, [*manifest.files, MANIFEST, _LOCK])
        with suppress(OSError):
            path.rmdir()


def _remove(path: Path, names: list[str]) -> None:
    for name in names:
        (path / name).unlink(missing_ok=True)
        for parent in list(Path(name).parents)[:-1]:
            with suppress(OSError):
                (path / parent).rmdir()


def _check_destinations(path: Path, names: list[str], inputs: Iterable[Path | str]) -> None:
    root = path.resolve()
    for parent in {name.rpartition("/")[0] for name in names}:
        if not (root / parent).resolve().is_relative_to(root):
            raise InputError(f"{path / parent} is a link that leaves {path}. Write somewhere else.")
    read = {(found.st_dev, found.st_ino) for found in map(_status, inputs) if found}
    for name in names:
        if (found := _status(root / name)) and (found.st_dev, found.st_ino) in read:
            raise UsageError(f"the output {path / name} is also an input. Write somewhere else.")


def _is_face(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(len(sfi.MAGIC)) == sfi.MAGIC
    return False


def _status(path: Path | str) -> os.stat_result | None:
    with suppress(OSError):
        return Path(path).stat()
    return None


def _earlier(path: Path, kind: str) -> Manifest | None:
    earlier = read_manifest(path, unfinished_too=True)
    if earlier and earlier.kind != kind:
        raise UsageError(f"{path} holds {earlier.kind}. Write the {kind} to another folder.")
    return earlier


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    checksum = zlib.crc32(json.dumps(vars(manifest)).encode())
    write_lines(folder / MANIFEST, [json.dumps({**vars(manifest), "checksum": checksum})])
