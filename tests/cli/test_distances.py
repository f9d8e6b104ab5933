import h5py
import numpy as np
import pytest

from csueval.formats.scores.files import load_matrix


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
    square, part = load_matrix("square.h5"), load_matrix("part")
    chosen = np.ix_(square.find_rows(part.probes, ""), square.find_columns(part.gallery, ""))
    assert part.shape == (24, 8)
    np.testing.assert_array_equal(square.to_array()[chosen], part.to_array())
    assert len(set(square.probe_subjects)) == 8
    assert part.probe_subjects is None


def test_the_file_is_plain_hdf5_with_provenance(run, faces):
    run("train", "pca", *faces, "--list", "lists/train.srt", "-o", "model.h5")
    run("distances", "model.h5", *faces, "-p", "measure=l1", "-o", "m.h5")
    with h5py.File("m.h5") as file:
        assert file["distances"].fletcher32 and file["distances"].dtype == np.float64
        assert file["probes"].asstr()[0] == "s00/1" and len(file["training_images"]) == 32
        assert '"measure": "L1"' in file.attrs["parameters"].decode()
    result = run("rank", "--subjects", "lists/all.srt", "m.h5").stdout
    assert "among the training images: 32 of 64" in result


def test_ordinary_images_of_one_size_need_no_preprocessing(run, faces, study):
    run("distances", "lbp", "--images", study / "photos", "-o", "m.h5")
    assert load_matrix("m.h5").shape == (64, 64)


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
