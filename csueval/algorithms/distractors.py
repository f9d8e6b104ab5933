"""Counting, for each probe, the strangers who are as near as its mate, without keeping a
distance."""

import numpy as np

from csueval.algorithms.blocks import TILE, FeatureSource
from csueval.algorithms.measures import Measure
from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError
from csueval.core.scores import KNOWN_RIVALS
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
) -> tuple[Array, Array]:
    """For each probe (a prepared row), the distractors at most `limits` away, and those exactly so.
    Then which they are, for the probes that have few: a row of probes, and one of distractors.

    `mates` has the prepared row of each probe's nearest mate.
    """
    counts, rivals = np.zeros((2, len(probes)), np.int64), []
    kind = _Screen if measure.euclidean else _Counter
    parts = spans(len(probes), _PROBES_AT_ONCE)
    counters = [kind(measure, probes[part], mates[part], limits[part]) for part in parts]

    def count(span: slice) -> tuple[Array, Array]:
        block = distractors.prepared(measure, span)
        squares = squared_norms(block.reshape(len(block), -1))
        if not np.isfinite(squares).all():
            row = span.start + int(np.isfinite(squares).argmin())
            raise InputError(f"distractor number {row + 1:,} has no usable features. Leave it out.")
        room = KNOWN_RIVALS - counts[0]  # If it is out of date, more are listed than are kept.
        found = [each.count(block, squares, room[part]) for each, part in zip(counters, parts)]
        pairs = [
            near + np.array([[part.start], [span.start]]) for (_, near), part in zip(found, parts)
        ]
        return np.hstack([each for each, _ in found]), np.hstack(pairs)

    blocks = spans(distractors.count, max(TILE, min(2048, _BLOCK_BYTES // probes[0].nbytes)))
    for more, pairs in workers.map(count, blocks, "Searching"):
        counts += more
        rivals.append(pairs[:, counts[0, pairs[0]] <= KNOWN_RIVALS])
    pairs = np.hstack(rivals)
    return counts, pairs[:, counts[0, pairs[0]] <= KNOWN_RIVALS]


class _Counter:
    def __init__(self, measure: Measure, probes: Array, mates: Array, limits: Array) -> None:
        self.compare, self.probes, self.limits = measure.compare, probes, limits

    def count(self, block: Array, squares: Array, room: Array) -> tuple[Array, Array]:
        distances, limits = self.compare(self.probes, block), self.limits[:, None]
        nearer = distances <= limits
        counts = np.array([nearer.sum(axis=1), (distances == limits).sum(axis=1)])
        return counts, np.array(np.nonzero(nearer & (counts[0] <= room)[:, None]))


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

    def count(self, block: Array, squares: Array, room: Array) -> tuple[Array, Array]:
        from csueval.kernels.screening import screen

        longest, height = np.sqrt(squares.max()), len(self.probes)
        if not 1e-12 < longest < 1e12 or max(self.lengths.max(), abs(self.bar).max()) > 1e12:
            return super().count(block, squares, room)  # beyond float32's range
        right = np.empty((len(block), self.left.shape[1]), np.float32)
        right[:, :-1], right[:, -1] = block, -squares / 2
        size = self.lengths * longest + longest**2 / 2 + np.abs(self.bar)
        doubt = (right.shape[1] + 8) * 2.0**-24 * size + 1e-12 * self.lengths**2
        low, high = (self.bar - doubt).astype(np.float32), (self.bar + doubt).astype(np.float32)

        counts, pairs, sure = np.zeros((2, height), np.int64), [], []
        scores = np.empty(height * _SCREENED_AT_ONCE, np.float32)
        places = np.empty(len(scores), np.int32)
        for span in spans(len(block), _SCREENED_AT_ONCE):
            width = span.stop - span.start
            product = np.matmul(
                self.left, right[span].T, out=scores[: height * width].reshape(height, width)
            )
            found = places[: screen(product, low, high, room, counts[0], places)]
            pairs.append([found // width, found % width + span.start])
            sure.append(scores[found] > high[found // width])
        (rows, columns), nearer = np.hstack(pairs), np.concatenate(sure)
        doubtful = np.flatnonzero(~nearer)
        for some in (doubtful[span] for span in spans(len(doubtful), WHOLE_TILES)):
            exact = self.compare(self.probes[rows[some]], block[columns[some]]).diagonal()
            nearer[some] = exact <= self.limits[rows[some]]
            np.add.at(counts[0], rows[some], nearer[some])
            np.add.at(counts[1], rows[some], exact == self.limits[rows[some]])
        return counts, np.array([rows[nearer], columns[nearer]])
