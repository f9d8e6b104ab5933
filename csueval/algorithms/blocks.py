"""From features to distances, a tile at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from csueval.algorithms.measures import Measure
from csueval.core.arrays import Array, spans
from csueval.core.limits import require_memory
from csueval.core.workers import Workers
from csueval.kernels.products import WHOLE_TILES, aligned

TILE = 4 * WHOLE_TILES
_MIRRORED_BYTES = 256 << 20
_PROBE_BYTES = 128 << 20
_PAIRS_AT_ONCE = 1 << 19


def gather_rows(
    rows_of: Callable[[slice], Array], count: int, workers: Workers, label: str, batch: int = 96
) -> Array:
    """One array of `count` rows, which `rows_of` makes a batch at a time."""
    batches = spans(count, batch)
    gathered = np.empty(0)
    for rows, span in zip(workers.map(rows_of, batches, label), batches):
        if span.start == 0:
            require_memory(
                count * rows[0].nbytes, f"the features of {count:,} images", "List fewer images."
            )
            gathered = np.empty((count, *rows.shape[1:]), rows.dtype)
        gathered[span] = rows
    return gathered


@dataclass(frozen=True)
class FeatureSource:
    """`count` images, whose feature rows `features` makes for a span of at most `batch`."""

    features: Callable[[slice], Array]
    count: int
    batch: int = TILE

    def prepared(self, measure: Measure, span: slice) -> Array:
        starts = range(span.start, span.stop, self.batch)
        parts = [
            measure.prepare(self.features(slice(i, min(i + self.batch, span.stop)))) for i in starts
        ]
        return np.concatenate(
            parts, out=aligned((span.stop - span.start, *parts[0].shape[1:]), parts[0].dtype)
        )


class Comparer:
    """Holds the gallery's features, in tiles, and takes the probes' a few tiles at a time."""

    def __init__(
        self, measure: Measure, probes: FeatureSource, gallery: FeatureSource, workers: Workers
    ) -> None:
        self.measure, self.probes, self.workers = measure, probes, workers
        self.square = probes is gallery
        sample = gallery.prepared(measure, slice(0, 1))
        self.dtype = measure.compare(sample, sample).dtype
        self._tiles_at_once = max(1, _PROBE_BYTES // (TILE * sample.nbytes))
        self._gallery, self._gallery_bytes = gallery, gallery.count * sample.nbytes

    @cached_property
    def columns(self) -> list[Any]:
        """Extracted on first use, so that an output that cannot be written is refused before
        that."""
        tiles = spans(self._gallery.count, TILE)
        return self.workers.keep(
            partial(self._gallery.prepared, self.measure), tiles, self._gallery_bytes
        )

    def stream(self, rows: Array) -> Iterator[Array]:
        """The distances of these increasing `rows`, in blocks."""
        needed, stripes = np.unique(rows // TILE).tolist(), spans(self.probes.count, TILE)
        if 4 * len(rows) < len(needed) * TILE and len(needed) > 1:
            yield from self._stripes(self._scattered(rows), 0, "")
            return
        if self.square:
            mirrored = self.measure.symmetric and len(needed) == len(stripes)
            reach = _reach(len(needed)) if mirrored else 0
            blocks = self._stripes([self.columns[i] for i in needed], reach, "Comparing")
        else:
            blocks = self.workers.tracked(
                self._in_groups([stripes[i] for i in needed]), len(needed), "Comparing"
            )
        for block, i in zip(blocks, needed):
            chosen = rows[slice(*np.searchsorted(rows, [i * TILE, (i + 1) * TILE]))] - i * TILE
            yield block if len(chosen) == len(block) else block[chosen]

    def listed(self, rows: Array, columns: Array) -> Array:
        """The distances of these pairs of a row and a column, and of no others."""
        gallery = probes = self.columns
        if not self.square:
            tiles = spans(self.probes.count, TILE)
            probes = self.workers.keep(partial(self.probes.prepared, self.measure), tiles)
        pieces = spans(len(rows), int(np.clip(len(rows) // 16, 1, _PAIRS_AT_ONCE)))
        work = [(probes, gallery, rows[span], columns[span]) for span in pieces]
        found = np.empty(len(rows), self.dtype)
        computed = self.workers.map(partial(_of_pairs, self.measure), work, "Comparing")
        for distances, span in zip(computed, pieces):
            found[span] = distances
        return found

    def _scattered(self, rows: Array) -> list[Any]:
        """Tiles of these rows alone, of which the usual tiles would hold few."""

        def tile(some: slice) -> Array:
            parts = [self.probes.features(slice(row, row + 1)) for row in rows[some].tolist()]
            source = FeatureSource(np.concatenate(parts).__getitem__, len(parts))
            return source.prepared(self.measure, slice(0, len(parts)))

        return self.workers.keep(tile, spans(len(rows), TILE), label="")

    def _in_groups(self, stripes: list[slice]) -> Iterator[Array]:
        for group in spans(len(stripes), max(self._tiles_at_once, self.workers.width)):
            prepared = self.workers.keep(
                partial(self.probes.prepared, self.measure), stripes[group], label=""
            )
            yield from self._stripes(prepared, 0, "")

    def _stripes(self, rows: Sequence[Any], reach: int, label: str) -> Iterator[Array]:
        """Tiles up to `reach` below the diagonal are mirrored from above it, not computed."""
        compare, count = self.measure.compare, len(self.columns)
        pairs = [
            (row, column)
            for i, row in enumerate(rows)
            for j, column in enumerate(self.columns)
            if not 0 < i - j <= reach
        ]
        computed = self.workers.map(lambda pair: compare(*pair), pairs, label)
        waiting: dict[tuple[int, int], Array] = {}
        for i in range(len(rows)):
            parts = [
                waiting.pop((j, i)).T if (j, i) in waiting else next(computed) for j in range(count)
            ]
            waiting |= {(i, j): parts[j] for j in range(i + 1, min(i + 1 + reach, count))}
            if i == len(rows) - 1:
                next(computed, None)  # lets the workers and the progress bar finish
            yield np.hstack(parts)


def _of_pairs(measure: Measure, work: tuple[list[Array], list[Array], Array, Array]) -> Array:
    """Two tiles at a time, which stay in the cache."""
    probes, gallery, rows, columns = work
    tiles, found = rows // TILE * np.int64(len(gallery)) + columns // TILE, np.empty(len(rows))
    order = np.argsort(tiles, kind="stable")
    for pairs in np.split(order, 1 + np.flatnonzero(np.diff(tiles[order]))):
        i, j = divmod(int(tiles[pairs[0]]), len(gallery))
        found[pairs] = measure.of_pairs(
            probes[i], gallery[j], rows[pairs] % TILE, columns[pairs] % TILE
        )
    return found


def _reach(tiles: int) -> int:
    """How far mirroring can go in a fixed amount of memory: all the way, up to some 11,000
    images."""
    budget = _MIRRORED_BYTES // (8 * TILE**2)
    return tiles if tiles**2 // 4 <= budget else int((2 * budget) ** 0.5)
