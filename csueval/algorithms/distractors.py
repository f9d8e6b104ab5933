"""Counting, for each probe, the strangers who are as near as its mate, without keeping a
distance."""

import numpy as np

from csueval.algorithms.blocks import TILE, Source
from csueval.algorithms.measures import Measure
from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError
from csueval.core.workers import Workers
from csueval.kernels.products import squared_norms

_BLOCK_BYTES = 8 << 20
_SCREENED_AT_ONCE = 512


def count_distractors(
    measure: Measure,
    probes: Array,
    mates: Array,
    limits: Array,
    distractors: Source,
    workers: Workers,
) -> Array:
    """For each probe (a prepared row), the distractors at most `limits` away, and those exactly so.

    `mates` has the prepared row of each probe's nearest mate.
    """

    def count(span: slice) -> Array:
        block = distractors.prepared(measure, span)
        if not np.isfinite(totals := block.reshape(len(block), -1).sum(axis=1)).all():
            row = span.start + int(np.isfinite(totals).argmin())
            raise InputError(f"distractor number {row + 1:,} has no usable features. Leave it out.")
        counts = np.zeros((2, len(probes)), np.int64)
        for part in spans(len(probes), 1024):
            counts[:, part] = (_screened if measure.euclidean else _compared)(
                measure, probes[part], mates[part], limits[part], block
            )
        return counts

    step = max(TILE, min(8192, _BLOCK_BYTES // probes[0].nbytes))
    return np.sum(list(workers.map(count, spans(distractors.count, step), "Searching")), axis=0)


def _compared(measure: Measure, probes: Array, mates: Array, limits: Array, block: Array) -> Array:
    distances = np.hstack(
        [measure.compare(probes, block[span]) for span in spans(len(block), 4 * TILE)]
    )
    return np.array(
        [(distances <= limits[:, None]).sum(axis=1), (distances == limits[:, None]).sum(axis=1)]
    )


def _screened(measure: Measure, probes: Array, mates: Array, limits: Array, block: Array) -> Array:
    """The same counts, for a measure that grows with Euclidean distance, at the speed of float32.

    The nearer d is to p, the larger p·d - |d|²/2. Only where rounding could change the answer is
    the measure itself asked.
    """
    from csueval.kernels.screening import screen

    halves = squared_norms(block) / 2
    lengths, longest = np.sqrt(squared_norms(probes)), np.sqrt(2 * halves.max())
    if not 1e-12 < longest < 1e12 or lengths.max() > 1e12:  # beyond float32's range
        return _compared(measure, probes, mates, limits, block)
    left = np.column_stack([probes, np.ones(len(probes))]).astype(np.float32)
    right = np.empty((len(block), left.shape[1]), np.float32)
    right[:, :-1], right[:, -1] = block, -halves
    bar = np.einsum("ij,ij->i", probes, mates) - squared_norms(mates) / 2
    doubt = (left.shape[1] + 8) * 2.0**-24 * (
        lengths * longest + longest**2 / 2 + np.abs(bar)
    ) + 1e-12 * lengths**2
    low, high = (bar - doubt).astype(np.float32), (bar + doubt).astype(np.float32)

    counts, places = (
        np.zeros((2, len(probes)), np.int64),
        np.empty(len(probes) * _SCREENED_AT_ONCE, np.int64),
    )
    rows, columns = [], []
    for span in spans(len(block), _SCREENED_AT_ONCE):
        found = screen(left @ right[span].T, low, high, counts[0], places)
        row, column = np.divmod(places[:found], span.stop - span.start)
        rows.append(row)
        columns.append(column + span.start)
    row, column = np.concatenate(rows), np.concatenate(columns)
    for some in spans(len(row), 96):
        exact = measure.compare(probes[row[some]], block[column[some]]).diagonal()
        np.add.at(counts[0], row[some], exact <= limits[row[some]])
        np.add.at(counts[1], row[some], exact == limits[row[some]])
    return counts
