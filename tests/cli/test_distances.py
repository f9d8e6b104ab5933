import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
import xxhash

from csueval.formats.scores.files import load_scores
from tests.reading import flowing


@pytest.fixture
def faces(study, here):
    (here / "lists").symlink_to(study / "lists")
    return ["--images", study / "faces"]


def test_rectangles_and_directories_hold_the_squares_numbers(run, faces):
    run("distances", "lbp", *faces, "--list", "lists/test.srt", "-o", "square.h5")
    run(
        "distances",
        "LBP",
        *faces,
        "--probes",
        "lists/probes.srt",
        "--gallery",
        "lists/gallery.srt",
        "-o",
        "part/",
    )
    square, part = load_scores("square.h5"), load_scores("part")
    chosen = np.ix_(square.find_rows(part.rows), square.find_columns(part.columns))
    assert part.shape == (24, 8)
    np.testing.assert_array_equal(square.to_array()[chosen], part.to_array())
    assert len(set(square.rows.subjects)) == 8
    assert part.rows.subjects is None


def test_the_file_is_plain_hdf5_with_provenance(run, faces):
    run("train", "pca", *faces, "--list", "lists/train.srt", "-o", "model.h5")
    run("distances", "model.h5", *faces, "-p", "measure=l1", "-o", "m.h5")
    with h5py.File("m.h5") as file:
        assert file["distances"].fletcher32 and file["distances"].dtype == np.float64
        assert file["probes"].asstr()[0] == "s00/1" and len(file["training_images"]) == 32
        assert '"measure": "L1"' in file.attrs["parameters"].decode()
    result = run("rank", "--subjects", "lists/all.srt", "m.h5").stdout
    assert "were in training, which flatters the value: 32 of 64" in flowing(result)


def test_ordinary_images_of_one_size_need_no_preprocessing(run, faces, study):
    run("distances", "lbp", "--images", study / "photos", "-o", "m.h5")
    assert load_scores("m.h5").shape == (64, 64)


def test_a_model_refuses_faces_that_were_made_differently(run, faces, study):
    run("train", "lbp", *faces, "-o", "model.h5")
    run(
        "preprocess",
        study / "photos",
        "--eyes",
        study / "eyes.csv",
        "--light",
        "none",
        "-o",
        "other",
    )
    message = run.refused("distances", "model.h5", "--images", "other", "-o", "m.h5")
    assert "light is none, not equalise" in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("pca -o m.h5", "must be trained first"),
        ("lpb -o m.h5", "Did you mean lbp"),
        ("lbp -p gird=3 -o m.h5", "Did you mean grid"),
        ("lbp -p points=2.5 -o m.h5", "whole number from 2 to 16"),
        ("lbp -p grid=5x5 -p weights=paper -o m.h5", "for a 7x7 grid"),
        ("model.h5 -p grid=3 -o m.h5", "only measure"),
        ("model.h5 -o model.h5", "also an input"),
    ],
)
def test_bad_usage(run, faces, arguments, cause):
    run("train", "lbp", *faces, "-o", "model.h5")
    assert cause in run.refused("distances", *arguments.split(), *faces, status=2)


def test_stored_files_know_the_people_and_the_photographs(run, study, here):
    shutil.copytree(study, here, dirs_exist_ok=True, ignore=shutil.ignore_patterns("faces"))
    shutil.copyfile("photos/s00/1.png", "photos/s09/2.png")  # Its eyes, and so its face, differ.
    run("preprocess", "photos", "--eyes", "eyes.csv", "-o", "faces")
    run("train", "pca", "--images", "faces", "--list", "photos", "-o", "model.h5")
    run("distances", "model.h5", "--images", "faces", "--list", "photos", "-o", "m.h5")
    run("distances", "lbp", "--images", "photos", "--list", "photos", "-o", "plain.h5")
    plain = load_scores("plain.h5").rows
    assert plain.checksums[0] == xxhash.xxh3_64_hexdigest((here / "photos/s00/1.png").read_bytes())
    for output in ("copy.h5", "m.npz", "m.mat", "m/"):
        run("convert", "m.h5", output)
        stored = load_scores(output)
        for samples in (stored.rows, stored.columns, stored.training):
            assert (samples.subjects, samples.checksums) == (plain.subjects, plain.checksums)
    assert len(set(plain.checksums)) == 63


def test_a_protocol_without_pairs_does_not_load_polars(study, here):
    (here / "p.toml").write_text(f'permute = "{study}/lists/test.srt"')
    code = "import sys; sys.modules['polars'] = None; from csueval.cli.distances import command"
    given = ["lbp", "--images", study / "faces", "--protocol", "p.toml", "-o", "m.h5"]
    subprocess.run([sys.executable, "-c", f"{code}; command()", *given], check=True)
    assert (here / "m.h5").exists()
