"""Fusing cosines. Their moments have a closed form, and their weighted sum is one product."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from csueval.core.arrays import Array, spans
from csueval.core.same_picture import same_pictures
from csueval.core.scores import Matrix, Scores
from csueval.core.workers import ALL_CORES, single_threaded_blas
from csueval.evaluate.screening import scales_of
from csueval.kernels.products import WHOLE_TILES, inner_products

_BLOCK_ENTRIES = 1 << 22


class Moments(NamedTuple):
    """Each system's, over so many `pairs`, and the sum of its distances over the `mates`."""

    pairs: int
    mean: Array
    variance: Array
    mates: int
    of_mates: Array


class FusedEmbeddings:
    """The systems' embeddings at length 1, side by side, in the order of the `first` system."""

    def __init__(self, systems: Sequence[Scores], first: Scores) -> None:
        own = [each.embeddings for each in systems if isinstance(each, Matrix) and each.embeddings]
        ends = np.cumsum([0, *(each.values.shape[1] for each in own)])
        self._first, self._parts = first, [slice(*pair) for pair in pairwise(ends)]
        self._offsets = np.array([each.offset for each in own], float)

        def side_by_side(places: list[Array]) -> Array:
            """With rows of zeros after them, up to whole tiles."""
            count = len(places[0])
            found = np.zeros((count + -count % WHOLE_TILES, ends[-1]))

            def fill(span: slice) -> None:
                for embeddings, chosen, part in zip(own, places, self._parts):
                    values = embeddings.values[chosen[span]]
                    np.multiply(values, scales_of(values)[:, None], out=found[span, part])

            list(ALL_CORES.map(fill, spans(count, 512)))
            return found

        rows = [e.rows[s.find_rows(first.rows)] for e, s in zip(own, systems)]
        columns = [e.columns[s.find_columns(first.columns)] for e, s in zip(own, systems)]
        self._gallery = side_by_side(columns)
        self._probes = self._gallery if np.array_equal(rows, columns) else side_by_side(rows)

    def moments(self, who: tuple[Array, Array]) -> Moments:
        """Over the pairs of two images that failed in no system. `who` numbers their subjects."""
        whole = self._probes[: len(who[0])], self._gallery[: len(who[1])]
        usable: list[Any] = [
            np.isfinite(each[:, [part.start for part in self._parts]]).all(axis=1) for each in whole
        ]
        own = same_pictures(self._first.rows, self._first.columns)
        itself = np.flatnonzero(usable[0] & (own >= 0) & usable[1][own])
        people = [side[kept] for side, kept in zip(who, usable)]
        sizes = [np.bincount(side, minlength=1 + max(map(max, who))) for side in people]

        def sums(part: slice) -> tuple[float, float, float]:
            """Of the cosines, their squares, and the mates' cosines."""
            from scipy.sparse import csr_array

            units = [each[:, part] for each in whole]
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
                np.vdot(gram, gram if self._probes is self._gallery else sides[1].T @ sides[1])
                - selves @ selves,
                np.vdot(*by_subject) - selves.sum(),
            )

        count, mates = (
            len(people[0]) * len(people[1]) - len(itself),
            int(sizes[0] @ sizes[1]) - len(itself),
        )
        total, squares, of_mates = np.transpose(list(ALL_CORES.map(sums, self._parts)))
        mean = total / max(count, 1)
        variance = squares / max(count, 1) - mean**2
        # What is left of scores that are all alike is rounding.
        variance[variance < 1e-14] = 0
        return Moments(
            count, self._offsets - mean, variance, mates, self._offsets * mates - of_mates
        )

    def weighed(self, weights: Array, constant: float) -> Callable[[Array], Iterator[Array]]:
        """The stream of the `constant` plus the weighted sum of the distances. Call it once."""
        factors = np.repeat(weights, [part.stop - part.start for part in self._parts])
        # Each side takes the root, so that a pair is rounded alike both ways round.
        for side in {id(each): each for each in (self._probes, self._gallery)}.values():
            side *= np.sqrt(abs(factors))
        return partial(self._stream, -np.sign(factors), constant + weights @ self._offsets)

    def _stream(self, signs: Array, constant: float, rows: Array) -> Iterator[Array]:
        width = self._first.shape[1]

        def block(span: slice) -> Array:
            found = inner_products(self._probes[rows[span]] * signs, self._gallery)[:, :width]
            return np.add(found, constant, out=found)

        height = WHOLE_TILES * int(np.clip(_BLOCK_ENTRIES // (WHOLE_TILES * width), 1, 8))
        with single_threaded_blas():
            yield from ALL_CORES.stream(block, spans(len(rows), height))
