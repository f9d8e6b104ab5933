"""Impostors that are too many to hold: a histogram of all, and the pairs round each threshold.

A sample says where the thresholds will be, so one pass is usually enough. If the sample misled, the
histogram shows it, and another pass follows. So the counts never depend on the sample.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from csueval.core.arrays import Array
from csueval.core.workers import ALL_CORES
from csueval.evaluate.screening import ScreenedPairs, Task
from csueval.evaluate.verification.census import Labels
from csueval.evaluate.verification.comparisons import Block, Pairs
from csueval.evaluate.verification.impostors import (
    FEW_MATCHES,
    FEW_PEOPLE,
    Blocks,
    Dyads,
    Enumerator,
    Impostors,
)
from csueval.evaluate.verification.sieve import LARGE_TIE, Counts, Grid, Sieve
from csueval.metrics.sorted_scores import BinnedScores, SampledScores, SortedScores, Span

_MOST_KEPT = 12_000_000  # pairs
_WORST_MATCHES = 50_000  # These are always kept.
Part = tuple[slice | Array, slice, Counts, Pairs]  # of some rows and columns, and what they keep
NewCounts = Callable[[Array, Array], Counts]


class Source(Protocol):
    """Its rows and columns are the `images` of these numbers. Each pair stands for `weight`
    comparisons, and its score is at most `doubt` from the truth until it is examined."""

    @property
    def images(self) -> tuple[Array, Array]: ...
    @property
    def weight(self) -> int: ...
    @property
    def doubt(self) -> float: ...
    def sifted(self, sieve: Sieve, who: tuple[Array, Array], new: NewCounts) -> Iterator[Part]: ...


@dataclass(frozen=True)
class FromBlocks:
    """Whole rows of exact distances."""

    blocks: Blocks
    images: tuple[Array, Array]
    weight: int = 1
    doubt: float = 0

    def sifted(self, sieve: Sieve, who: tuple[Array, Array], new: NewCounts) -> Iterator[Part]:
        def part(block: Block) -> Part:
            block.without_mates()
            own, distances = block.rows[:, 0], np.ascontiguousarray(block.distances)
            counts = new(who[0][own], who[1])
            rows, columns = counts.sift(sieve, distances, (0, 0), None)
            counts.examine(sieve, Pairs(rows, columns, distances[rows, columns].astype(np.float64)))
            kept = counts.kept.pop()
            return own, slice(None), counts, kept._replace(rows=own[kept.rows].astype(np.int32))

        return ALL_CORES.stream(part, self.blocks())


@dataclass(frozen=True)
class FromEmbeddings:
    pairs: ScreenedPairs

    @property
    def images(self) -> tuple[Array, Array]:
        return self.pairs.probes.positions, self.pairs.gallery.positions

    @property
    def weight(self) -> int:
        return 1 + self.pairs.symmetric

    @property
    def doubt(self) -> float:
        return self.pairs.doubt

    def sifted(self, sieve: Sieve, who: tuple[Array, Array], new: NewCounts) -> Iterator[Part]:
        work = partial(_sift_task, self.pairs, sieve, who, new)
        return ((*task.extent, *found) for task, found in self.pairs.map(work, "Comparing"))


def _sift_task(
    pairs: ScreenedPairs, sieve: Sieve, who: tuple[Array, Array], new: NewCounts, task: Task
) -> tuple[Counts, Pairs]:
    top, left = (span.start for span in task.extent)
    counts = new(*(side[span] for side, span in zip(who, task.extent)))
    for down, across, cosines in pairs.products(task):
        corner = down.start - top, across.start - left
        rows, columns = counts.sift(sieve, cosines, corner, pairs.embeddings.offset)
        distances = pairs.exact(rows + down.start, columns + across.start)
        counts.examine(sieve, Pairs(rows + corner[0], columns + corner[1], distances))
    kept, counts.kept = Pairs.joined(counts.kept), []
    return counts, Pairs(kept.rows + top, kept.columns + left, kept.distances)


class SiftedImpostors(Impostors):
    def __init__(
        self,
        labels: Labels,
        enumerate_pairs: Enumerator,
        source: Source,
        sample: SampledScores,
        grid: Grid,
    ) -> None:
        super().__init__(labels, enumerate_pairs)
        self.scores, self._source, self._grid = sample, source, grid
        self._who = labels.subjects_of(*source.images)
        self._dtype: np.dtype[Any] = sample.dtype
        # Rounding, as a score finds its cell, is a doubt too.
        self._doubt = source.doubt + 4 * np.finfo(sample.dtype).eps * max(-grid.low, grid.high)
        self._windows, self._listed, self._passes = list[Span](), -np.inf, 0

    def settle(self, spans: Sequence[Span], listed: float = -np.inf) -> bool:
        scores = self.scores
        needed = [_beside(scores, span, 2) for span in spans]
        listing = (high for _, high in spans if self._lists_dyads(high, 1))
        if (
            self._passes
            and all(map(scores.is_exact_in, needed))
            and max(listing, default=-np.inf) <= self._listed
        ):
            return True
        wanted = [
            _beside(scores, _uncertain(scores, _uncertain(scores, s) if self._passes else s), 3)
            for s in spans
        ]
        tail = [scores.nth(min(_WORST_MATCHES, scores.count // 10)), self._listed]
        tail += [new[1] for old, new in zip(spans, wanted) if self._lists_dyads(old[0], 1.25)]
        if self._cost((-np.inf, listed)) <= _MOST_KEPT / 2:
            tail.append(_uncertain(scores, (listed, listed))[1] if listed > -np.inf else listed)
        self._listed = max(each for each in tail if scores.up_to(scores.below(each)) < scores.count)
        kept, narrowed = [(-np.inf, self._listed), *self._windows], list[Span]()
        for span in sorted(wanted, key=self._cost):
            fits = sum(map(self._cost, _merged([*kept, span]))) <= _MOST_KEPT
            (kept if fits or self._passes >= 2 else narrowed).append(span)
        self._sift(_merged(kept), narrowed)
        return False

    def _lists_dyads(self, threshold: float, margin: float) -> bool:
        return (
            self.labels.people > FEW_PEOPLE and self.scores.up_to(threshold) <= margin * FEW_MATCHES
        )

    def _cost(self, span: Span) -> float:
        """About how many pairs it would keep."""
        edges = self._grid.further[(span[0] < self._grid.further) & (self._grid.further <= span[1])]
        below, at_most = self.scores.counts(
            np.append(edges, [np.inf] * (span[1] == np.inf)).astype(self._dtype)
        )
        tied = (at_most - below)[at_most - below > LARGE_TIE].sum() if span[0] > -np.inf else 0
        return (
            self.scores.up_to(span[1]) - self.scores.up_to(span[0]) - tied
        ) / self._source.weight

    def _parts(self, sieve: Sieve) -> tuple[Counts, Iterator[Part]]:
        few = self.labels.people if self.labels.people <= FEW_PEOPLE else 0
        new = partial(Counts, sieve, few_people=few)
        return new(*self._who), self._source.sifted(sieve, self._who, new)

    def _sift(self, windows: list[Span], narrowed: list[Span]) -> None:
        sieve = Sieve(self._grid, self.scores, windows, narrowed, self._doubt, self._listed)
        counts, parts = self._parts(sieve)
        for rows, columns, found, kept in parts:
            counts.add(found, rows, columns)
            counts.kept.append(kept)
        self._kept, counts.kept = Pairs.joined(counts.kept), []
        counts.by_slot[sieve.plain_slots] += counts.by_cell[sieve.plain_cells]
        self._sieve, self._counts, self._windows = sieve, counts, windows
        self._passes += 1
        self.scores = BinnedScores(
            sieve.edges,
            counts.by_slot,
            np.sort(self._kept.distances),
            self._source.weight,
            (windows, narrowed),
            self._doubt,
            self._dtype,
        )

    def _accepted(self, pairs: Pairs, threshold: float) -> Pairs:
        return pairs.take(pairs.distances <= float(self._dtype.type(threshold)))

    def pairs(self, limit: float) -> Iterator[Pairs]:
        parts = iter([self._kept])
        if limit > self._listed:
            sieve = Sieve(self._grid, self.scores, [(-np.inf, limit)], [], self._doubt, np.inf)
            parts = (kept for *_, kept in self._parts(sieve)[1])
        probes, gallery = self._source.images
        for rows, columns, distances in (self._accepted(each, limit) for each in parts):
            yield Pairs(probes[rows], gallery[columns], distances)
            if self._source.weight == 2:
                yield Pairs(probes[columns], gallery[rows], distances)

    def _false_matches(self, thresholds: Sequence[float]) -> Iterator[tuple[Array, Dyads | None]]:
        counts, people, weight = self._counts, self.labels.people, self._source.weight
        for threshold in thresholds:
            zones = self._sieve.zone_starts <= float(self._dtype.type(threshold))
            rows, columns, _ = self._accepted(self._kept, threshold)
            kept, dyads = (self._who[0][rows], self._who[1][columns]), None
            events = sum(
                np.bincount(who, by_image[zones].sum(axis=0), people)
                + np.bincount(own, minlength=people)
                for who, by_image, own in zip(self._who, (counts.by_row, counts.by_column), kept)
            )
            if self.by_dyad(self.scores.up_to(threshold)):
                tallied = counts.by_dyad[zones].sum(axis=0)
                first, second = (np.append(*each) for each in zip(kept, np.nonzero(tallied)))
                dyads = first, second, weight * np.append(np.ones(len(rows)), tallied[tallied > 0])
            yield weight * np.asarray(events), dyads


def _uncertain(scores: SortedScores, span: Span) -> Span:
    lows, highs = scores.uncertainty(np.array(span))
    return float(lows[0]), float(highs[1])


def _beside(scores: SortedScores, span: Span, steps: int) -> Span:
    """With so many more different scores on each side."""
    low, high = span
    for _ in range(steps):
        low, high = scores.below(low), scores.above(high)
    return low, high


def _merged(spans: Sequence[Span]) -> list[Span]:
    found: list[Span] = []
    for low, high in sorted(spans):
        if found and low <= found[-1][1]:
            found[-1] = found[-1][0], max(high, found[-1][1])
        else:
            found.append((low, high))
    return found
