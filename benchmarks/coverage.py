"""Do the intervals cover, and do the tests hold their size?

    python -m benchmarks.coverage [REPEATS] [CASE]...

People differ: each has a difficulty that all algorithms share and one for each algorithm, and
some attract false matches. The two algorithms of a pair are equally good unless a gap is named.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.stats import binomtest, norm

from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.core.workers import Workers
from csueval.evaluate.breakdown import regression
from csueval.evaluate.permute import permutation
from csueval.evaluate.search import Rules, Search
from csueval.evaluate.verify import Wanted, verify_search
from csueval.stats.contrast import exact_sign_flip
from csueval.stats.estimate import Rate, clustered_difference, clustered_rate

# How many people have how many probes, in FERET's probe sets.
CLUSTERS = {
    "fb": {1: 1195},
    "fc": {1: 194},
    "dup I": {1: 3, 2: 170, 4: 40, 6: 22, 8: 3, 10: 3, 11: 1, 22: 1},
    "dup II": {2: 42, 4: 27, 6: 3, 8: 3},
}
Outcomes = dict[str, float]


def sizes_of(probe_set: str) -> np.ndarray:
    return np.repeat(list(CLUSTERS[probe_set]), list(CLUSTERS[probe_set].values()))


def covers(interval: tuple[float, float], truth: float) -> bool:
    return interval[0] <= truth <= interval[1]


def fixed_lists(probe_set: str, rate: float, rng: np.random.Generator) -> Outcomes:
    """A probe is a hit if a standard normal is below a limit. Half of its variance is the
    person's."""
    sizes = sizes_of(probe_set)
    who = np.repeat(np.arange(len(sizes)), sizes)
    shared = 0.35**0.5 * rng.normal(size=len(sizes))[who] + 0.25**0.5 * rng.normal(size=len(who))

    def hits(true_rate: float) -> np.ndarray:
        own = 0.15**0.5 * rng.normal(size=len(sizes))[who] + 0.25**0.5 * rng.normal(size=len(who))
        return shared + own < norm.ppf(true_rate)

    a, b, worse = hits(rate), hits(rate), hits(rate - 0.05)
    by_subject = [np.bincount(who, one) for one in (a, b, worse)]
    only_a, only_b = int((a & ~b).sum()), int((b & ~a).sum())
    return {
        "rate": covers(clustered_rate(by_subject[0], sizes).interval, rate),
        "difference": covers(clustered_difference(by_subject[0] - by_subject[1], sizes)[1], 0),
        "gap of 5": covers(clustered_difference(by_subject[0] - by_subject[2], sizes)[1], 0.05),
        "test": exact_sign_flip(by_subject[0] - by_subject[1]) <= 0.05,
        "plain Wilson": covers(Rate(a.mean(), len(a)).interval, rate),
        "McNemar": only_a + only_b > 0 and binomtest(only_a, only_a + only_b).pvalue <= 0.05,
    }


def odds_ratios(probe_set: str, rng: np.random.Generator) -> Outcomes:
    """Neither a property of three people in ten nor one of half the pictures has any effect."""
    sizes = sizes_of(probe_set)
    who = np.repeat(np.arange(len(sizes)), sizes)
    hits = rng.normal(size=len(sizes))[who] + rng.normal(size=len(who)) < 0.4
    levels = {"person": (rng.random(len(sizes)) < 0.3)[who], "picture": rng.random(len(who)) < 0.5}
    fitted = regression(hits, who, {name: values.astype(str) for name, values in levels.items()})
    return {
        f"odds ratio, {term[0]}": covers(found[1], 1) for term, found in fitted.items() if found
    }


def distances(
    probes: np.ndarray,
    gallery: np.ndarray,
    gap: float,
    rng: np.random.Generator,
    people: np.ndarray,
) -> np.ndarray:
    """Impostors are standard normal, and mates are `gap` lower. `people` has the shared effects."""
    attraction, difficulty = 0.8 * people + 0.6 * rng.normal(size=people.shape)
    alike = rng.normal(size=(people.shape[1],) * 2)
    noise = rng.normal(size=(len(probes), len(gallery)))
    pair = (alike[np.ix_(probes, gallery)] + alike.T[np.ix_(probes, gallery)]) / 2**0.5
    impostor = (
        0.1**0.5 * (attraction[probes, None] + attraction[gallery])
        + 0.2**0.5 * pair
        + 0.6**0.5 * noise
    )
    mate = 0.5**0.5 * (difficulty[probes, None] + noise) - gap
    return np.where(probes[:, None] == gallery, mate, impostor)


def listed(who: np.ndarray, prefix: str) -> ImageList:
    return ImageList([f"{prefix}{i:05}" for i in range(len(who))], who.tolist())


def permuted(subjects: int, gap: float, rng: np.random.Generator) -> Outcomes:
    """Four images a person, as in FERET's list640. The truth is the mean over all repeats."""
    who, people = np.repeat(np.arange(subjects), 4), rng.normal(size=(2, subjects))
    images, matrices = listed(who, "i"), {}
    for name in "ab":
        upper = np.triu(distances(who, who, gap, rng, people), 1)
        matrices[name] = Matrix.from_array(upper + upper.T, images.names, images.names)
    result = permutation(
        matrices, images, trials=500, seed=int(rng.integers(1 << 30)), workers=Workers(1)
    )
    first, (pair,), (greater, _, less) = (
        result.results[0],
        result.comparisons,
        result.shares("a", "b"),
    )
    low, high = first.scores.interval(result.pairs)
    return {
        "rate?": (first.scores.chances.mean(), low, high),
        "CSU's interval?": (first.mean[0], first.lower[0], first.upper[0]),
        "difference": covers(pair.interval, 0),
        "test": pair.p_value <= 0.05,
        "CSU's P": max(greater, less) >= 0.975,
    }


def verified(probe_set: str, gap: float, rng: np.random.Generator) -> Outcomes:
    """One gallery image a person. As many probes again come from people who are not enrolled."""
    sizes = np.tile(sizes_of(probe_set), 2)
    who, enrolled = np.repeat(np.arange(len(sizes)), sizes), np.arange(len(sizes) // 2)
    probes, gallery = listed(who, "p"), listed(enrolled, "g")
    values = distances(who, enrolled, gap, rng, rng.normal(size=(2, len(sizes))))
    search = Search(
        Matrix.from_array(values, probes.names, gallery.names), probes, gallery, Rules()
    )
    result = verify_search(search, ("", ""), Wanted([0.001], [0.1], norm.ppf(0.01)))
    at_target, at_threshold = result.points
    return {
        "EER": covers(result.eer_interval, norm.cdf(-gap / 2)),
        "FNMR at FMR 0.001": covers(at_target.rejected.interval, norm.sf(norm.ppf(0.001) + gap)),
        "FMR at a threshold": covers(at_threshold.accepted.interval, 0.01),
        "FNIR at FPIR 0.1": covers(
            result.open_set[0].rejected.interval, true_fnir(len(enrolled), gap)
        ),
    }


@cache
def true_fnir(enrolled: int, gap: float) -> float:
    """At an FPIR of 0.1, from 400,000 new people who each meet a new gallery."""
    rng, count = np.random.default_rng(0), 400_000

    def best_of(strangers: int) -> np.ndarray:
        least = norm.ppf(1 - rng.random(count) ** (1 / strangers))
        return 0.1**0.5 * rng.normal(size=count) + 0.9**0.5 * least

    threshold, mates = np.quantile(best_of(enrolled), 0.1), rng.normal(size=count) - gap
    return float(np.mean((mates > threshold) | (mates >= best_of(enrolled - 1))))


CASES: dict[str, Callable[[np.random.Generator], Outcomes]] = {
    **{
        f"{name}, rate {rate}": partial(fixed_lists, name, rate)
        for name in CLUSTERS
        for rate in (0.5, 0.85, 0.99)
    },
    **{
        f"permutation, {n} people, rate {rate}": partial(permuted, n, gap)
        for n, gap, rate in ((160, 3.5, 0.8), (160, 6, 0.99), (40, 2.5, 0.6))
    },
    **{
        f"verification, {name}, EER {eer}": partial(verified, name, -2 * norm.ppf(eer))
        for name in ("fc", "dup I", "dup II")
        for eer in (0.1, 0.03)
    },
    **{f"regression, {name}": partial(odds_ratios, name) for name in ("dup I", "dup II")},
}


def simulate(case: str, repeats: int) -> Outcomes:
    """The share of repeats in which each interval covered, or each test rejected."""
    outcomes = defaultdict(list)
    for repeat in range(repeats):
        for key, outcome in CASES[case](np.random.default_rng([2003, repeat])).items():
            outcomes[key].append(outcome)
    shares = {}
    for key, found in outcomes.items():
        if key.endswith("?"):
            estimates, low, high = np.transpose(found)
            found = (low <= estimates.mean()) & (estimates.mean() <= high)
        shares[key.rstrip("?")] = float(np.mean(found))
    return shares


if __name__ == "__main__":
    header: list[str] = []
    for name in CASES:
        if not sys.argv[2:] or any(part in name for part in sys.argv[2:]):
            found = simulate(name, int(sys.argv[1]) if sys.argv[1:] else 2000)
            if list(found) != header:
                header = list(found)
                print(f"\n| case | {' | '.join(header)} |\n|---|{'--:|' * len(header)}")
            print(
                f"| {name} | {' | '.join(f'{100 * share:.1f}' for share in found.values())} |",
                flush=True,
            )
