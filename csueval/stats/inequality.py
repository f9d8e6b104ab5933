"""The customary summaries of how unequal some groups' error rates are."""

from collections.abc import Sequence

import numpy as np

from csueval.core.arrays import Array
from csueval.stats.estimate import Estimate

_DRAWS = 4000


def summaries(rates: Array) -> dict[str, Array]:
    """Along the last axis. The ratios pass over groups with no errors, and are then bounds."""
    erring, groups, worst = rates > 0, rates.shape[-1], rates.max(axis=-1)
    logs = np.log(np.where(erring, rates, 1)).sum(axis=-1) / np.maximum(erring.sum(axis=-1), 1)
    # Gini's coefficient, scaled to reach 1 among any number of groups.
    spread = np.sort(rates, axis=-1) @ (2 * np.arange(groups) - groups + 1.0)
    return {
        "worst_to_best": np.maximum(worst / np.where(erring, rates, np.inf).min(axis=-1), 1),
        "worst_to_geomean": np.maximum(worst / np.exp(logs), 1),
        "gini": spread / ((groups - 1) * np.maximum(rates.sum(axis=-1), 1e-300)),
    }


def if_equal(groups: Sequence[Estimate], alpha: float) -> dict[str, tuple[float, float]]:
    """Each summary's median, and the most that it would be, if the groups had one true rate.

    Errors cluster in people. So they are drawn in clumps, of the size that the groups' variances
    show together.
    """
    cases, values, variances = np.transpose([(g.cases, g.value, g.variance) for g in groups])
    rate = float(values @ cases / cases.sum())
    clump = max(1.0, variances @ cases**2 / max((values * (1 - values)) @ cases, 1e-300))
    sizes = np.maximum(np.round(cases / clump), 1).astype(np.int64)
    drawn = np.random.default_rng(0).binomial(sizes, rate, (_DRAWS, len(groups))) / sizes
    quantiles = {k: np.quantile(v, [0.5, 1 - alpha]) for k, v in summaries(drawn).items()}
    return {name: (float(usual), float(most)) for name, (usual, most) in quantiles.items()}
