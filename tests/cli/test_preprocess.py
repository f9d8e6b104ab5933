import shutil

import numpy as np
import pytest
from PIL import Image

import csueval
from csueval.formats.images.files import read_image


@pytest.fixture
def photos(study, here):
    shutil.copytree(study / "photos", "photos")
    return [line.split() for line in (study / "eyes.txt").read_text().splitlines()]


def eye_file(here, lines):
    (here / "eyes.txt").write_text("\n".join(" ".join(line) for line in lines))
    return ["preprocess", "photos", "--eyes", "eyes.txt", "-o", "out"]


def test_every_fault_is_reported_in_one_go_and_nothing_is_written(run, here, photos):
    photos[0][3:] = photos[0][1:3]
    photos[1][2] = "1000"
    photos[2][1:] = photos[2][3:] + photos[2][1:3]
    (here / "photos/s00/4.png").unlink()
    (here / "photos/s01/1.png").write_bytes((here / "photos/s01/1.png").read_bytes()[:500])
    Image.new("L", (400, 400), 9).save("photos/s01/2.png")
    photos[6][1] = "7O"
    photos[7] = photos[8]
    message = run.refused(*eye_file(here, photos))
    for fault in (
        "line 1: s00/1: both eyes are at the same point",
        "line 2: s00/2: the eye at",
        "line 3: s00/3: the eyes are swapped",
        "line 4: s00/4: 's00/4' is not in photos",
        "line 5: s01/1: photos/s01/1.png is truncated",
        "line 6: s01/2: the face is one flat shade",
        "line 7: expected a name and four numbers",
        "line 9: s02/1: it is also on line 8",
    ):
        assert fault in message
    assert sorted(path.name for path in here.iterdir()) == ["eyes.txt", "photos"]


def test_the_other_eye_order_throughout_gives_the_same_faces(run, here, photos, study):
    run(*eye_file(here, [[name, *eyes[2:], *eyes[:2]] for name, *eyes in photos]))
    assert (here / "out/s00/2.sfi").read_bytes() == (study / "faces/s00/2.sfi").read_bytes()


def test_a_picture_with_no_line_is_a_failure_to_enrol(run, here, photos):
    lacking = photos.pop(5)[0].removesuffix(".png")
    command = eye_file(here, photos)
    assert lacking in run.refused(*command) and not (here / "out").exists()
    run(*command, "--failures=miss")
    run("distances", "lbp", "--images=out", "--folders-are-subjects", "--failures=miss", "-om.h5")
    matrix = csueval.load("m.h5")
    failed = np.isnan(matrix.to_array()).all(axis=1)
    assert len(failed) == 64 and np.array(matrix.rows.names)[failed].tolist() == [lacking]


def test_options_pngs_and_contact_sheet(run, here, photos):
    run(
        *eye_file(here, photos),
        "--size",
        "65x75",
        "--mask",
        "30,30,10,10",
        "--png",
        "--contact-sheet",
    )
    face = read_image(here / "out/s00/1.sfi")
    assert face.shape == read_image(here / "out/s00/1.png").shape == (75, 65)
    assert np.count_nonzero(face) == 305
    assert (face[face != 0].mean(), face[face != 0].std()) == pytest.approx((0, 1), abs=1e-5)
    assert read_image(here / "out/contact-sheet-1.png").shape[1] > 12 * 130
    assert "64 probes" in run("distances", "lbp", "--images", "out", "-o", "m.h5").stderr


def test_output_inside_the_input_is_not_read_back(run, here, photos):
    for _ in range(2):
        assert (
            "64 faces"
            in run("preprocess", "photos", "--preset", "resize", "-o", "photos/out").stderr
        )
    assert read_image(here / "photos/out/s00/1.sfi").shape == (150, 130)


@pytest.mark.parametrize(
    "arguments",
    [
        "-o out",
        "--preset resize -o photos",
        "--preset resize -o out --size 0x5",
        "--preset resize -o out --mask 1,2",
    ],
)
def test_bad_usage(run, photos, arguments):
    assert "Error" in run.refused("preprocess", "photos", *arguments.split(), status=2)
