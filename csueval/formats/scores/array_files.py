"""Any file of arrays, whether NumPy's or MATLAB's."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from csueval.core.arrays import Array
from csueval.core.errors import some
from csueval.formats.scores.arrays import strings
from csueval.formats.scores.npz import Archive, read_npy
from csueval.formats.scores.raw import ReadOptions


class Arrays(Protocol):
    shapes: dict[str, tuple[int, ...]]

    def array(self, key: str) -> Array: ...

    def strings(self, key: str) -> list[str]: ...


class _OneArray:
    def __init__(self, path: Path) -> None:
        self._values = read_npy(path, ReadOptions()).values
        self.shapes = {"": self._values.shape}

    def array(self, key: str) -> Array:
        return self._values

    def strings(self, key: str) -> list[str]:
        return strings(self._values)


def open_arrays(path: Path) -> Arrays | None:
    """None for any other kind of file."""
    if path.suffix.lower() == ".mat":
        from csueval.formats.scores.matlab import MatFile

        return MatFile(path)
    if path.suffix.lower() == ".npz":
        return Archive(path)
    return _OneArray(path) if path.suffix.lower() == ".npy" else None


def contents(arrays: Arrays) -> str:
    """For a message."""
    return some((f"{key} {shape}".strip() for key, shape in arrays.shapes.items()), shown=9)


def key_among(arrays: Arrays, names: Iterable[str], or_only: bool = False) -> str | None:
    """The first of these that the file has, in any letter case; or else its only array."""
    spelled = {key.lower(): key for key in arrays.shapes}
    only = next(iter(arrays.shapes)) if or_only and len(arrays.shapes) == 1 else None
    return next((spelled[name] for name in names if name in spelled), only)
