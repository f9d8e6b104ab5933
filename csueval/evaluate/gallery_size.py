"""How a rate falls as the gallery grows."""

from dataclasses import dataclass

import numpy as np

from csueval.core.arrays import codes
from csueval.evaluate.rank import Identification
from csueval.stats.estimate import Interval, clustered_rate


@dataclass(frozen=True)
class RateAtSize:
    """`subjects` is the size of the gallery, of whom `distractors` are drawn at random from all
    there are."""

    algorithm: str
    probe_set: str
    subjects: int
    distractors: int
    rate: float
    interval: Interval


def rates_by_size(fixed: Identification) -> list[RateAtSize]:
    """Exact means over all such draws: how many of a probe's nearer strangers are drawn is
    hypergeometric."""
    from scipy.stats import hypergeom

    total, enrolled = fixed.distractors, len(set(fixed.gallery.subjects))
    sizes = [0, *(n for e in range(1, 10) for n in (10**e, 3 * 10**e) if n < total), total]
    rows = []
    for result in fixed.results:
        nearer, people = result.ranked.distractors, codes(result.probes.subjects)
        room = fixed.rank - (result.ranked.rank - nearer)
        for size in sizes:
            chances = (
                hypergeom.cdf(room, total, nearer, size)
                if 0 < size < total
                else room >= nearer * bool(size)
            )
            rate = clustered_rate(np.bincount(people, chances), np.bincount(people))
            rows.append(
                RateAtSize(
                    result.algorithm,
                    result.probe_set,
                    enrolled + size,
                    size,
                    rate.value,
                    rate.interval,
                )
            )
    return rows
