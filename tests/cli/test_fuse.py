from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import csueval
from tests import madeup

NAMES, SUBJECTS, A = madeup.scores(60, 3, 0, 2.5)
B = 40 + 7 * madeup.scores(60, 3, 1, 1.5)[2]
SAME, OTHERS = np.equal.outer(SUBJECTS, SUBJECTS), ~np.eye(180, dtype=bool)
ORDER = np.random.default_rng(0).permutation(180)


def z_scores(values, among):
    return (values - values[among].mean()) / values[among].std()


@pytest.fixture
def files(here):
    np.savez("a.npz", distances=A, names=NAMES, subjects=SUBJECTS)
    np.savez("b.npz", similarities=-B[np.ix_(ORDER, ORDER)], names=np.array(NAMES)[ORDER])


def test_the_sum_of_matrices_in_any_order_and_direction(run, files):
    run("fuse", "b.npz", "a.npz", "-o", "f.h5")
    found = csueval.load("f.h5")
    assert found.similarity and list(found.rows.subjects) == list(SUBJECTS)
    assert found.to_array() == pytest.approx(z_scores(A, OTHERS) + z_scores(B, OTHERS))


def test_the_sum_of_lists(run, files):
    chosen = np.triu(OTHERS) & (SAME | (np.random.default_rng(1).random(A.shape) < 0.1))
    pairs = np.argwhere(chosen)
    lines = {
        "a.txt": [f"{NAMES[i]} {NAMES[j]} {int(SAME[i, j])} {A[i, j]}" for i, j in pairs],
        "b.txt": [f"{NAMES[j]} {NAMES[i]} {B[i, j]}" for i, j in pairs[::-1]],
        "pairs.txt": [f"{NAMES[i]} {NAMES[j]} {int(SAME[i, j])}" for i, j in pairs],
        "bare.txt": list(map(str, B[chosen])),
    }
    for file, text in lines.items():
        Path(file).write_text("\n".join(text) + "\n")
    right = np.sort((z_scores(A, chosen) + z_scores(B, chosen))[chosen])
    for others in (["b.txt"], ["b.npz"], ["bare.txt", "--pairs", "pairs.txt"]):
        run("fuse", "a.txt", *others, "--distance", "-o", "f.h5")
        assert np.sort(csueval.load("f.h5").distances) == pytest.approx(right)
    Path("b.txt").write_text("\n".join(lines["b.txt"][1:]) + "\n")
    assert "no score for 1 pair" in run.refused(
        "fuse", "a.txt", "b.txt", "--distance", "-o", "f.h5"
    )


def test_logistic_fusion_is_scikit_learns_and_its_people_are_seen(run, files):
    Path("train.srt").write_text("\n".join(" ".join(NAMES[i : i + 3]) for i in range(0, 90, 3)))
    run("fuse", "a.npz", "b.npz", "--rule", "logistic", "--train", "train.srt", "-o", "f.h5")
    used = OTHERS & np.outer(*[np.arange(180) < 90] * 2)
    theirs = LogisticRegression(C=1e6, class_weight="balanced", tol=1e-9).fit(
        np.c_[A[used], B[used]], SAME[used]
    )
    odds = theirs.decision_function(np.c_[A[OTHERS], B[OTHERS]])
    assert -csueval.load("f.h5").to_array()[OTHERS] == pytest.approx(odds, abs=0.1)
    found = run.json("rank", "f.h5", "a.npz")
    assert found["results"][0]["seen"] == 90 == found["comparisons"][0]["unseen"]


def test_what_cannot_be_fused(run, files):
    np.savez("reversed.npz", similarities=B, names=NAMES)
    np.savez("fewer.npz", distances=B[3:, 3:], names=NAMES[3:])
    np.savez("flat.npz", distances=0 * B, names=NAMES)
    for file, words in (
        ("reversed", "worse than chance"),
        ("fewer", "different images"),
        ("flat", "all alike"),
    ):
        assert words in run.refused("fuse", "a.npz", f"{file}.npz", "-o", "f.h5")
    assert "a.npz" in run.refused("fuse", "a.npz", "b.npz", "-o", "a.npz", status=2)
    assert not Path("f.h5").exists()


def test_a_failure_in_one_is_a_failure_of_the_fusion(caplog):
    parts = [
        csueval.from_distances(np.where(np.eye(180, k=1) * n, np.nan, v), NAMES)
        for n, v in enumerate((A, B))
    ]
    assert (np.isnan(csueval.fuse(parts).to_array()) == np.eye(180, k=1)).all()
    assert "and so in the fusion: 179." in caplog.text


def test_the_people_to_train_on_are_those_that_the_scores_state(run, files):
    fuse, weights = (
        ["fuse", "a.npz", "b.npz", "--rule", "logistic", "--train", "t.srt", "-o", "f.h5"],
        [],
    )
    for each in (3, 1):
        Path("t.srt").write_text(
            "\n".join(" ".join(NAMES[i : i + each]) for i in range(0, 90, each))
        )
        run(*fuse)
        weights.append(csueval.load("f.h5").provenance["weights"])
    assert weights[0] == weights[1]
    Path("t.srt").write_text("\n".join(" ".join(NAMES[i : i + 6]) for i in range(0, 90, 6)))
    assert "disagree on who is who" in run.refused(*fuse)
