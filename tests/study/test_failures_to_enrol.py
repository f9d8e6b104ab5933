"""A face that cannot be had stays in the denominator."""

import shutil

import numpy as np
import pytest

import csueval


@pytest.fixture
def broken(study, here):
    """A probe is cut short, a gallery picture has no eyes, and a training picture is empty."""
    shutil.copytree(study, here, dirs_exist_ok=True, ignore=shutil.ignore_patterns("faces"))
    (here / "photos/s09/2.png").write_bytes((here / "photos/s09/2.png").read_bytes()[:300])
    (here / "photos/s00/1.png").write_bytes(b"")
    lines = (here / "eyes.txt").read_text().splitlines(keepends=True)
    (here / "eyes.txt").write_text("".join(line for line in lines if "s12/1" not in line))


def test_the_others_keep_their_distances(run, study, here, broken):
    made = run("preprocess", "photos", "--eyes", "eyes.txt", "--failures", "miss", "-o", "faces")
    assert "61 faces" in made.stderr and "Failures to enrol: 3" in made.stderr
    assert "truncated" in (here / "faces/failures.csv").read_text()
    run("distances", "lbp", "--images", "faces", "--folders-are-subjects", "-o", "m.h5")
    ours, whole = csueval.load("m.h5"), csueval.distances("lbp", study / "faces").to_array()
    failed = np.isin(ours.probes, ["s00/1", "s09/2", "s12/1"])
    np.testing.assert_array_equal(
        ours.to_array(), np.where(failed[:, None] | failed, np.nan, whole)
    )
    assert "--failures miss" in run.refused("rank", "m.h5")
    (found,) = run.json("rank", "m.h5", "--protocol", "lists", "--failures", "miss", "--per-probe")[
        "results"
    ]
    assert [found["ranks"][name] for name in ("s09/2", "s12/2", "s12/4")] == [8, 8, 8]
    assert found["probes"] == 24


def test_through_training_a_study_and_its_report(run, here, broken):
    (here / "study.toml").write_text(
        '[data]\nimages = "photos"\neyes = "eyes.txt"\nprotocol = "lists"\n[algorithms.pca]\n'
        '[report]\nfailures = "miss"\nfaces = true\ntrials = 50\n'
    )
    printed = " ".join(run("run", "study.toml", "-o", "out").stdout.split())
    assert "counted as the worst: 31 for pca" in printed  # a row of 8 and a column of 24
    assert len(csueval.load("out/matrices/pca.h5").training) == 31


def test_among_distractors(run, here, broken):
    run("preprocess", "photos", "--eyes", "eyes.txt", "--failures", "miss", "-o", "faces")
    shutil.copytree("photos", "others", ignore=shutil.ignore_patterns("s0[03-9]", "s1?"))
    (here / "few.txt").write_text("".join((here / "eyes.txt").read_text().splitlines(True)[4:12]))
    run("preprocess", "others", "--eyes", "few.txt", "-o", "strangers")
    run(
        "distances",
        "lbp",
        "--images",
        "faces",
        "--protocol",
        "lists",
        "--distractors",
        "strangers",
        "-o",
        "m.h5",
    )
    (found,) = run.json("rank", "m.h5", "--failures", "miss", "--per-probe")["results"]
    assert found["ranks"]["s09/2"] == 8 + 8 and found["hits"][0] > 5


def test_a_list_of_which_nothing_is_there_is_a_mistake(run, study, here):
    (here / "p.srt").write_text("x\ny\n")
    lists = ["--gallery", study / "lists/gallery.srt", "--probes", "p.srt", "--failures", "miss"]
    assert "cannot be found" in run.refused(
        "distances", "lbp", "--images", study / "faces", *lists, "-o", "m.h5"
    )


def test_pictures_that_are_passed_over_are_counted(run, study, here):
    shutil.copytree(study / "photos", "photos")
    (here / "photos/s00/5.cr3").write_bytes(b"\0\0\0\x18ftypcrx ")
    (here / "photos/README.md").write_text("Our pictures")
    assert "Passing over 1 file in photos" in run("lists", "photos", "-o", "lists").stderr
    text = '[data]\nimages = "photos"\ntrain_share = 0.5\n'
    (here / "study.toml").write_text(text + '[preprocess]\npreset = "resize"\n[algorithms.lbp]\n')
    assert run("run", "study.toml", "-o", "results").stderr.count("Passing over 1 file") == 1


def test_a_line_that_finds_no_picture_invents_no_failure(run, study, here):
    shutil.copytree(study / "photos", "photos")
    (here / "eyes.txt").write_text((study / "eyes.txt").read_text().replace("s05/2", "s05/22"))
    command = ["preprocess", "photos", "--eyes", "eyes.txt", "--failures", "miss", "-o", "faces"]
    assert "there is no line for s05/2." in run.refused(*command)
    (here / "photos/s05/2.png").unlink()
    assert "absent pictures: s05/22" in run(*command).stderr
    assert not (here / "faces/failures.csv").exists()


def test_a_study_is_advised_in_its_own_keys_and_carries_an_absent_picture(run, study, here):
    shutil.copytree(study, here, dirs_exist_ok=True, ignore=shutil.ignore_patterns("faces"))
    (here / "photos/s09/2.png").unlink()
    text = '[data]\nimages = "photos"\nprotocol = "lists"\n'
    text += '[preprocess]\npreset = "resize"\n[algorithms.lbp]\n'
    (here / "study.toml").write_text(text)
    assert 'failures = "miss" under [report]' in run.refused("run", "study.toml", "-o", "out")
    (here / "study.toml").write_text(text + '[report]\nfailures = "miss"\n')
    assert "counted as the worst: 8 for lbp" in " ".join(
        run("run", "study.toml", "-o", "out").stdout.split()
    )
