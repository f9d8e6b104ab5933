"""Local binary patterns."""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import kernel


@kernel
def lbp_labels(faces: Array, corners: Array, weights: Array, border: int, table: Array) -> Array:
    """Each pixel's label, as faces × 1 × height × width inside the border.

    Neighbour p is a blend, by `weights[p]`, of the four pixels in `corners[p]` (rows above and
    below, columns left and right, as offsets). Differences from the centre are blended, not
    values, so that a flat patch gives exactly 0.
    """
    count, height, width = faces.shape[0], faces.shape[1] - 2 * border, faces.shape[2]
    labels = np.empty((count, 1, height, width - 2 * border), np.uint8)
    # The image is taken as one long row, which vectorises best; the wrapped ends are dropped.
    first, length = border * width + border, height * width - 2 * border
    patterns = np.empty(length, np.uint32)
    for face in range(count):
        pixels = faces[face].reshape(-1)
        centre = pixels[first:]
        patterns[:] = 0
        for point in range(len(corners)):
            above, below, left, right = corners[point]
            a, b = pixels[first + above * width + left :], pixels[first + above * width + right :]
            c, d = pixels[first + below * width + left :], pixels[first + below * width + right :]
            wa, wb, wc, wd = weights[point]
            bit = np.uint32(1 << point)
            for i in range(length):
                here = centre[i]
                upper = wa * (a[i] - here) + wb * (b[i] - here)
                lower = wc * (c[i] - here) + wd * (d[i] - here)
                patterns[i] |= bit if upper + lower >= 0 else np.uint32(0)
        for y in range(height):
            row, source = labels[face, 0, y], patterns[y * width :]
            for x in range(len(row)):
                row[x] = table[source[x]]
    return labels
