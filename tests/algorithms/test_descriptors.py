"""Each regional descriptor against a slow twin, and against what it should not notice."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from csueval.algorithms import grid
from csueval.algorithms.base import Training
from csueval.algorithms.difference import EDGES
from csueval.algorithms.registry import make_algorithm
from csueval.core.errors import InputError
from csueval.core.workers import Workers
from tests import madeup

FACES = np.array([madeup.face(f"{i // 2}", f"{i}", (37, 45)) for i in range(8)], np.float32)
FACE = FACES[0].astype(float)


def fitted(name, faces=FACES, seed=0, **parameters):
    algorithm = make_algorithm(name, {"grid": "3x2", **parameters})
    training = Training(faces, np.arange(len(faces)) // 2, [], seed, Workers())
    return algorithm.knowing(algorithm.fit(training))


def regions(area, across=3, down=2):
    rows = np.floor(np.linspace(0, area.shape[0], down + 1) + 0.5).astype(int)
    columns = np.floor(np.linspace(0, area.shape[1], across + 1) + 0.5).astype(int)
    return [
        area[a:b, c:d] for a, b in itertools.pairwise(rows) for c, d in itertools.pairwise(columns)
    ]


@pytest.mark.parametrize(
    ("name", "length"),
    [("difference", 10584), ("homogeneous", 3038), ("texton", 4410), ("lbp", 2891)],
)
def test_lengths_are_the_papers(name, length):
    faces = np.array([madeup.face("a", str(i)) for i in range(2)], np.float32)
    assert fitted(name, faces, grid="7x7").extract(faces).shape == (2, length)


def test_difference_against_its_twin():
    contrast = (abs(np.diff(FACE, axis=0)).mean() + abs(np.diff(FACE, axis=1)).mean()) / 2
    offsets = [(0, 1), (0, 2), *itertools.product((1, 2), range(-2, 3))]
    planes = [
        np.digitize(abs(np.roll(FACE, (-y, -x), (0, 1)) - FACE) / contrast, EDGES)
        for y, x in offsets
    ]
    slow = [
        np.bincount(r[..., k].ravel(), minlength=18)
        for r in regions(np.dstack(planes)[2:-2, 2:-2])
        for k in range(12)
    ]
    np.testing.assert_array_equal(fitted("difference").extract(FACES)[0], np.concatenate(slow))


@pytest.mark.parametrize(("across", "down"), [(3, 2), (2, 3)])
def test_homogeneous_against_its_twin(across, down):
    def slow(region):
        power = abs(np.fft.fft2(region - region.mean())) ** 2
        fy, fx = np.meshgrid(*(np.fft.fftfreq(side, 0.5) for side in region.shape), indexing="ij")
        filtered = []
        for scale, orientation in itertools.product(range(5), range(6)):
            radial, angular = np.array([0.5 / 2**scale, np.pi / 6]) / np.sqrt(8 * np.log(2))
            angle = np.angle(np.exp(2j * (np.arctan2(fy, fx) - orientation * np.pi / 6))) / 2
            exponent = ((np.hypot(fx, fy) - 0.75 / 2**scale) / radial) ** 2 + (angle / angular) ** 2
            filtered.append(np.exp(-exponent / 2) ** 2 * power)
        moments = [*np.mean(filtered, axis=(1, 2)), *np.std(filtered, axis=(1, 2))]
        return [region.mean(), region.std(), *np.log10(1 + np.array(moments))]

    raw = np.array(
        [
            np.ravel([slow(r) for r in regions(f[2:-2, 2:-2] * 1.0, across, down)])
            for f in FACES.astype(float)
        ]
    )
    algorithm = fitted("homogeneous", grid=f"{across}x{down}")
    np.testing.assert_allclose(
        algorithm.raw_features(FACES).reshape(8, -1), raw, rtol=1e-4, atol=1e-5
    )
    deviations = np.where(raw.std(axis=0) > 1e-9, raw.std(axis=0), np.inf)
    np.testing.assert_allclose(algorithm.extract(FACES), raw / deviations, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("patch", "textons", "subtract"), [(5, 90, True), (5, 90, False), (3, 7, True), (7, 300, False)]
)
def test_texton_against_its_twin(patch, textons, subtract):
    algorithm = fitted("texton", patch=patch, textons=textons, subtract_mean=subtract)
    patches = np.lib.stride_tricks.sliding_window_view(
        FACES[1].astype(float), (patch, patch)
    ).reshape(-1, patch**2)
    squares = (
        cdist(patches - subtract * patches.mean(axis=1, keepdims=True), algorithm.state["textons"])
        ** 2
    )
    labels = algorithm.labels(FACES)[1, 0]
    assert (labels.ravel() == squares.argmin(axis=1)).mean() > 0.995
    np.testing.assert_allclose(
        squares[np.arange(len(squares)), labels.ravel()], squares.min(axis=1), rtol=1e-3
    )
    slow = [np.bincount(region.ravel(), minlength=textons) for region in regions(labels)]
    np.testing.assert_array_equal(algorithm.extract(FACES)[1], np.concatenate(slow))


def test_textons_follow_the_seed():
    first, again, other = (
        fitted("texton", seed=seed, textons=8).state["textons"] for seed in (0, 0, 1)
    )
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize("bins", [4, 7, 16, 64])
@pytest.mark.parametrize(("smoothing", "magnitude"), [(0, False), (0, True), (1.5, False)])
def test_orientation_against_its_twin(bins, smoothing, magnitude):
    blurred = ndimage.gaussian_filter(FACES[0], smoothing).astype(float)
    dy, dx = (ndimage.sobel(blurred, axis)[1:-1, 1:-1] for axis in (0, 1))
    labels = np.floor(np.arctan2(dy, dx) % (2 * np.pi) / (2 * np.pi) * bins + 1e-9).astype(int)
    votes = np.hypot(dy, dx) if magnitude else np.ones_like(dy)
    slow = [
        np.bincount(a.ravel(), v.ravel(), bins) / v.sum()
        for a, v in zip(regions(labels), regions(votes))
    ]
    fast = fitted("orientation", bins=bins, smoothing=smoothing, magnitude=magnitude).extract(
        FACES
    )[0]
    np.testing.assert_allclose(fast, np.concatenate(slow), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "parameters", "changed", "noticed"),
    [
        ("difference", {}, 9 - FACES / 64, FACES**2),
        ("texton", {}, FACES + 40, FACES * 2),
        ("orientation", {"magnitude": True}, FACES / 4 + 3, -FACES),
        ("lbp", {"points": 4, "radius": 1}, FACES**2, -FACES),
    ],
)
def test_invariances(name, parameters, changed, noticed):
    algorithm = fitted(name, **parameters)
    np.testing.assert_allclose(algorithm.extract(changed), algorithm.extract(FACES), atol=1e-6)
    assert abs(algorithm.extract(noticed) - algorithm.extract(FACES)).max() > 0.01


def test_homogeneous_texture_ignores_where_in_a_region_things_lie():
    algorithm, moved = fitted("homogeneous", grid=1), FACES.copy()
    moved[:, 2:-2, 2:-2] = np.roll(FACES[:, 2:-2, 2:-2], (5, 11), (1, 2))
    np.testing.assert_allclose(
        algorithm.raw_features(moved), algorithm.raw_features(FACES), rtol=1e-4
    )


def test_overlapping_windows_worked_by_hand():
    assert grid.windows((8, 100), "3x1", 0.5).tolist() == [
        [0, 8, 0, 50],
        [0, 8, 25, 75],
        [0, 8, 50, 100],
    ]


def test_any_grid_covers_every_pixel_once():
    for length in range(1, 60):
        for count in range(1, length + 1):
            starts, stops = grid.windows((length, 1), f"1x{count}", 0)[:, :2].T
            assert [*starts, length] == [0, *stops] and (stops > starts).all()


@pytest.mark.parametrize(
    "name", ["lbp", "difference", "homogeneous", "texton", "orientation", "lbp-wpca"]
)
def test_faces_too_small_for_the_grid_are_refused(name):
    with pytest.raises(InputError, match="too small"):
        fitted(name, FACES[:, :3, :3]).extract(FACES[:, :3, :3])
