"""Published lists give their sources' counts and values, as they are or by their message's
advice."""

import re

import pytest

import csueval
from csueval.formats.lists.templates import read_templates
from csueval.formats.pairs.lists import read_pair_lists


@pytest.fixture
def scores(shared):
    return shared / "scores"


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("calfw/pairs_CALFW.txt.xz", (6000, 3000, 7156)),
        ("cplfw/pairs_CPLFW.txt.xz", (6000, 3000, 5984)),
        ("ytf/splits_no_header.txt.xz", (5000, 2500, 3226)),
        ("voxceleb1-o/voxceleb1_veri_test.txt.xz", (37_720, 18_860, 4715)),
        ("sasv/ASVspoof2019.LA.asv.dev.gi.trl.txt.xz", (7252, 1484, None)),
    ],
)
def test_lists_of_pairs(scores, file, counts):
    (pairs,) = read_pair_lists("", scores / file).values()
    assert (len(pairs), pairs.genuine.sum()) == counts[:2] and counts[2] in (
        None,
        len(pairs.samples),
    )


@pytest.mark.parametrize(
    ("name", "people"),
    [("calfw/pairs_CALFW", 2996), ("cplfw/pairs_CPLFW", 2296), ("ytf/splits_no_header", 1447)],
)
def test_their_subjects_and_ten_folds(scores, name, people):
    (pairs,) = read_pair_lists("", file := scores / f"{name}.txt.xz").values()
    results = csueval.verify(pairs.genuine * 1.0, pairs=file, similarity=True)
    assert (results.figure("subjects"), len(results.select("fold_errors"))) == (people, 10)


@pytest.mark.parametrize(
    ("race", "people", "values"),
    [
        ("African", 2614, [0.08767, 0.97082, 0.10733, 0.95013]),
        ("Asian", 2141, [0.07067, 0.97943, 0.14900, 0.91120]),
        ("Caucasian", 2583, [0.05467, 0.98806, 0.06367, 0.97832]),
        ("Indian", 2445, [0.08267, 0.97515, 0.10033, 0.95441]),
    ],
)
def test_rfws_pairs_with_two_networks(scores, race, people, values):
    results = csueval.verify(
        scores=scores / f"rfw-phenotypes/race_{race}_6000.csv.xz", similarity=False
    )
    found = [each[key] for each in results.to_dict()["results"] for key in ("eer", "auc")]
    assert found == pytest.approx(values, abs=6e-6) and results.figure("subjects") == people


@pytest.mark.parametrize("with_its_trials", [False, True])
def test_scores_with_spoofs(run, scores, with_its_trials):
    trials = ["--pairs", scores / "sasv/ASVspoof2019.LA.asv.dev.gi.trl.txt.xz"]
    given = [
        *(trials if with_its_trials else ["--scores"]),
        scores / "sasv/dev_scores_label.csv.xz",
    ]
    asv, _ = run.json("verify", *given, "--similarity", "--allow-worse-than-chance")["results"]
    assert (asv["eer"], asv["auc"]) == pytest.approx((0.01871, 0.99714), abs=6e-6)


def test_voxceleb1_o(scores):
    folder = scores / "voxceleb1-o"
    systems = [folder / "softmax.npy", folder / "amsoftmax.npy"]
    results = csueval.verify(systems, pairs=folder / "voxceleb1_veri_test.txt.xz", similarity=True)
    found = [each[key] for each in results.to_dict()["results"] for key in ("eer", "auc")]
    assert found == pytest.approx([0.03314, 0.99488, 0.03664, 0.99393], abs=6e-6)
    assert results.figure("subjects") == 40 and not results.select("accuracy")


def test_an_angle_and_a_cosine_beside_the_label(run, scores):
    given = [
        "verify",
        "--pairs",
        scores / "lfw/pairs.txt",
        scores / "lfw-mobilefacenet/angles.txt.xz",
    ]
    advice = re.findall(r"--columns ([-a-z,]+)", run.refused(*given, "--distance"))
    for columns, direction in zip(advice, ("--distance", "--similarity"), strict=True):
        (found,) = run.json(*given, direction, f"--columns={columns}")["results"]
        assert (
            found["auc"] == pytest.approx(0.994145, abs=1e-6) and sum(found["fold_errors"]) == 162
        )


def test_tinyfaces_lists(scores):
    files = "gallery_match_img_ID_pairs.mat", "probe_img_ID_pairs.mat"
    lists = [csueval.read_list(scores / "tinyface" / file) for file in files]
    assert [(len(each), len(each.groups())) for each in lists] == [(4443, 2569), (3728, 2563)]


def test_ijb_cs_galleries(scores):
    for name, lines, templates in (("G1", 5832, 1772), ("G2", 6024, 1759)):
        found = read_templates([scores / f"ijbc/ijbc_1N_gallery_{name}.csv.xz"])
        assert (len(found.images), len(found.samples), len(set(found.samples.subjects))) == (
            lines,
            templates,
            templates,
        )
