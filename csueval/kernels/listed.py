"""Sums over listed pairs of rows."""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import summing_kernel


@summing_kernel
def listed_sums(left: Array, right: Array, rows: Array, columns: Array, squares: bool) -> Array:
    """For each pair of `left[rows]` and `right[columns]`: Σ (f-g)² if `squares`, else Σ fg."""
    sums = np.empty(len(rows))
    for pair in range(len(rows)):
        f, g, total = left[rows[pair]], right[columns[pair]], 0.0
        if squares:
            for k in range(len(f)):
                total += (f[k] - g[k]) ** 2
        else:
            for k in range(len(f)):
                total += f[k] * g[k]
        sums[pair] = total
    return sums
