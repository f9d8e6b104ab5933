import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp

from csueval.algorithms import measures, weight_learning
from csueval.algorithms.lbp import LBP
from csueval.core.workers import Workers
from csueval.formats.images.files import read_image
from csueval.formats.scores.files import load_scores

SUBJECTS = np.arange(24) // 3


@pytest.mark.parametrize(
    ("measure", "slow"),
    [
        ("ChiSquare", lambda f, g, w: (w * (f - g) ** 2 / (f + g)).sum()),
        ("L1", lambda f, g, w: (w * abs(f - g)).sum()),
        ("L2", lambda f, g, w: (w * (f - g) ** 2).sum() ** 0.5),
        (
            "Cosine",
            lambda f, g, w: 1 - (w * f * g).sum() / ((w * f * f).sum() * (w * g * g).sum()) ** 0.5,
        ),
        (
            "Intersection",
            lambda f, g, w: 1 - 2 * (w * np.minimum(f, g)).sum() / (w * (f + g)).sum(),
        ),
    ],
)
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_weights_multiply_each_regions_terms(measure, slow, scale):
    f, g = np.random.default_rng(0).integers(1, 30, (2, 1, 40)).astype(np.float32)
    weights = np.array([[3, 0], [0.5, 1]]) * scale
    comparison = (
        LBP(measure=measure, grid="2x2", weights="file").knowing({"weights": weights}).comparison()
    )
    assert comparison.between(f, g)[0, 0] == pytest.approx(
        slow(f, g, np.repeat(weights, 10)), rel=1e-5
    )


def test_the_loss_and_its_gradient_against_a_plain_loop():
    rng = np.random.default_rng(0)
    table, weights, same = rng.random((4, 24, 24)), rng.random(4), SUBJECTS[:, None] == SUBJECTS

    def slow(w):
        d = np.tensordot(w, table, 1)
        return np.mean(
            [
                np.log1p(np.exp(d[a, b] + logsumexp(-d[a, ~same[a]])))
                for a, b in np.argwhere(same)
                if a != b
            ]
        )

    loss, slope = weight_learning.margin_loss(weights, table, same)
    assert loss == pytest.approx(slow(weights))
    np.testing.assert_allclose(slope, approx_fprime(weights, slow), atol=1e-6)


def test_the_region_that_carries_identity_gets_the_weight():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(24, 5, 8))
    features[:, 2] = rng.normal(size=(8, 8))[SUBJECTS] + 0.5 * features[:, 2]
    weights = weight_learning.learn_weights(features, SUBJECTS, measures.CITY_BLOCK, Workers())
    assert weights.min() >= 0 and weights[2] > 3 * np.delete(weights, 2).max()


@pytest.mark.parametrize("algorithm", ["lbp -pweights=learned", "lda", "bayesian"])
def test_learning_who_is_who_needs_mates(run, study, here, algorithm):
    listed = ["--images", study / "faces", "--list", study / "lists/gallery.srt"]
    assert "two images" in run.refused("train", *algorithm.split(), *listed, "-o", "m.h5")


def test_large_training_sets_are_sampled_with_their_mates():
    subjects = np.repeat(np.arange(30_200), [1] * 30_000 + [2] * 200)
    chosen = weight_learning.affordable_images(subjects, 49, np.random.default_rng(0))
    assert 4 * 49 * len(chosen) ** 2 <= 256 << 20
    assert (subjects[chosen] >= 30_000).sum() == 400


def test_a_weight_file_travels_in_the_model_and_is_drawn(run, study, here):
    (here / "w.csv").write_text("2,2,2\n2,2,2\n")
    faces = ["--images", study / "faces"]
    assert "grid=3x2" in run.refused("train", "lbp", *faces, "-pweights=w.csv", "-o", "m.h5")
    run("train", "lbp", *faces, "-pweights=w.csv", "-pgrid=3x2", "-o", "m.h5", "--draw", "map.png")
    (here / "w.csv").unlink()
    run("distances", "m.h5", *faces, "-o", "double.h5")
    run("distances", "lbp", *faces, "-pgrid=3x2", "-o", "plain.h5")
    np.testing.assert_array_equal(
        load_scores("double.h5").to_array(), 2 * load_scores("plain.h5").to_array()
    )
    assert read_image(here / "map.png").std() > 20
