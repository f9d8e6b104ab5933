from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import csueval
from csueval.evaluate.precisions import precision as with_gains
from csueval.metrics.precision import average_precision
from tests.evaluate.twins import plain_rank, plain_retrieval
from tests.reading import claims, shows, terminal_tables

RNG = np.random.default_rng(8)
WHO, CAMERAS = np.repeat(np.arange(1, 31), 5), RNG.integers(1, 3, 150)
NAMES = [f"{who:04}_c{camera}s1_{i:06}_00" for i, (who, camera) in enumerate(zip(WHO, CAMERAS))]
SAME = np.equal.outer(WHO, WHO)
GOOD, POOR = (np.round(RNG.normal(size=SAME.shape) - gap * SAME, 1) for gap in (2.5, 1.2))


def matrix(values=GOOD):
    return csueval.from_distances(values, NAMES, subjects=WHO)


def test_average_precision_is_scikit_learns_without_ties():
    scores, gallery = RNG.normal(size=(30, 150)), WHO
    theirs = np.mean(
        [average_precision_score(gallery == i + 1, row) for i, row in enumerate(scores)]
    )
    ours = csueval.metrics.mean_average_precision(scores, range(1, 31), gallery, similarity=True)
    assert ours == pytest.approx(theirs)


def test_the_gain_without_a_rival_is_what_leaving_them_out_gives():
    mates, impostors, people = GOOD[0, 1:5] + 1.5, GOOD[0, 5:], WHO[5:]
    ours, rivals, gains = with_gains(mates, impostors, people)
    whole = average_precision(mates, impostors)
    plain = [average_precision(mates, impostors[people != rival]) - whole for rival in range(2, 31)]
    assert np.bincount(rivals, gains)[2:] == pytest.approx(plain[: rivals.max() - 1])
    assert ours == pytest.approx(whole) and not any(plain[rivals.max() - 1 :]) and max(plain) > 0


def test_several_ranks_and_map_with_tied_scores():
    results = csueval.rank({"poor": matrix(POOR), "good": matrix()}, rank=[5, 1], map=True)
    found, others = results.to_dict(), ~np.eye(150, dtype=bool)
    precision = np.mean([plain_retrieval(*each)[1] for each in zip(GOOD, SAME, others)])
    assert found["results"][1]["map"] == pytest.approx(precision)
    assert csueval.metrics.mean_average_precision(GOOD, WHO, similarity=False) == pytest.approx(
        precision
    )
    for rank, each in zip((1, 5), found["results"][1]["rates"]):
        alone = csueval.rank(matrix(), rank=rank).to_dict()["results"][0]
        assert (each["rank"], each["rate"], each["interval"]) == (
            rank,
            alone["rate"],
            alone["interval"],
        )
    assert [(c["measure"], c["target"], c["finding"]) for c in found["comparisons"]] == [
        ("rate", 1, "good"),
        ("rate", 5, "good"),
        ("map", None, "good"),
    ]
    text = results.to_text()
    assert {(c.a, c.verdict, c.b, c.measure, c.at) for c in claims(text)} == {
        ("good", "better", "poor", *key) for key in (("rate", 1), ("rate", 5), ("map", None))
    }
    cell = terminal_tables(text)[0].cell("good", "mAP")
    assert shows(cell.text, precision, percent=True) and cell.marks == "a" and cell.interval


def test_mates_of_the_same_sitting_do_not_count(here):
    lines = [f"{name},{camera}" for name, camera in zip(NAMES, CAMERAS)]
    Path("c.csv").write_text("\n".join(["image,Sitting", *lines]))
    results = csueval.rank(
        matrix(), covariates="c.csv", exclude_same="sitting", map=True, per_probe=True
    )
    counted = ~(SAME & np.equal.outer(CAMERAS, CAMERAS))
    kept = np.flatnonzero((SAME & counted).any(axis=1))
    found = results.to_dict()["results"][0]
    assert 0 < found["no_mate_left"] == 150 - len(kept) == 150 - found["probes"]
    assert found["map"] == pytest.approx(
        np.mean([plain_retrieval(GOOD[i], SAME[i], counted[i])[1] for i in kept])
    )
    for i in kept:
        names = np.array(NAMES)[counted[i]]
        rank = plain_rank(GOOD[i][counted[i]], NAMES[i], WHO[i], names, WHO[counted[i]])
        assert found["ranks"][NAMES[i]] == rank[0]
    assert f"no other mate: {150 - len(kept)} of 150" in " ".join(results.to_text().split())
    Path("c.csv").write_text("\n".join(["image,Sitting", *lines[1:]]))
    with pytest.raises(csueval.InputError, match="does not give the Sitting of 0001_"):
        csueval.rank(matrix(), covariates="c.csv", exclude_same="sitting")


def test_markets_rules_worked_by_hand():
    gallery = [
        "-1_c2s1_a",
        "0001_c1s1_b",
        "0000_c2s1_c",
        "0002_c1s1_d",
        "0002_c1s1_e",
        "0001_c2s1_f",
    ]
    gallery += ["0000_c3s1_g", "0001_c3s1_h"]
    probes = ["0001_c1s1_q", "0002_c1s1_r", "0003_c1s1_s"]
    scores = csueval.from_distances(np.tile(np.arange(8.0), (3, 1)), probes, gallery)
    found = csueval.rank(scores, rules="market1501", allow_worse_than_chance=True).to_dict()[
        "results"
    ][0]
    # Junk and the own camera aside, the first query's mates are the fourth image and the sixth.
    assert found["hits"][:4] == [0, 0, 0, 1] and found["no_mate_left"] == 2
    assert found["map"] == pytest.approx((1 / 4 + 2 / 6) / 2)


def test_a_perfect_system():
    found = csueval.rank({"a": matrix(1.0 - SAME), "b": matrix(POOR)}, map=True).to_dict()
    assert found["results"][0]["map"] == 1 and found["comparisons"][-1]["finding"] == "a"


def test_mated_probes_are_compared_though_only_strangers_were_trained_on(here):
    enrolled, probes = np.arange(0, 100, 5), np.flatnonzero(np.arange(150) % 5)
    who = {"probe_subjects": WHO[probes], "gallery_subjects": WHO[enrolled]}
    who |= {"probes": np.array(NAMES)[probes], "gallery": np.array(NAMES)[enrolled]}
    np.savez("a.npz", distances=GOOD[np.ix_(probes, enrolled)], training_images=NAMES[100:], **who)
    np.savez("b.npz", distances=POOR[np.ix_(probes, enrolled)], **who)
    (pair,) = csueval.verify(["a.npz", "b.npz"]).comparisons("rate", at=1)
    assert (pair.finding, pair.count) == ("a", 80)
