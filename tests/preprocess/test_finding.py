"""Finding eyes, on real photographs."""

import csv
import itertools
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import csueval
from csueval.formats.learned.networks import read_detector
from csueval.preprocess.finding import _Finder, find_main_face
from csueval.preprocess.geometry import MainFace, NoFace
from tests import graphs, scenes


@pytest.fixture(scope="module")
def detector(yunet):
    return read_detector(yunet)


@pytest.fixture(scope="module")
def some(shared):
    """A dozen people."""
    files = sorted((shared / "faces/muct/jpg").iterdir())[5::92]
    return [Image.open(file).convert("RGB") for file in files]


def rows_of(file):
    return list(csv.DictReader(Path(file).read_text().splitlines()))


def test_one_pass_is_opencvs(detector, yunet, some):
    import cv2

    rng = np.random.default_rng(0)
    for portrait, other in zip(some[:4], some[4:]):
        # Tinted, so that the order of the channels counts.
        rgb = (np.asarray(scenes.accompanied(portrait, other, rng)[0]) * [1, 0.8, 0.6]).astype("u1")
        theirs = cv2.FaceDetectorYN.create(yunet, "", rgb.shape[1::-1], 0.7).detect(rgb[..., ::-1])[
            1
        ]
        ours = [[*f.points.view(float), f.confidence] for f in detector.detect(rgb, 0.7)]
        assert len(ours) == 2
        np.testing.assert_allclose(ours, theirs[:, 4:], atol=0.01)


@pytest.mark.parametrize("scene", scenes.SCENES)
def test_harder_photographs_give_the_same_points(detector, some, scene):
    rng, gaps = np.random.default_rng(0), []
    for portrait, other in zip(some, some[::-1]):
        plain = find_main_face(np.asarray(portrait), detector)
        picture, turn, shift = scenes.SCENES[scene](portrait, other, rng)
        found = find_main_face(np.asarray(picture), detector)
        assert (plain.faces, found.faces) == (1, 1 + ("smaller" in scene))
        apart = abs(plain.points[1] - plain.points[0])
        gaps.append(abs((found.points - shift) / turn - plain.points)[:2].max() / apart)
    assert np.median(gaps) < 0.04 and max(gaps) < 0.1


@pytest.mark.parametrize("degrees", [90, 135, 180, 270])
def test_a_turned_face_is_a_failure(detector, some, degrees):
    found = [find_main_face(np.asarray(scenes.turned(p, degrees)[0]), detector) for p in some]
    assert all(isinstance(each, NoFace) for each in found)
    assert sum(each.cause == "the face is upside down or on its side" for each in found) > 9


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_bystander_never_stands_in_for_a_face_that_fails(detector, some, degrees):
    rng = np.random.default_rng(0)
    for portrait, other in zip(some, some[::-1]):
        picture, *_ = scenes.accompanied(portrait.rotate(degrees, expand=True), other, rng)
        found = find_main_face(np.asarray(picture), detector)
        assert found == ("the face is upside down or on its side", 2)


@pytest.mark.parametrize("brightness", [0.15, 0.05])
def test_a_bystander_never_stands_in_for_a_dark_face(detector, some, brightness):
    rng, found = np.random.default_rng(0), []
    for portrait, other in zip(some, some[::-1]):
        plain = find_main_face(np.asarray(portrait), detector)
        dark = portrait.point(lambda level: round(level * brightness))
        picture, _, shift = scenes.accompanied(dark, other, rng)
        if isinstance(face := find_main_face(np.asarray(picture), detector), MainFace):
            apart = abs(plain.points[1] - plain.points[0])
            found.append(abs(face.points - shift - plain.points)[:2].max() / apart)
    assert len(found) >= 8 and max(found) < 0.2


def test_pictures_with_no_face(detector):
    from skimage import data

    pictures = [data.brick(), data.coins(), data.chelsea(), data.coffee(), data.moon(), data.text()]
    pictures += [np.zeros((1, 1), np.uint8), np.full((3, 5000), 200, np.uint8)]
    for picture in pictures:
        rgb = np.asarray(Image.fromarray(picture).convert("RGB"))
        assert find_main_face(rgb, detector) == ("no face was found", 0)
    assert isinstance(find_main_face(data.astronaut(), detector), MainFace)


def test_the_file_and_what_is_said(run, yunet, some, here):
    Path("photos").mkdir()
    some[0].save("photos/=a,b.png")
    (exif := Image.Exif())[274] = 6
    some[0].rotate(90, expand=True).save("photos/phone.png", exif=exif)
    Image.fromarray(np.asarray(some[0], np.uint16)[:, :, 0] * 4).save("photos/ten-bits.png")
    scenes.accompanied(*some[:2], np.random.default_rng(0))[0].save("photos/two.png")
    some[0].rotate(180).save("photos/up.png")
    Path("photos/void.png").touch()
    said = run("eyes", "photos", "--model", yunet, "-o", "eyes.csv").stderr
    assert "the eyes of 4 faces" in said and "the largest was taken: 1 (two.png)" in said
    assert "Failures to enrol: 2" in said and "up.png (the face is upside down" in said
    first, phone, deep, two, up, void = rows = rows_of("eyes.csv")
    assert [row["faces"] for row in rows] == list("111210") and first["image"] == "'=a,b.png"
    assert phone | {"image": ""} == first | {"image": ""} and float(two["confidence"]) > 0.9
    assert float(deep["left_x"]) == pytest.approx(float(first["left_x"]), abs=1)
    assert not up["left_x"] and void["why_no_face"] == "the file is empty. Copy it again"
    making = "preprocess", "photos", "--eyes", "eyes.csv", "--preset=arcface", "-o", "faces"
    assert "line 6: up: the face is upside down or on its side" in run.refused(*making)
    assert "4 faces to faces, aligned on 5 points" in run(*making, "--failures=miss").stderr
    assert [row["image"] for row in rows_of("faces/failures.csv")] == ["up", "void"]
    assert "upside down" in rows_of("faces/failures.csv")[0]["cause"]
    Path("eyes.csv").write_text(Path("eyes.csv").read_text().replace(",2,\n", ",2,not Ann\n"))
    assert "two: not Ann; if its points are right, empty why_no_face" in run.refused(*making)


def test_refusals_leave_nothing(run, yunet, study, here):
    given = "eyes", study / "photos/s00", "--model"
    assert "no picture in" in run.refused(*given, yunet, "-o", "e.csv")
    assert "cannot write a file at" in run.refused(*given, yunet, "-o", study / "eyes.csv/e.csv")
    assert "is also an input" in run.refused(
        *given, yunet, "-o", study / "photos/s00/1.png", status=2
    )
    assert not list(here.iterdir())


def test_an_error_of_the_runtime_is_no_failure_to_enrol(run, yunet, portraits, here, monkeypatch):
    calls, real = itertools.count(), onnxruntime.InferenceSession.run

    def failing_once(*given):
        if next(calls) == 20:
            raise RuntimeError("Failed to allocate memory")
        return real(*given)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", failing_once)
    message = run.refused("eyes", portraits / "s1", "--model", yunet, "-o", "eyes.csv")
    assert "Failed to allocate memory" in message and not (here / "eyes.csv").exists()


def test_another_network_is_not_taken_for_the_detector(run, study, here):
    message = run.refused("eyes", study / "photos", "--model", graphs.Small().save("n.onnx"), "-oe")
    assert "n.onnx is not the face detector" in message


def test_all_of_orl_is_enrolled(shared, yunet, here):
    assert csueval.find_eyes(shared / "faces/orl", "eyes.csv", model=yunet) == 400


def test_rates_on_muct_with_found_eyes(run, shared, yunet, here):
    muct = shared / "faces/muct"
    assert csueval.find_eyes(muct / "jpg", "eyes.csv", model=yunet) == 1104
    csueval.preprocess_images(muct / "jpg", "faces", eyes="eyes.csv")
    lists = muct / "lists/protocol.toml"
    for name in ("lbp", "pca", "lbp-wpca"):
        model = csueval.train(name, "faces", protocol=lists)
        csueval.save(csueval.distances(model, "faces", protocol=lists), f"{name}.h5")
    found = run.json("permute", "--protocol", lists, "lbp.h5", "pca.h5", "lbp-wpca.h5")
    means = [row["mean"] for row in found["permutation"]]
    assert means == pytest.approx([0.790, 0.844, 0.972], abs=0.005)


@pytest.mark.parametrize("left", [500, 980])
def test_the_finest_search_finds_a_tiny_face_once_on_a_tiles_border_too(detector, some, left):
    """A tile ends at 1,000 pixels."""
    scene = Image.new("RGB", (4000, 3000), (120, 120, 120))
    scene.paste(some[0].resize((56, 60), Image.Resampling.LANCZOS), (left, 970))
    ((face, *_),) = _Finder(scene, detector).search({3200}, sideways=False)
    assert abs(face.centre - complex(left + 28, 1000)) < 8 and face.confidence > 0.7
