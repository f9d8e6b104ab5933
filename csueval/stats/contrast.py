"""Is a better than b, for other people too? Paired tests over subjects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from csueval.core.arrays import Array, spans
from csueval.core.errors import UsageError
from csueval.stats.estimate import ALPHA, Interval

SIGN_FLIPS = 20_000


@dataclass(frozen=True)
class Comparison:
    """`difference` is a's rate less b's. `p_holm` allows for the other comparisons on this probe
    set."""

    a: str
    b: str
    probe_set: str
    difference: float
    interval: Interval
    p_value: float
    p_holm: float = 1.0

    @property
    def winner(self) -> str | None:
        return None if self.p_holm > ALPHA else self.a if self.difference > 0 else self.b


def pairs_to_compare(algorithms: Sequence[str], baseline: str | None) -> list[tuple[str, str]]:
    if baseline is None:
        return list(combinations(algorithms, 2))
    if baseline not in algorithms:
        raise UsageError(
            f"the baseline '{baseline}' is not among the labels: {', '.join(algorithms)}."
        )
    return [(algorithm, baseline) for algorithm in algorithms if algorithm != baseline]


def with_holm(family: list[Comparison]) -> list[Comparison]:
    if len(family) < 2:
        return [replace(comparison, p_holm=comparison.p_value) for comparison in family]
    from statsmodels.stats.multitest import multipletests

    adjusted = multipletests([comparison.p_value for comparison in family], method="holm")[1]
    return [replace(comparison, p_holm=float(p)) for comparison, p in zip(family, adjusted)]


def exact_sign_flip(differences: Array) -> float:
    """The two-sided p-value for each subject's difference in hits, over all ways to flip their
    signs.

    With one probe a subject this is McNemar's exact test.
    """
    from scipy.stats import binom

    sizes = np.abs(differences[differences != 0]).astype(np.int64)
    # `chances[i]` is the chance that the sizes with a plus sign add up to `least + i`.
    chances, least = np.ones(1), 0
    for size, count in zip(*np.unique(sizes, return_counts=True)):
        pluses = binom.pmf(np.arange(count + 1), count, 0.5)
        combined = np.zeros(len(chances) + size * count)
        for k in np.flatnonzero(pluses):
            combined[k * size : k * size + len(chances)] += pluses[k] * chances
        possible = np.flatnonzero(combined)
        chances, least = combined[possible[0] : possible[-1] + 1], least + possible[0]
    smaller_side = (sizes.sum() - abs(int(differences.sum()))) // 2
    return float(
        np.clip(2 * chances[: max(0, smaller_side - least + 1)].sum(), np.finfo(float).tiny, 1)
    )


def sampled_sign_flips(differences: Array, seed: int, flips: int = SIGN_FLIPS) -> Array:
    """Two-sided p-values, as (b + 1) / (B + 1), for each column of subjects × comparisons."""
    rng = np.random.default_rng([seed, 1, 1])
    subjects = len(differences)
    observed = np.abs(differences.sum(axis=0)) - 1e-9
    as_far = np.zeros(differences.shape[1])
    for batch in spans(flips, 1000):
        bits = rng.integers(256, size=(batch.stop - batch.start, -(-subjects // 8)), dtype=np.uint8)
        flipped = np.unpackbits(bits, axis=1, count=subjects) @ differences
        as_far += (np.abs(differences.sum(axis=0) - 2 * flipped) >= observed).sum(axis=0)
    return (as_far + 1) / (flips + 1)
