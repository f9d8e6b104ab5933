"""The plan of one pass over more scores than fit in memory, and its counts.

Every score falls in one of many even *cells*, which is quick. In some cells the scores are also
*examined*: made exact, and placed in a *slot*, which is an edge or the space between two. The slots
of the *windows* round the thresholds keep their pairs. All the other slots form a few *zones*, in
each of which only each image's pairs are counted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csueval.core.arrays import Array
from csueval.evaluate.verification.comparisons import Pairs
from csueval.metrics.sorted_scores import SortedScores, Span

_CELLS = 1 << 16
EXAMINED = KEPT = -1  # in place of a zone
_CROWDED = 2**-10  # the share of the scores in one cell
_TIE = 5  # values of a sample. Fewer can be one pair both ways round.
LARGE_TIE = 100_000  # So many equal scores are a zone, and are not kept.
_SUBDIVISIONS = 256


@dataclass(frozen=True)
class Grid:
    """Even cells from `low` to `high`, and the `further` edges that uneven scores need."""

    low: float
    high: float
    further: Array
    uneven: float  # the share of the scores that are tied, or crowded

    @classmethod
    def of(cls, sample: SortedScores, genuine: Array) -> "Grid":
        values = sample.values[np.isfinite(sample.values)].astype(np.float64)
        first, stop = sample.up_to(-1e30), sample.up_to(1e30)
        spare = (stop - first) // 10_000
        low, high = (
            (sample.nth(first + spare), sample.nth(stop - 1 - spare)) if first < stop else (0, 0)
        )
        margin = (high - low) / 2 or abs(low) / 2 or 1
        even = cls(low - margin, high + margin, np.empty(0), 0)
        bounds = even.bounds.astype(sample.dtype)
        shares = (
            np.diff(sample.counts(bounds)[1], prepend=0, append=sample.up_to(1e30)) / sample.count
        )
        crowded = shares[even.bounds.searchsorted(values)] > _CROWDED
        tied = values.searchsorted(values, "right") - values.searchsorted(values) >= _TIE
        outside = np.sort(genuine[(genuine < even.low) | (genuine > even.high)])
        further = [values[tied], values[crowded][::4], outside[:: 1 + len(outside) // 1024]]
        uneven = float(np.mean(crowded | tied)) if len(values) else 0
        return cls(even.low, even.high, np.unique(np.concatenate(further)), uneven)

    @property
    def bounds(self) -> Array:
        return np.linspace(self.low, self.high, _CELLS + 1)

    @property
    def scale(self) -> float:
        return _CELLS / (self.high - self.low)

    @property
    def shift(self) -> float:
        """Cell 0 has all that lies below the first bound."""
        return 1 - self.low * self.scale

    def cells(self, distances: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.clip(distances * self.scale + self.shift, 0, _CELLS + 1).astype(np.intp)


class Sieve:
    """Scores are known to within `doubt`. Those in the `kept` windows are kept, and those in the
    `narrowed` ones are counted more finely. `rough` says where many are equal."""

    def __init__(
        self,
        grid: Grid,
        rough: SortedScores,
        kept: Sequence[Span],
        narrowed: Sequence[Span],
        doubt: float,
        listed: float,
    ) -> None:
        finer = [
            np.linspace(max(low, grid.low), min(high, grid.high), _SUBDIVISIONS)
            for low, high in narrowed
        ]
        ends = np.ravel([*kept, *narrowed])
        further = np.concatenate([grid.further, ends[ends > -np.inf], *finer, [np.inf]])
        self.grid, self.edges = grid, np.unique(np.append(grid.bounds, further))
        self.first_edges = grid.cells(self.edges).searchsorted(np.arange(_CELLS + 3))

        keeps = np.zeros(2 * len(self.edges), bool)
        for low, high in kept:
            first, last = 2 * self.edges.searchsorted([low, high]) + 1
            keeps[first if low > -np.inf else 0 : last + 1] = True
        below, at_most = rough.counts(self.edges.astype(rough.dtype))
        large = np.zeros_like(keeps)
        large[1::2] = (at_most - below > LARGE_TIE) & (self.edges > listed)
        large &= keeps
        keeps &= ~large
        starts = large | (~keeps & np.append(True, (keeps | large)[:-1]))
        self.zones = np.where(keeps, KEPT, np.cumsum(starts) - 1).astype(np.int16)
        # No threshold takes in the zone that lies above all the windows.
        self.tallied = int(starts.sum()) - (not (keeps | large)[-1])
        self.zone_starts = self.edges[np.flatnonzero(starts)[: self.tallied] // 2]

        examined = np.zeros(_CELLS + 2, bool)
        examined[[0, -1]] = examined[grid.cells(grid.further)] = True
        for low, high in (*kept, *narrowed):
            first, last = grid.cells(np.array([low - doubt, high + doubt]))
            examined[max(first - 1, 0) : last + 2] = True
        self.plain_cells = np.flatnonzero(~examined)
        self.plain_slots = 2 * self.edges.searchsorted(grid.bounds[self.plain_cells])
        self.cell_zones = np.full(_CELLS + 3, EXAMINED, np.int16)
        self.cell_zones[self.plain_cells], self.cell_zones[-1] = (
            self.zones[self.plain_slots],
            self.tallied,
        )


class Counts:
    """What a sieve found among some rows and columns, whose subjects are `first` and `second`.

    Its zones count the pairs of each two subjects too, if they are `few_people`.
    """

    def __init__(self, sieve: Sieve, first: Array, second: Array, few_people: int) -> None:
        self.by_cell, self.by_slot = (
            np.zeros(_CELLS + 3, np.int64),
            np.zeros(len(sieve.zones), np.int64),
        )
        self.by_row, self.by_column = (
            np.zeros((sieve.tallied, len(s)), np.int32) for s in (first, second)
        )
        self.by_dyad = np.zeros((sieve.tallied, few_people, few_people), np.int64)
        self._subjects, self.kept = (first, second), list[Pairs]()

    @property
    def _tallies(self) -> tuple[Array, Array, Array, Array, Array]:
        return self.by_row, self.by_column, self.by_dyad, *self._subjects

    def sift(
        self, sieve: Sieve, scores: Array, corner: tuple[int, int], offset: float | None
    ) -> tuple[Array, Array]:
        """Returns the rows and columns, in the block, to examine. With an `offset`, the distances
        are that less the `scores`."""
        scale, shift = sieve.grid.scale, sieve.grid.shift
        if offset is not None:
            scale, shift = -scale, shift + offset * scale
        from csueval.kernels import sifting

        places = np.empty(scores.size, np.int32)
        found = sifting.sift(
            scores, corner, scale, shift, sieve.cell_zones, self.by_cell, self._tallies, places
        )
        return np.divmod(places[:found], np.int32(scores.shape[1]))

    def examine(self, sieve: Sieve, pairs: Pairs) -> None:
        from csueval.kernels import sifting

        grid = sieve.grid.scale, sieve.grid.shift, sieve.edges, sieve.first_edges
        kept = sifting.examine(
            pairs.distances,
            pairs.rows,
            pairs.columns,
            *grid,
            sieve.zones,
            self.by_slot,
            self._tallies,
        )
        self.kept.append(pairs.take(kept))

    def add(self, other: "Counts", rows: slice | Array, columns: slice) -> None:
        """Those of some of its rows and columns."""
        self.by_cell += other.by_cell
        self.by_slot += other.by_slot
        self.by_dyad += other.by_dyad
        self.by_row[:, rows] += other.by_row
        self.by_column[:, columns] += other.by_column
