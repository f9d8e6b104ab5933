"""The mean average precision."""

from collections.abc import Callable

import numpy as np

from csueval.core.arrays import Array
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
) -> Precision:
    """Of one probe. An impostor that ties with a mate comes first.

    If the impostors' distances are only within `doubt`, `exact` gives any of them by position.
    """
    from csueval.kernels.precision import mates_ahead, precisions

    behind, doubtful = mates_ahead(impostors, mates, doubt)
    if exact and len(doubtful):
        behind[doubtful] = mates_ahead(exact(doubtful), mates, 0.0)[0]
    return precisions(behind, subjects, len(mates))


class Precisions:
    """Each probe's, as the search is read."""

    def __init__(self, search: Search) -> None:
        search.scores.require_every_distance("average precision")
        self.search, self.of_probes = search, dict[int, Precision]()

    def add(self, positions: Array, block: Array, ranked: ProbeRanks) -> None:
        search = self.search
        for probe, distances in zip(positions.tolist(), block):
            mates = distances[search.mates(probe)]
            near = np.flatnonzero(distances <= mates.max())
            near = near[search.gallery_people[near] != search.subjects[probe]]
            self.of_probes[probe] = precision(mates, distances[near], search.gallery_people[near])

    def estimate(self, chosen: Array) -> Estimate:
        from scipy.sparse import csr_array

        owners, people = self.search.probe_people[chosen], self.search.people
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
        return with_rivals(own, whose @ by_probe / len(chosen))
