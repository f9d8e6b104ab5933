"""Findings come only from probes that neither system has seen in training."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import csueval
from csueval.core.samples import ImageList, Samples
from tests import madeup
from tests.reading import claims, first_screen, flowing, page_text, winners

NAMES, SUBJECTS, _ = madeup.scores(40, 3)
GALLERY = ImageList(NAMES[::3], SUBJECTS[::3])
PROBES = ImageList(*([each[i] for i in range(120) if i % 3] for each in (NAMES, SUBJECTS)))
LISTS = {"gallery": GALLERY, "probes": PROBES}


def system(seed, gap, training=None):
    matrix = csueval.from_distances(madeup.scores(40, 3, seed, gap)[2], NAMES, subjects=SUBJECTS)
    return replace(matrix, training=training)


def other_pictures(people):
    return Samples([f"{s}y" for s in SUBJECTS[: 3 * people : 3]], SUBJECTS[: 3 * people : 3])


@pytest.mark.parametrize(
    ("training", "trained", "seen"),
    [
        (other_pictures(10), 0, 20),
        (Samples(NAMES[::3], SUBJECTS[::3]), 0, 0),
        (Samples([f"lab/{NAMES[1]}"]), 1, 2),
        # An .srt list labels its people by a picture, so the names or the lines must tell.
        (ImageList.from_groups([["00003y", "00003z"], ["00099y"]]), 0, 2),
        (ImageList.from_groups([["elsewhere", NAMES[6]]]), 0, 2),
        (Samples(["a", "b"], ["3", "stranger"]), 0, 2),
        # Two lists may each number their people in their own way.
        (Samples(["00003y"], ["class 0"]), 0, 2),
    ],
)
def test_who_is_seen(training, trained, seen):
    (found,) = csueval.rank(system(0, 2, training), **LISTS).to_dict()["results"]
    assert (found["in_training"], found["seen"]) == (trained, seen)


def counts(matrix, **options):
    (found,) = csueval.rank(matrix, **options).to_dict()["results"]
    return found["in_training"], found["seen"]


@pytest.mark.parametrize("form", ["p{:02}_{}", "Ann_{}_000{}", "site/{}/{}"])
def test_the_names_tell_a_training_list_without_labels(form):
    names = [form.format(i // 3, i % 3) for i in range(120)]
    matrix = csueval.from_distances(madeup.scores(40, 3)[2], names, subjects=SUBJECTS)
    training = ImageList.from_groups([[form.format(1, 7)], [form.format(41, 7)]])
    assert counts(replace(matrix, training=training)) == (0, 3)


def test_a_gallery_image_that_is_a_probe_too_makes_its_person_seen():
    assert counts(system(0, 2, Samples(NAMES[:1], SUBJECTS[:1]))) == (1, 3)


def test_the_list_of_subjects_overrules_the_training_lists_labels():
    matrix = system(0, 2, Samples(["x", "y"], [SUBJECTS[0], "other"]))
    known = ImageList([*NAMES, "x", "y"], [*SUBJECTS, "stranger", "another"])
    assert (counts(matrix, **LISTS), counts(matrix, **LISTS, subjects=known)) == ((0, 2), (0, 0))


@pytest.mark.parametrize(
    ("checksum", "label", "right"),
    [
        ("other", "stranger", (0, 0)),  # another data set
        ("other", SUBJECTS[1], (0, 2)),
        ("other", NAMES[1], (0, 2)),  # With no labels, it could be the picture in another format.
        ("~face", "stranger", (1, 2)),  # A face's checksum cannot tell it from a photograph.
    ],
)
def test_a_training_picture_with_a_probes_name_and_other_content(checksum, label, right):
    matrix = system(0, 2, Samples(NAMES[1:2], [label], checksums=[checksum]))
    known = replace(matrix.rows, checksums=NAMES)
    assert counts(replace(matrix, rows=known, columns=known), **LISTS) == right


def test_a_system_that_is_beaten_is_not_bold():
    seen = np.equal.outer(SUBJECTS, SUBJECTS) * (np.arange(120) < 30)[:, None]
    good, lost = madeup.scores(40, 3, 0, 2)[2], madeup.scores(40, 3, 2, 0.01)[2]
    results = csueval.rank(
        {
            "leak": replace(
                csueval.from_distances(np.where(seen, -9, good), NAMES, subjects=SUBJECTS),
                training=other_pictures(10),
            ),
            "clean": csueval.from_distances(
                np.where(seen, 9, good - 0.3 * np.equal.outer(SUBJECTS, SUBJECTS)),
                NAMES,
                subjects=SUBJECTS,
            ),
            "poor": csueval.from_distances(lost, NAMES, subjects=SUBJECTS),
        }
    )
    leak, clean, _ = (row["rate"] for row in results.to_dict()["results"])
    assert leak > clean
    assert [pair.finding for pair in results.comparisons("rate")][:2] == ["clean", "leak"]
    assert "**" not in results.to_text("markdown")


@pytest.mark.parametrize("analysis", [csueval.rank, csueval.verify])
def test_a_comparison_is_that_on_the_unseen_probes_and_the_rates_stay(analysis):
    clean = {"a": system(0, 1.5), "b": system(1, 3)}
    leaking = analysis(clean | {"b": system(1, 3, other_pictures(15))}, **LISTS).to_dict()
    gallery = GALLERY.take(range(15, 40))
    fewer = analysis(clean, gallery=gallery, probes=PROBES.take(range(30, 80))).to_dict()
    for ours, theirs in zip(leaking["comparisons"], fewer["comparisons"]):
        assert ours["unseen"] == 50 and claims(ours["conclusion"])[0].untrained_only
        for key in ("difference", "interval", "p_value", "finding"):
            assert ours[key] == pytest.approx(theirs[key])
    whole = analysis(clean, **LISTS).to_dict()["results"][1]
    assert leaking["results"][1] == whole | {"seen": 30, "in_training": 0}


def test_a_lead_among_seen_people_is_no_finding_in_the_permutation_test():
    distances = madeup.scores(40, 3)[2]
    helped = distances - 9 * np.equal.outer(SUBJECTS, SUBJECTS) * (np.arange(120) < 60)[:, None]
    systems = {"a": system(0, 1.5), "b": csueval.from_distances(helped, NAMES, subjects=SUBJECTS)}
    assert csueval.permute(systems, trials=50).comparisons("rate")[0].finding == "b"
    systems["b"] = replace(systems["b"], training=other_pictures(20))
    (pair,) = csueval.permute(systems, trials=50).comparisons("rate")
    assert (pair.finding, pair.value, pair.count, pair.of) == ("", 0, 20, 40)


@pytest.mark.parametrize("tool", ["rank", "permute", "verify"])
def test_with_none_left_every_format_says_so_and_names_no_winner(run, here, tool):
    for name, each in {
        "a": system(0, 1),
        "b": system(1, 6, other_pictures(40)),
        "c": system(2, 3),
    }.items():
        csueval.save(each, f"{name}.h5")
    for style in ("table", "markdown", "latex"):
        for details in ([], ["--details"]):
            text = " ".join(run(tool, "a.h5", "b.h5", "--format", style, *details).stdout.split())
            assert "120 of 120" in text and "in training" in text
            assert (
                "significantly better than" not in text
                and "textbf" not in text
                and "**" not in text
            )
    pair = run.json(tool, "a.h5", "b.h5")["permutation_" * (tool == "permute") + "comparisons"][0]
    assert pair["finding"] is pair["p_value"] is None and "no probe is left" in pair["conclusion"]
    header, *rows = (
        r.split("\t")
        for r in run(tool, "a.h5", "b.h5", "-q", "--format", "tsv").stdout.splitlines()
    )
    rows = [dict(zip(header, row)) for row in rows if row[3] in ("rate", "eer")]
    assert [(row["seen"], row["finding"]) for row in rows] == [("", ""), ("120", ""), ("", "")]
    text = run(tool, "a.h5", "b.h5", "c.h5").stdout
    assert winners(text) == {("c", "a")} and "Of those compared, c has the best" in text
    assert re.search("b cannot be compared with a or c.*: no probe is left", flowing(text))


def test_the_report_with_none_left(run, here):
    csueval.save(system(0, 1), "a.h5"), csueval.save(system(1, 6, other_pictures(40)), "b.h5")
    run("report", "a.h5", "b.h5", "-o", "r.html")
    page = (here / "r.html").read_text()
    first = page_text(first_screen(page))
    assert "no probe is left" in first and "were in training" in first
    assert not claims(page_text(page))


def test_a_renamed_picture_is_known_by_its_content(run, study, here):
    shutil.copytree(study / "photos", "train", ignore=shutil.ignore_patterns("s0[4-9]", "s1?"))
    shutil.copyfile(study / "photos/s09/2.png", "train/s00/x.png")
    run("train", "pca", "--images", "train", "--list", "train", "-o", "model.h5")
    run("distances", "model.h5", "--images", study / "photos", "-o", "m.h5")
    (found,) = run.json("rank", "m.h5", "--protocol", study / "lists")["results"]
    assert (found["in_training"], found["seen"]) == (1, 3)


def test_distractors_are_compared_by_name(run, here):
    rng = np.random.default_rng(0)
    np.savez("f.npz", features=rng.normal(size=(120, 4)), names=NAMES, subjects=SUBJECTS)
    (here / "g.srt").write_text("\n".join(GALLERY.names))
    (here / "p.srt").write_text("\n".join(PROBES.names))
    lists = ["--gallery", "g.srt", "--probes", "p.srt"]
    for file, folder in (("a", "web"), ("b", "/mnt/web"), ("c", "studio")):
        np.savez(
            "d.npz", features=rng.normal(size=(9, 4)), names=[f"{folder}/{i}" for i in range(9)]
        )
        run(
            "distances", "--features", "f.npz", *lists, "--distractors", "d.npz", "-o", f"{file}.h5"
        )
    assert len(run.json("rank", "a.h5", "b.h5")["comparisons"]) == 1
    assert "different distractors" in run.refused("rank", "a.h5", "c.h5")


def test_distractors_count_once_however_their_faces_were_made(run, study, here):
    shutil.copytree(study / "photos/s00", "strangers")
    shutil.copyfile("strangers/1.png", "strangers/copy.png")
    lists = ["--gallery", study / "lists/gallery.srt", "--probes", study / "lists/probes.srt"]
    for size in ("32x32", "40x40"):
        for photos in (study / "photos", here / "strangers"):
            run(
                "preprocess", photos, "--preset", "resize", "--size", size, "-o", photos.name + size
            )
            (here / f"{photos.name}{size}/.csueval.json").unlink()  # as if CSU had made them
        faces = ["--images", f"photos{size}", "--distractors", f"strangers{size}"]
        run("distances", "lbp", *faces, *lists, "-o", f"{size}.h5")
    assert "and 4 distractors" in run("rank", "32x32.h5", "40x40.h5", *lists).stdout


@pytest.mark.parametrize(("people", "failed"), [(3, 0), (4, 0), (6, 0), (5, 1), (8, 2)])
@pytest.mark.parametrize("analysis", [csueval.rank, csueval.verify])
def test_a_small_reversed_matrix_is_refused(analysis, people, failed):
    scores = np.random.default_rng(0).random((people, people)) + 2 * np.eye(people)
    scores[:, :failed] = np.nan
    probes, gallery = ([f"{i}/{side}" for i in range(people)] for side in "ab")
    with pytest.raises(csueval.InputError, match="far worse than chance"):
        analysis(csueval.from_distances(scores, probes, gallery), subject_folder=1, failures="miss")


def test_small_studies_that_know_nothing_are_seldom_refused():
    refused, names = 0, [[f"{i}/{side}" for i in range(6)] for side in "ab"]
    for seed in range(200):
        scores = np.random.default_rng(seed).random((6, 6))
        try:
            csueval.rank(csueval.from_distances(scores, *names), subject_folder=1)
        except csueval.InputError:
            refused += 1
    assert refused <= 6
