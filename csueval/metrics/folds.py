"""Decisions at thresholds that were tuned on the other folds."""

import numpy as np

from csueval.core.arrays import Array
from csueval.metrics.det import midway

FOLDS = 10


def blocks_of_each_kind(genuine: Array, folds: int = FOLDS) -> Array:
    """Fold k is block k of the genuine pairs, with block k of the impostors'."""
    found = np.empty(len(genuine), np.intp)
    for kind in (genuine, ~genuine):
        found[kind] = np.arange(kind.sum()) * folds // max(kind.sum(), 1)
    return found


def implied_folds(genuine: Array, by_kind: bool = True) -> Array | None:
    """Those of a list in LFW's manner: ten, each with equally many pairs of either kind, which
    come fold by fold or, if that may count, `by_kind`."""
    if len(genuine) % (2 * FOLDS) or 2 * np.count_nonzero(genuine) != len(genuine):
        return None
    # Kinds that merely take turns, one or a few at a time, fill every tenth equally too.
    lead, each = np.abs(np.cumsum(np.where(genuine, 1, -1))).max(), len(genuine) // (2 * FOLDS)
    by_fold = not np.ptp(genuine.reshape(FOLDS, -1).sum(axis=1)) and lead >= min(each, 5)
    if by_fold or (by_kind and lead == FOLDS * each):
        return blocks_of_each_kind(genuine)
    return None


def follow_the_scores(folds: Array, distances: Array, genuine: Array) -> bool:
    """As in a list that was sorted by some system's scores, whose tenths are then no folds."""
    for kind in (np.flatnonzero(genuine), np.flatnonzero(~genuine)):
        some = kind[:: max(1, len(kind) // 3000)]
        ranks = np.sort(distances[some]).searchsorted(distances[some])
        if (
            np.ptp(ranks)
            and abs(np.corrcoef(folds[some], ranks)[0, 1]) > 0.2 + 4 / len(some) ** 0.5
        ):
            return True
    return False


def cross_validated(distances: Array, genuine: Array, folds: Array) -> tuple[Array, Array, int]:
    """Which decisions are wrong; each fold's threshold; and the fewest errors at any one threshold.

    A threshold is in the middle of the strictest gap that makes the fewest errors on the other
    folds. No threshold accepts +inf, which is a failure.
    """
    scores, places = np.unique(np.append(-np.inf, distances), return_inverse=True)
    candidates, change = np.count_nonzero(scores < np.inf), np.where(genuine, -1, 1)

    def errors(chosen: Array) -> Array:
        steps = np.bincount(places[1:][chosen], change[chosen], len(scores))
        return np.count_nonzero(genuine[chosen]) + np.cumsum(steps[:candidates])

    def best_threshold(chosen: Array) -> float:
        accepted = scores[errors(chosen).argmin()]
        refused = distances[chosen & (distances > accepted)].min(initial=np.inf)
        return midway(float(accepted), float(refused), distances.dtype)

    thresholds = np.array([best_threshold(folds != k) for k in range(folds.max() + 1)])
    return (distances <= thresholds[folds]) != genuine, thresholds, int(errors(folds >= 0).min())
