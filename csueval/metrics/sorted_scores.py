"""Counts and order statistics of scores: exactly, from a sample, or from a histogram."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from csueval.core.arrays import Array

Span = tuple[float, float]  # of scores, with both its ends
_STANDARD_ERRORS = 4.5


class SortedScores:
    """Each of the increasing `values` stands for one score, or for as many as it `repeats`."""

    exact = True

    def __init__(
        self, values: Array, repeats: Array | None = None, dtype: np.dtype[Any] | None = None
    ) -> None:
        self.values, self.dtype = values, dtype or values.dtype
        self._before = None if repeats is None else np.zeros(len(values) + 1, np.int64)
        if self._before is not None:
            np.cumsum(np.asarray(repeats), out=self._before[1:])
        self.count = int(self._among(len(values)))

    @staticmethod
    def of(scores: Array, overwrite: bool = False) -> "SortedScores":
        """NaN is left out."""
        values = scores if overwrite else scores.copy()
        values.sort()
        return SortedScores(values[: values.searchsorted(values.dtype.type(np.nan))])

    @staticmethod
    def joined(parts: Sequence["SortedScores"]) -> "SortedScores":
        values = np.concatenate([part.values for part in parts])
        if all(part._before is None for part in parts):
            return SortedScores.of(values, overwrite=True)
        repeats = np.concatenate([np.diff(p._among(np.arange(len(p.values) + 1))) for p in parts])
        order, dtype = np.argsort(values), np.result_type(*(part.dtype for part in parts))
        return SortedScores(values[order], repeats[order], dtype)

    def _among(self, first: Any) -> Any:
        """How many scores the `first` so many values stand for."""
        return first if self._before is None else self._before[first]

    def _place(self, limit: float, side: Any) -> int:
        return int(self.values.searchsorted(self.dtype.type(limit), side))

    def up_to(self, limit: float) -> int:
        """How many scores are at most `limit`."""
        return int(self._among(self._place(limit, "right")))

    def below(self, limit: float) -> float:
        """The largest score below `limit`, or -inf."""
        place = self._place(limit, "left")
        return float(self.values[place - 1]) if place else -np.inf

    def above(self, limit: float) -> float:
        """The least score above `limit`, or +inf."""
        place = self._place(limit, "right")
        return float(self.values[place]) if place < len(self.values) else np.inf

    def counts(self, limits: Array) -> tuple[Array, Array]:
        """How many scores are below, and how many at most, each of the increasing `limits`."""
        at_most = self.values.searchsorted(limits, "right")
        below = at_most.copy()
        if len(self.values) and (tied := self.values[at_most - 1] == limits).any():
            below[tied] = self.values.searchsorted(limits[tied])
        return self._among(below), self._among(at_most)

    def nth(self, n: int) -> float:
        """The smallest score is number 0."""
        return float(
            self.values[n if self._before is None else self._before.searchsorted(n, "right") - 1]
        )

    def first_where(self, reached: Callable[[float], bool]) -> float:
        """The least score for which `reached` holds, as it must from there up; else +inf."""
        place = bisect_left(self.values, True, key=reached)
        return float(self.values[place]) if place < len(self.values) else np.inf

    def thinned(self, most: int) -> tuple[Array, Array]:
        """The finite ones as at `most` so many means, with how many each stands for. The runs that
        are averaged are shortest at both ends."""
        finite = np.abs(self.values) < np.finfo(self.dtype).max
        values = self.values[finite].astype(np.float64)
        repeats = np.diff(self._among(np.arange(len(self.values) + 1)))[finite]
        if (count := len(values)) <= most:
            return values, repeats
        starts = np.geomspace(1, count / 2, most // 2).astype(int)
        starts = np.unique([starts - 1, count - starts])
        sums, repeats = (np.add.reduceat(each, starts) for each in (values * repeats, repeats))
        return sums / np.maximum(repeats, 1), repeats

    def uncertainty(self, limits: Array) -> tuple[Array, Array]:
        """Two scores round each limit, whose counts here enclose the limit's true count."""
        return limits, limits

    def is_exact_in(self, span: Span) -> bool:
        return self.exact


class SampledScores(SortedScores):
    """A random sample that stands for `count` scores."""

    exact = False
    _WHOLE_TAIL, _QUANTILES = 1 << 14, 1 << 18

    def __init__(self, sample: Array, count: int) -> None:
        ordered = SortedScores.of(sample, overwrite=True).values
        self._size, step = len(ordered), max(1, len(ordered) // self._QUANTILES)
        tail = np.arange(min(self._WHOLE_TAIL, self._size))
        places = np.append(tail, np.arange(self._size - 1, len(tail) - 1, -step)[::-1])
        ends = np.ceil((places + 1) / max(self._size, 1) * count).astype(np.int64)
        super().__init__(ordered[places], np.diff(ends, prepend=0))

    def uncertainty(self, limits: Array) -> tuple[Array, Array]:
        share = self.counts(limits.astype(self.dtype))[1] / self.count
        error = np.sqrt(share * (1 - share) / self._size) + 3 / self._size
        ends = np.concatenate([[-np.inf], self.values, [np.inf]])
        before = self._among(np.arange(len(self.values) + 1))
        low, high = (
            ends[before.searchsorted((share + side * _STANDARD_ERRORS * error) * self.count)]
            for side in (-1, 1)
        )
        return np.minimum(low, limits), np.maximum(high, limits)


class BinnedScores(SortedScores):
    """A histogram, but for the `kept` scores, which increase. Each of those stands for `weight`
    scores.

    `counts[2i + 1]` is of the scores that equal `edges[i]`, and `counts[2i]` of those between it
    and the edge before. Every score within the `exact` spans is kept, or is at an edge. A score was
    counted at most `doubt` from its place, and at its place within the `examined` spans.
    """

    exact = False

    def __init__(
        self,
        edges: Array,
        counts: Array,
        kept: Array,
        weight: int,
        spans: tuple[Sequence[Span], Sequence[Span]],
        doubt: float,
        dtype: np.dtype[Any],
    ) -> None:
        self._edges, (self._exact, self._examined), self._doubt = edges, spans, doubt
        finite = np.clip(edges, *edges[np.isfinite(edges)][[0, -1]])
        middles = np.append(finite[0], finite[:-1]) / 2 + finite / 2
        places = np.column_stack([middles, edges]).ravel()
        self._between = np.cumsum(counts[::2]) * weight
        self._middles = SortedScores(middles, counts[::2] * weight)
        places, counts = places[counts > 0], counts[counts > 0]
        positions = kept.searchsorted(places)
        repeats = np.insert(np.broadcast_to(weight, len(kept)), positions, counts * weight)
        super().__init__(np.insert(kept, positions, places), repeats, dtype)

    def counts(self, limits: Array) -> tuple[Array, Array]:
        """The scores between two edges are taken to be evenly spread."""
        finite = np.isfinite(self._edges)
        even = np.interp(limits, self._edges[finite], self._between[finite])
        found, lumped = super().counts(limits), self._middles.counts(limits)
        return found[0] - lumped[0] + even, found[1] - lumped[1] + even

    def uncertainty(self, limits: Array) -> tuple[Array, Array]:
        doubt = np.where(_within(limits, self._examined), 0, self._doubt)
        edges, exact = np.append(-np.inf, self._edges), _within(limits, self._exact)
        low = edges[edges.searchsorted(limits - doubt, "right") - 1]
        high = edges[edges.searchsorted(limits + doubt)]
        return np.where(exact, limits, low), np.where(exact, limits, high)

    def is_exact_in(self, span: Span) -> bool:
        return any(low <= span[0] and span[1] <= high for low, high in self._exact)


def _within(limits: Array, spans: Sequence[Span]) -> Array:
    inside = np.zeros(len(limits), bool)
    for low, high in spans:
        inside |= (low <= limits) & (limits <= high)
    return inside
