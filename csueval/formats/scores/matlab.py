"""MATLAB's .mat files: version 5 (also called 6 and 7), and 7.3, which is HDF5."""

import zlib
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from csueval.core.errors import InputError, Option
from csueval.core.limits import require_memory
from csueval.core.scores import Scores
from csueval.formats.output import new_file, require_space
from csueval.formats.scores.arrays import (
    NAME_KEYS,
    scores_from_arrays,
    scores_key,
    strings,
)
from csueval.formats.scores.raw import RawScores, ReadOptions
from csueval.formats.stored import hdf5
from csueval.formats.stored.samples import all_sample_lists

_HEADER_BYTES = 512
_NO_STRINGS = "Save names as a cell array of character vectors (cellstr), and scores with full()."


def read_mat(path: Path, reading: ReadOptions) -> RawScores:
    with path.open("rb") as file:
        version_7_3 = file.read(10) == b"MATLAB 7.3"
    return _read_7_3(path, reading) if version_7_3 else _read_5(path, reading)


def _read_5(path: Path, reading: ReadOptions) -> RawScores:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    try:
        listed = whosmat(path, appendmat=False)
        if any(kind == "opaque" or (kind == "sparse") for _, _, kind in listed):
            raise InputError(
                f"{path} holds a string array, an object or a sparse matrix. {_NO_STRINGS}"
            )
        shapes = {name: shape for name, shape, _ in listed}
        key = scores_key(shapes, reading.variable, path)
        require_memory(8 * int(np.prod(shapes[key], dtype=float)), str(path), "Store it as .h5.")
        variables = loadmat(path, appendmat=False, variable_names=[key, *NAME_KEYS])
        named = {name: _names_5(variables[name]) for name in NAME_KEYS if name in variables}
    except (
        MatReadError,
        OSError,
        ValueError,
        TypeError,
        IndexError,
        KeyError,
        NotImplementedError,
        zlib.error,
    ):
        raise InputError(
            f"{path} is truncated, damaged, or holds what we cannot read. {_NO_STRINGS}"
        ) from None
    return scores_from_arrays(key, variables[key], named, path)


def _names_5(values: Any) -> list[str]:
    if values.dtype == object:
        return ["".join(strings(cell)) for cell in values.ravel(order="F")]
    return [name.rstrip() for name in strings(values)]  # A character matrix pads its rows.


def _read_7_3(path: Path, reading: ReadOptions) -> RawScores:
    with hdf5.reading(path), h5py.File(path, "r", locking=False) as file:
        plain = [
            name for name in file if file.get(name, getlink=True, getclass=True) is h5py.HardLink
        ]
        shapes = {name: getattr(file[name], "shape", ()) for name in plain if name[0] != "#"}
        key = scores_key(shapes, reading.variable, path)
        named = {name: _names_7_3(file, name, path) for name in NAME_KEYS if name in shapes}
        # MATLAB stores columns first, so everything appears transposed.
        return scores_from_arrays(key, hdf5.read_array(file, key, path).T, named, path)


def _names_7_3(file: h5py.File, name: str, path: Path) -> list[str]:
    def text(codes: Any) -> str:
        return np.asarray(codes, "<u2").tobytes().decode("utf-16-le")

    def cell(stored: h5py.Dataset) -> str:
        values = hdf5.own_dataset(stored, name, path)[()]
        if stored.attrs.get("MATLAB_empty"):
            return ""
        return text(values) if stored.attrs["MATLAB_class"] == b"char" else "".join(strings(values))

    values, attributes = hdf5.read_array(file, name, path), file[name].attrs
    if attributes["MATLAB_class"] == b"cell":
        return [cell(file[reference]) for reference in values.ravel()]
    if attributes["MATLAB_class"] == b"char":
        return [text(row).rstrip() for row in values.T]
    if "MATLAB_object_decode" in attributes:
        raise InputError(f"{path}: {name} is a string array or an object. {_NO_STRINGS}")
    return strings(values)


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
