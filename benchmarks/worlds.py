"""Made-up people and scores, whose true rates are known.

People differ: each has a difficulty that all algorithms share and one for each algorithm, and
some attract false matches. Impostors' distances are standard normal, and mates' are `gap` lower.
"""

from functools import cache

import numpy as np
from scipy.stats import norm

from csueval.core.samples import ImageList

# How many people have how many probes, in FERET's probe sets.
CLUSTERS = {
    "fb": {1: 1195},
    "fc": {1: 194},
    "dup I": {1: 3, 2: 170, 4: 40, 6: 22, 8: 3, 10: 3, 11: 1, 22: 1},
    "dup II": {2: 42, 4: 27, 6: 3, 8: 3},
    "20 people": {3: 10, 6: 6, 12: 4},
}


def sizes_of(probe_set: str) -> np.ndarray:
    return np.repeat(list(CLUSTERS[probe_set]), list(CLUSTERS[probe_set].values()))


def owners(sizes: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(sizes)), sizes)


def listed(who: np.ndarray, prefix: str) -> ImageList:
    return ImageList([f"{prefix}{i:05}" for i in range(len(who))], who.tolist())


def hits(who: np.ndarray, rates: list[float], rng: np.random.Generator) -> list[np.ndarray]:
    """A probe is a hit if a standard normal is below a limit. Half its variance is the person's."""

    def effect(of_person: float) -> np.ndarray:
        return of_person**0.5 * rng.normal(size=who[-1] + 1)[who] + 0.5 * rng.normal(size=len(who))

    shared = effect(0.35)
    return [shared + effect(0.15) < norm.ppf(rate) for rate in rates]


def distances(
    first: np.ndarray,
    second: np.ndarray,
    gaps: list[float],
    step: float,
    rng: np.random.Generator,
    *,
    same_gallery: bool = False,
) -> list[np.ndarray]:
    """For each algorithm, between the people `first` and `second`, which are broadcast together.

    With a `step`, distances are rounded to its multiples, so that many tie. In the `same_gallery`,
    each of `second` attracts false matches alike in every study and for every algorithm.
    """
    people, shape = max(first.max(), second.max()) + 1, np.broadcast(first, second).shape
    couple = np.minimum(first, second) * people + np.maximum(first, second)
    if people > 2000:  # Few of so many couples meet.
        couple = np.unique(couple, return_inverse=True)[1]
    sizes = (people, people, people**2 if people <= 2000 else couple.max() + 1, shape)
    shared, found = [rng.standard_normal(size, np.float32) for size in sizes], []
    for gap in gaps:
        attraction, difficulty, alike, noise = (
            0.8 * common + 0.6 * rng.standard_normal(common.shape, np.float32) for common in shared
        )
        drawing = np.random.default_rng(0).normal(size=people) if same_gallery else attraction
        impostor = 0.1**0.5 * (attraction[first] + drawing[second])
        impostor = impostor + 0.2**0.5 * alike[couple] + 0.6**0.5 * noise
        values = np.where(first == second, 0.5**0.5 * (difficulty[first] + noise) - gap, impostor)
        found.append(np.round(values / step) * step if step else values)
    return found


def accepting(target: float, step: float) -> float:
    """The distance, before rounding, up to which the true threshold for an FMR accepts."""
    limit = norm.ppf(target)
    return (np.floor(limit / step - 0.5) + 0.5) * step if step else limit


def true_fnmr(target: float, gap: float, step: float) -> float:
    return float(norm.sf(accepting(target, step) + gap))


def true_eer(gap: float, step: float) -> float:
    limit = (np.round(-gap / 2 / step - 0.5) + 0.5) * step if step else -gap / 2
    return float(norm.cdf(limit) + norm.sf(limit + gap)) / 2


def true_cost(prior: float, gap: float, step: float) -> float:
    """The least detection cost. At a prior of 0.5 it is twice the least error rate."""
    limits = (np.arange(-40, 1) + 0.5) * step if step else np.linspace(-10, 0, 10_001)
    costs = prior * norm.sf(limits + gap) + (1 - prior) * norm.cdf(limits)
    return float(costs.min() / min(prior, 1 - prior))


def true_hter(target: float, gap: float, step: float) -> float:
    return float(norm.cdf(accepting(target, step)) + true_fnmr(target, gap, step)) / 2


@cache
def true_fnir(target: float, enrolled: int, gap: float, step: float) -> float:
    """From a million new people who each meet a new gallery."""
    rng, count = np.random.default_rng(0), 1_000_000

    def rounded(values: np.ndarray) -> np.ndarray:
        return np.round(values / step) * step if step else values

    def best_of(strangers: int) -> np.ndarray:
        least = norm.ppf(1 - rng.random(count) ** (1 / strangers))
        return rounded(0.1**0.5 * rng.normal(size=count) + 0.9**0.5 * least)

    first_refused = np.sort(best_of(enrolled))[int(target * count)]
    mates = rounded(rng.normal(size=count) - gap)
    return float(np.mean((mates >= first_refused) | (mates >= best_of(enrolled - 1))))
