"""Colour faces for networks, framed as ArcFace's are."""

import numpy as np
from PIL import Image

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.preprocess.geometry import Eyes, view
from csueval.preprocess.settings import PRESETS, Settings

# Where the nose and the corners of the mouth go, beside the preset's eyes.
_NOSE_AND_MOUTH = np.array([56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j])


def align_in_colour(image: Array, eyes: Eyes, others: Array | None, settings: Settings) -> Array:
    """The similarity transform that fits the points best, by least squares. The `others` are the
    nose and the mouth's corners, as x + iy."""
    points, targets, usual = (
        np.array(four, np.float64).view(np.complex128)
        for four in (eyes, settings.eye_targets, PRESETS["arcface"].eye_targets)
    )
    if others is not None:
        points = np.append(points, _in_order(points, others))
        on_face = _between(usual, _NOSE_AND_MOUTH)
        targets = np.append(targets, targets[0] + (targets[1] - targets[0]) * on_face)
    turn, shift = np.polyfit(points, targets, 1)
    face = view(Image.fromarray(image), 1 / turn, -shift / turn, settings.size)
    if (face == face[0, 0]).all():
        raise InputError("the face is one flat shade")
    return face


def _between(eyes: Array, points: Array) -> Array:
    """With the eyes at 0 and 1, and downwards as the imaginary axis."""
    return (points - eyes[0]) / (eyes[1] - eyes[0])


def _in_order(eyes: Array, others: Array) -> Array:
    """Files differ on whose left they mean."""
    nose, one, other = on_face = _between(eyes, others)
    if not (min(one.imag, other.imag) > max(nose.imag - 0.5, 0.2) and abs(on_face).max() < 10):
        raise InputError("the nose and the mouth do not lie under the eyes")
    return others[[0, 1, 2] if one.real <= other.real else [0, 2, 1]]
