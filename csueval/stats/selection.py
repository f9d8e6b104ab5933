"""The best of many systems. `sign` is 1 if larger is better, and -1 if smaller is."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from csueval.core.arrays import Array
from csueval.stats.contrast import Contrast
from csueval.stats.estimate import Estimate, Interval, spread_of

_DRAWS = 4000


def contenders(systems: Sequence[Estimate], sign: int, alpha: float) -> list[int]:
    """Those that no other beats in a one-sided test at alpha / (K - 1). The truly best is among
    them with a chance of 1 - alpha (Hsu's comparisons with the best, by Bonferroni)."""
    beaten = set()
    for i, j in combinations(range(len(systems)), 2):
        contrast = Contrast(systems[i], systems[j])
        if contrast.p < 2 * alpha / (len(systems) - 1):
            beaten.add(j if sign * contrast.difference > 0 else i)
    return [i for i in range(len(systems)) if i not in beaten]


def lead_of_the_best(
    baseline: Estimate, systems: Sequence[Estimate], sign: int, alpha: float
) -> tuple[float, Interval]:
    """The first of the `systems`, which has the best value, less the baseline.

    The limit that is nearer to a loss holds for all the systems at once (Dunnett, 1955). For the
    value, the data are split by adding noise (Rasines and Young, 2023): value + Z/2 chooses, and
    value - 2Z, which is independent of that, judges.
    """
    values = sign * np.array([each.value - baseline.value for each in systems])
    errors = _errors([baseline, *systems])
    errors = errors[:, 1:] - errors[:, :1]
    chosen = (values + errors / 2).argmax(axis=1)
    lead = sign * float((values - 2 * errors)[np.arange(_DRAWS), chosen].mean())

    largest = (errors / np.maximum(errors.std(axis=0), 1e-300)).max(axis=1)
    each = np.clip(2 * ndtr(-np.quantile(largest, 1 - alpha / 2)), alpha / len(systems), alpha)
    contrast = Contrast(systems[0], baseline)
    below, above = (float(each), alpha)[::sign]
    low, high = contrast.interval(below)[0], contrast.interval(above)[1]
    return min(max(lead, low), high), (low, high)


def _errors(systems: Sequence[Estimate]) -> Array:
    """Draws by systems: normal, with the covariance of their values."""
    influences = np.array([each.influence for each in systems])
    own = [e.extra_variance + e.threshold_variance + spread_of(e.trainings)[0] for e in systems]
    variances, axes = np.linalg.eigh(influences @ influences.T + np.diag(own))
    half = np.random.default_rng(0).standard_normal((_DRAWS // 2, len(systems)))
    return np.vstack([half, -half]) @ (axes * np.sqrt(variances.clip(0)) @ axes.T)
