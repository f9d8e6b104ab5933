"""The per-pixel steps of preprocessing."""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import inlined, kernel, summing_kernel


@inlined
def _pixel(image: Array, y: int, x: int) -> float:
    return float(image[y, x]) if 0 <= y < image.shape[0] and 0 <= x < image.shape[1] else 0.0


@kernel
def warp(image: Array, to_source: Array, height: int, width: int) -> Array:
    """Sample `image` bilinearly at ``to_source @ (x, y, 1)``. Outside the image it is 0."""
    face = np.empty((height, width))
    for y in range(height):
        for x in range(width):
            u = to_source[0, 0] * x + to_source[0, 1] * y + to_source[0, 2]
            v = to_source[1, 0] * x + to_source[1, 1] * y + to_source[1, 2]
            i, j = int(np.floor(u)), int(np.floor(v))
            if 0 <= i < image.shape[1] - 1 and 0 <= j < image.shape[0] - 1:
                a, b = float(image[j, i]), float(image[j, i + 1])
                c, d = float(image[j + 1, i]), float(image[j + 1, i + 1])
            else:
                a, b = _pixel(image, j, i), _pixel(image, j, i + 1)
                c, d = _pixel(image, j + 1, i), _pixel(image, j + 1, i + 1)
            # In this form a flat patch stays exactly flat.
            upper, lower = a + (b - a) * (u - i), c + (d - c) * (u - i)
            face[y, x] = upper + (lower - upper) * (v - j)
    return face


@kernel
def equalise(values: Array) -> Array:
    """Map each value to the share of values below it, interpolated within 256 bins."""
    low = values.min()
    per_unit = 256 / (values.max() - low)
    below = np.zeros(257)
    for value in values:
        below[min(int((value - low) * per_unit), 255) + 1] += 1
    below = np.cumsum(below) / len(values)
    out = np.empty_like(values)
    for i in range(len(values)):
        place = (values[i] - low) * per_unit
        level = min(int(place), 255)
        out[i] = below[level] + (below[level + 1] - below[level]) * (place - level)
    return out


@summing_kernel
def standardise(values: Array) -> Array:
    """Mean 0 and standard deviation 1."""
    total = squares = 0.0
    for i in range(len(values)):
        total += values[i]
    centred = values - total / len(values)
    for i in range(len(values)):
        squares += centred[i] * centred[i]
    centred *= np.sqrt(len(values) / squares)
    return centred
