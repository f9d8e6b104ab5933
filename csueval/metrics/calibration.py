"""Natural log-likelihood ratios: their cost, and the maps that give them.

Brümmer and du Preez, Computer Speech and Language 20, 2006. Genuine and impostor pairs weigh a half
each, so that no prior enters.
"""

import math
import warnings

import numpy as np

from csueval.core.arrays import Array
from csueval.metrics.det import DetCurve


def cost_in_bits(ratios: Array, genuine: bool) -> Array:
    """Of each pair. The mean of both kinds' means is the Cllr."""
    return np.logaddexp(0, -ratios if genuine else ratios) / math.log(2)


def logistic(scores: Array, genuine: Array, repeats: Array) -> tuple[Array, float]:
    """The weights of the columns of `scores`, and the offset, with the least Cllr.

    Each row stands for so many `repeats`. If the two kinds do not overlap, the weights would be
    infinite, and Platt's targets (1999) keep them finite.
    """
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    totals = np.where(genuine, repeats[genuine].sum(), repeats[~genuine].sum())
    mean, spread = scores.mean(axis=0), scores.std(axis=0)
    spread[spread == 0] = 1
    design = np.column_stack([(scores - mean) / spread, np.ones(len(scores))])
    for targets in (genuine * 1.0, np.where(genuine, totals + 1, 1) / (totals + 2)):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Separation is looked for below.
            model = GLM(targets, design, Binomial(), var_weights=repeats / totals)
            fitted = model.fit(maxiter=50, tol=1e-9, tol_criterion="params").params
        ratios = design @ fitted
        if ratios[genuine].min() < ratios[~genuine].max():
            break
    weights = fitted[:-1] / spread
    return weights, float(fitted[-1] - weights @ mean)


def best_steps(curve: DetCurve, last: float) -> tuple[Array, Array, Array]:
    """The monotone map with the least Cllr, by pooling adjacent violators. Ties stay together.

    For each pool of the distances up to the `last`: its largest, and its shares of the genuine and
    of the impostor pairs, whose ratio is its likelihood ratio.
    """
    from scipy.optimize import isotonic_regression

    kinds = curve.genuine, curve.impostors
    ends = np.unique(np.append(np.minimum(curve.genuine.values, last), last))
    ends = ends.astype(curve.genuine.dtype)
    genuine, impostors = (np.diff(each.counts(ends)[1], prepend=0) / each.count for each in kinds)
    ends, genuine, impostors = (a[genuine + impostors > 0] for a in (ends, genuine, impostors))
    both = genuine + impostors
    starts = isotonic_regression(genuine / both, weights=both, increasing=False).blocks
    genuine, impostors = (np.add.reduceat(each, starts[:-1]) for each in (genuine, impostors))
    return ends[starts[1:] - 1], genuine, impostors
