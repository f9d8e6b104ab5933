"""NumPy's files: .npz with names, and bare .npy."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from csueval.core.arrays import Array
from csueval.core.containers import strings
from csueval.core.errors import InputError
from csueval.core.limits import require_memory
from csueval.core.scores import Scores
from csueval.formats.in_memory import InMemory
from csueval.formats.output import new_file, require_space
from csueval.formats.scores.arrays import NAME_KEYS, scores_from_arrays, scores_key
from csueval.formats.scores.raw import RawScores, ReadOptions
from csueval.formats.stored.samples import all_sample_lists

# A zip file's list of contents has no checksum, and an array could drop out of it unnoticed.
_COUNT = b"csueval: %d arrays"
_DAMAGE = (
    ValueError,
    OSError,
    EOFError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    path.open("rb").close()
    try:
        yield
    except _DAMAGE as error:
        if "Object arrays" in str(error) or "Python objects" in str(error):
            raise InputError(
                f"{path} holds Python objects, which are not safe to load. Save numbers as floats, "
                "and names with numpy.array(names, dtype=str)."
            ) from None
        raise InputError(f"{path} is truncated, damaged or not NumPy's. Save it again.") from None


class Archive:
    """An .npz file, whose arrays are read one by one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading(path):
            self._zip = zipfile.ZipFile(path)
            self._members = {
                item.filename[:-4]: item
                for item in self._zip.infolist()
                if item.filename.endswith(".npy")
            }
            ours = self._zip.comment and _COUNT.startswith(self._zip.comment[:7])
            if ours and self._zip.comment != _COUNT % len(self._members):
                raise ValueError
            self.shapes = {key: _shape(self._zip.open(item)) for key, item in self._members.items()}

    def array(self, key: str) -> Array:
        require_memory(self._members[key].file_size, f"'{key}' in {self.path}", "Store it as .h5.")
        with _reading(self.path), self._zip.open(self._members[key]) as member:
            values = npy.read_array(member, allow_pickle=False)
            member.read(1)  # The checksum is compared only once the end is reached.
            return values

    def strings(self, key: str) -> list[str]:
        values = self.array(key)
        with _reading(self.path):
            return strings(values)


def _shape(member: IO[bytes]) -> tuple[int, ...]:
    old = npy.read_magic(member) == (1, 0)
    return (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(member)[0]


def read_npz(path: Path, reading: ReadOptions) -> RawScores:
    archive = path if isinstance(path, InMemory) else Archive(path)
    key = scores_key(archive.shapes, reading.variable, path)
    named = {name: archive.strings(name) for name in NAME_KEYS if name in archive.shapes}
    return scores_from_arrays(key, archive.array(key), named, path)


def read_npy(path: Path, reading: ReadOptions) -> RawScores:
    with _reading(path):
        return RawScores(np.asarray(npy.open_memmap(path, mode="r")))


def spans_of_npy(path: Path) -> Callable[[slice], Array]:
    """A reader of any span of its numbers. Unlike a map of the file, it keeps none in memory."""
    with _reading(path):
        mapped = npy.open_memmap(path, mode="r")
    dtype, offset, size = mapped.dtype, mapped.offset, mapped.size

    def read(span: slice) -> Array:
        start, stop, _ = span.indices(size)
        return np.fromfile(path, dtype, stop - start, offset=offset + start * dtype.itemsize)

    return read


def write_npz(matrix: Scores, path: Path) -> None:
    require_space(path, matrix.shape[0] * matrix.shape[1] * matrix.dtype.itemsize)
    header = {"descr": matrix.dtype.str, "fortran_order": False, "shape": matrix.shape}
    with new_file(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for key, names in all_sample_lists(matrix).items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, np.array(names, dtype=str))
        with archive.open("distances.npy", "w", force_zip64=True) as member:
            npy.write_array_header_1_0(member, header)
            for _, block in matrix.blocks():
                member.write(block.tobytes())
        archive.comment = _COUNT % len(archive.namelist())
