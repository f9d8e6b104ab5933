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
                # Unsigned, so that numba need not allow for counting from the end.
                top, bottom, left, right = (
                    np.uintp(j),
                    np.uintp(j + 1),
                    np.uintp(i),
                    np.uintp(i + 1),
                )
                a, b = float(image[top, left]), float(image[top, right])
                c, d = float(image[bottom, left]), float(image[bottom, right])
            else:
                a, b = _pixel(image, j, i), _pixel(image, j, i + 1)
                c, d = _pixel(image, j + 1, i), _pixel(image, j + 1, i + 1)
            # In this form a flat patch stays exactly flat.
            upper, lower = a + (b - a) * (u - i), c + (d - c) * (u - i)
            face[y, x] = upper + (lower - upper) * (v - j)
    return face


@kernel
def equalise(values: Array, low: float, high: float) -> Array:
    """Map each value to the share of values below it, interpolated within 256 bins from `low` to
    `high`."""
    per_unit, levels = 256 / (high - low), np.empty(len(values), np.uint8)
    for i in range(len(values)):
        levels[i] = np.int32(min((values[i] - low) * per_unit, 255.0))
    # Neighbours often share a bin. Taking turns among tallies keeps them from waiting on each
    # other.
    tallies = np.zeros((4, 256), np.int64)
    for i in range(len(values)):
        tallies[i & 3, levels[i]] += 1
    inside, below, total = np.empty(256), np.empty(256), 0
    for level in range(256):
        count = tallies[0, level] + tallies[1, level] + tallies[2, level] + tallies[3, level]
        inside[level], below[level] = count / len(values), total / len(values)
        total += count
    out = np.empty(len(values))
    for i in range(len(values)):
        out[i] = below[levels[i]] + inside[levels[i]] * ((values[i] - low) * per_unit - levels[i])
    return out


@summing_kernel
def standardise(values: Array) -> Array:
    """Mean 0 and standard deviation 1."""
    total = squares = 0.0
    for i in range(len(values)):
        total += values[i]
    centred, mean = np.empty(len(values)), total / len(values)
    for i in range(len(values)):
        centred[i] = values[i] - mean
        squares += centred[i] * centred[i]
    scale = np.sqrt(len(values) / squares)
    for i in range(len(values)):
        centred[i] *= scale
    return centred


@kernel
def masked(face: Array, inside: Array) -> Array:
    """``face[inside]``, but numpy's indexing would hold up the other threads."""
    values, found = np.empty(face.size), 0
    for y in range(face.shape[0]):
        for x in range(face.shape[1]):
            values[found] = face[y, x]
            found += inside[y, x]
    return values[:found]


@kernel
def unmasked(values: Array, inside: Array) -> Array:
    """The float32 face with these values inside the mask, and 0 outside."""
    face, used = np.zeros(inside.shape, np.float32), 0
    for y in range(inside.shape[0]):
        for x in range(inside.shape[1]):
            if inside[y, x]:
                face[y, x] = values[used]
                used += 1
    return face
