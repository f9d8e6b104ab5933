import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import csueval
from csueval.core.samples import ImageList
from csueval.evaluate.identification.crossval import draw_folds
from tests import madeup

NAMES, SUBJECTS, DISTANCES = madeup.scores(9, [1, 2, 3, 4, 5, 6, 7, 8, 9])
ORDER = np.argsort(NAMES)
NAMES, SUBJECTS, DISTANCES = np.array(NAMES)[ORDER], np.array(SUBJECTS)[ORDER], DISTANCES + 10


def validate(distances=DISTANCES, **options):
    matrix = csueval.from_distances(distances, NAMES)
    return csueval.crossval(matrix, ImageList(NAMES[::-1], SUBJECTS[::-1]), **options).to_dict()


@pytest.mark.parametrize("k", [1, 2, 3, 8])
def test_against_scikit_learn(k):
    # Halving bonuses, too small to outweigh a vote, give a tied vote to the nearest neighbour.
    classifier = KNeighborsClassifier(
        k, metric="precomputed", weights=lambda d: 1 + 0 * d + 0.4 * 0.5 ** np.arange(k)
    )
    rates = [
        np.mean(
            cross_val_predict(classifier, DISTANCES, SUBJECTS, cv=PredefinedSplit(folds))
            == SUBJECTS
        )
        for folds in draw_folds(45, 4, 5, seed=3)
    ]
    (result,) = validate(folds=4, runs=5, k=k, seed=3)["results"]
    assert result["rates"] == rates
    assert (result["mean"], result["std"]) == pytest.approx((np.mean(rates), np.std(rates, ddof=1)))


def test_ties_and_images_without_a_mate_are_misses():
    assert validate(np.ones((45, 45)))["results"][0]["mean"] == 0
    perfect = validate(1.0 * (SUBJECTS[:, None] != SUBJECTS), folds=3)
    assert perfect["unmated"] > 1
    assert perfect["results"][0]["mean"] == pytest.approx(1 - perfect["unmated"] / 45)
