"""All the pairs of a search among embeddings, at the speed of a product in float32.

Each product is within `doubt` of the truth. Whatever turns on less than that is settled in float64,
pair by pair, so that no count depends on how the work is cut up.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from csueval.core.arrays import Array, spans
from csueval.core.scores import Embeddings, Matrix
from csueval.core.workers import ALL_CORES
from csueval.evaluate.search import Search
from csueval.kernels.products import squared_norms

Result = TypeVar("Result")
FAILED = -3.0  # in place of the product with an image that failed, and below any other
_TILE, _TILES_A_TASK = 1024, 8
_LARGEST_SUBJECT = 4096  # images, which must share a tile
_FEW_PAIRS = 1 << 23  # These take less time in float64 than the kernels take to load.


class Side(NamedTuple):
    """The probes or the gallery, by subject: their `positions` in the search, their `places` among
    the embeddings, and their `subjects`."""

    positions: Array
    places: Array
    subjects: Array

    def take(self, chosen: Array | slice) -> "Side":
        return Side(*(each[chosen] for each in self))

    def tiles(self) -> list[slice]:
        """None splits a subject."""
        starts, cuts = np.flatnonzero(np.diff(self.subjects, prepend=-1, append=-1)), [0]
        while cuts[-1] < len(self.subjects):
            furthest = starts[starts.searchsorted(cuts[-1] + _TILE, "right") - 1]
            cuts.append(int(max(furthest, starts[starts.searchsorted(cuts[-1], "right")])))
        return [slice(*ends) for ends in pairwise(cuts)]


class Task(NamedTuple):
    """Some neighbouring tiles of each side."""

    rows: list[slice]
    columns: list[slice]

    @property
    def extent(self) -> tuple[slice, slice]:
        rows, columns = (slice(tiles[0].start, tiles[-1].stop) for tiles in self)
        return rows, columns


@dataclass(frozen=True)
class ScreenedPairs:
    """If they are `symmetric`, the probes are the gallery, and each pair is met once, not twice."""

    embeddings: Embeddings
    scales: Array  # that bring each embedding to length 1; NaN if it failed
    probes: Side
    gallery: Side
    symmetric: bool
    whole_rows: Array | None = None  # the gallery at length 1, if no tile may cut it

    @classmethod
    def of(cls, search: Search) -> "ScreenedPairs | None":
        """None if screening is impossible, or not worth it."""
        if not (isinstance(search.scores, Matrix) and (embeddings := search.scores.embeddings)):
            return None
        largest = max(np.bincount(search.probe_people).max(), np.diff(search.starts).max())
        if search.size <= _FEW_PAIRS or largest > _LARGEST_SUBJECT:
            return None
        places = embeddings.rows[search.rows], embeddings.columns[search.columns]
        gallery = Side(np.arange(len(places[1])), places[1], search.gallery_people)
        order = np.lexsort((search.own_columns, search.probe_people))
        probes = Side(order, places[0][order], search.probe_people[order])
        symmetric = np.array_equal(probes.places, gallery.places) and np.array_equal(
            search.own_columns[order], gallery.positions
        )
        return cls(embeddings, scales_of(embeddings.values), probes, gallery, symmetric)

    def only(self, probes: Array, gallery: Array) -> "ScreenedPairs":
        """With these of the search's probes and gallery images."""
        sides = self.probes.take(probes[self.probes.positions]), self.gallery.take(gallery)
        return replace(self, probes=sides[0], gallery=sides[1])

    def in_whole_rows(self) -> "ScreenedPairs":
        return replace(self, symmetric=False, whole_rows=self._unit(self.gallery))

    @property
    def doubt(self) -> float:
        return (self.embeddings.values.shape[1] + 8) * 2.0**-24

    def failed(self, side: Side) -> Array:
        return np.isnan(self.scales[side.places])

    def failed_in_search(self) -> tuple[Array, Array]:
        """Which probes and gallery images failed, in the search's order."""
        return self.failed(self.probes)[np.argsort(self.probes.positions)], self.failed(
            self.gallery
        )

    def exact(self, rows: Array, columns: Array) -> Array:
        """The distances of these pairs, which are numbered along the sides. A failure's is +inf."""
        from csueval.kernels.listed import cosine_distances

        places = self.probes.places[rows], self.gallery.places[columns]
        found = cosine_distances(self.embeddings.values, self.scales, *places)
        return found + (self.embeddings.offset - 1)

    def mates(self) -> Iterator[tuple[Array, Array, Array]]:
        """The rows, columns and distances of the pairs of one subject, an image with itself too."""
        firsts, ends = (
            self.gallery.subjects.searchsorted(self.probes.subjects, s) for s in ("left", "right")
        )

        def of_rows(span: slice) -> tuple[Array, Array, Array]:
            sizes = ends[span] - firsts[span]
            rows = np.repeat(np.arange(span.start, span.stop), sizes)
            columns = np.arange(len(rows)) + np.repeat(ends[span] - np.cumsum(sizes), sizes)
            rows, columns = rows.astype(np.int32), columns.astype(np.int32)
            return rows, columns, self.exact(rows, columns)

        return ALL_CORES.map(of_rows, spans(len(firsts), _TILE))

    def sample(self, size: int) -> Array:
        """About so many screened distances of two subjects, of which every image has its share."""
        sides, rng = (self.probes, self.gallery), np.random.default_rng(0)
        sizes = [len(side.places) for side in sides]
        blocks = int(np.clip(sizes[0] * sizes[1] // size, 1, min(sizes)))

        def of_block(chosen: tuple[Array, Array]) -> Array:
            probes, gallery = (side.take(each) for side, each in zip(sides, chosen))
            products = self._products(self._unit(probes), self._unit(gallery), probes, gallery)
            return products[probes.subjects[:, None] != gallery.subjects]

        chosen = list(zip(*(np.array_split(rng.permutation(n), blocks) for n in sizes)))
        products = np.concatenate(list(ALL_CORES.map(of_block, chosen)))
        products[products == FAILED] = -np.inf
        return np.subtract(self.embeddings.offset, products, dtype=np.float64)

    def map(self, work: Callable[[Task], Result], label: str) -> Iterator[tuple[Task, Result]]:
        """Each task and its result, from the embeddings' workers."""
        rows, columns = self.probes.tiles(), self.gallery.tiles()
        if self.whole_rows is not None:
            height = int(np.clip(8 * _TILE**2 // len(self.whole_rows), 16, _TILE // 4))
            rows, columns = spans(len(self.probes.places), height), [slice(0, len(self.whole_rows))]
        step = int(np.clip((len(rows) * len(columns)) ** 0.5 // 8, 1, _TILES_A_TASK))
        tasks = [
            Task(rows[i], columns[j])
            for i in spans(len(rows), step)
            for j in spans(len(columns), step)
            if j.start >= i.start or not self.symmetric
        ]
        with self.embeddings.workers() as workers:
            yield from zip(tasks, workers.map(work, tasks, label), strict=True)

    def products(self, task: Task) -> Iterator[tuple[slice, slice, Array]]:
        """The rows, columns and cosines of each tile, with NaN for all but the impostors' pairs."""
        units = [
            self._unit(self.gallery.take(columns)) if self.whole_rows is None else self.whole_rows
            for columns in task.columns
        ]
        # New memory is slow to touch, so each tile takes the place of the last.
        room = np.empty(np.prod([max(t.stop - t.start for t in side) for side in task]), np.float32)
        for rows in task.rows:
            left = self._unit(probes := self.probes.take(rows))
            for columns, right in zip(task.columns, units):
                if self.symmetric and columns.start < rows.start:
                    continue
                found = room[: len(left) * len(right)].reshape(len(left), len(right))
                self._products(left, right, probes, gallery := self.gallery.take(columns), found)
                first, second = probes.subjects, gallery.subjects
                shared = slice(
                    second.searchsorted(first[0]), second.searchsorted(first[-1], "right")
                )
                same = np.greater_equal if self.symmetric else np.equal
                np.copyto(found[:, shared], np.nan, where=same(first[:, None], second[shared]))
                yield rows, columns, found

    def _unit(self, side: Side) -> Array:
        values, scales = self.embeddings.values[side.places], self.scales[side.places, None]
        if values.dtype == np.float32 and not (abs(np.log10(scales)) > 30).any():
            return np.multiply(values, scales.astype(np.float32), out=values)
        return (values * scales).astype(np.float32)

    def _products(
        self, left: Array, right: Array, probes: Side, gallery: Side, out: Array | None = None
    ) -> Array:
        with np.errstate(invalid="ignore"):
            found = np.matmul(left, right.T, out=out)
        found[self.failed(probes)] = FAILED
        found[:, self.failed(gallery)] = FAILED
        return found


def scales_of(values: Array) -> Array:
    """NaN for a row that has no direction."""
    squares = np.concatenate(
        [squared_norms(values[s].astype(np.float64)) for s in spans(len(values), 256)]
    )
    return np.where((squares > 0) & (squares < np.inf), squares, np.nan) ** -0.5
