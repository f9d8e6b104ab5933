"""Our own file of scores."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.scores import (
    NEGATED,
    Matrix,
    MatrixWithDistractors,
    PairScores,
    Scores,
    exact_floats,
    row_blocks,
)
from csueval.formats.output import require_space
from csueval.formats.scores.raw import ReadOptions
from csueval.formats.stored import hdf5
from csueval.formats.stored.samples import SAMPLE_KEYS, all_sample_lists, samples_from

_CHUNK_ENTRIES = 1 << 17
_PLACES = ("pair_probes", "pair_gallery")
_COUNTS = ("mate", "nearer", "tied")
_WHO, _RIVALS = "distractors_fingerprint", "distractors_rivals"
# What an attribute says if a field of the scores is true.
_FLAGS = {
    "similarity": NEGATED,
    "subjects_inferred": ("subjects", "linked by genuine pairs"),
    "best_candidates": ("pairs", "each probe's best candidates"),
    "by_position": ("matched", "by position"),
}


def write_hdf5(scores: Scores, path: Path) -> None:
    listed = scores if isinstance(scores, PairScores) else None
    entry = scores.dtype.itemsize
    require_space(
        path, len(listed.cells) * (8 + entry) if listed else np.prod(scores.shape) * float(entry)
    )
    with hdf5.create(path, "matrix") as file:
        flags = dict(stated for field, stated in _FLAGS.items() if getattr(scores, field))
        hdf5.write_attributes(file, {**scores.provenance, **flags})
        for key, texts in all_sample_lists(scores).items():
            hdf5.write_strings(file, key, texts)
        if isinstance(scores, MatrixWithDistractors):
            hdf5.write_array(file, "distractors_total", np.array([scores.distractors]))
            if scores.who:
                hdf5.write_strings(file, _WHO, scores.who)
            if scores.rivals is not None:
                hdf5.write_array(file, _RIVALS, scores.rivals)
            for key in _COUNTS:
                hdf5.write_array(file, f"distractors_{key}", getattr(scores, key))
        if listed:
            for key, positions in zip(_PLACES, listed.places()):
                hdf5.write_array(file, key, positions.astype(np.int32))
            hdf5.write_array(file, "distances", listed.distances)
        else:
            _write_rows(file, scores)


def _write_rows(file: h5py.File, matrix: Scores) -> None:
    height, width = matrix.shape
    # A power of two, so that blocks of rows end where chunks do.
    chunk_rows = min(64, 1 << max(0, (_CHUNK_ENTRIES // width).bit_length() - 1))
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


def read_hdf5(path: Path, reading: ReadOptions) -> Scores:
    # The file stays open, so that its names and numbers belong together even if it is replaced.
    file = hdf5.open_file(path, "matrix")
    with hdf5.reading(path):
        distances, present = hdf5.dataset(file, "distances", path), set(file)
        wanted = {"probes", "gallery"} | present.intersection(SAMPLE_KEYS)
        lists = {key: hdf5.read_strings(file, key, path) for key in wanted}
        attributes = {k: v for k, v in hdf5.read_attributes(file).items() if k != "format"}
        flags: dict[str, Any] = {
            field: attributes.pop(key, "") == text for field, (key, text) in _FLAGS.items()
        }
        dtype = exact_floats(np.empty(0, distances.dtype), str(path)).dtype
        matrix = Matrix(
            samples_from(lists, "rows", path),
            samples_from(lists, "columns", path),
            dtype,
            partial(_read_rows, distances, dtype, path),
            source=str(path),
            training=samples_from(lists, "training", path) or None,
            provenance=attributes,
            **flags,
        )
        if _PLACES[0] in present:
            return _read_pairs(file, matrix, path)
        if distances.shape != matrix.shape:
            raise InputError(
                f"{path} has distances of shape {distances.shape} for {matrix.shape[0]:,} probes "
                f"and {matrix.shape[1]:,} gallery images. Store a row for each probe."
            )
        if "distractors_total" not in present:
            return matrix
        return MatrixWithDistractors(
            **matrix.described(),
            stream=matrix.stream,
            who=hdf5.read_strings(file, _WHO, path) if _WHO in present else (),
            rivals=hdf5.read_array(file, _RIVALS, path) if _RIVALS in present else None,
            distractors=int(hdf5.read_array(file, "distractors_total", path)[0]),
            **{
                key: hdf5.read_array(file, f"distractors_{key}", path).reshape(matrix.shape[0])
                for key in _COUNTS
            },
        )


def _read_rows(
    distances: h5py.Dataset, dtype: np.dtype[np.generic], path: Path, rows: Array
) -> Iterator[Array]:
    for window in row_blocks(np.arange(distances.shape[0]), distances.shape[1]):
        if len(wanted := rows[slice(*np.searchsorted(rows, [window[0], window[-1] + 1]))]):
            with hdf5.reading(path):
                block = distances[wanted[0] : wanted[-1] + 1].astype(dtype, copy=False)
            yield block if len(block) == len(wanted) else block[wanted - wanted[0]]


def _read_pairs(file: h5py.File, described: Scores, path: Path) -> PairScores:
    places = tuple(hdf5.read_array(file, key, path) for key in _PLACES)
    cells = np.ravel_multi_index(places, described.shape)
    distances = hdf5.read_array(file, "distances", path).astype(described.dtype)
    listed = PairScores(
        **described.described(), cells=cells, distances=distances.reshape(len(cells))
    )
    return listed.only(np.argsort(cells, kind="stable"))
