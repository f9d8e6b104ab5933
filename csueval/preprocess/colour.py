"""Colour faces for networks, framed as ArcFace's are. Points are complex, x + iy."""

import numpy as np
from PIL import Image

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.preprocess.geometry import Eyes, view
from csueval.preprocess.settings import PRESETS, Settings

# Where the nose and the corners of the mouth go, beside the preset's eyes.
_NOSE_AND_MOUTH = np.array([56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j])


def align_in_colour(
    image: Array, eyes: Eyes, nose_and_mouth: Array | None, settings: Settings
) -> Array:
    """By the similarity transform that fits the points best, by least squares."""
    points, targets, usual = (
        np.array(four, np.float64).view(np.complex128)
        for four in (eyes, settings.eye_targets, PRESETS["arcface"].eye_targets)
    )
    if nose_and_mouth is not None:
        points = np.append(points, _checked(points, nose_and_mouth))
        on_face = _seen_from(usual, _NOSE_AND_MOUTH)
        targets = np.append(targets, targets.mean() + (targets[1] - targets[0]) * on_face)
    turn, shift = np.polyfit(points, targets, 1)
    face = view(Image.fromarray(image), 1 / turn, -shift / turn, settings.size)
    if (face == face[0, 0]).all():
        raise InputError("the face is one flat shade")
    return face


def _seen_from(eyes: Array, points: Array) -> Array:
    """With the eyes at -0.5 and 0.5, and downwards as the imaginary axis."""
    return (points - eyes.mean()) / (eyes[1] - eyes[0])


def _checked(eyes: Array, nose_and_mouth: Array) -> Array:
    """With the mouth's left corner first, since files differ on whose left they mean."""
    nose, one, other = _seen_from(eyes, nose_and_mouth)
    mouth = (one + other) / 2
    # In a profile the eyes are close together, and the nose is far to one side.
    if not (max(abs(mouth.real), 0.3) < mouth.imag < 10 and abs(nose - mouth / 2) < mouth.imag):
        raise InputError("the nose and the mouth do not lie under the eyes; correct or empty them")
    return nose_and_mouth[[0, 1, 2] if one.real <= other.real else [0, 2, 1]]
