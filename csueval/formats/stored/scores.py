"""Our own matrix file."""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.scores import Distractors, Matrix, exact_floats, row_blocks
from csueval.formats.output import require_space
from csueval.formats.scores.raw import Reading
from csueval.formats.stored import hdf5

_OPTIONAL_NAMES = ("probe_subjects", "gallery_subjects", "training_images")
_CHUNK_ENTRIES = 1 << 17


def write_hdf5(matrix: Matrix, path: Path) -> None:
    height, width = matrix.shape
    require_space(path, height * width * matrix.dtype.itemsize)
    # A power of two, so that blocks of rows end where chunks do.
    chunk_rows = min(64, 1 << max(0, (_CHUNK_ENTRIES // width).bit_length() - 1))
    with hdf5.create(path, "matrix") as file:
        hdf5.write_attributes(file, matrix.provenance)
        for name in ("probes", "gallery", *_OPTIONAL_NAMES):
            if strings := getattr(matrix, name):
                hdf5.write_strings(file, name, strings)
        if matrix.distractors:
            for key, values in vars(matrix.distractors).items():
                hdf5.write_array(file, f"distractors_{key}", np.atleast_1d(values))
        distances = file.create_dataset(
            "distances",
            matrix.shape,
            matrix.dtype,
            chunks=(min(chunk_rows, height), min(_CHUNK_ENTRIES, width)),
            fletcher32=True,
            fillvalue=np.nan,
        )
        for rows, block in matrix.blocks():
            distances[rows[0] : rows[-1] + 1] = block


def read_hdf5(path: Path, reading: Reading) -> Matrix:
    # The file stays open, so that its names and numbers belong together even if it is replaced.
    file = hdf5.open_file(path, "matrix")
    with hdf5.reading(path):
        distances = hdf5.dataset(file, "distances", path)
        probes, gallery = (hdf5.read_strings(file, side, path) for side in ("probes", "gallery"))
        optional = {
            name: hdf5.read_strings(file, name, path)
            for name in _OPTIONAL_NAMES
            if file.get(name, getlink=True)
        }
        provenance = {k: v for k, v in hdf5.read_attributes(file).items() if k != "format"}
        distractors = None
        if file.get("distractors_total", getlink=True):
            total, *counts = (
                hdf5.read_array(file, f"distractors_{f.name}", path) for f in fields(Distractors)
            )
            distractors = Distractors(
                int(total[0]), *(values.reshape(len(probes)) for values in counts)
            )
        dtype = exact_floats(np.empty(0, distances.dtype), str(path)).dtype
    if distances.shape != (len(probes), len(gallery)):
        raise InputError(
            f"{path} has distances of shape {distances.shape} for {len(probes):,} probes and "
            f"{len(gallery):,} gallery images. Store a row for each probe."
        )

    def stream(rows: Array) -> Iterator[Array]:
        for window in row_blocks(np.arange(len(probes)), len(gallery)):
            first, stop = np.searchsorted(rows, [window[0], window[-1] + 1])
            if first < stop:
                wanted = rows[first:stop]
                with hdf5.reading(path):
                    block = distances[wanted[0] : wanted[-1] + 1].astype(dtype, copy=False)
                yield block if len(block) == len(wanted) else block[wanted - wanted[0]]

    return Matrix(
        probes,
        gallery,
        stream,
        dtype,
        str(path),
        provenance=provenance,
        distractors=distractors,
        **optional,
    )
