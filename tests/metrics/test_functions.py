import numpy as np
import pytest
from sklearn.metrics import det_curve, roc_auc_score, top_k_accuracy_score

import csueval
from csueval import metrics
from tests import madeup

NAMES, SUBJECTS, DISTANCES = madeup.scores(12, [2, 3, 5] * 4)
OTHERS = ~np.eye(len(NAMES), dtype=bool)
GENUINE, SCORES = np.equal.outer(SUBJECTS, SUBJECTS)[OTHERS], DISTANCES.round(1)[OTHERS]
OF_LISTS = {
    "eer": metrics.equal_error_rate,
    "auc": metrics.roc_auc,
    "fnmr": lambda *given, **direction: metrics.fnmr_at_fmr(*given, 0.1, **direction),
    "tar": lambda *given, **direction: metrics.tar_at_far(*given, 0.1, **direction),
    "cost": lambda *given, **direction: metrics.min_dcf(*given, 0.1, **direction),
    "curve": lambda *given, **direction: np.ravel(metrics.det_curve(*given, **direction)[:2]),
}


@pytest.mark.parametrize("name", OF_LISTS)
def test_what_no_measure_depends_on(name):
    measure, order = OF_LISTS[name], np.random.default_rng(0).permutation(len(SCORES))
    plain = measure(GENUINE, SCORES, similarity=False)
    assert measure(GENUINE[order], SCORES[order], similarity=False) == pytest.approx(plain)
    assert measure(2 * GENUINE - 1, np.exp(-SCORES), similarity=True) == pytest.approx(plain)
    assert measure(np.tile(GENUINE, 2), np.tile(SCORES, 2), similarity=False) == pytest.approx(
        plain
    )
    for genuine, scores in (
        (GENUINE[1:], SCORES),
        (GENUINE * 2, SCORES),
        (GENUINE, SCORES * np.nan),
    ):
        with pytest.raises(csueval.InputError):
            measure(genuine, scores, similarity=False)


def test_against_scikit_learn():
    assert metrics.roc_auc(GENUINE, -SCORES, similarity=True) == pytest.approx(
        roc_auc_score(GENUINE, -SCORES)
    )
    for fmr, fnmr, threshold in list(zip(*det_curve(GENUINE, -SCORES)))[:-1]:
        assert metrics.error_rates(GENUINE, SCORES, -threshold, similarity=False) == pytest.approx(
            (fmr, fnmr)
        )
    scores, people = np.random.default_rng(0).random((50, 8)), np.arange(50) % 8
    theirs = [top_k_accuracy_score(people, scores, k=k) for k in range(1, 8)]
    assert metrics.match_curve(scores, people, range(8), similarity=True) == pytest.approx(
        [*theirs, 1]
    )


def test_the_functions_and_the_tools_agree():
    order = np.random.default_rng(0).permutation(len(NAMES))
    distances, subjects = DISTANCES.round(1)[np.ix_(order, order)], np.array(SUBJECTS)[order]
    matrix = csueval.from_distances(distances, NAMES, subjects=subjects)
    (ranked,) = csueval.rank(matrix, per_probe=True).to_dict()["results"]
    assert metrics.probe_ranks(distances, subjects, similarity=False).tolist() == list(
        ranked["ranks"].values()
    )
    (verified,) = csueval.verify(matrix, fmrs=[0.1]).to_dict()["results"]
    assert OF_LISTS["eer"](GENUINE, SCORES, similarity=False) == verified["eer"]
    assert (
        OF_LISTS["fnmr"](GENUINE, SCORES, similarity=False)
        == verified["operating_points"][0]["fnmr"]
    )


def test_a_probe_without_a_mate_is_refused():
    with pytest.raises(csueval.InputError, match="no mate for c"):
        metrics.probe_ranks(np.eye(3), ["a", "a", "c"], similarity=False)
