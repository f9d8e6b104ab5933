"""MATLAB's .mat files: version 5 (also called 6 and 7), and 7.3, which is HDF5."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np

from csueval.core.arrays import Array
from csueval.core.containers import strings
from csueval.core.errors import InputError, Option
from csueval.core.limits import require_memory
from csueval.core.scores import Scores
from csueval.formats.output import new_file, require_space
from csueval.formats.scores.arrays import NAME_KEYS, scores_from_arrays, scores_key
from csueval.formats.scores.raw import RawScores, ReadOptions
from csueval.formats.stored import hdf5
from csueval.formats.stored.samples import all_sample_lists

_HEADER_BYTES = 512
_TEXT = ("char", "cell")
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_NUMBERS = ("double", "single", "logical", *_INTEGERS)

# A variable's name, shape and MATLAB class.
_Variable = tuple[str, tuple[int, ...], str]


class MatFile:
    """A .mat file, whose variables are read one by one, oriented as MATLAB shows them.

    In `shapes`, text has one dimension. Whatever is no plain array has none: it is never taken
    for scores, and labels of that kind are refused when they are asked for, and not overlooked.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file, self._reading():
            # The first files of version 7.3 call themselves 7.0.
            is_hdf5 = file.read(6) == b"MATLAB" and h5py.is_hdf5(path)
            self._hdf5 = hdf5.open_for_reading(path) if is_hdf5 else None
            found = list(_list_5(file) if self._hdf5 is None else _list_7_3(self._hdf5))
        self._classes = {name: kind for name, _, kind in found}
        self.shapes = {name: _shape(shape, kind) for name, shape, kind in found}

    def array(self, key: str) -> Array:
        if self._classes[key] in _TEXT:
            return np.array(self.strings(key), dtype=str)
        return self._load(key)

    def strings(self, key: str) -> list[str]:
        values = self._load(key)
        with self._reading():
            if self._classes[key] == "cell":
                return ["".join(strings(self._cell(cell, key))) for cell in values.ravel("F")]
            return [name.rstrip() for name in strings(values)]  # A character matrix pads its rows.

    def require_plain(self, key: str) -> None:
        if self.shapes.get(key) == ():
            raise self._not_plain(key)

    def _load(self, key: str) -> Any:
        self.require_plain(key)
        size = 8 * math.prod(self.shapes[key])
        require_memory(size, f"'{key}' in {self.path}", "Store it as .h5.")
        with self._reading():
            if self._hdf5 is not None:
                return self._values_7_3(self._hdf5[key], key)
            from scipy.io import loadmat

            values = loadmat(self.path, appendmat=False, variable_names=[key])[key]
        if not isinstance(values, np.ndarray):  # A sparse logical is listed as a full one.
            raise self._not_plain(key)
        return values

    def _cell(self, cell: Any, key: str) -> Any:
        values = cell if self._hdf5 is None else self._values_7_3(self._hdf5[cell], key)
        if not isinstance(values, np.ndarray) or values.dtype.kind not in "Ufiub":
            raise self._not_plain(key)
        return values

    def _values_7_3(self, stored: Any, key: str) -> Array:
        kind = _class_7_3(stored)
        if kind not in _NUMBERS + _TEXT:
            raise self._not_plain(key)
        if stored.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        # MATLAB stores columns first, so everything appears transposed.
        values = np.asarray(hdf5.own_dataset(stored, key, self.path)[()]).T
        if kind == "char":
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
        return values

    def _not_plain(self, key: str) -> InputError:
        return InputError(
            f"{self.path}: '{key}' is or holds a string array, a table, a struct, an object or a "
            "sparse matrix. Save names with cellstr(), and numbers as a matrix, with full() or "
            "table2array()."
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        from scipy.io.matlab import MatReadError

        try:
            yield
        except (
            MatReadError,
            OSError,
            ValueError,
            TypeError,
            LookupError,
            RuntimeError,
            zlib.error,
        ):
            raise InputError(
                f"{self.path} is truncated, damaged or not MATLAB's. Save it again."
            ) from None


def _shape(shape: tuple[int, ...], kind: str) -> tuple[int, ...]:
    if kind in _TEXT:
        return shape[:1] if kind == "char" else (math.prod(shape),)
    return shape if kind in _NUMBERS else ()


def _list_5(file: IO[bytes]) -> Iterator[_Variable]:
    from scipy.io.matlab import loadmat, matfile_version, varmats_from_mat, whosmat

    if matfile_version(file)[0] != 1:
        yield from whosmat(file)
        return
    # One at a time, since scipy cannot list a file that has an object in it.
    for name, part in varmats_from_mat(file):
        if not name:  # The contents of all the objects.
            continue
        try:
            yield from whosmat(part)
        except TypeError:
            # Where scipy has no name for an object, the name is its first field.
            yield loadmat(part)[name].item(0)[0].decode() if name == "None" else name, (), "object"


def _list_7_3(file: h5py.File) -> Iterator[_Variable]:
    for name in file:
        if name[0] != "#" and file.get(name, getlink=True, getclass=True) is h5py.HardLink:
            stored = file[name]
            shape = (0, 0) if stored.attrs.get("MATLAB_empty") else getattr(stored, "shape", ())
            yield name, shape[::-1], _class_7_3(stored)


def _class_7_3(stored: Any) -> str:
    if not isinstance(stored, h5py.Dataset) or "MATLAB_object_decode" in stored.attrs:
        return "object"
    kind = stored.attrs.get("MATLAB_class", "double")
    return kind.decode() if isinstance(kind, bytes) else kind


def read_mat(path: Path, reading: ReadOptions) -> RawScores:
    file = MatFile(path)
    # Another matrix must not stand in for scores that cannot be read.
    for key in [reading.variable] if reading.variable else ["distances", "similarities"]:
        file.require_plain(key)
    key = scores_key(file.shapes, reading.variable, path)
    named = {name: file.strings(name) for name in NAME_KEYS if name in file.shapes}
    return scores_from_arrays(key, file.array(key), named, path)


def write_mat(matrix: Scores, path: Path) -> None:
    from scipy.io import savemat

    size = matrix.shape[0] * matrix.shape[1] * matrix.dtype.itemsize
    if size >= 1 << 31:
        raise InputError(
            f"{path}: version 5 cannot hold 2 GiB or more. Use {Option('to', 'mat73')}."
        )
    require_space(path, size)
    cells = {
        key: np.array(names, dtype=object)[:, None]
        for key, names in all_sample_lists(matrix).items()
    }
    with new_file(path) as scratch, scratch.open("wb") as file:
        savemat(file, {"distances": matrix.to_array(), **cells}, do_compression=True)


def write_mat73(matrix: Scores, path: Path) -> None:
    def tagged(stored: h5py.Dataset, kind: str) -> h5py.Dataset:
        stored.attrs["MATLAB_class"] = np.bytes_(kind)
        if kind == "char":
            stored.attrs["MATLAB_int_decode"] = np.int32(2)
        return stored

    require_space(path, matrix.shape[0] * matrix.shape[1] * matrix.dtype.itemsize)
    with new_file(path) as scratch:
        with hdf5.writing(scratch, userblock_size=_HEADER_BYTES) as file:
            chunks = min(matrix.shape[1], 2048), min(matrix.shape[0], 64)
            distances = file.create_dataset(
                "distances", matrix.shape[::-1], matrix.dtype, chunks=chunks, fletcher32=True
            )
            tagged(distances, "single" if matrix.dtype == np.float32 else "double")
            for rows, block in matrix.blocks():
                distances[:, rows[0] : rows[-1] + 1] = block.T
            for key, names in all_sample_lists(matrix).items():
                cells = tagged(file.create_dataset(key, (1, len(names)), h5py.ref_dtype), "cell")
                for i, name in enumerate(names):
                    codes = np.frombuffer(name.encode("utf-16-le"), "<u2")[:, None]
                    cells[0, i] = tagged(
                        file.create_dataset(f"#refs#/{key}{i}", data=codes), "char"
                    ).ref
        with scratch.open("r+b") as stream:
            title = b"MATLAB 7.3 MAT-file, Platform: csueval, HDF5 schema 1.00 ."
            stream.write(title.ljust(116) + bytes(8) + b"\0\2IM")
