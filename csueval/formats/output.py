"""Writing a file so that it appears whole or not at all."""

import errno
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from csueval.core.errors import InputError, UsageError
from csueval.core.limits import size_text
from csueval.formats.scratch import scratch_path
from csueval.formats.syncing import sync, synced
from csueval.formats.text.streams import COMPRESSORS, STANDARD_STREAM

_VET: ContextVar[Callable[[Path, Path], None] | None] = ContextVar("vet", default=None)


def protect_inputs(output: Path, inputs: Iterable[Path | str]) -> None:
    """Refuse to write over something that is being read."""
    if not output.exists():
        return
    for source in map(Path, inputs):
        if source.exists() and output.samefile(source):
            raise UsageError(f"the output {output} is also an input. Write somewhere else.")


def require_writable(output: Path) -> None:
    """For a file that is written only after long work."""
    nearest = next((place for place in output.resolve().parents if place.exists()), output)
    allowed = nearest.is_dir() and os.access(nearest, os.W_OK) and not output.is_dir()
    if output != STANDARD_STREAM and not allowed:
        raise InputError(f"cannot write a file at {output}. Write somewhere else.")


def require_space(output: Path, size: float) -> None:
    folder = next(place for place in (output, *output.absolute().parents) if place.is_dir())
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            f"{output} would take {size_text(size)}, and its disk has {size_text(free)} free. "
            "Make room, or write somewhere else."
        )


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
def vetting(vet: Callable[[Path, Path], None]) -> Iterator[None]:
    """For a caller that chooses the names itself: ``vet(path, scratch)`` is called just before each
    `new_file` takes its place."""
    token = _VET.set(vet)
    try:
        yield
    finally:
        _VET.reset(token)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path near `path`, which takes its place if all goes well."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file. Name a file to write.")
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with blaming(path), scratch_path(target.parent) as scratch:
        scratch.touch()
        with synced(scratch):
            yield scratch
        if vet := _VET.get():
            vet(path, scratch)
        scratch.replace(target)
        sync(target.parent)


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
