"""The correction for making several comparisons."""

from collections.abc import Sequence

import numpy as np

_MAIN_SHARE = 4 / 5


def holm(
    p_values: Sequence[float], alpha: float, main: Sequence[bool] | None = None
) -> tuple[list[float], list[float]]:
    """Each test's corrected p-value, and the level that judged it, by Holm's weighted procedure
    (Scandinavian Journal of Statistics 6, 1979). The `main` tests share most of the weight.

    Those after the first failure are judged at that step. So an interval at its level excludes 0
    exactly when its corrected p-value is below `alpha`.
    """
    weights = np.ones(len(p_values))
    if main and any(main) and not all(main):
        mains = sum(main)
        weights = np.where(main, _MAIN_SHARE / mains, (1 - _MAIN_SHARE) / (len(main) - mains))
    ratios = np.divide(p_values, weights)
    order = np.argsort(ratios, kind="stable")
    remaining = np.cumsum(weights[order][::-1])[::-1]
    corrected = np.minimum(np.maximum.accumulate(remaining * ratios[order]), 1)
    steps = np.minimum(np.arange(len(order)), np.count_nonzero(corrected < alpha))
    back = np.argsort(order)
    return corrected[back].tolist(), (alpha * weights / remaining[steps][back]).tolist()
