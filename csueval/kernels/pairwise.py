"""χ² and L1 between all rows of two blocks.

Rows come as `LANES` equal runs (see `laid_out`). Two probes meet two gallery rows in each pass,
which halves the loads.
"""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import inlined, summing_kernel

LANES = 4
_GALLERY_BYTES = 400_000  # of gallery rows at a time: they stay in the second-level cache


def laid_out(features: Array) -> Array:
    """Rows padded with zeros, and cut into `LANES` runs of whole cache lines."""
    count, length = features.shape
    run = -(-length // (LANES * 16)) * 16
    padded = np.zeros((count, LANES * run), features.dtype)
    padded[:, :length] = features
    return padded.reshape(count, LANES, run)


def chi_square_floor(dtype: np.dtype[np.generic]) -> float:
    """What stands for an empty bin: next to nothing, but its fourth power does not underflow."""
    return 2.0**-29 if dtype == np.float32 else 2.0**-240


@inlined
def _chi_square_terms(f: Array, g: Array, k: int) -> float:
    # Four terms over one denominator, since division is the slow instruction. Nothing cancels,
    # so equal rows give exactly 0.
    a, b, c, d = f[0, k] + g[0, k], f[1, k] + g[1, k], f[2, k] + g[2, k], f[3, k] + g[3, k]
    w, x, y, z = f[0, k] - g[0, k], f[1, k] - g[1, k], f[2, k] - g[2, k], f[3, k] - g[3, k]
    ab, cd = a * b, c * d
    return ((w * w * b + x * x * a) * cd + (y * y * d + z * z * c) * ab) / (ab * cd)


@inlined
def _l1_terms(f: Array, g: Array, k: int) -> float:
    first = abs(f[0, k] - g[0, k]) + abs(f[1, k] - g[1, k])
    return first + (abs(f[2, k] - g[2, k]) + abs(f[3, k] - g[3, k]))


@summing_kernel
def summed_terms(probes: Array, gallery: Array, chi_square: bool) -> Array:
    """Σ (f-g)²/(f+g) if `chi_square`, else Σ |f-g|. For χ², no value may be below the floor."""
    rows, columns, run = len(probes), len(gallery), probes.shape[2]
    out = np.zeros((rows, columns), probes.dtype)
    zero = out[0, 0]
    step = 2 * max(1, _GALLERY_BYTES // (2 * LANES * run * probes.itemsize))
    for start in range(0, columns, step):
        for i in range(0, rows, 2):
            i2 = min(i + 1, rows - 1)
            p, q = probes[i], probes[i2]
            for j in range(start, min(start + step, columns), 2):
                j2 = min(j + 1, columns - 1)
                g, h = gallery[j], gallery[j2]
                pg = ph = qg = qh = zero
                if chi_square:
                    for k in range(run):
                        pg += _chi_square_terms(p, g, k)
                        ph += _chi_square_terms(p, h, k)
                        qg += _chi_square_terms(q, g, k)
                        qh += _chi_square_terms(q, h, k)
                else:
                    for k in range(run):
                        pg += _l1_terms(p, g, k)
                        ph += _l1_terms(p, h, k)
                        qg += _l1_terms(q, g, k)
                        qh += _l1_terms(q, h, k)
                out[i, j], out[i, j2], out[i2, j], out[i2, j2] = pg, ph, qg, qh
    return out
