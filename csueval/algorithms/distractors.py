"""Counting, for each probe, the strangers who are as near as its mate, without keeping a
distance."""

import numpy as np

from csueval.algorithms.blocks import TILE, FeatureSource
from csueval.algorithms.measures import Measure
from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError
from csueval.core.workers import Workers
from csueval.kernels.products import WHOLE_TILES, squared_norms

_BLOCK_BYTES = 2 << 20
_PROBES_AT_ONCE, _SCREENED_AT_ONCE = 1024, 256


def count_distractors(
    measure: Measure,
    probes: Array,
    mates: Array,
    limits: Array,
    distractors: FeatureSource,
    workers: Workers,
) -> Array:
    """For each probe (a prepared row), the distractors at most `limits` away, and those exactly so.

    `mates` has the prepared row of each probe's nearest mate.
    """
    kind = _Screen if measure.euclidean else _Counter
    counters = [
        kind(measure, probes[p], mates[p], limits[p]) for p in spans(len(probes), _PROBES_AT_ONCE)
    ]

    def count(span: slice) -> Array:
        block = distractors.prepared(measure, span)
        squares = squared_norms(block.reshape(len(block), -1))
        if not np.isfinite(squares).all():
            row = span.start + int(np.isfinite(squares).argmin())
            raise InputError(f"distractor number {row + 1:,} has no usable features. Leave it out.")
        return np.hstack([counter.count(block, squares) for counter in counters])

    blocks = spans(distractors.count, max(TILE, min(2048, _BLOCK_BYTES // probes[0].nbytes)))
    return sum(workers.map(count, blocks, "Searching"), np.zeros((2, len(probes)), np.int64))


class _Counter:
    def __init__(self, measure: Measure, probes: Array, mates: Array, limits: Array) -> None:
        self.compare, self.probes, self.limits = measure.compare, probes, limits

    def count(self, block: Array, squares: Array) -> Array:
        distances, limits = self.compare(self.probes, block), self.limits[:, None]
        return np.array([(distances <= limits).sum(axis=1), (distances == limits).sum(axis=1)])


class _Screen(_Counter):
    """The same counts, for a measure that grows with Euclidean distance, at the speed of float32.

    The nearer d is to p, the larger p·d - |d|²/2. Only where rounding could change the answer is
    the measure itself asked.
    """

    def __init__(self, measure: Measure, probes: Array, mates: Array, limits: Array) -> None:
        super().__init__(measure, probes, mates, limits)
        self.lengths = np.sqrt(squared_norms(probes))
        self.bar = np.einsum("ij,ij->i", probes, mates) - squared_norms(mates) / 2
        with np.errstate(over="ignore"):
            self.left = np.column_stack([probes, np.ones(len(probes))]).astype(np.float32)

    def count(self, block: Array, squares: Array) -> Array:
        from csueval.kernels.screening import screen

        longest, height = np.sqrt(squares.max()), len(self.probes)
        if not 1e-12 < longest < 1e12 or max(self.lengths.max(), abs(self.bar).max()) > 1e12:
            return super().count(block, squares)  # beyond float32's range
        right = np.empty((len(block), self.left.shape[1]), np.float32)
        right[:, :-1], right[:, -1] = block, -squares / 2
        size = self.lengths * longest + longest**2 / 2 + np.abs(self.bar)
        doubt = (right.shape[1] + 8) * 2.0**-24 * size + 1e-12 * self.lengths**2
        low, high = (self.bar - doubt).astype(np.float32), (self.bar + doubt).astype(np.float32)

        counts, pairs = np.zeros((2, height), np.int64), []
        scores, places = (
            np.empty(height * _SCREENED_AT_ONCE, kind) for kind in (np.float32, np.int32)
        )
        for span in spans(len(block), _SCREENED_AT_ONCE):
            width = span.stop - span.start
            product = np.matmul(
                self.left, right[span].T, out=scores[: height * width].reshape(height, width)
            )
            found = places[: screen(product, low, high, counts[0], places)]
            pairs.append([found // width, found % width + span.start])
        rows, columns = np.hstack(pairs)
        for some in spans(len(rows), WHOLE_TILES):
            exact = self.compare(self.probes[rows[some]], block[columns[some]]).diagonal()
            np.add.at(counts[0], rows[some], exact <= self.limits[rows[some]])
            np.add.at(counts[1], rows[some], exact == self.limits[rows[some]])
        return counts
