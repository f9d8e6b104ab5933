"""Learning how much each region should count."""

import logging

import numpy as np

from csueval.algorithms.measures import Measure
from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.workers import Workers

log = logging.getLogger(__name__)

PULL = 0.03  # towards equal weights
_TABLE_BYTES = 256 << 20
_IMAGES_A_SUBJECT = 10


def affordable_images(subjects: Array, regions: int, rng: np.random.Generator) -> Array:
    """All the training images or, if their table of distances would be too large, a sample.

    Subjects with mates come first, and none fills the sample alone.
    """
    room = max(4, int((_TABLE_BYTES / (4 * regions)) ** 0.5))
    if len(subjects) <= room:
        return np.arange(len(subjects))
    groups = [
        rng.permutation(np.flatnonzero(subjects == s)) for s in rng.permutation(subjects.max() + 1)
    ]
    groups.sort(key=lambda group: len(group) < 2)
    each = min(room // 2, max(_IMAGES_A_SUBJECT, room // len(groups)))
    chosen = np.concatenate([group[:each] for group in groups])[:room]
    log.info("Learning the weights on %d of the %d training images.", len(chosen), len(subjects))
    return np.sort(chosen)


def learn_weights(features: Array, subjects: Array, measure: Measure, workers: Workers) -> Array:
    """Weights of mean 1 for features of shape images × regions × length.

    The distance is w·d, with d the regions' distances. For each ordered pair of mates, the margin
    m is their distance less the soft minimum of the first one's distances to other subjects. We
    minimise the mean of log(1 + e^m), plus a pull towards equal weights, over w ≥ 0. That is
    convex.
    """
    from scipy.optimize import minimize, minimize_scalar

    same = subjects[:, None] == subjects
    regions = features.shape[1]
    table = np.empty((regions, *same.shape), np.float32)
    tables = workers.map(lambda r: measure.between(features[:, r], features[:, r]), range(regions))
    for region, distances in enumerate(tables):
        table[region] = distances
    table /= table.sum(axis=0).std(where=~same) or 1

    equal = np.ones(regions)
    scale = minimize_scalar(lambda s: margin_loss(s * equal, table, same)[0], bounds=(0.1, 30)).x

    def objective(weights: Array) -> tuple[float, Array]:
        loss, slope = margin_loss(scale * weights, table, same)
        gaps = weights - 1
        return loss + PULL * np.mean(gaps**2), scale * slope + 2 * PULL * gaps / regions

    weights = minimize(
        objective, equal, jac=True, method="L-BFGS-B", bounds=[(0, None)] * regions
    ).x
    if not weights.any():
        raise InputError(
            "no region tells the training subjects apart. Check who is who in the list."
        )
    return weights / weights.mean()


def margin_loss(weights: Array, table: Array, same: Array) -> tuple[float, Array]:
    """The mean of log(1 + e^m), and its gradient. `table` is regions × images × images."""
    from scipy.special import expit

    flat = table.reshape(len(table), -1)
    distances = (weights.astype(table.dtype) @ flat).reshape(same.shape).astype(np.float64)
    others = np.where(same, np.inf, distances)
    nearest = others.min(axis=1, keepdims=True)
    shares = np.exp(nearest - others)
    totals = shares.sum(axis=1, keepdims=True)
    probes, mates = np.nonzero(same & ~np.eye(len(same), dtype=bool))
    margins = distances[probes, mates] - (nearest - np.log(totals))[probes, 0]

    pressure = expit(margins) / len(margins)
    influence = shares * (-np.bincount(probes, pressure, len(same))[:, None] / totals)
    influence[probes, mates] = pressure
    influence[np.abs(influence) < 1e-20] = 0  # would be denormal in float32, which is slow
    slope = flat @ influence.ravel().astype(table.dtype)
    return float(np.logaddexp(0, margins).mean()), slope.astype(np.float64)
