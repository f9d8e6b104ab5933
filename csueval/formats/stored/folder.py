"""Output folders: their files are collected out of sight, and take the place of ours alone."""

import logging
import os
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from csueval.core.errors import InputError, UsageError, counted, some
from csueval.formats.output import blaming
from csueval.formats.ownership import refuse_to_replace
from csueval.formats.scratch import scratch_path
from csueval.formats.stored.manifest import (
    MANIFEST,
    Manifest,
    read_manifest,
    stays_inside,
    write_manifest,
)
from csueval.formats.syncing import sync, sync_all, sync_file_system
from csueval.formats.text.streams import open_quickly

log = logging.getLogger(__name__)

_LOCK = ".csueval.lock"
_FILES_A_SYNC = 256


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


class _Destination:
    """What an output folder holds already."""

    def __init__(self, path: Path, kind: str, inputs: Iterable[Path | str] = ()) -> None:
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is a file. Name a folder to write into.")
        self.path, self.kind, self._inputs = path, kind, inputs
        self._as_written: dict[str, tuple[int, ...]] = {}
        self.earlier = self.manifest()

    def manifest(self) -> Manifest:
        found = read_manifest(self.path, unfinished_too=True)
        if found and found.kind != self.kind:
            raise UsageError(
                f"{self.path} holds {found.kind}. Write the {self.kind} to another folder."
            )
        return found or Manifest(self.kind, [], {}, True, {})

    @cached_property
    def _read(self) -> set[tuple[int, int]]:
        return {(found.st_dev, found.st_ino) for found in map(_status, self._inputs) if found}

    def in_the_way(self, names: Iterable[str], scratch: Path | None = None) -> list[str]:
        """Those that may not be removed, or replaced by their namesakes in `scratch`."""
        return [name for name in names if not self._may_replace(name, scratch)]

    def _may_replace(self, name: str, scratch: Path | None) -> bool:
        if not (found := _status(file := f"{self.path}/{name}")):
            return not os.path.lexists(file)
        if (found.st_dev, found.st_ino) in self._read:
            raise UsageError(f"the output {file} is also an input. Write somewhere else.")
        # Files are judged before the work and after it, but read again only if they were touched.
        state = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        if self._as_written.get(name) == state or self.earlier.may_replace(self.path, name):
            self._as_written[name] = state
            return True
        return scratch is not None and self.earlier.may_replace(self.path, name, scratch / name)

    def refuse(self, names: Collection[str]) -> None:
        # If another run has written here meanwhile, the merge judges anew, under its lock.
        if names and self.manifest() == self.earlier:
            refuse_to_replace(self.path / name for name in names)

    def require_unedited(self) -> None:
        # After a broken run, format 1 may have the checksums of files that never arrived.
        if self.earlier.finished:
            self.refuse(self.in_the_way(self.earlier.files))

    def require_folders(self, names: Iterable[str]) -> None:
        root = self.path.resolve()
        for folder in _folders(names):
            place = self.path / folder
            if place.is_symlink() and not place.resolve().is_relative_to(root):
                raise InputError(
                    f"{place} is a link that leaves {self.path}. Write somewhere else."
                )
            if os.path.lexists(place) and not place.is_dir():
                refuse_to_replace([place])


def require_replaceable(path: Path, kind: str | None = None, names: Iterable[str] = ()) -> None:
    """Refuse now a folder that is written later, if it has edited files or others' of these
    `names`."""
    manifest = read_manifest(path, unfinished_too=True)
    destination = _Destination(path, kind or (manifest.kind if manifest else ""))
    destination.require_unedited()
    destination.refuse(destination.in_the_way(names))


class NewFolder:
    """Files on their way into an output folder."""

    def __init__(
        self,
        scratch: Path,
        destination: _Destination,
        disk: ThreadPoolExecutor,
        keeps_earlier: bool,
    ) -> None:
        self._scratch, self._destination, self._disk = scratch, destination, disk
        self.path, self.earlier = destination.path, destination.earlier
        self.keeps_earlier = keeps_earlier
        self.checksums: dict[str, int] = {}
        self.byte_checksums: dict[str, int] = {}
        self.pictures: dict[str, str] = {}
        self.source = ""
        self._made: set[str] = {""}
        self._contested: set[str] = set()
        self._syncs: list[Future[bool]] = []

    def contested(self, names: Iterable[str]) -> set[str]:
        """Those that someone else's files have. Only the same bytes may take their place, so write
        these first: a refusal then comes before the rest of the work."""
        if not self.path.exists():
            return set()
        self._destination.require_folders(names := list(filter(stays_inside, names)))
        found = set(self._destination.in_the_way(names))
        self._contested |= found
        return found

    def written(self, name: str) -> Path:
        """Where a file is until the folder is finished."""
        return self._scratch / name

    def write(self, name: str, content: bytes, checksum: int | None = None) -> None:
        """`checksum` is for readers that check something other than the bytes."""
        if not stays_inside(name):
            raise InputError(f"'{name}' cannot be the name of a file in {self.path}. Rename it.")
        self.checksums[name] = zlib.crc32(content)
        if checksum is not None:
            self.byte_checksums[name], self.checksums[name] = self.checksums[name], checksum
        if (parent := name.rpartition("/")[0]) not in self._made:
            (self._scratch / parent).mkdir(parents=True, exist_ok=True)
            self._made.add(parent)
        try:
            with open_quickly(f"{self._scratch}/{name}", "xb") as file:
                file.write(content)
        except FileExistsError:
            raise InputError(f"two files of {self.path} would be '{name}'. Rename one.") from None
        if name in self._contested:
            if self._destination.in_the_way([name], self._scratch):
                self._destination.refuse(self._contested)
            self._contested.remove(name)
        # The disk works while we do, so that little is left to wait for at the end.
        if not len(self.checksums) % _FILES_A_SYNC and all(s.done() for s in self._syncs[-1:]):
            self._syncs.append(self._disk.submit(sync_file_system, self._scratch))

    def finish(self, settings: Mapping[str, Any]) -> Manifest:
        # In order, so that the manifest does not depend on which file was written first.
        files = sorted(self.checksums)
        manifest = Manifest(
            self._destination.kind,
            files,
            settings,
            finished=True,
            checksums=dict(sorted(self.checksums.items())),
            pictures=dict(sorted(self.pictures.items())),
            byte_checksums=dict(sorted(self.byte_checksums.items())),
            source=self.source,
        )
        for started in self._syncs:
            started.result()
        sync_all(self._scratch, [*files, *_folders(files)])
        write_manifest(self._scratch, manifest)
        return manifest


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
    destination, parent = _Destination(path, kind, inputs), path.absolute().parent
    if not keep_earlier:
        destination.require_unedited()
    parent.mkdir(parents=True, exist_ok=True)
    with (
        blaming(path),
        scratch_path(path if path.exists() else parent) as scratch,
        ThreadPoolExecutor(1) as disk,
    ):
        scratch.mkdir()
        yield (folder := NewFolder(scratch, destination, disk, keep_earlier))
        manifest = folder.finish(settings)
        if not path.exists() and _renamed(scratch, path):
            sync(parent)
        else:
            _merge(scratch, destination, manifest, keep_earlier)


def _renamed(scratch: Path, path: Path) -> bool:
    """False where another run has just made the folder."""
    with suppress(OSError):
        scratch.rename(path)
    return not scratch.exists()


def _merge(scratch: Path, into: _Destination, manifest: Manifest, keep_earlier: bool) -> None:
    from filelock import FileLock

    path, new = into.path, manifest.files
    into.refuse(into.in_the_way(new, scratch))  # before the lock leaves its file there
    with FileLock(path / _LOCK):
        earlier = into.earlier = into.manifest()
        into.require_folders([*new, *earlier.files])
        others = [name for name in set(earlier.files) - set(new) if (path / name).exists()]
        stale = [] if keep_earlier else sorted(others)
        lost = [*into.in_the_way(new, scratch), *into.in_the_way(stale)]
        refuse_to_replace(path / name for name in lost)
        if keep_earlier and others:
            manifest = _with_earlier(manifest, earlier, sorted(others))
        # Wherever this is cut short, the manifest describes the files that are there.
        write_manifest(path, replace(earlier, finished=False))
        for name in new:
            (path / name).unlink(missing_ok=True)
        _remove(path, stale)
        write_manifest(path, replace(manifest, finished=False))
        for folder in _folders(new):
            (path / folder).mkdir(exist_ok=True)
        for name in new:
            (scratch / name).replace(path / name)
        sync_all(path, _folders(new))
        write_manifest(path, manifest)
    if stale:
        count = counted(len(stale), "file")
        log.warning("Removed %s of an earlier run from %s: %s.", count, path, some(stale))


def _with_earlier(manifest: Manifest, earlier: Manifest, kept: list[str]) -> Manifest:
    return replace(
        manifest,
        files=manifest.files + [name for name in kept if name in earlier.checksums],
        # Files made in different ways have no one record.
        settings=manifest.settings if earlier.settings == manifest.settings else {},
        source=manifest.source if earlier.source == manifest.source else "",
        checksums={**earlier.checksums, **manifest.checksums},
        pictures={**earlier.pictures, **manifest.pictures},
        byte_checksums={**earlier.byte_checksums, **manifest.byte_checksums},
    )


def remove_folder(path: Path) -> None:
    """Remove the files that we wrote there, unless one was edited, and the folder if that empties
    it."""
    if manifest := read_manifest(path, unfinished_too=True):
        destination = _Destination(path, manifest.kind)
        destination.require_folders(manifest.files)
        if not destination.in_the_way(manifest.files):
            _remove(path, [*manifest.files, MANIFEST, _LOCK])
            with suppress(OSError):
                path.rmdir()


def _remove(path: Path, names: list[str]) -> None:
    for name in names:
        (path / name).unlink(missing_ok=True)
    for folder in reversed(_folders(names)):
        with suppress(OSError):
            (path / folder).rmdir()


def _folders(names: Iterable[str]) -> list[str]:
    """All that lead to these files, each before those in it."""
    parents = {name.rpartition("/")[0] for name in names} - {""}
    return sorted({*parents, *_folders(parents)}) if parents else []


def _status(path: Path | str) -> os.stat_result | None:
    with suppress(OSError):
        return os.stat(path)  # noqa: PTH116  (twice as quick for thousands of files)
    return None
