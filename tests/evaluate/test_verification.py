import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

import csueval
from csueval.core import scores as matrix_module
from csueval.metrics import sorted_runs as sorted_scores
from tests import madeup


@pytest.mark.parametrize("seed", range(8))
def test_against_scikit_learn_also_when_scores_spill_to_disk(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(sorted_scores, "_RUN_BYTES", 2000)
        monkeypatch.setattr(matrix_module, "_BLOCK_ENTRIES", 300)
    names, subjects, distances = madeup.scores(15, 4, seed)
    distances = distances.round(1 + seed % 3).astype("f4" if seed < 4 else "f8")
    matrix = csueval.from_distances(distances, names, subjects=subjects)
    (ours,) = csueval.verify(matrix, fmrs=[0.2, 0.01]).results

    others = ~np.eye(60, dtype=bool)
    genuine = np.equal.outer(subjects, subjects)[others]
    fmr, found, thresholds = roc_curve(genuine, -distances[others], drop_intermediate=False)
    closest = abs(fmr - (1 - found)).argmin()
    assert ours.auc == pytest.approx(roc_auc_score(genuine, -distances[others]))
    assert ours.eer == pytest.approx((fmr[closest] + 1 - found[closest]) / 2)
    for point in ours.points:
        last = np.flatnonzero(fmr <= point.target + 1e-12)[-1]
        assert (point.threshold, point.accepted.rate, point.rejected.rate) == pytest.approx(
            (-thresholds[last], fmr[last], 1 - found[last])
        )
        assert point.rejected.interval[0] < point.rejected.rate < point.rejected.interval[1]


def test_open_set_worked_by_hand():
    similarities = [[0.9, 0.1], [0.7, 0.8], [0.2, 0.4], [0.6, 0.3], [0.1, 0.2]]
    probes, gallery = ["a1", "a2", "b1", "x1", "y1"], ["a0", "b0"]
    matrix = csueval.from_similarities(
        similarities, probes, gallery, subjects={n: n[0] for n in probes + gallery}
    )
    at_target, at_threshold = csueval.verify(matrix, fpirs=[0.5], threshold=0.5).results[0].open_set
    assert (at_target.threshold, at_target.accepted.count, at_target.rejected.count) == (0.4, 1, 1)
    assert (at_threshold.accepted.rate, at_threshold.rejected.rate) == (1 / 2, 2 / 3)
    assert csueval.verify(matrix, threshold=0.5, rank=2).results[0].open_set[0].rejected.count == 1
    with pytest.raises(csueval.InputError, match="less than one of the 2 cases"):
        csueval.verify(matrix, fpirs=[0.1])


def test_a_reversed_matrix_is_refused():
    names, subjects, distances = madeup.scores(30, 2)
    with pytest.raises(csueval.InputError, match="worse than chance"):
        csueval.verify(csueval.from_similarities(distances, names, subjects=subjects))
