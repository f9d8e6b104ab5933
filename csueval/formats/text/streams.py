"""Getting the bytes or the text of an input file."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from csueval.core import limits
from csueval.core.errors import InputError
from csueval.core.names import plain_text
from csueval.formats.text.binary_tables import held_table

COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
STANDARD_STREAM = Path("-")
# Given the size, Python does not ask whether each of thousands of files is a terminal.
open_quickly: Callable[..., Any] = partial(open, buffering=io.DEFAULT_BUFFER_SIZE)
_STEP = 1 << 21
# The files that are often brought and are not read: what each is, and a line that converts it.
_PICKLE = "a pickle, which is not safe to load", "numpy.savez('e.npz', features=..., names=...)"
_PYTORCH = "PyTorch's, which is not safe to load", "numpy.save('e.npy', torch.load(file).numpy())"
_UNREAD = {
    **dict.fromkeys((".pkl", ".pickle", ".pk", ".joblib", ".bin"), _PICKLE),
    **dict.fromkeys((".pt", ".pth", ".ckpt"), _PYTORCH),
    **dict.fromkeys(
        (".feather", ".arrow"), ("Arrow's", "polars.read_ipc(file).write_parquet('t.parquet')")
    ),
    ".ark": ("a binary archive of Kaldi's", "copy-vector ark:FILE ark,t:e.txt"),
    ".numbers": ("a workbook of Numbers", "File > Export To > CSV"),
}


def content_suffix(path: Path) -> str:
    """The extension in lower case, compression aside: ``.csv`` for ``a.CSV.gz``."""
    inner = path.with_suffix("") if path.suffix.lower() in COMPRESSORS else path
    return inner.suffix.lower()


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, decompressed if its extension says so; ``-`` is standard input."""
    return b"".join(_pieces(path, limit, whole=True))


def _pieces(path: Path, limit: int, whole: bool = False) -> Iterator[bytes]:
    if held := held_table(path):
        yield from held.text()
        return
    opener, total = COMPRESSORS.get(path.suffix.lower(), open_quickly), 0
    with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else opener(path, "rb") as stream:
        # A pipe has no size.
        size = (
            os.fstat(stream.fileno()).st_size
            if opener is open_quickly and path != STANDARD_STREAM
            else 0
        )
        if size > limit:
            raise _too_large(path, limit)
        if whole and size:
            yield stream.read(size)
            return
        try:
            while piece := stream.read(_STEP):
                if (total := total + len(piece)) > limit:
                    raise _too_large(path, limit)
                yield piece
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{path} is truncated or damaged ({error}). Copy it again.") from None


def _too_large(path: Path, limit: int) -> InputError:
    return InputError(
        f"{path} holds more than the limit of {limits.size_text(limit)} for such a file."
    )


def _unpacked(path: Path, limit: int) -> bytes | None:
    """Bob packs a score file alone in a tar archive."""
    if content_suffix(path) != ".tar":
        return None
    import tarfile

    archive = read_bytes(path, limit)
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


def decode(content: bytes, path: Path, first_line: int = 1) -> str:
    """UTF-8 text with plain line ends."""
    if (unread := _UNREAD.get(content_suffix(path))) and re.search(b"[\0\x80]", content[:99]):
        raise InputError(f"{path} is {unread[0]}. Convert it, as with {unread[1]}.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + content.count(b"\n", 0, error.start)
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8."
        ) from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text (it holds zero bytes). Save it as UTF-8.")
    return plain_text(text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)


def read_text(path: Path, limit: int = limits.LIST_BYTES) -> str:
    return decode(_unpacked(path, limit) or read_bytes(path, limit), path)


def text_blocks(path: Path, limit: int) -> Iterator[tuple[int, str]]:
    """The same text, in pieces of whole lines, each with the number of its first."""
    unpacked, line, held = _unpacked(path, limit), 1, b""
    for piece in [unpacked] if unpacked else _pieces(path, limit):
        end = held.rfind(b"\n") + 1 or held.rfind(b"\r", 0, -1) + 1
        # A quoted cell may go on in the next line.
        if end and not (b'"' in held and held.count(b'"', 0, end) % 2 and end <= 2 * _STEP):
            yield line, (block := decode(held[:end], path, line))
            line, held = line + block.count("\n"), held[end:]
        elif len(held) > limits.LINE_BYTES:
            raise InputError(
                f"{path}, line {line}: it is longer than the limit of "
                f"{limits.size_text(limits.LINE_BYTES)}. Check that the file is a table."
            )
        held += piece
    yield line, decode(held, path, line)
