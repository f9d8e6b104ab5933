"""Getting the bytes or the text of an input file."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from csueval.core import limits
from csueval.core.errors import InputError
from csueval.core.names import plain_text

COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
STANDARD_STREAM = Path("-")
_STEP = 1 << 24


def content_suffix(path: Path) -> str:
    """The extension in lower case, compression aside: ``.csv`` for ``a.CSV.gz``."""
    inner = path.with_suffix("") if path.suffix.lower() in COMPRESSORS else path
    return inner.suffix.lower()


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, decompressed if its extension says so; ``-`` is standard input."""
    opener = COMPRESSORS.get(path.suffix.lower(), open)
    pieces = []
    with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else opener(path, "rb") as stream:
        # A pipe has no size.
        if (
            opener is open
            and path != STANDARD_STREAM
            and (size := os.fstat(stream.fileno()).st_size)
        ):
            if size > limit:
                raise _too_large(path, limit)
            return stream.read(size)
        try:
            while piece := stream.read(_STEP):
                pieces.append(piece)
                if (len(pieces) - 1) * _STEP + len(piece) > limit:
                    raise _too_large(path, limit)
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{path} is truncated or damaged ({error}). Copy it again.") from None
    content = b"".join(pieces)
    return _only_member(content, path) if path.stem.lower().endswith(".tar") else content


def _too_large(path: Path, limit: int) -> InputError:
    return InputError(
        f"{path} holds more than the limit of {limits.size_text(limit)} for such a file."
    )


def _only_member(archive: bytes, path: Path) -> bytes:
    """Bob packs a score file alone in a tar archive."""
    import tarfile

    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as tar:
            files = [
                member for member in tar if member.type == tarfile.REGTYPE and not member.sparse
            ]
            if len(files) == 1 and (file := tar.extractfile(files[0])):
                return file.read()
    except tarfile.TarError:
        pass
    raise InputError(f"{path} is not a whole archive of one file. Unpack it, and name the file.")


def decode(content: bytes, path: Path) -> str:
    """UTF-8 text with plain line ends."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8."
        ) from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text (it holds zero bytes). Save it as UTF-8.")
    return plain_text(text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)


def read_text(path: Path, limit: int = limits.LIST_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def words_by_line(text: str) -> list[tuple[int, list[str]]]:
    """The words of each line that has any, with its number; ``#`` starts a comment."""
    lines = (line.partition("#")[0].split() for line in text.split("\n"))
    return [(number, words) for number, words in enumerate(lines, 1) if words]
