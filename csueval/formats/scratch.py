"""Hidden folders in which output waits until it is whole.

A run holds a lock in each, which the system frees however the run ends. A process number would be
no evidence of life: containers with one host name number their processes separately.
"""

import platform
import secrets
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_ENDING = f".{zlib.crc32(platform.node().encode()):x}.partial"
_LOCK = "lock"
_DAY = 24 * 3600
_IN_USE: set[Path] = set()


@contextmanager
def scratch_path(folder: Path) -> Iterator[Path]:
    """A free, hidden path below `folder`, from which what killed runs left is first removed."""
    for left in folder.absolute().glob(".csueval-*.partial"):
        with suppress(OSError):
            if left not in _IN_USE:
                _remove_if_abandoned(left)
    scratch = folder.absolute() / f".csueval-{secrets.token_hex(6)}{_ENDING}"
    _IN_USE.add(scratch)
    try:
        with _first_file(scratch) as lock:
            # It gets its name only once it is held, or another run could find it free.
            with suppress(OSError):
                _take(lock)
                (scratch / "unlocked").rename(scratch / _LOCK)
            yield scratch / "new"
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        _IN_USE.remove(scratch)


def remove_scratch() -> None:
    """For a process that must end at once."""
    for scratch in list(_IN_USE):
        shutil.rmtree(scratch, ignore_errors=True)


def _first_file(scratch: Path) -> BinaryIO:
    while True:
        scratch.mkdir()
        with suppress(FileNotFoundError):  # Another run may remove the folder while it is empty.
            return (scratch / "unlocked").open("wb")


def _remove_if_abandoned(scratch: Path) -> None:
    if scratch.name.endswith(_ENDING) and not any(scratch.iterdir()):
        scratch.rmdir()  # Its run was killed just before it had a lock, or just after.
    elif _is_abandoned(scratch):
        shutil.rmtree(scratch) if scratch.is_dir() else scratch.unlink()


def _take(lock: BinaryIO) -> None:
    """Raises OSError if another holds it, or if this file system has no locks."""
    if sys.platform == "win32":
        raise OSError
    import fcntl

    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _is_abandoned(scratch: Path) -> bool:
    """Raises OSError if its lock is held."""
    if (scratch / _LOCK).exists():
        with (scratch / _LOCK).open("r+b") as lock:
            _take(lock)
        # Some network file systems do not show a lock to other hosts.
        if scratch.name.endswith(_ENDING):
            return True
    touched = max(path.lstat().st_mtime for path in (scratch, *scratch.rglob("*")))
    return time.time() - touched > _DAY
