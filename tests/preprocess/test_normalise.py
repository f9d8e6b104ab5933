import numpy as np
import pytest
from scipy import ndimage

from csueval.formats.images.files import read_image
from csueval.kernels.pixels import equalise, warp
from csueval.preprocess.geometry import Eyes, align, ellipse
from csueval.preprocess.settings import Settings, make_settings


def test_scrapshots_against_csu(run, shared, expected, mended_eyes, tmp_path):
    run("preprocess", shared / "csu/scraps/pgm", "--eyes", mended_eyes, "-o", tmp_path)
    theirs = np.load(expected / "normalised/default.npz")
    unlike = [
        name[:7]
        for name, image in zip(theirs["names"], theirs["images"])
        if np.corrcoef(read_image(tmp_path / f"{name[:7]}.sfi").ravel(), image.ravel())[0, 1]
        <= 0.999
    ]
    assert len(theirs["names"]) == 173
    assert unlike == ["00001ac"]  # CSU's own was made with the typo.


def test_warp_against_scipy():
    image = np.random.default_rng(0).random((40, 50)).astype(np.float32)
    to_source = np.array([[0.9, -0.3, -4.2], [0.3, 0.9, -6.7]])
    y, x = np.mgrid[:60, :70]
    u, v = np.tensordot(to_source, [x, y, np.ones_like(x)], 1)
    slow = ndimage.map_coordinates(image.astype(float), [v, u], order=1, mode="grid-constant")
    np.testing.assert_allclose(warp(image, to_source, 60, 70), slow, atol=1e-6)


@pytest.mark.parametrize("size", [(130, 150), (65, 75)])
def test_the_eyes_land_on_their_targets(size):
    y, x = np.mgrid[:900, :800]
    eyes, settings = Eyes(250, 330, 520, 270), make_settings(size=size)
    for eye, target in ((eyes[:2], settings.eye_targets[:2]), (eyes[2:], settings.eye_targets[2:])):
        spot = np.exp(-((x - eye[0]) ** 2 + (y - eye[1]) ** 2) / 200).astype(np.float32)
        centre = ndimage.center_of_mass(align(spot, eyes, settings))
        assert centre[::-1] == pytest.approx(target, abs=0.01)


def test_fine_stripes_do_not_alias_when_a_photograph_shrinks():
    stripes = np.tile((np.arange(2000) % 2 * 255).astype(np.uint8), (2000, 1))
    eyes = Eyes(600, 700, 1307, 700)
    assert align(stripes, eyes, Settings()).std() < 1
    assert align(stripes, eyes, Settings(smooth=False)).std() > 50


def test_equalisation_is_monotonic_and_spans_0_to_1():
    values = np.sort(np.minimum(np.random.default_rng(0).normal(200, 40, 5000), 255))
    shares = equalise(values, values[0], values[-1])
    assert (np.diff(shares) >= 0).all()
    assert (shares[0], shares[-1]) == (0, pytest.approx(1))
    assert shares[2500] == pytest.approx(0.5, abs=0.005)


def test_the_default_mask_keeps_as_many_pixels_as_csu():
    assert ellipse(Settings().size, Settings().mask).sum() == 17_244
