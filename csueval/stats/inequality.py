"""The customary summaries of how unequal some groups' error rates are."""

from collections.abc import Sequence

import numpy as np

from csueval.core.arrays import Array
from csueval.stats.estimate import Estimate, variance_of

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

    Errors cluster in people. So they are drawn from a beta-binomial, whose variance is as many
    times the binomial's as the groups show together.
    """
    cases, values, variances = np.transpose(
        [(g.cases, g.value, variance_of(g.influence, g.dyads)) for g in groups]
    )
    rate = float(values @ cases / cases.sum())
    inflation = variances @ cases**2 / max((values * (1 - values)) @ cases, 1e-300)
    correlation = np.clip((inflation - 1) / np.maximum(cases - 1, 1), 1e-12, 0.99)
    weight, rng = 1 / correlation - 1, np.random.default_rng(0)
    chances = rng.beta(rate * weight, (1 - rate) * weight + 1e-12, (_DRAWS, len(groups)))
    drawn = rng.binomial(cases.astype(np.int64), chances) / cases
    quantiles = {k: np.quantile(v, [0.5, 1 - alpha]) for k, v in summaries(drawn).items()}
    return {name: (float(usual), float(most)) for name, (usual, most) in quantiles.items()}
