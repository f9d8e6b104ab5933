import numpy as np
import pytest

import csueval
from csueval.core.errors import InputError
from csueval.core.options import Options
from csueval.core.samples import ImageList
from csueval.core.workers import Workers
from csueval.evaluate.identification.permute import run_trials
from csueval.evaluate.identification.trials import MatePairs
from tests import madeup
from tests.evaluate.twins import closed_form_scores, plain_rank

NAMES, SUBJECTS, DISTANCES = madeup.scores(27, [2, 3, 4] * 9)
DISTANCES = DISTANCES.round(1)
IMAGES, MATRIX = ImageList(NAMES, SUBJECTS), csueval.from_distances(DISTANCES, NAMES)


def permuted(matrix=MATRIX, images=IMAGES, trials=10_000, seed=0, rank=1, **options):
    return run_trials(
        {"a": matrix}, images, Options(trials=trials, seed=seed, rank=rank), **options
    )["a"]


# With 40 images of a subject, most pairs are never drawn, and only the others are marked.
@pytest.mark.parametrize("sizes", [[2, 3, 4] * 9, [40, 3, 30, 2, 5]])
def test_each_trial_against_a_plain_count(sizes):
    names, subjects, distances = madeup.scores(len(sizes), sizes)
    distances, pairs, counts = distances.round(1), MatePairs(ImageList(names, subjects)), []
    index = np.array([names.index(name) for name in pairs.images.names])
    for drawn in pairs.draw(80, np.random.default_rng([7, 0])):
        probes, gallery = index[list(pairs.images_of(drawn))]
        people = [subjects[image] for image in gallery]
        assert people == [subjects[image] for image in probes] and not set(probes) & set(gallery)
        found = [
            plain_rank(distances[p, gallery], p, subjects[p], gallery, people)[0] for p in probes
        ]
        counts.append([sum(rank <= r + 1 for rank in found) for r in range(len(sizes))])
    result = permuted(csueval.from_distances(distances, names), pairs.images, 80, 7, rank=3)
    np.testing.assert_array_equal(result.hits, np.array(counts)[:, 2])
    lower, mean, upper = np.multiply(result.curves(), len(sizes))
    np.testing.assert_allclose(mean, np.mean(counts, axis=0))
    np.testing.assert_allclose([lower, upper], np.sort(counts, axis=0)[[1, -2]])


def test_sampling_is_balanced_and_favours_no_pattern():
    pairs = MatePairs(ImageList(*madeup.scores(14, 3)[:2]))
    patterns = pairs.draw(3000, np.random.default_rng(0)) % 6
    assert min(np.bincount(trial, minlength=6).min() for trial in patterns) == 2
    np.testing.assert_allclose(np.bincount(patterns.ravel()) / patterns.size, 1 / 6, atol=0.003)


@pytest.mark.parametrize("rank", [1, 4])
def test_the_mean_against_the_closed_form(rank):
    exact = closed_form_scores(DISTANCES, SUBJECTS, rank).mean()
    assert permuted().curves()[1][rank - 1] == pytest.approx(exact, abs=0.004)


@pytest.mark.parametrize("rank", [1, 2, 5])
def test_the_closed_form_its_pulls_and_its_ties_against_leaving_each_person_out(rank):
    names, subjects, distances = madeup.scores(9, [2, 3, 9] * 3, gap=1)
    distances, subjects = distances.round(1), np.array(subjects)
    result = permuted(
        csueval.from_distances(distances, names), ImageList(names, subjects), 1, rank=rank
    )
    chances, gains = closed_form_scores(distances, subjects, rank), []
    for person in range(9):
        kept = subjects != f"{person:05}"
        without = closed_form_scores(distances[np.ix_(kept, kept)], subjects[kept], rank)
        gains.append(without.sum() - np.delete(chances, person).sum())
    influence = (chances - chances.mean()) / (8 / 9) ** 0.5 - (gains - np.mean(gains))
    assert result.estimate.value == pytest.approx(chances.mean())
    np.testing.assert_allclose(result.estimate.influence, influence / 9, atol=1e-12)
    mates = np.argwhere(np.equal.outer(subjects, subjects) & ~np.eye(len(names), dtype=bool))
    tied = sum(distances[i, j] in distances[i, subjects != subjects[i]] for i, j in mates)
    assert (result.caveats[0].count, result.caveats[0].of) == (tied, len(mates))


def test_algorithms_share_trials_and_neither_order_nor_threads_matter():
    backwards = csueval.from_distances(DISTANCES[::-1, ::-1], NAMES[::-1])
    (pair,) = csueval.permute([MATRIX, backwards], IMAGES, trials=600).to_dict()[
        "permutation_comparisons"
    ]
    assert (pair["p_equal"], pair["p_value"], pair["difference"]) == (1, 1, 0)
    one = permuted(trials=600, workers=Workers(1))
    other = permuted(backwards, ImageList(NAMES[::-1], SUBJECTS[::-1]), 600, workers=Workers(3))
    np.testing.assert_array_equal(one.hits, other.hits)
    np.testing.assert_array_equal(one.estimate.influence, other.estimate.influence)
    assert (permuted(trials=600, seed=1).hits != one.hits).any()


def test_refusals():
    with pytest.raises(InputError, match="1 subject with one image: 00000x1"):
        permuted(images=ImageList(NAMES[1:], SUBJECTS[1:]))
    for distances, cause in (
        (-DISTANCES, "worse than chance"),
        (np.where(DISTANCES < -3, np.nan, DISTANCES), "lacks"),
    ):
        with pytest.raises(InputError, match=cause):
            permuted(csueval.from_distances(distances, NAMES))
