"""Sums over listed pairs of rows."""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import summing_kernel, symmetric_kernel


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


@symmetric_kernel
def cosine_distances(values: Array, scales: Array, rows: Array, columns: Array) -> Array:
    """1 less the cosine of each pair of rows of `values`, which `scales` bring to length 1.

    It is +inf if a scale is NaN.
    """
    distances = np.full(len(rows), np.inf)
    for pair in range(len(rows)):
        f, a, g, b = (
            values[rows[pair]],
            scales[rows[pair]],
            values[columns[pair]],
            scales[columns[pair]],
        )
        if a == a and b == b:
            total = 0.0
            for k in range(len(f)):
                total += (f[k] * a - g[k] * b) ** 2
            distances[pair] = total / 2
    return distances
