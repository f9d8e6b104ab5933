import shutil

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import csueval
from csueval.core.errors import InputError
from csueval.core.names import NameIndex
from csueval.core.same_person import by_folder
from csueval.core.same_picture import same_pictures
from csueval.core.samples import Samples
from tests import madeup
from tests.evaluate.twins import plain_eer, plain_hits

WHO = np.arange(24) // 3
NAMES = [f"s{person}/{i % 3}" for i, person in enumerate(WHO)]
POINTS = np.random.default_rng(0).normal(size=(24, 5))
DISTANCES, SAME = cdist(POINTS, POINTS), np.equal.outer(WHO, WHO)
HITS = plain_hits(DISTANCES + 99 * np.eye(24), SAME)


@pytest.mark.parametrize(
    ("ours", "theirs", "found"),
    [
        ("/d/a/1 /d/b/1", "b/1.jpg a/1.jpg", [1, 0]),
        ("Ann/Ann_1 Bo/Bo_1", "Bo_1 Cy_1", [-1, 0]),
        ("day/a/1", "night/a/1", [-1]),
        ("a/x b/x", "x", [-1, -1]),
        ("s1/9 s3/7", "7 3", [-1, -1]),
        ("s3/1", "1 s2/1", [-1]),
    ],
)
def test_which_names_are_one_picture(ours, theirs, found):
    assert same_pictures(Samples(ours.split()), Samples(theirs.split())).tolist() == found


def test_content_counts_for_more_than_folders():
    ours = Samples(["x/a", "b", "c"], checksums=["1", "2", "-"])
    theirs = Samples(["a", "y", "z"], checksums=["9", "2", "-"])
    assert same_pictures(ours, theirs).tolist() == [-1, 1, -1]


def test_a_lookup_by_ending_reads_each_name_a_few_times():
    class Counted(list):
        reads = 0

        def __getitem__(self, position):
            self.reads += 1
            return super().__getitem__(position)

    names = Counted(f"/data/s{i}/0" for i in range(500))
    assert NameIndex(names, "").find_all([f"s{i}/0" for i in range(500)], "") == list(range(500))
    assert names.reads <= 2 * len(names)


@pytest.mark.parametrize(("rows", "columns"), [("/data/", ""), ("", "C:\\faces\\")])
def test_a_longer_path_is_not_matched_with_itself(rows, columns):
    sides = [[prefix + name for name in NAMES] for prefix in (rows, columns)]
    results = csueval.rank(csueval.from_distances(DISTANCES, *sides), subject_folder=-1)
    assert results.to_dict()["results"][0]["hits"][0] == HITS < 12
    assert "Self-matches left out: 24." in " ".join(results.to_text().split())


def test_a_symmetric_matrix_whose_sides_are_named_differently_is_refused(here):
    np.savez("m.npz", distances=DISTANCES, probes=NAMES, gallery=[f"col{i}" for i in range(24)])
    with pytest.raises(InputError, match="diagonal compares each with itself"):
        csueval.load("m.npz")


def test_two_kinds_of_photograph_are_not_one_picture():
    with pytest.raises(InputError, match=r"only in the extension: ann\.PNG and ann\.jpg"):
        csueval.from_distances([[1]], ["ann.PNG"], ["ann.jpg"])
    assert csueval.from_distances([[1]], ["ann.sfi"], ["ann.jpg"]).gallery == ("ann",)


@pytest.mark.parametrize("scores", [DISTANCES, -POINTS @ POINTS.T])
def test_numbers_name_one_picture_where_the_scores_show_it(run, here, scores):
    lines = (f"{i},{WHO[i]},{j},{WHO[j]},{scores[i, j]}\n" for i, j in np.ndindex(24, 24))
    header = "probe_template_id,probe_subject_id,bio_ref_template_id,bio_ref_subject_id,score\n"
    (here / "s.csv").write_text(header + "".join(lines))
    (found,) = run.json("verify", "--scores", "s.csv", "--distance")["results"]
    assert found["eer"] == plain_eer(scores[SAME & ~np.eye(24, dtype=bool)], scores[~SAME])


@pytest.mark.parametrize("shift", [0, 3])
def test_bobs_templates_are_numbered_apart(run, here, shift):
    scores, same = DISTANCES[1::3, ::3] - 0.5 * np.eye(8), np.eye(8, dtype=bool)
    lines = (f"{(i + shift) % 8},{i},{j},{j},{scores[i, j]}\n" for i, j in np.ndindex(8, 8))
    header = "probe_template_id,probe_subject_id,bio_ref_template_id,bio_ref_subject_id,score\n"
    (here / "s.csv").write_text(header + "".join(lines))
    run("convert", "s.csv", "m.h5", "--distance")
    assert run.json("rank", "m.h5")["results"][0]["hits"][0] == plain_hits(scores, same)
    assert run.json("verify", "m.h5")["results"][0]["eer"] == plain_eer(scores[same], scores[~same])


def test_which_folder_is_the_person():
    assert by_folder(["/d/x/a/img/1", "/d/x/b/img/1"], "") == ["a", "b"]
    tree = ["train/a/1", "train/b/1", "val/a/2"]
    assert by_folder(tree, "", 2) == by_folder(tree, "", -1) == ["a", "b", "a"]
    for names in (tree, ["a/1", "a/later/2", "b/1"]):
        with pytest.raises(InputError, match="several folders could be the person"):
            by_folder(names, "")


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ("S1", "'s1' and 'S1'"),
        ("s01", "'s1' and 's01'"),
        (np.nan, "'nan', which means that nobody is known"),
        ("NA", "'NA', which means"),
        ("-1", "'-1', which means"),
    ],
)
@pytest.mark.parametrize("analysis", ["rank", "verify", "permute", "crossval"])
def test_doubtful_labels_stop_every_analysis(analysis, label, cause):
    subjects = [*(f"s{person}" for person in WHO[:-3]), *[label] * 3]
    with pytest.raises(InputError, match=cause):
        getattr(csueval, analysis)(csueval.from_distances(DISTANCES, NAMES, subjects=subjects))


def test_initials_may_be_na():
    subjects = np.array(["KA", "KL", "NA", "NM", "TM", "UY", "YM", "MK"])[WHO]
    results = csueval.rank(csueval.from_distances(DISTANCES, NAMES, subjects=subjects))
    assert results.to_dict()["results"][0]["hits"][0] == HITS


def test_a_picture_has_one_subject(run, here):
    (here / "s.csv").write_text(
        "probe,probe_subject,gallery,gallery_subject,score\na,1,x,1,9\na,1,y,2,2\nb,2,x,1,3\n"
        "b,3,y,2,9\nc,2,y,2,7\n"
    )
    assert "b is given as '2' here" in run.refused("verify", "--scores", "s.csv", "--similarity")


def test_stated_people_must_fit_the_labels(run, here):
    (here / "s.csv").write_text("img1,img2,label,score\na,b,1,9\na,c,0,2\nd,e,1,7\n")
    (here / "who.csv").write_text("image,subject\na,1\nb,1\nc,1\nd,2\ne,2\n")
    run("convert", "s.csv", "m.h5", "--similarity")
    for source in (["m.h5"], ["--scores", "s.csv", "--similarity"]):
        assert "contradict" in run.refused("verify", *source, "--subjects", "who.csv")


def test_a_copy_is_that_picture(run, here):
    madeup.write_study(here, subjects=8, noise=4)
    run("distances", "lbp", "--images", "photos", "--folders-are-subjects", "-o", "clean.h5")
    for folder in (here / "photos").iterdir():
        shutil.copyfile(folder / "2.png", folder / "2 (copy).png")
    run("distances", "lbp", "--images", "photos", "--folders-are-subjects", "-o", "copied.h5")
    for tool in (["rank"], ["verify"], ["permute"], ["crossval", "--list", "photos"]):
        copied = run.json(*tool, "m=copied.h5")
        assert "copies of other images: 8." in run(*tool, "copied.h5").stdout
        assert "crossval" in tool or copied == run.json(*tool, "m=clean.h5")
    assert "Leaving out 8 pictures" in run("lists", "photos", "-o", "made").stderr

    (here / "g.srt").write_text("s00/2\ns01/1\n")
    (here / "p.csv").write_text("image,subject\ns00/2 (copy),s00\n")
    message = run.refused("rank", "copied.h5", "--gallery", "g.srt", "--probes", "p.csv")
    assert "would only match itself" in message and "one picture with s00/2" in message
    shutil.copyfile("photos/s00/1.png", "photos/s01/5.png")
    assert "given as two people" in run.refused("lists", "photos", "-o", "made")


def test_bobs_formats_hold_no_self_match(here):
    csueval.save(csueval.from_distances(DISTANCES, NAMES, subjects=WHO), "s.txt", to="bob5")
    lines = [line.split() for line in (here / "s.txt").read_text().splitlines()]
    assert len(lines) == 24 * 23 and all(line[1] != line[3] for line in lines)
