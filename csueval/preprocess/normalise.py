"""The whole normalisation of one image."""

from functools import lru_cache

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, UsageError
from csueval.kernels.pixels import equalise, standardise
from csueval.preprocess.geometry import Eyes, align, ellipse, resize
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
    face = align(image, eyes, settings) if eyes else resize(image, settings.size)
    inside = inside_mask(settings)
    values = _not_flat(face[inside])
    if settings.light == "equalise":
        values = equalise(values)
    elif settings.light == "tan-triggs":
        values = tan_triggs(face, inside)
    result = np.zeros(face.shape, np.float32)
    result[inside] = standardise(values) if settings.standardise else values
    return result


def _not_flat(values: Array) -> Array:
    low, high = values.min(), values.max()
    if high - low <= 1e-6 * max(abs(low), abs(high)):
        raise InputError("the face is one flat shade")
    return values
