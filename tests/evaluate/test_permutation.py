import numpy as np
import pytest

from csueval.core.errors import InputError
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.core.workers import Workers
from csueval.evaluate.permute import Pairs, permutation
from tests import madeup
from tests.evaluate.twins import closed_form_scores, plain_rank

NAMES, SUBJECTS, DISTANCES = madeup.scores(27, [2, 3, 4] * 9)
DISTANCES = DISTANCES.round(1)
IMAGES, MATRIX = ImageList(NAMES, SUBJECTS), Matrix.from_array(DISTANCES, NAMES, NAMES)


def test_each_trial_against_a_plain_count():
    pairs = Pairs(IMAGES)
    index = np.array([NAMES.index(name) for name in pairs.images.names])
    counts = []
    for drawn in pairs.draw(80, np.random.default_rng([7, 0])):
        probes, gallery = index[pairs.probes[drawn]], index[pairs.mates[drawn]]
        people = [SUBJECTS[image] for image in gallery]
        assert people == [SUBJECTS[image] for image in probes] and not set(probes) & set(gallery)
        found = [
            plain_rank(DISTANCES[p, gallery], p, SUBJECTS[p], gallery, people)[0] for p in probes
        ]
        counts.append([sum(rank <= r for rank in found) for r in range(1, 28)])
    (result,) = permutation({"a": MATRIX}, IMAGES, trials=80, seed=7, rank=3).results
    np.testing.assert_array_equal(result.hits, np.array(counts)[:, 2])
    np.testing.assert_allclose(result.mean * 27, np.mean(counts, axis=0))
    np.testing.assert_allclose(
        [result.lower * 27, result.upper * 27], np.sort(counts, axis=0)[[1, -2]]
    )


def test_sampling_is_balanced_and_favours_no_pattern():
    pairs = Pairs(ImageList(*madeup.scores(14, 3)[:2]))
    patterns = pairs.draw(3000, np.random.default_rng(0)) % 6
    assert min(np.bincount(trial, minlength=6).min() for trial in patterns) == 2
    np.testing.assert_allclose(np.bincount(patterns.ravel()) / patterns.size, 1 / 6, atol=0.003)


@pytest.mark.parametrize("rank", [1, 4])
def test_the_mean_against_the_closed_form(rank):
    (result,) = permutation({"a": MATRIX}, IMAGES).results
    assert result.mean[rank - 1] == pytest.approx(
        closed_form_scores(DISTANCES, SUBJECTS, rank).mean(), abs=0.004
    )


def test_algorithms_share_trials_and_neither_order_nor_threads_matter():
    backwards = Matrix.from_array(DISTANCES[::-1, ::-1], NAMES[::-1], NAMES[::-1])
    one = permutation({"a": MATRIX, "b": backwards}, IMAGES, trials=600, workers=Workers(1))
    other = permutation(
        {"a": MATRIX}, ImageList(NAMES[::-1], SUBJECTS[::-1]), trials=600, workers=Workers(3)
    )
    assert one.shares("a", "b") == (0, 1, 0) and one.comparisons[0].p_value == 1
    np.testing.assert_array_equal(one.results[0].hits, other.results[0].hits)
    assert (
        permutation({"a": MATRIX}, IMAGES, trials=600, seed=1).results[0].hits
        != one.results[0].hits
    ).any()


def test_refusals():
    with pytest.raises(InputError, match="1 subject with one image: 00000x1"):
        permutation({"a": MATRIX}, ImageList(NAMES[1:], SUBJECTS[1:]))
    for distances, cause in (
        (-DISTANCES, "worse than chance"),
        (np.where(DISTANCES < -3, np.nan, DISTANCES), "lacks"),
    ):
        with pytest.raises(InputError, match=cause):
            permutation({"a": Matrix.from_array(distances, NAMES, NAMES)}, IMAGES)
