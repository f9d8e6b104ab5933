"""Rates of hits that allow for who is in the gallery, since one image can attract many probes."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from csueval.core.arrays import Array
from csueval.evaluate.precisions import Precisions
from csueval.evaluate.screened_ranks import screened_ranks
from csueval.evaluate.screening import ScreenedPairs
from csueval.evaluate.search import Search
from csueval.metrics.ranking import ProbeRanks
from csueval.stats.estimate import Estimate
from csueval.stats.rates import rate_of_cases, with_gallery

# The bounds of a rate are at least those at each earlier rank up to this one.
_EVERY_RANK_UP_TO = 100
# The chance of a hit, from how many of the enrolled and how many distractors are ahead of the mate.
Chance = Callable[[Array, Array], Array]


def ranks_with_bounds(asked: Collection[int]) -> list[int]:
    return sorted({*asked, *range(1, min(max(asked), _EVERY_RANK_UP_TO))})


class Rivals:
    """Who is ahead of the mate, for the probes that miss one of the ranks up to `deepest` narrowly.

    It collects them as the `search` is read. Ranks count subjects, or else `images`.
    """

    def __init__(self, search: Search, deepest: int, images: bool = False) -> None:
        self.search, self.deepest, self.images = search, deepest, images
        self.ahead, self.distractors_ahead = np.zeros((2, len(search.probes)), np.int64)
        self._entries = len(search.gallery) if images else search.enrolled
        self._found: list[tuple[Array, Array, Array]] = []
        self._numbered = self._unnumbered = 0  # of the distractors

    def ranked(self, precisions: Precisions | None = None) -> ProbeRanks:
        """The search's ranks. The same reading fills in the `precisions`."""
        pairs = ScreenedPairs.of(self.search)
        # A mate that does not count is no failure, which only the whole rows can tell.
        if not pairs or (self.search.sessions and np.isnan(pairs.scales).any()):
            return self.search.unchecked_ranks(self._add, *([precisions.add] if precisions else []))
        ranked, (probes, people, images) = screened_ranks(
            self.search, pairs, self.deepest, precisions
        )
        self.ahead = ranked.images_nearer if self.images else ranked.rank - 1
        self._found.append((probes, people, images if self.images else np.sign(images)))
        return ranked

    def _add(self, positions: Array, block: Array, ranked: ProbeRanks) -> None:
        search, subjects = self.search, self.search.subjects[positions]
        self.ahead[positions] = ranked.images_nearer if self.images else ranked.rank - 1
        near = np.flatnonzero((ranked.rank > 1) & (ranked.rank - 1 <= self.deepest))
        rows, columns = np.nonzero(block[near] <= ranked.mate[near, None])
        rows, people = near[rows], search.gallery_people[columns]
        cells = (rows * search.enrolled + people)[people != subjects[rows]]
        cells, images = np.unique(cells, return_counts=True)
        rows, people = np.divmod(cells, search.enrolled)
        self._found.append((positions[rows], people, images if self.images else np.sign(images)))

    def add_distractors(
        self, nearer: Array, probes: Array, who: Array, known: int, total: int
    ) -> None:
        """Each probe has so many `nearer` ones, of which these are known: `who` is ahead for each
        of the `probes`. They are numbered up to `known`."""
        self.distractors_ahead, self._numbered, self._unnumbered = nearer, known, total - known
        self._found.append((probes, self.search.people + who, np.ones(len(who), np.int64)))
        self._entries += total

    @cached_property
    def _listed(self) -> list[Array]:
        probes, *others = map(np.concatenate, zip(*self._found))
        order = np.argsort(probes, kind="stable")  # as threads may have found them in any
        return [each[order] for each in (probes, *others)]

    def rate(self, rank: int, chosen: Array, accepted: Array | None = None) -> Estimate:
        """Of the `chosen` probes. A hit must also be among the `accepted` ones, if they are
        given."""
        found = self.mean(lambda enrolled, others: enrolled + others < rank, chosen, accepted)
        certain = rank >= self._entries and accepted is None
        return replace(found, cluster_weight=0) if certain else found

    def mean(self, chance: Chance, chosen: Array, accepted: Array | None = None) -> Estimate:
        search, ahead, others = self.search, self.ahead, self.distractors_ahead
        counted, hits = np.zeros(len(ahead), bool), np.zeros(len(ahead))
        counted[chosen] = True if accepted is None else accepted[chosen]
        hits[counted] = chance(ahead[counted], others[counted])
        people = search.people + self._numbered
        own = rate_of_cases(hits[chosen], search.probe_people[chosen], people, of_hits=True)

        missed = (counted & (hits < 1))[self._listed[0]]
        probes, rivals, entries = (each[missed] for each in self._listed)
        enrolled = rivals < search.people
        gains = (
            chance(ahead[probes] - entries * enrolled, others[probes] - ~enrolled) - hits[probes]
        )
        decisive = gains > 0
        return with_gallery(
            own,
            search.probe_people[probes[decisive]],
            rivals[decisive],
            gains[decisive],
            search.enrolled + self._numbered,
            self._unnumbered,
        )
