import numpy as np
import pytest
from scipy import ndimage
from skimage.feature import local_binary_pattern

from csueval.algorithms.lbp import LBP
from tests import madeup

FACE = madeup.face("a", "1")


def labels(image, **parameters):
    return LBP(**parameters).labels(image[None].astype(np.float32))[0, 0]


@pytest.mark.parametrize(("points", "radius"), [(8, 2), (8, 1), (4, 1), (16, 2.5), (6, 3)])
def test_labels_equal_scikit_images_except_at_rounding_ties(points, radius):
    inner = (slice(int(np.ceil(radius)), -int(np.ceil(radius))),) * 2
    theirs = local_binary_pattern(FACE, points, radius, "nri_uniform")[inner]
    y, x = np.mgrid[:150, :130]
    tied = np.zeros(FACE.shape, bool)
    for angle in 2 * np.pi * np.arange(points) / points:
        dy, dx = np.round([-radius * np.sin(angle), radius * np.cos(angle)], 5)
        if dy % 1 or dx % 1:
            tied |= (
                abs(ndimage.map_coordinates(FACE * 1.0, [y + dy, x + dx], order=1) - FACE) < 1e-5
            )
    assert tied.mean() < 0.1
    differing = labels(FACE, points=points, radius=radius) != theirs
    assert not (differing & ~tied[inner]).any()


@pytest.mark.parametrize("shade", [0, 0.1, 77, -1.37])
def test_a_flat_patch_gives_all_ones(shade):
    assert (labels(np.full((20, 20), shade)) == 57).all()


def test_labels_ignore_brightness_and_contrast():
    np.testing.assert_array_equal(labels(FACE * 0.25 - 9), labels(FACE))


def test_features_against_a_plain_count():
    rows, columns = [0, 21, 42, 63, 83, 104, 125, 146], range(0, 127, 18)
    slow = [
        np.bincount(
            labels(FACE)[rows[i] : rows[i + 1], columns[j] : columns[j + 1]].ravel(), minlength=59
        )
        for i in range(7)
        for j in range(7)
    ]
    features = LBP().extract(FACE[None].astype(np.float32))
    assert features.shape == (1, 2891)
    np.testing.assert_array_equal(features[0], np.concatenate(slow))
