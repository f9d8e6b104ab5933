"""Finding a face's landmarks, by matching its jets with those of model faces."""

import numpy as np

from csueval.algorithms.ebgm.gabor import Bank, polar
from csueval.core.arrays import Array

ESTIMATORS = (
    "none",
    "PredictiveStep",
    "PredictiveIter",
    "FixedLocalSearch",
    "NarrowingLocalSearch",
    "GridSample",
)
_PLACED_FROM_THE_MEAN = 6


def match(first: Array, second: Array, waves: Array, estimator: str) -> Array:
    """See `csueval.kernels.jets.match_all`."""
    from csueval.kernels.jets import match_all

    return match_all(first, second, waves.astype(np.float32), ESTIMATORS.index(estimator))


def fit_landmarks(bank: Bank, padded: Array, bunch: Array, means: Array, estimator: str) -> Array:
    """Landmarks, faces × nodes × 2. `bunch` has the models' jets, as models × nodes × coefficients.

    Each node starts where its placed neighbours expect it, and moves as the most similar model
    says.
    """
    faces = np.arange(len(padded))
    points = np.tile(means, (len(faces), 1, 1))
    for node in range(len(means) if estimator != "none" else 0):
        if node >= _PLACED_FROM_THE_MEAN:
            apart = np.linalg.norm(means[:node] - means[node], axis=1)
            trust = np.exp(apart.min() - apart)[:, None]
            points[:, node] += ((points[:, :node] - means[:node]) * trust).sum(axis=1) / trust.sum()
        here = polar(bank.jets(padded, points[:, node, None]))
        found = match(
            polar(bunch[None, :, node]), np.repeat(here, len(bunch), axis=2), bank.waves, estimator
        )[0]
        points[:, node] += found[faces, :2, found[:, 2].argmax(axis=1)]
    return points


def align_models(bank: Bank, padded: Array, start: Array, rounds: int) -> Array:
    """Landmarks for model faces that nobody has marked.

    All begin at the template `start`. In each round every landmark moves to where it looks most
    like that landmark's mean jet, and the mean position is held in place. So a landmark comes to
    lie on the same feature in every model, which the rigid template does not.
    """
    points = np.tile(start, (len(padded), 1, 1))
    for _ in range(rounds):
        jets = bank.jets(padded, points)
        lengths = np.maximum(np.linalg.norm(jets, axis=2, keepdims=True), 1e-30)
        typical = polar((jets / lengths).mean(axis=0, keepdims=True))
        found = match(typical, polar(jets), bank.waves, "NarrowingLocalSearch")[0]
        points += found[:, :2].transpose(0, 2, 1)
        points += start - points.mean(axis=0)
    return points
