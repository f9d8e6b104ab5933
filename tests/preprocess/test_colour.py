"""The preset arcface, against scikit-image's and OpenCV's alignment."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import transform

import csueval
from csueval.formats.images.files import encode_image
from csueval.formats.images.folders import scan_images
from tests import madeup

TEMPLATE = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)
PHOTO = np.dstack([madeup.face(colour, "1", (220, 240)) for colour in "rgb"])
POINTS = np.array([[80, 100], [135, 92], [113, 130], [92, 160], [139, 155.5]])
HEADER = (
    "image,left_x,left_y,right_x,right_y,nose_x,nose_y,mouth_left_x,mouth_left_y,mouth_right_x,"
)
HEADER += "mouth_right_y\n"


@pytest.fixture
def aligned(run, here):
    Path("photos").mkdir()

    def face(points, *options, header=HEADER, photo=PHOTO, after=""):
        Image.fromarray(photo).save("photos/a.png")
        Path("e.csv").write_text(header + ",".join(map(str, ["a", *np.ravel(points)])) + after)
        face.said = run(
            "preprocess", "photos", "--eyes=e.csv", "--preset=arcface", *options, "-oout"
        )
        return np.asarray(Image.open("out/a.png"), float)

    return face


def plain(points, targets, side=112):
    fitted = transform.estimate_transform("similarity", points, targets)
    return transform.warp(PHOTO, fitted.inverse, output_shape=(side, side), preserve_range=True)


def assert_rounded_down(face, exact):
    np.testing.assert_allclose(face + 0.5, exact, atol=0.501)


def test_five_points_and_two(aligned):
    assert_rounded_down(aligned(POINTS), plain(POINTS, TEMPLATE))
    assert "aligned on 5 points" in aligned.said.stderr
    assert_rounded_down(aligned(POINTS[:2], header=""), plain(POINTS[:2], TEMPLATE[:2]))
    assert json.loads(Path("out/.csueval.json").read_text())["settings"]["points"] == 2
    larger = aligned(POINTS, "--size", "160x160")
    assert_rounded_down(larger, plain(POINTS, TEMPLATE * 160 / 112, 160))
    np.testing.assert_allclose(
        aligned(POINTS, "--size", "96x112"), aligned(POINTS)[:, 8:-8], atol=1
    )


def test_a_line_with_only_eyes_among_others_with_five_points(aligned):
    (here := Path("photos/b.png")).write_bytes(encode_image(PHOTO))
    face = aligned(POINTS[:2], after=f",,,,,,\n{here.name},{','.join(map(str, POINTS.ravel()))}")
    assert_rounded_down(face, plain(POINTS[:2], TEMPLATE[:2]))
    assert "aligned on 5 points (1 on the eyes alone)" in aligned.said.stderr


def test_opencv_cuts_the_same_face(aligned):
    import cv2

    from tests import graphs

    theirs = cv2.FaceRecognizerSF.create(graphs.Small().save("n.onnx", batch=1), "")
    wanted = theirs.alignCrop(PHOTO, np.float32([0, 0, 0, 0, *POINTS.ravel(), 1]))
    np.testing.assert_allclose(aligned(POINTS), wanted, atol=1)


def test_five_points_as_other_detectors_write_them(aligned):
    wanted, numbered = aligned(POINTS), ",".join(f"x{n},y{n}" for n in range(1, 6))
    for points, options in (
        (POINTS, {"header": "", "after": ",0.99"}),
        (POINTS.T, {"header": ""}),
        (POINTS, {"header": f"file,{numbered}\n"}),
        (POINTS[[1, 0, 2, 4, 3]], {}),
        (POINTS[[0, 1, 2, 4, 3]], {}),
    ):
        np.testing.assert_allclose(aligned(points, **options), wanted, atol=1)
    # A chin is no corner of the mouth.
    aligned([*POINTS[:3], [115, 158], [118, 190]], header="")
    assert "aligned on 2 points" in aligned.said.stderr


def test_a_large_photograph_is_averaged_and_not_sampled(aligned):
    fine = np.kron(PHOTO, np.ones((5, 5, 1))) + 30 * (
        np.indices((1200, 1100, 3)).sum(axis=0) % 2 - 0.5
    )
    face = aligned(5 * POINTS + 2, photo=fine.clip(0, 255).astype(np.uint8))
    assert np.abs(face - plain(POINTS, TEMPLATE)).mean() < 1.6


def test_points_that_are_no_face_and_options_that_would_change_the_pixels(run, aligned):
    aligned(POINTS)
    making = "preprocess", "photos", "--eyes=e.csv", "--preset=arcface", "-oother"
    assert "Leave out --light" in run.refused(*making, "--light=equalise", status=2)
    for rest, said in (
        ("0,0,0,0,0,0", "do not lie under the eyes"),
        ("213,130,192,160,239,155", "do not lie under the eyes"),  # the next person's
        ("113,130,,,,", "ten numbers"),
    ):
        Path("e.csv").write_text(f"{HEADER}a,80,100,135,92,{rest}")
        assert said in run.refused(*making)


def test_the_folder_has_only_its_faces_and_serves_the_classical_algorithms_too(run, study, here):
    (here / "e.csv").write_text("".join((study / "eyes.csv").read_text().splitlines(True)[:-1]))
    options = "--preset=arcface", "--contact-sheet", "--failures=miss"
    run("preprocess", study / "photos", "--eyes=e.csv", *options, "-o", "crops")
    folder = scan_images(here / "crops")
    assert (len(folder.names), folder.failed) == (63, ["s15/4"])
    csueval.distances("lbp", "crops", save_features="f.npz")
    assert np.isnan(np.load("f.npz")["features"]).all(axis=1).tolist() == [False] * 63 + [True]
    assert "does not compare them by cosine" in run.refused("rank", "f.npz")
    again = csueval.distances(features="f.npz", parameters={"measure": "L1"}).to_array()
    assert np.isnan(again[-1]).all() and np.isfinite(again[:-1, :-1]).all()
