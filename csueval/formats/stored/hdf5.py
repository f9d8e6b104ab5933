"""What our two kinds of HDF5 file share: versions, checksums and safe reading."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.limits import require_memory
from csueval.formats.output import new_file

FORMAT_VERSIONS = {"matrix": 2, "model": 2}


@contextmanager
def writing(scratch: Path, **options: Any) -> Iterator[h5py.File]:
    """Without a cache, a full disk shows at the write that meets it, where HDF5 can recover."""
    file = h5py.File(scratch, "w", rdcc_nbytes=0, locking=False, **options)
    try:
        try:
            yield file
            file.flush()
        finally:
            with suppress(OSError, RuntimeError):
                file.close()
    except (RuntimeError, ValueError) as error:
        if not (number := re.search(r"errno = (\d+)", str(error))):
            raise
        raise OSError(int(number[1]), str(error)) from None


@contextmanager
def create(path: Path, kind: str) -> Iterator[h5py.File]:
    # From 1.10 on, HDF5 also checksums the index of a dataset's chunks.
    with new_file(path) as scratch, writing(scratch, libver=("v110", "v110")) as file:
        write_attributes(file, {"format": f"csueval {kind}"})
        file.attrs["format_version"] = FORMAT_VERSIONS[kind]
        yield file


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Turn HDF5's many complaints into one message."""
    try:
        yield
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path} is truncated or damaged ({error}). Make it again.") from None


def open_for_reading(path: Path) -> h5py.File:
    # HDF5 shares a file that one process opens twice with one driver, and then insists on the same
    # locking. With a driver that h5py's users do not have, neither of us shuts out the other.
    return h5py.File(path, "r", driver="stdio", locking=False)


def open_file(path: Path, kind: str) -> h5py.File:
    path.open("rb").close()  # Python's message for an absent or unreadable file is the clearer.
    with reading(path):
        file = open_for_reading(path)
        found = read_attributes(file).get("format")
        if found and found != f"csueval {kind}":
            raise InputError(f"{path} is a {found}, where a {kind} is needed.")
        version = int(file.attrs.get("format_version", 1))
    if version > FORMAT_VERSIONS[kind]:
        raise InputError(
            f"{path} has {kind} format {version}, and this csueval reads up to "
            f"{FORMAT_VERSIONS[kind]}. Upgrade csueval."
        )
    return file


def dataset(file: h5py.File, name: str, path: Path) -> h5py.Dataset:
    """A dataset that lies in this very file: HDF5 can point into others, which is refused."""
    link = file.get(name, getlink=True)
    if link is None:
        raise InputError(f"{path} has no dataset '{name}', so it is not the file that is needed.")
    return own_dataset(file[name] if isinstance(link, h5py.HardLink) else None, name, path)


def own_dataset(found: Any, name: str, path: Path) -> h5py.Dataset:
    if not isinstance(found, h5py.Dataset) or found.is_virtual or found.external:
        raise InputError(
            f"{path}: '{name}' is not an array stored in the file itself. Save a plain copy."
        )
    return found


def read_array(file: h5py.File, name: str, path: Path) -> Any:
    stored = dataset(file, name, path)
    require_memory(
        stored.nbytes, f"'{name}' in {path}", "Check that the file is what it should be."
    )
    return stored[()]


def write_array(file: h5py.File, name: str, values: Array) -> None:
    file.create_dataset(name, data=values, fletcher32=bool(values.ndim and values.size))


def read_strings(file: h5py.File, name: str, path: Path) -> list[str]:
    stored = np.ravel(read_array(file, name, path)).tolist()
    return [text.decode() if isinstance(text, bytes) else str(text) for text in stored]


def write_strings(file: h5py.File, name: str, strings: Sequence[str]) -> None:
    # Of fixed length, because HDF5 cannot checksum the other kind.
    try:
        encoded = [text.encode() for text in strings]
    except UnicodeEncodeError as error:
        raise InputError(f"the name {error.object!r} is not UTF-8. Rename the image.") from None
    width = max(map(len, encoded), default=1)
    write_array(file, name, np.array(encoded, dtype=h5py.string_dtype("utf-8", width)))


def write_attributes(file: h5py.File, texts: Mapping[str, str]) -> None:
    # Of fixed length too: the others lie in a heap with no checksum, where damage can hang HDF5.
    for key, text in texts.items():
        encoded = text.encode(errors="replace")
        file.attrs[key] = np.array(encoded, dtype=h5py.string_dtype("utf-8", len(encoded) or 1))


def read_attributes(file: h5py.File) -> dict[str, str]:
    """Those that are text."""
    found = {key: v.decode() if isinstance(v, bytes) else v for key, v in file.attrs.items()}
    return {key: text for key, text in found.items() if isinstance(text, str)}
