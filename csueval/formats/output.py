"""Writing a file so that it appears whole or not at all."""

import errno
import os
import platform
import secrets
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from csueval.core.errors import InputError, UsageError
from csueval.core.limits import size_text
from csueval.formats.streams import COMPRESSORS, STANDARD_STREAM

_SCRATCH_PREFIX = f".csueval-{zlib.crc32(platform.node().encode()):x}-"
_SCRATCH_FOLDERS: set[Path] = set()


def protect_inputs(output: Path, inputs: Iterable[Path | str]) -> None:
    """Refuse to write over something that is being read."""
    if not output.exists():
        return
    for source in map(Path, inputs):
        if source.exists() and output.samefile(source):
            raise UsageError(f"the output {output} is also an input. Write somewhere else.")


def require_space(output: Path, size: float) -> None:
    folder = next(place for place in (output, *output.absolute().parents) if place.is_dir())
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            f"{output} would take {size_text(size)}, and its disk has {size_text(free)} free. "
            "Make room, or write somewhere else."
        )


def scratch_name(folder: Path) -> Path:
    """A hidden name in `folder`, from which what killed runs on this machine left is first
    removed."""
    _SCRATCH_FOLDERS.add(folder.absolute())
    _remove_left(folder, lambda process: os.name == "posix" and not _is_running(process))
    return folder / f"{_SCRATCH_PREFIX}{os.getpid()}-{secrets.token_hex(4)}.partial"


def remove_scratch() -> None:
    """For a process that must end at once."""
    for folder in _SCRATCH_FOLDERS:
        _remove_left(folder, lambda process: process == os.getpid())


def _remove_left(folder: Path, has_ended: Callable[[int], bool]) -> None:
    for left in folder.glob(f"{_SCRATCH_PREFIX}*.partial"):
        with suppress(OSError, ValueError):
            if has_ended(int(left.name.split("-")[2])):
                shutil.rmtree(left) if left.is_dir() else left.unlink()


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


@contextmanager
def blaming(output: Path) -> Iterator[None]:
    """Report a failure to write under the name that the user gave, not a scratch name."""
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
        if not full and ".partial" not in str(error.filename):
            raise
        cure = "Make room, or write somewhere else." if full else "Write somewhere else."
        raise InputError(
            f"cannot write {output}: {os.strerror(error.errno or 0)}. {cure}"
        ) from None


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if all goes well."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file. Name a file to write.")
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_name(target.parent)
    try:
        with blaming(path):
            scratch.touch()
            yield scratch
            scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_lines(path: Path, pieces: Iterable[str]) -> None:
    """Write UTF-8 text, compressed if the extension says so; ``-`` is standard output."""
    encoded = (piece.encode(errors="backslashreplace") for piece in pieces)
    if path == STANDARD_STREAM:
        sys.stdout.buffer.writelines(encoded)
        sys.stdout.flush()
        return
    with (
        new_file(path) as scratch,
        COMPRESSORS.get(path.suffix.lower(), open)(scratch, "wb") as file,
    ):
        file.writelines(encoded)
