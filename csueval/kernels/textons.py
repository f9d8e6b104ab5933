"""Labelling each pixel with the texton nearest to the patch round it."""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import inlined, summing_kernel

# One pass multiplies this many textons by this many pixels of the patch, all held in registers.
TEXTONS_A_PASS, PIXELS_A_PASS = 4, 5
_RUN = 256  # patches at a time, which then stay in the first-level cache


@inlined
def _five(texton: Array, k: int) -> tuple[float, ...]:
    return texton[k], texton[k + 1], texton[k + 2], texton[k + 3], texton[k + 4]


@inlined
def _added(total: float, t: tuple[float, ...], p: tuple[float, ...]) -> float:
    return total + t[0] * p[0] + t[1] * p[1] + t[2] * p[2] + t[3] * p[3] + t[4] * p[4]


@summing_kernel
def texton_labels(
    faces: Array, textons: Array, halves: Array, offsets: Array, border: int, relative: bool
) -> Array:
    """The texton t with the largest t·patch - |t|²/2, which is the nearest.

    `textons` is padded to whole passes both ways, and `halves` holds each |t|²/2. `offsets` lead
    from a pixel to those of its patch. If `relative`, patches are taken relative to their centre,
    which textons of mean 0 cannot tell from taking away the mean.
    """
    count, height, width = faces.shape[0], faces.shape[1] - 2 * border, faces.shape[2]
    labels = np.empty((count, 1, height, width - 2 * border), np.uint16)
    first, length = border * width + border, height * width - 2 * border
    nearest = np.zeros(length + _RUN, np.int32)
    patches = np.zeros((textons.shape[1], _RUN), np.float32)
    scores, best = np.empty((TEXTONS_A_PASS, _RUN), np.float32), np.empty(_RUN, np.float32)
    share = np.float32(1 if relative else 0)
    for face in range(count):
        pixels = faces[face].reshape(-1)
        for start in range(0, length, _RUN):
            centre, chosen = pixels[first + start :], nearest[start:]
            for k in range(len(offsets)):
                source = pixels[first + start + offsets[k] :]
                for i in range(min(_RUN, length - start)):
                    patches[k, i] = source[i] - share * centre[i]
            best[:] = -np.inf
            for t in range(0, len(textons), TEXTONS_A_PASS):
                for j in range(TEXTONS_A_PASS):
                    scores[j] = -halves[t + j]
                for k in range(0, textons.shape[1], PIXELS_A_PASS):
                    a, b = _five(textons[t], k), _five(textons[t + 1], k)
                    c, d = _five(textons[t + 2], k), _five(textons[t + 3], k)
                    rows = patches[k:]
                    for i in range(_RUN):
                        p = rows[0, i], rows[1, i], rows[2, i], rows[3, i], rows[4, i]
                        scores[0, i] = _added(scores[0, i], a, p)
                        scores[1, i] = _added(scores[1, i], b, p)
                        scores[2, i] = _added(scores[2, i], c, p)
                        scores[3, i] = _added(scores[3, i], d, p)
                for j in range(TEXTONS_A_PASS):
                    label = np.int32(t + j)
                    for i in range(_RUN):
                        # Labels only grow, and unlike a branch, max is vectorised.
                        chosen[i] = max(chosen[i], label if scores[j, i] > best[i] else np.int32(0))
                        best[i] = max(best[i], scores[j, i])
        for y in range(height):
            row, found = labels[face, 0, y], nearest[y * width :]
            for x in range(len(row)):
                row[x] = found[x]
        nearest[:] = 0
    return labels
