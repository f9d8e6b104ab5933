"""Getting output onto the disk before it takes its name, so that a power cut leaves no stump."""

import errno
import os
import sys
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

_MANY = 64
_SECONDS = 0.25


def sync(path: Path | str) -> None:
    """Wait until a file's bytes, or a folder's names, are on the disk."""
    try:
        descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    except PermissionError:  # A folder on Windows, or one that may only be written to.
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):
            raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        os.close(descriptor)


@contextmanager
def synced(file: Path) -> Iterator[None]:
    """Sync a file while it is being written too, so that little is left to wait for at the end."""
    done = Event()

    def keep_up() -> None:
        while not done.wait(_SECONDS):
            sync(file)

    with ThreadPoolExecutor(1) as pool:
        try:
            keeping_up = pool.submit(keep_up)
            yield
        finally:
            done.set()
    keeping_up.result()  # The system reports a failed write only once.
    sync(file)


def sync_all(folder: Path, names: Collection[str]) -> None:
    """The same for many below one folder. A wait for each would take half as long as making a
    face."""
    if len(names) < _MANY or not sync_file_system(folder):
        for name in names:
            sync(folder / name)


def sync_file_system(folder: Path) -> bool:
    """False where the system has no call for that."""
    if sys.platform != "linux":
        return False
    import ctypes

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            return True
    finally:
        os.close(descriptor)
    if (number := ctypes.get_errno()) in (errno.ENOSYS, errno.EPERM):  # in some sandboxes
        return False
    raise OSError(number, os.strerror(number), str(folder))
