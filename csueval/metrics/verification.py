"""Error rates, from a list of scores. A score at the threshold is accepted."""

import math

import numpy as np
from numpy.typing import ArrayLike

from csueval.core.arrays import Array
from csueval.core.containers import index_of, plain_array, require_one_order
from csueval.core.errors import InputError, UsageError
from csueval.core.scores import exact_floats
from csueval.metrics.det import DetCurve, bounded, cost_weights, require_target
from csueval.metrics.folds import FOLDS, blocks_of_each_kind, cross_validated
from csueval.metrics.sorted_scores import SortedScores


def equal_error_rate(genuine: ArrayLike, scores: ArrayLike, *, similarity: bool) -> float:
    """The mean of the FMR and the FNMR, at the score where they are closest.

    Parameters
    ----------
    genuine : array of bool
        Whether each comparison is of one subject. 1 and 0, or 1 and -1, serve too.
    scores : array of the same shape
    similarity : bool
        Whether larger scores are more alike.

    Examples
    --------
    >>> csueval.metrics.equal_error_rate([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1], similarity=True)
    0.5
    """
    curve = _curve(genuine, scores, similarity)
    return sum(_rates(curve, curve.equal_threshold())) / 2


def fnmr_at_fmr(genuine: ArrayLike, scores: ArrayLike, fmr: float, *, similarity: bool) -> float:
    """The FNMR at the most lenient score whose FMR is at most `fmr`. Tied scores are never split.

    Parameters
    ----------
    genuine, scores, similarity
        As for `equal_error_rate`.
    fmr : float
        It must amount to at least one impostor.

    Examples
    --------
    >>> csueval.metrics.fnmr_at_fmr([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1], 0.5, similarity=True)
    0.0
    """
    curve = _curve(genuine, scores, similarity)
    require_target(fmr, curve.impostors.count, "FMR", "scores")
    return _rates(curve, curve.threshold_for(fmr))[1]


def tar_at_far(genuine: ArrayLike, scores: ArrayLike, far: float, *, similarity: bool) -> float:
    """The true accept rate at a false accept rate of at most `far`: 1 less `fnmr_at_fmr`.

    Parameters
    ----------
    genuine, scores, similarity
        As for `equal_error_rate`.
    far : float

    Examples
    --------
    >>> csueval.metrics.tar_at_far([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1], 0.5, similarity=True)
    1.0
    """
    return 1 - fnmr_at_fmr(genuine, scores, far, similarity=similarity)


def min_dcf(genuine: ArrayLike, scores: ArrayLike, prior: float, *, similarity: bool) -> float:
    """The least (p FNMR + (1 - p) FMR) / min(p, 1 - p). Tied scores are never split.

    Parameters
    ----------
    genuine, scores, similarity
        As for `equal_error_rate`.
    prior : float
        p, the share of genuine comparisons that the cost assumes.

    Examples
    --------
    >>> csueval.metrics.min_dcf([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1], 0.05, similarity=True)
    0.5
    """
    curve, (fnmr_weight, fmr_weight) = _curve(genuine, scores, similarity), cost_weights(prior)
    fmr, fnmr = _rates(curve, curve.cheapest_threshold(prior))
    return fnmr_weight * fnmr + fmr_weight * fmr


def fold_accuracies(
    genuine: ArrayLike, scores: ArrayLike, folds: ArrayLike | None = None, *, similarity: bool
) -> Array:
    """Each fold's accuracy, at the strictest of the scores that are best on the other folds.

    Parameters
    ----------
    genuine, scores, similarity
        As for `equal_error_rate`.
    folds : array of the same shape, optional
        Each pair's fold. By default there are ten: fold k is block k of each kind of pair.

    Examples
    --------
    >>> genuine, scores = [1, 0, 1, 0], [0.9, 0.1, 0.7, 0.6]
    >>> csueval.metrics.fold_accuracies(genuine, scores, [1, 1, 2, 2], similarity=True)
    array([1. , 0.5])
    """
    same, distances = _checked(genuine, scores, similarity)
    require_one_order(folds=index_of(folds), scores=index_of(scores))
    given = blocks_of_each_kind(same) if folds is None else plain_array(folds, "folds").ravel()
    labels, numbers = np.unique(given, return_inverse=True)
    if len(numbers) != len(same) or len(labels) < (FOLDS if folds is None else 2):
        raise InputError("each score needs a fold, of two or more; by default, of ten.")
    wrong = cross_validated(distances, same, numbers)[0]
    return 1 - np.bincount(numbers, wrong) / np.bincount(numbers)


def error_rates(
    genuine: ArrayLike, scores: ArrayLike, threshold: float, *, similarity: bool
) -> tuple[float, float]:
    """The FMR and the FNMR at a threshold. A score at the threshold is accepted.

    Parameters
    ----------
    genuine, scores, similarity
        As for `equal_error_rate`.
    threshold : float
        On the scale of the scores.

    Examples
    --------
    >>> csueval.metrics.error_rates([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1], 0.4, similarity=True)
    (0.5, 0.0)
    """
    if not math.isfinite(threshold):
        raise UsageError("the threshold must be a finite number.")
    return _rates(_curve(genuine, scores, similarity), -threshold if similarity else threshold)


def det_curve(
    genuine: ArrayLike, scores: ArrayLike, *, similarity: bool
) -> tuple[Array, Array, Array]:
    """The FMRs, the FNMRs and the thresholds, at each genuine score from the strictest on.

    Parameters
    ----------
    genuine, scores, similarity
        As for `equal_error_rate`.

    Examples
    --------
    >>> csueval.metrics.det_curve([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1], similarity=True)
    (array([0. , 0.5]), array([0.5, 0. ]), array([0.9, 0.4]))
    """
    thresholds, fmr, fnmr = _curve(genuine, scores, similarity).points()
    return fmr, fnmr, -thresholds if similarity else thresholds


def roc_auc(genuine: ArrayLike, scores: ArrayLike, *, similarity: bool) -> float:
    """The chance that a genuine score beats an impostor's. A tie counts half.

    Parameters
    ----------
    genuine, scores, similarity
        As for `equal_error_rate`.

    Examples
    --------
    >>> csueval.metrics.roc_auc([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1], similarity=True)
    0.75
    """
    return _curve(genuine, scores, similarity).area()


def _checked(genuine: ArrayLike, scores: ArrayLike, similarity: bool) -> tuple[Array, Array]:
    """Which comparisons are genuine, and their distances."""
    for axis in (0, 1):
        require_one_order(genuine=index_of(genuine, axis), scores=index_of(scores, axis))
    labels, values = plain_array(genuine, "genuine"), exact_floats(scores, "scores")
    kinds = set(labels.ravel().tolist() if labels.dtype == object else np.unique(labels).tolist())
    if labels.shape != values.shape or kinds not in ({0, 1}, {-1, 1}):
        raise InputError("genuine needs a True or False for each score, and some of each.")
    if np.isnan(values).any():
        raise InputError("scores holds NaN. Leave those out, or give them the worst score.")
    return np.ravel(labels == 1), np.ravel(bounded(-values if similarity else values))


def _curve(genuine: ArrayLike, scores: ArrayLike, similarity: bool) -> DetCurve:
    same, distances = _checked(genuine, scores, similarity)
    return DetCurve(distances[same], SortedScores.of(distances[~same]))


def _rates(curve: DetCurve, threshold: float) -> tuple[float, float]:
    accepted, rejected = curve.errors(threshold)
    return accepted / curve.impostors.count, rejected / curve.genuine.count
