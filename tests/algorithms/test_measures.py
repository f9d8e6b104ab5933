import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel

from csueval.algorithms import blocks, measures
from csueval.algorithms.regional import REGIONAL_MEASURES
from csueval.core.workers import Workers

ORACLES = {
    "Euclidean": cdist,
    "CityBlock": lambda a, b: cdist(a, b, "cityblock"),
    "Cosine": lambda a, b: cdist(a, b, "cosine"),
    "Correlation": lambda a, b: cdist(a, b, "correlation"),
    "ChiSquare": lambda a, b: -additive_chi2_kernel(a, b),
    "Intersection": lambda a, b: cdist(
        a, b, lambda f, g: 1 - 2 * np.minimum(f, g).sum() / (f + g).sum()
    ),
}


def counts(rows, length, seed=0):
    rng = np.random.default_rng(seed)
    return (
        rng.poisson(rng.exponential(3, length) ** 2 + 0.2, (rows, length)) + np.eye(1, length) * 50
    )


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize("shape", [(1, 1, 3), (7, 5, 64), (10, 75, 2891)])
def test_against_scipy_and_scikit_learn(name, shape):
    probes, gallery = np.split(counts(shape[0] + shape[1], shape[2]), [shape[0]])
    slow = ORACLES[name](probes, gallery)
    np.testing.assert_allclose(
        measures.GENERAL_MEASURES[name].between(probes, gallery), slow, 1e-10, 1e-14
    )
    if name in REGIONAL_MEASURES:
        single = REGIONAL_MEASURES[name][0].between(probes.astype("f4"), gallery.astype("f4"))
        np.testing.assert_allclose(single, slow, 1e-5, 1e-14)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_single_precision_chi_square_over_its_range(scale):
    rows = counts(20, 500) * scale
    fast = measures.CHI_SQUARE.between(rows.astype("f4"), rows.astype("f4"))
    np.testing.assert_allclose(fast, ORACLES["ChiSquare"](rows, rows), 1e-5)


def test_euclidean_does_not_cancel_for_near_neighbours():
    rows = 1e4 + np.random.default_rng(0).normal(0, 1e-4, (5, 50))
    np.testing.assert_allclose(measures.EUCLIDEAN.between(rows, rows), cdist(rows, rows), 1e-12)


@pytest.mark.parametrize(
    "measure", [measures.CHI_SQUARE, measures.CITY_BLOCK, measures.EUCLIDEAN, measures.COSINE]
)
@pytest.mark.parametrize("mirrored_bytes", [0, 8 * blocks.TILE**2, 1 << 30])
def test_a_distance_is_the_same_to_the_bit_wherever_it_is_computed(
    measure, mirrored_bytes, monkeypatch
):
    monkeypatch.setattr(blocks, "_MIRRORED_BYTES", mirrored_bytes)
    rows = (counts(601, 333) * 0.37).astype("f4")
    order = np.random.default_rng(0).permutation(len(rows))

    def matrix(features, jobs):
        source = blocks.FeatureSource(features.__getitem__, len(features))
        comparer = blocks.Comparer(measure, source, source, Workers(jobs))
        return np.vstack(list(comparer.stream(np.arange(len(features)))))

    whole = matrix(rows, 1)
    np.testing.assert_array_equal(whole, whole.T)
    np.testing.assert_array_equal(matrix(rows[order], 3), whole[np.ix_(order, order)])
    assert not whole.diagonal().any()
