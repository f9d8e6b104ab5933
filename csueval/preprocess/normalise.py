"""The whole normalisation of one image."""

import zlib
from functools import lru_cache

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, UsageError
from csueval.kernels.pixels import equalise, lit_inside, standardise
from csueval.preprocess.geometry import Eyes, align, crop, ellipse, faded, resize
from csueval.preprocess.lighting import tan_triggs
from csueval.preprocess.settings import Settings


@lru_cache(maxsize=4)
def inside_mask(settings: Settings) -> Array:
    inside = ellipse(settings.size, settings.mask)
    if inside.sum() < 2:
        raise UsageError("the mask covers the whole face. Give its centre, then its semi-axes.")
    return inside


def normalise(image: Array, eyes: Eyes | None, settings: Settings) -> Array:
    """A float32 face: aligned, masked, corrected for light and standardised."""
    image = _prepared(image, settings)
    if settings.geometry == "eyes":
        assert eyes
        face = align(image, eyes, settings)
    else:
        face = (
            resize(image, settings.size) if settings.geometry == "resize" else crop(image, settings)
        )
    if settings.noise:  # Seeded by the picture, so that neither order nor threads change it.
        rng = np.random.default_rng(zlib.crc32(image.tobytes()))
        face = face + rng.normal(0, settings.noise * np.ptp(face), face.shape)
    inside = inside_mask(settings)
    if settings.light == "tan-triggs":
        _require_shades(face[inside].min(), face[inside].max())
        face[inside] = tan_triggs(face, inside)
    face, low, high = lit_inside(face, inside, settings.light == "equalise", settings.standardise)
    _require_shades(low, high)
    return faded(face, settings.fade)


def _prepared(image: Array, settings: Settings) -> Array:
    if settings.equalise_source or settings.standardise_source:
        values = image.astype(np.float64).ravel()
        _require_shades(low := values.min(), high := values.max())
        values = equalise(values, low, high) if settings.equalise_source else values
        values = standardise(values) if settings.standardise_source else values
        image = values.reshape(image.shape).astype(np.float32)
    return faded(image, settings.fade_source)


def _require_shades(low: float, high: float) -> None:
    if high - low <= 1e-6 * max(abs(low), abs(high)):
        raise InputError("the face is one flat shade")
