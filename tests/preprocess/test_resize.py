import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from csueval.preprocess.geometry import resize
from tests import madeup

STORED = Path(__file__).parent.parent / "stored/format-2"
SIZE = (40, 50)


def portrait(rng, rounded=True):
    """A face on the left, and a backdrop with noise of under a grey level on the right."""
    picture = 128 + rng.normal(0, 0.4, (400, 320))
    picture[:, :160] = madeup.face("a", "1", (160, 400))
    return picture.round() if rounded else picture


def luma(rng):
    colour = np.dstack([portrait(rng) + tint for tint in (1, 0, 2)]).clip(0, 255)
    return np.asarray(Image.fromarray(colour.astype(np.uint8)).convert("F"))


# Each kind of source, and what one of 256 grey levels is on its scale.
SOURCES = {
    "8-bit": (lambda rng: portrait(rng).astype(np.uint8), 1),
    "colour, half way between two levels": (luma, 1),
    "8 bits shifted up": (lambda rng: portrait(rng) * 256, 256),
    "16-bit": (lambda rng: (portrait(rng, False) * 257).round(), 257),
    "10-bit with an offset": (lambda rng: (portrait(rng, False) * 4).round() + 30_000, 4),
    "floats to 1": (lambda rng: portrait(rng, False) / 255, 1 / 255),
    "hundredths": (lambda rng: portrait(rng) / 100, 1 / 100),
    "floats round 0": (lambda rng: portrait(rng, False) / 50 - 2.5, 1 / 50),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_backdrop_comes_out_flat_and_the_face_keeps_its_levels(kind):
    make, level = SOURCES[kind]
    image = make(np.random.default_rng(0))
    face = resize(image if kind == "8-bit" else image.astype(np.float32), SIZE)
    exact = np.asarray(Image.fromarray(np.float32(image)).resize(SIZE, Image.Resampling.BILINEAR))
    assert len(np.unique(exact[:, 22:])) > 100
    assert len(np.unique(face[:, 22:])) == 1
    assert np.abs(face - exact).max() <= 0.51 * level


def test_grey_gives_one_face_however_it_is_stored():
    grey = portrait(np.random.default_rng(1))
    face = resize(grey.astype(np.uint8), SIZE)
    np.testing.assert_array_equal(face, face.round())
    np.testing.assert_array_equal(resize(np.float32(grey), SIZE), face)
    np.testing.assert_array_equal(resize(np.float32(grey * 256), SIZE), face * 256)


def test_a_hot_pixel_does_not_coarsen_the_levels():
    image = np.float32((portrait(np.random.default_rng(2), False) * 4).round())
    clean = resize(image, SIZE)
    image[0, 0] = 65535
    assert np.abs(resize(image, SIZE) - clean)[2:].max() <= 4


def test_a_new_model_refuses_faces_that_kept_fractions_and_a_stored_one_goes_on(run, here, study):
    shutil.copytree(study / "photos", "photos", ignore=shutil.ignore_patterns("s0[3-9]", "s1?"))
    old = json.loads((STORED / "faces/.csueval.json").read_text())["settings"]
    assert (old["geometry"], old["size"]) == ("resize", [16, 16])
    run("preprocess", "photos", "--preset", "resize", "--size", "16x16", "-o", "faces")
    run("train", "pca", "--images", "faces", "--list", "photos", "-o", "new.h5")
    refusal = run.refused("distances", "new.h5", "--images", STORED / "faces", "-o", "m.h5")
    assert "rounded resize" in refusal
    for model in ("new.h5", STORED / "pca.model.h5"):
        run("distances", model, "--images", "faces", "-o", "m.h5")
