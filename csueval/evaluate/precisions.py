"""The mean average precision."""

from collections.abc import Callable

import numpy as np

from csueval.core.arrays import Array
from csueval.core.scores import AheadOfMates, MatrixWithDistractors
from csueval.evaluate.search import Search
from csueval.metrics.ranking import ProbeRanks
from csueval.stats.estimate import Estimate
from csueval.stats.rates import rate_of_cases, with_rivals

Precision = tuple[float, Array, Array]  # a probe's average; its rivals, and its gain without each


def precision(
    mates: Array,
    impostors: Array,
    subjects: Array,
    doubt: float = 0,
    exact: Callable[[Array], Array] | None = None,
    further: Array | None = None,
) -> Precision:
    """Of one probe. An impostor that ties with a mate comes first.

    If the impostors' distances are only within `doubt`, `exact` gives any of them by position. So
    many `further` ones, who are not listed, are ahead of each mate from the nearest on.
    """
    from csueval.kernels.precision import mates_ahead, precisions

    behind, doubtful = mates_ahead(impostors, mates, doubt)
    if exact and len(doubtful):
        behind[doubtful] = mates_ahead(exact(doubtful), mates, 0.0)[0]
    return precisions(
        behind, subjects, np.zeros(len(mates), np.int64) if further is None else further
    )


class Precisions:
    """Each probe's, as the search is read. The `known` distractors are numbered after the
    people."""

    def __init__(self, search: Search, known: Array) -> None:
        scores, self._of_mates, self._unnumbered = search.scores, None, 0
        if isinstance(scores, MatrixWithDistractors) and scores.of_mates:
            self._of_mates, self._unnumbered = scores.of_mates, scores.distractors - len(known)
        else:
            scores.require_every_distance("average precision")
        self.search, self._known, self.of_probes = search, known, dict[int, Precision]()

    def add(self, positions: Array, block: Array, ranked: ProbeRanks) -> None:
        search = self.search
        for probe, distances in zip(positions.tolist(), block):
            mates = distances[search.mates(probe)]
            near = np.flatnonzero(distances <= mates.max())
            near = near[search.gallery_people[near] != search.subjects[probe]]
            impostors, who, further = distances[near], search.gallery_people[near], None
            if self._of_mates:
                more, theirs, further = self._distractors(self._of_mates, search.rows[probe])
                impostors, who = np.append(impostors, more), np.append(who, theirs)
            self.of_probes[probe] = precision(mates, impostors, who, further=further)

    def _distractors(self, counted: AheadOfMates, row: int) -> tuple[Array, Array, Array]:
        """Each known one, at the distance of the first mate that it is ahead of; and how many
        others are ahead of each mate."""
        entries = np.arange(*counted.rows.searchsorted([row, row + 1]))
        listed = slice(*counted.rivals[0].searchsorted([entries[0], entries[-1] + 1]))
        who, first = np.unique(counted.rivals[1, listed], return_index=True)
        passed = counted.rivals[0, listed][first]
        further = counted.nearer[entries] - np.sort(passed).searchsorted(entries, "right")
        return (
            counted.distances[passed],
            self.search.people + self._known.searchsorted(who),
            further,
        )

    def estimate(self, chosen: Array) -> Estimate:
        from scipy.sparse import csr_array

        owners, people = self.search.probe_people[chosen], self.search.people + len(self._known)
        means, rivals, gains = zip(*map(self.of_probes.__getitem__, chosen.tolist()))
        starts = np.cumsum([0, *map(len, rivals)])
        by_probe = csr_array(
            (np.concatenate(gains, dtype=float), np.concatenate(rivals), starts),
            (len(chosen), people),
        )
        whose = csr_array(
            (np.ones(len(chosen)), (owners, np.arange(len(chosen)))), (people, len(chosen))
        )
        own = rate_of_cases(np.array(means), owners, people, of_hits=True)
        return with_rivals(own, whose @ by_probe / len(chosen), self._unnumbered)
