"""Fusing cosines. Their moments have a closed form, and their weighted sum is one product."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from csueval.core.arrays import Array, spans
from csueval.core.same_picture import same_pictures
from csueval.core.scores import Matrix, Scores
from csueval.core.workers import ALL_CORES, single_threaded_blas
from csueval.evaluate.screening import scales_of
from csueval.kernels.products import WHOLE_TILES, inner_products, padded

_BLOCK_ENTRIES = 1 << 22


class Moments(NamedTuple):
    """Each system's, over so many `pairs`, and the sum of its distances over the `mates`."""

    pairs: int
    mean: Array
    variance: Array
    mates: int
    of_mates: Array


class FusedEmbeddings:
    """Each system's probes and gallery at length 1, in the order of the `first` system."""

    def __init__(self, systems: Sequence[Scores], first: Scores) -> None:
        self._first, self._units, offsets = first, list[list[Array]](), []
        for scores in systems:
            assert isinstance(scores, Matrix) and scores.embeddings
            own = scores.embeddings
            places = (
                own.rows[scores.find_rows(first.rows)],
                own.columns[scores.find_columns(first.columns)],
            )
            unit = own.values * scales_of(own.values)[:, None]
            rows = unit[places[0]]
            self._units.append([rows, rows if np.array_equal(*places) else unit[places[1]]])
            offsets.append(own.offset)
        self._offsets = np.array(offsets, float)

    def moments(self, who: tuple[Array, Array]) -> Moments:
        """Over the pairs of two images that failed in no system. `who` numbers their subjects."""
        usable = [np.isfinite(sum(each[side][:, 0] for each in self._units)) for side in (0, 1)]
        own = same_pictures(self._first.rows, self._first.columns)
        itself = np.flatnonzero(usable[0] & (own >= 0) & usable[1][own])
        people = [side[kept] for side, kept in zip(who, usable)]
        sizes = [np.bincount(side, minlength=1 + max(map(max, who))) for side in people]

        def sums(units: list[Array]) -> tuple[float, float, float]:
            """Of the cosines, their squares, and the mates' cosines."""
            from scipy.sparse import csr_array

            sides = [unit if kept.all() else unit[kept] for unit, kept in zip(units, usable)]
            by_subject = [
                csr_array(
                    (np.ones(len(side)), (side, np.arange(len(side)))), (len(sizes[0]), len(side))
                )
                @ unit
                for side, unit in zip(people, sides)
            ]
            gram = sides[0].T @ sides[0]
            selves = np.einsum("ij,ij->i", units[0][itself], units[1][own[itself]])
            return (
                by_subject[0].sum(axis=0) @ by_subject[1].sum(axis=0) - selves.sum(),
                np.vdot(gram, gram if sides[1] is sides[0] else sides[1].T @ sides[1])
                - selves @ selves,
                np.vdot(*by_subject) - selves.sum(),
            )

        count, mates = (
            len(people[0]) * len(people[1]) - len(itself),
            int(sizes[0] @ sizes[1]) - len(itself),
        )
        total, squares, of_mates = np.transpose(list(ALL_CORES.map(sums, self._units)))
        mean = total / max(count, 1)
        variance = squares / max(count, 1) - mean**2
        # What is left of scores that are all alike is rounding.
        variance[variance < 1e-14] = 0
        return Moments(
            count, self._offsets - mean, variance, mates, self._offsets * mates - of_mates
        )

    def stream(self, weights: Array, constant: float, rows: Array) -> Iterator[Array]:
        """These rows of the `constant` plus the weighted sum of the distances."""
        roots, width = np.sqrt(abs(weights)), self._first.shape[1]
        right = padded(np.hstack([root * units[1] for root, units in zip(roots, self._units)]))

        def block(span: slice) -> Array:
            signed = zip(-np.sign(weights) * roots, self._units)
            left = np.hstack([root * units[0][rows[span]] for root, units in signed])
            return inner_products(left, right)[:, :width] + (constant + weights @ self._offsets)

        height = WHOLE_TILES * int(np.clip(_BLOCK_ENTRIES // (WHOLE_TILES * width), 1, 8))
        with single_threaded_blas():
            yield from ALL_CORES.stream(block, spans(len(rows), height))
