"""One system's impostor comparisons, and their false matches at any threshold."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from csueval.core.arrays import Array
from csueval.core.workers import read_ahead
from csueval.evaluate.verification.census import Census, Labels
from csueval.evaluate.verification.comparisons import Block, Pairs
from csueval.metrics.sorted_scores import SortedScores, Span
from csueval.stats.estimate import Estimate
from csueval.stats.rates import pair_rate

# False matches are counted by dyad only while either are few. Past both limits the
# dyads' share of the variance is slight, and leaving it in errs on the safe side.
FEW_MATCHES, FEW_PEOPLE = 1_000_000, 200
Blocks = Callable[[], Iterable[Block]]
Dyads = tuple[Array, Array, Array]  # two subjects, and their number of false matches
# Adds the impostor pairs to a census.
Enumerator = Callable[[Census, Labels], None]


class Impostors(ABC):
    """The `scores` may be approximate, until they are settled where it matters."""

    scores: SortedScores

    def __init__(self, labels: Labels, enumerate_pairs: Enumerator) -> None:
        self.labels, self.enumerate_pairs = labels, enumerate_pairs

    def settle(self, spans: Sequence[Span], listed: float = -np.inf) -> bool:
        """Whether the scores are exact in and beside these spans. If not, they are brought nearer
        to that, and the pairs up to the distance `listed` are kept if they can be."""
        return True

    @abstractmethod
    def pairs(self, limit: float) -> Iterator[Pairs]:
        """Those that are at most so far apart, some at a time."""

    def false_match_rates(self, thresholds: Sequence[float]) -> list[Estimate]:
        return [
            pair_rate(events, self._involved, dyads)
            for events, dyads in self._false_matches(thresholds)
        ]

    @abstractmethod
    def _false_matches(self, thresholds: Sequence[float]) -> Iterable[tuple[Array, Dyads | None]]:
        """At each threshold: how many each subject is in and, if they are wanted, the dyads."""

    def by_dyad(self, matches: int) -> bool:
        return self.labels.people <= FEW_PEOPLE or matches <= FEW_MATCHES

    @cached_property
    def _involved(self) -> Array:
        census = Census(1, self.labels.people)
        self.enumerate_pairs(census, self.labels)
        return census.involved[0]


class ImpostorsInMemory(Impostors):
    """All their scores, sorted. The `blocks` are read again for whose they are."""

    def __init__(
        self, labels: Labels, enumerate_pairs: Enumerator, scores: SortedScores, blocks: Blocks
    ) -> None:
        super().__init__(labels, enumerate_pairs)
        self.scores, self._blocks = scores, blocks

    def pairs(self, limit: float) -> Iterator[Pairs]:
        return pairs_within(self._blocks, limit)

    def _false_matches(self, thresholds: Sequence[float]) -> Iterable[tuple[Array, Dyads | None]]:
        people = self.labels.people
        events = np.zeros((len(thresholds), people), np.int64)
        dyads = {
            i: DyadCounter(people)
            for i, t in enumerate(thresholds)
            if self.by_dyad(self.scores.up_to(t))
        }
        for found in self.pairs(max(thresholds)):
            (first, second), scores = self.labels.subjects_of(*found[:2]), found.distances
            for i in np.argsort(thresholds)[::-1]:  # Each stricter one sifts what the last left.
                kept = np.flatnonzero(scores <= thresholds[i])
                scores, first, second = scores[kept], first[kept], second[kept]
                for side in (first, second):
                    events[i] += np.bincount(side, minlength=people)
                if i in dyads:
                    dyads[i].add(first, second)
        return [
            (counts, dyads[i].counts() if i in dyads else None) for i, counts in enumerate(events)
        ]


def pairs_within(blocks: Blocks, limit: float) -> Iterator[Pairs]:
    return (each.pairs((each.distances <= limit) & ~each.genuine) for each in read_ahead(blocks()))


def enumerate_blocks(blocks: Blocks, census: Census, labels: Labels) -> None:
    for found in pairs_within(blocks, np.inf):
        census.add(labels, found.rows, found.columns)


class DyadCounter:
    """How often each two subjects meet."""

    def __init__(self, people: int) -> None:
        self._people, self._parts = people, [(np.empty(0, np.int64), np.empty(0, np.int64))]

    def add(self, first: Array, second: Array) -> None:
        keys = np.minimum(first, second).astype(np.int64) * self._people + np.maximum(first, second)
        if len(keys) < self._people**2 / 4:
            self._parts.append(np.unique(keys, return_counts=True))
        else:
            counts = np.bincount(keys)
            self._parts.append((np.flatnonzero(counts), counts[counts > 0]))

    def counts(self) -> Dyads:
        """A dyad may come several times."""
        keys, repeats = map(np.concatenate, zip(*self._parts))
        return *np.divmod(keys, self._people), repeats
