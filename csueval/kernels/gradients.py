"""Labels from differences between nearby pixels."""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import inlined, kernel


@inlined
def _quantise(values: Array, edges: Array, width: int, out: Array) -> None:
    """Count the edges that each value reaches. A row of `out` starts every `width` values."""
    levels = np.zeros(len(values), np.uint8)
    for start in range(0, len(values), 4096):  # in pieces that stay in the first-level cache
        piece, counts = values[start : start + 4096], levels[start : start + 4096]
        for edge in edges:
            for i in range(len(piece)):
                counts[i] += piece[i] >= edge
    for y in range(len(out)):
        row, source = out[y], levels[y * width :]
        for x in range(len(row)):
            row[x] = source[x]


@kernel
def difference_labels(
    faces: Array, offsets: Array, border: int, contrasts: Array, edges: Array
) -> Array:
    """For each offset (dy, dx), how many `edges` the absolute difference over the contrast
    reaches."""
    count, height, width = faces.shape[0], faces.shape[1] - 2 * border, faces.shape[2]
    labels = np.empty((count, len(offsets), height, width - 2 * border), np.uint8)
    first, length = border * width + border, height * width - 2 * border
    differences = np.empty(length, np.float32)
    for face in range(count):
        pixels, scale = faces[face].reshape(-1), np.float32(1 / contrasts[face])
        for plane in range(len(offsets)):
            here, there = (
                pixels[first:],
                pixels[first + offsets[plane, 0] * width + offsets[plane, 1] :],
            )
            for i in range(length):
                differences[i] = abs(there[i] - here[i]) * scale
            _quantise(differences, edges, width, labels[face, plane])
    return labels


@kernel
def orientation_labels(faces: Array, edges: Array, magnitudes: Array | None) -> Array:
    """How many `edges` the direction of each Sobel gradient reaches; fills `magnitudes` if given.

    Directions are measured along the diamond |x| + |y| = 1, from 0 to 4. That orders them as
    their angles do, without an arctangent, and is exact at multiples of 45°.
    """
    count, height, width = faces.shape[0], faces.shape[1] - 2, faces.shape[2]
    labels = np.empty((count, 1, height, width - 2), np.uint8)
    length = height * width - 2
    turns, squares = np.empty(length, np.float32), np.empty(length, np.float32)
    two, four, tiny = np.float32(2), np.float32(4), np.float32(1e-37)
    for face in range(count):
        top = faces[face].reshape(-1)
        middle, bottom = top[width:], top[2 * width :]
        for i in range(length):
            dx = (
                top[i + 2]
                - top[i]
                + two * (middle[i + 2] - middle[i])
                + (bottom[i + 2] - bottom[i])
            )
            dy = (
                bottom[i]
                - top[i]
                + two * (bottom[i + 1] - top[i + 1])
                + (bottom[i + 2] - top[i + 2])
            )
            rise = dy / max(abs(dx) + abs(dy), tiny)
            turns[i] = two - rise if dx < 0 else (four + rise if dy < 0 else rise)
            squares[i] = dx * dx + dy * dy
        _quantise(turns, edges, width, labels[face, 0])
        if magnitudes is not None:
            for y in range(height):
                magnitudes[face, y] = np.sqrt(squares[y * width : y * width + width - 2])
    return labels
