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
    face, (rows, columns) = np.empty((height, width)), image.shape
    ux, uy, u0 = to_source[0]
    vx, vy, v0 = to_source[1]
    across, down = np.empty(width), np.empty(width)
    lefts, tops = np.empty(width, np.int32), np.empty(width, np.int32)
    corners = np.empty((4, width))
    # Three loops, of which the first and the last can be vectorised.
    for y in range(height):
        for x in range(width):
            u, v = ux * x + uy * y + u0, vx * x + vy * y + v0
            across[x], down[x] = u - np.floor(u), v - np.floor(v)
            lefts[x] = min(max(np.floor(u), -2.0), columns)
            tops[x] = min(max(np.floor(v), -2.0), rows)
        for x in range(width):
            i, j = lefts[x], tops[x]
            if 0 <= i < columns - 1 and 0 <= j < rows - 1:
                # Unsigned, so that numba need not allow for counting from the end.
                top, left, one = np.uintp(j), np.uintp(i), np.uintp(1)
                corners[0, x], corners[1, x] = image[top, left], image[top, left + one]
                corners[2, x], corners[3, x] = image[top + one, left], image[top + one, left + one]
            else:
                corners[0, x], corners[1, x] = _pixel(image, j, i), _pixel(image, j, i + 1)
                corners[2, x], corners[3, x] = _pixel(image, j + 1, i), _pixel(image, j + 1, i + 1)
        for x in range(width):
            a, b, c, d = corners[0, x], corners[1, x], corners[2, x], corners[3, x]
            # In this form a flat patch stays exactly flat.
            upper, lower = a + (b - a) * across[x], c + (d - c) * across[x]
            face[y, x] = upper + (lower - upper) * down[x]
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
def lit_inside(
    face: Array, inside: Array, equalises: bool, standardises: bool
) -> tuple[Array, float, float]:
    """The float32 face with 0 outside the mask, and the least and greatest values that were inside.

    It is one kernel because each return to Python waits for the other threads.
    """
    values, found = np.empty(face.size), 0
    lows, highs = np.full(face.shape[1], np.inf), np.full(face.shape[1], -np.inf)
    for y in range(face.shape[0]):
        for x in range(face.shape[1]):
            values[found] = face[y, x]
            found += inside[y, x]
        for x in range(face.shape[1]):
            lows[x] = min(lows[x], face[y, x] if inside[y, x] else np.inf)
            highs[x] = max(highs[x], face[y, x] if inside[y, x] else -np.inf)
    values, low, high = values[:found], lows.min(), highs.max()
    if equalises and low < high:
        values = equalise(values, low, high)
    if standardises:
        values = standardise(values)
    lit, used = np.zeros(inside.shape, np.float32), 0
    for y in range(inside.shape[0]):
        for x in range(inside.shape[1]):
            if inside[y, x]:
                lit[y, x] = values[used]
                used += 1
    return lit, low, high
