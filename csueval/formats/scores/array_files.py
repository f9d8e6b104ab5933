"""Any file of arrays, whether NumPy's, MATLAB's, safetensors or plain HDF5."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from csueval.core.arrays import Array
from csueval.core.errors import some
from csueval.formats.in_memory import InMemory
from csueval.formats.scores.npz import Archive, read_npy
from csueval.formats.scores.raw import ReadOptions
from csueval.formats.scores.tensors import PlainHdf5, Safetensors


class Arrays(Protocol):
    @property
    def shapes(self) -> dict[str, tuple[int, ...]]: ...

    def array(self, key: str) -> Array: ...

    def strings(self, key: str) -> list[str]: ...


def open_arrays(path: Path) -> Arrays | None:
    """None for any other kind of file."""
    if isinstance(path, InMemory):
        return path if path.arrays else None
    if path.suffix.lower() == ".mat":
        from csueval.formats.scores.matlab import MatFile

        return MatFile(path)
    if path.suffix.lower() == ".npz":
        return Archive(path)
    if path.suffix.lower() == ".safetensors":
        return Safetensors(path)
    if path.suffix.lower() in (".h5", ".hdf5") and path.is_file():
        return None if (file := PlainHdf5(path)).is_ours else file
    if path.suffix.lower() != ".npy":
        return None
    found = InMemory(path)
    found.arrays = {"": read_npy(path, ReadOptions()).values}
    return found


def contents(arrays: Arrays) -> str:
    """For a message."""
    return some((f"{key} {shape}".strip() for key, shape in arrays.shapes.items()), shown=9)


def key_among(arrays: Arrays, names: Iterable[str], or_only: bool = False) -> str | None:
    """The first of these that the file has, in any letter case; or else its only array."""
    spelled = {key.lower(): key for key in arrays.shapes}
    only = next(iter(arrays.shapes)) if or_only and len(arrays.shapes) == 1 else None
    return next((spelled[name] for name in names if name in spelled), only)
