import runpy

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

import csueval
from benchmarks import worlds
from csueval.core import scores as scores_module
from csueval.core.samples import Samples
from csueval.core.scores import PairScores
from tests import madeup

NAMES, SUBJECTS, DISTANCES = madeup.scores(15, 4)


def verified(matrices, **options):
    return csueval.verify(matrices, **options).to_dict()["results"]


def as_pairs(distances, made):
    samples, cells = Samples(NAMES, SUBJECTS), np.flatnonzero(made)
    return PairScores(samples, samples, distances.dtype, cells, distances.ravel()[cells])


def as_matrix(distances, order=slice(None)):
    names, subjects = np.array(NAMES)[order], np.array(SUBJECTS)[order]
    return csueval.from_distances(distances[order][:, order], names, subjects=subjects)


@pytest.mark.parametrize("seed", range(8))
def test_against_scikit_learn_also_when_scores_come_in_many_blocks(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(scores_module, "_BLOCK_ENTRIES", 300)
    distances = madeup.scores(15, 4, seed)[2].round(1 + seed % 3).astype("f4" if seed < 4 else "f8")
    (ours,) = verified(as_matrix(distances), fmrs=[0.2, 0.01])

    others = ~np.eye(60, dtype=bool)
    genuine = np.equal.outer(SUBJECTS, SUBJECTS)[others]
    fmr, found, thresholds = roc_curve(genuine, -distances[others], drop_intermediate=False)
    closest = abs(fmr - (1 - found)).argmin()
    assert ours["auc"] == pytest.approx(roc_auc_score(genuine, -distances[others]))
    assert ours["eer"] == pytest.approx((fmr[closest] + 1 - found[closest]) / 2)
    for point in ours["operating_points"]:
        last = np.flatnonzero(fmr <= point["target"] + 1e-12)[-1]
        theirs = -thresholds[last], fmr[last], 1 - found[last]
        assert (point["threshold"], point["fmr"], point["fnmr"]) == pytest.approx(theirs)
        assert point["fnmr_interval"][0] < point["fnmr"] < point["fnmr_interval"][1]


@pytest.mark.parametrize("seed", range(4))
def test_comparisons_against_the_plain_statement_of_the_rule(shared, monkeypatch, seed):
    monkeypatch.syspath_prepend(shared / "prototypes")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    few_people = runpy.run_path(shared / "prototypes/few_people.py")
    plain = runpy.run_path(shared / "prototypes/engine.py")
    who = worlds.owners(worlds.sizes_of("dup II"))
    found = worlds.distances(who[:, None], who, [3, 2.7], 0, np.random.default_rng(seed))
    first, second = (side.ravel() for side in np.meshgrid(who, who, indexing="ij"))
    genuine, impostor = (first == second) & ~np.eye(len(who), dtype=bool).ravel(), first != second
    involved = 2 * np.bincount(first[impostor])
    theirs = []
    for values in map(np.ravel, found):
        tail = np.flatnonzero(impostor)[np.argsort(values[impostor])]
        parts = values[genuine], first[genuine], values[tail], first[tail], second[tail], involved
        theirs.append(plain["Scores"](*parts))
    matrices = [csueval.from_distances(v, range(len(who)), subjects=who) for v in found]
    ours = csueval.verify(matrices, fmrs=[0.05])  # No subject is in a fifth of so many.
    sizes = np.bincount(first[genuine])
    for measure, estimates in (
        ("eer", [s.eer() for s in theirs]),
        ("fnmr", [s.fnmr(0.05) for s in theirs]),
    ):
        (pair,), (ratio,) = (ours.comparisons(measure + kind) for kind in ("", "_ratio"))
        missed = (s.genuine > row.threshold for s, row in zip(theirs, ours.select(measure)))
        errors = [np.bincount(first[genuine], each) for each in missed]
        contrast, alpha = few_people["contrast"](*estimates, *errors, sizes), 1 - pair.confidence
        assert pair.interval == pytest.approx(contrast.difference(alpha), rel=0.01, abs=2e-4)
        assert ratio.interval == pytest.approx(contrast.ratio(alpha), rel=0.005)
        assert pair.p == pytest.approx(contrast.p(), rel=0.05)


def figures(results):
    wanted = results.select("eer", "fmr", "fnmr", "auc") + results.comparisons("eer", "fnmr")
    return [x for row in wanted for x in (row.value, row.count, row.of, row.low, row.high, row.p)]


@pytest.mark.parametrize("seed", range(6))
def test_a_list_of_pairs_gives_what_a_matrix_gives_with_the_rest_dropped(seed):
    rng = np.random.default_rng(seed)
    a, b = DISTANCES.round(1), madeup.scores(15, 4, seed + 1, gap=2.5)[2]
    made_a, made_b = rng.random((2, 60, 60)) < 0.7
    both = figures(
        csueval.verify({"a": as_pairs(a, made_a & made_b), "b": as_pairs(b, made_a & made_b)})
    )
    holed_a, holed_b = np.where(made_a, a, np.nan), np.where(made_b, b, np.nan)
    for one, other in (
        (as_matrix(holed_a), as_matrix(holed_b, rng.permutation(60))),
        (as_pairs(a, made_a), as_pairs(b, made_b)),
        (as_pairs(holed_a, np.ones(3600)), as_pairs(b, made_b)),
        (as_matrix(holed_a, rng.permutation(60)), as_pairs(b, made_b)),
    ):
        assert figures(csueval.verify({"a": one, "b": other}, failures="drop")) == pytest.approx(
            both
        )
        with pytest.raises(csueval.InputError, match="failures='drop'"):
            csueval.verify({"a": one, "b": other})


def test_a_failure_is_the_worst_score_and_a_pair_not_made_is_nothing():
    made, failed = np.random.default_rng(0).random((2, 60, 60)) < [[[0.5]], [[0.1]]]
    (ours,) = verified(as_pairs(np.where(failed, np.nan, DISTANCES), made), failures="miss")
    counted, same = made & ~np.eye(60, dtype=bool), np.equal.outer(SUBJECTS, SUBJECTS)
    worst = np.where(failed, 99, DISTANCES)[counted]
    assert ours["auc"] == pytest.approx(roc_auc_score(same[counted], -worst))
    assert ours["failures"] == (counted & failed).sum()


def test_failing_on_the_hard_pairs_wins_nothing():
    hard = np.equal.outer(SUBJECTS, SUBJECTS) & (DISTANCES > -1)
    systems = {"honest": as_matrix(DISTANCES), "shy": as_matrix(np.where(hard, np.nan, DISTANCES))}
    results = csueval.verify(systems, failures="drop")
    assert {pair["difference"] for pair in results.to_dict()["comparisons"]} == {0}
    left_out = (hard & ~np.eye(60, dtype=bool)).sum()
    assert f"left out for every algorithm: {left_out} for shy" in results.to_text()


def test_images_that_one_algorithm_lacks_are_refused_or_left_out_and_counted():
    systems = {"all": as_matrix(DISTANCES), "fewer": as_matrix(DISTANCES, slice(2, None))}
    with pytest.raises(csueval.InputError, match=r"cover different images.*failures='drop'"):
        csueval.verify(systems)
    results = csueval.verify(systems, failures="drop")
    assert [row.value for row in results.select("eer")] == [
        verified(systems["fewer"])[0]["eer"]
    ] * 2
    assert "since not all have them: 2 of all." in results.to_text()


def test_a_target_of_one_or_two_false_matches_gives_no_upper_bound():
    (found,) = verified(as_matrix(madeup.scores(15, 4, gap=4)[2]), fmrs=np.array([1, 2, 3]) / 3360)
    assert [point["fnmr_interval"][1] == 1 for point in found["operating_points"]] == [
        True,
        True,
        False,
    ]


def test_open_set_worked_by_hand():
    similarities = [[0.9, 0.1], [0.7, 0.8], [0.2, 0.4], [0.6, 0.3], [0.1, 0.2]]
    probes, gallery = ["a1", "a2", "b1", "x1", "y1"], ["a0", "b0"]
    matrix = csueval.from_similarities(
        similarities, probes, gallery, subjects={n: n[0] for n in probes + gallery}
    )
    target, given = verified(matrix, fpirs=[0.5], threshold=0.5)[0]["open_set"]
    assert (target["threshold"], target["fpir_errors"], target["fnir_errors"]) == (0.4, 1, 1)
    assert (given["fpir"], given["fnir"]) == (1 / 2, 2 / 3)
    assert verified(matrix, threshold=0.5, rank=2)[0]["open_set"][0]["fnir_errors"] == 1
    with pytest.raises(csueval.InputError, match="less than one of the 2 cases"):
        csueval.verify(matrix, fpirs=[0.1])


def test_a_reversed_matrix_and_a_rank_without_a_search_are_refused():
    with pytest.raises(csueval.InputError, match="worse than chance"):
        csueval.verify(as_matrix(-DISTANCES))
    with pytest.raises(csueval.InputError, match="is for open-set search"):
        csueval.verify(as_matrix(DISTANCES), rank=2)
