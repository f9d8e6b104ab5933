"""Distances between face graphs.

A graph is an array with a column for each jet, the nodes' first. Its rows are the magnitudes, the
phases, then x and y.
"""

from functools import partial

import numpy as np

from csueval.algorithms.ebgm.fitting import ESTIMATORS, match
from csueval.algorithms.ebgm.gabor import polar
from csueval.algorithms.measures import INNER_PRODUCT, Measure
from csueval.core.arrays import Array, spans

_BY_PHASE = {"FGPhase": "none"} | {f"FG{name}": name for name in ESTIMATORS[1:]}
_BY_SHAPE = {
    f"GeoSimLeastSquares{ending}": name
    for ending, name in zip(("", "PS", "PI", "FLS", "NLS"), ESTIMATORS)
}
GRAPH_MEASURES = ("FGMagnitude", *_BY_PHASE, "GeoSimL2", *_BY_SHAPE)
_LANES = 16


def graph_array(jets: Array, points: Array) -> Array:
    """From faces × jets × coefficients, and the jets' places."""
    return np.concatenate([polar(jets), points.transpose(0, 2, 1)], axis=1, dtype=np.float32)


def graph_measure(name: str, waves: Array, nodes: int, jets: int) -> Measure:
    def graphs(features: Array) -> Array:
        return features.reshape(len(features), -1, jets)

    if name == "FGMagnitude":
        magnitudes = INNER_PRODUCT.on(
            lambda rows: graphs(rows)[:, : len(waves)].reshape(len(rows), -1)
        )
        return magnitudes.then(lambda total: -total / jets)
    if name in _BY_PHASE:
        # Jets of magnitude 0 fill up the last vector, and add nothing.
        filling = (0, 0), (0, 0), (0, -jets % _LANES)
        return Measure(
            lambda rows: np.pad(graphs(rows), filling),
            partial(_by_phase, waves, _BY_PHASE[name], jets),
        )
    compare = _apart if name == "GeoSimL2" else partial(_misfit, waves, _BY_SHAPE[name])
    return Measure(
        lambda rows: graphs(rows)[:, :, :nodes].copy(), compare, symmetric=name == "GeoSimL2"
    )


def _by_phase(waves: Array, estimator: str, jets: int, probes: Array, gallery: Array) -> Array:
    # A few probes at a time stay in the cache.
    totals = [
        match(probes[span], gallery, waves, estimator)[:, :, 2].sum(axis=2)
        for span in spans(len(probes), 12)
    ]
    return -np.vstack(totals) / np.float32(jets)


def _places(rows: Array) -> Array:
    return rows[..., 0, :].astype(np.float64) + 1j * rows[..., 1, :]


def _apart(probes: Array, gallery: Array) -> Array:
    return np.abs(_places(probes[:, None, -2:]) - _places(gallery[:, -2:])).sum(axis=2)


def _misfit(waves: Array, estimator: str, probes: Array, gallery: Array) -> Array:
    """What is left once the probe's nodes are turned, scaled and shifted on to the gallery's."""
    first = _places(probes[:, None, -2:])
    second = _places(gallery[:, -2:]) + _places(match(probes, gallery, waves, estimator))
    first, second = (points - points.mean(axis=2, keepdims=True) for points in (first, second))
    turn = (second * first.conj()).sum(axis=2, keepdims=True) / (np.abs(first) ** 2).sum(
        axis=2, keepdims=True
    )
    return np.linalg.norm(second - turn * first, axis=2)
