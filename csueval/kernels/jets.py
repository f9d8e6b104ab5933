"""Comparing Gabor jets while allowing for a small displacement between them.

Jets come many at a time, as coefficients × jets, and every loop runs across the jets. Phases are
in turns, and `waves` (coefficients × 2) in turns a pixel.
"""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import inlined, kernel, summing_kernel

# Not displaced at all; then CSU's five ways to estimate the displacement.
NONE, PREDICTIVE_STEP, PREDICTIVE_ITER, FIXED_SEARCH, NARROWING_SEARCH, GRID_SAMPLE = range(6)
_MOST_ROUNDS = 50
_MOVES = np.array(
    [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)], np.float32
)
# cos(2πx) for |x| ≤ 1/2, as a polynomial in x². It is good to float32's last bits.
_COSINE = tuple(
    np.float32(c)
    for c in (
        0.999999989,
        -19.7392045,
        64.9391159,
        -85.4501134,
        60.1674298,
        -25.9668846,
        6.52770596,
    )
)


@inlined
def _cosine(turns: float) -> float:
    square = (turns - np.rint(turns)) * (turns - np.rint(turns))
    c0, c1, c2, c3, c4, c5, c6 = _COSINE
    return c0 + square * (
        c1 + square * (c2 + square * (c3 + square * (c4 + square * (c5 + square * c6))))
    )


@summing_kernel
def _similarity(
    weights: Array, phases: Array, waves: Array, x: Array, y: Array, out: Array
) -> None:
    """Σ a₁a₂ cos(ψ₁ - ψ₂ - k·d)."""
    out[:] = 0
    for c in range(len(waves)):
        kx, ky, weight, phase = waves[c, 0], waves[c, 1], weights[c], phases[c]
        for j in range(len(out)):
            out[j] += weight[j] * _cosine(phase[j] - (kx * x[j] + ky * y[j]))


@summing_kernel
def _step(weights: Array, phases: Array, waves: Array, x: Array, y: Array, moving: Array) -> None:
    """Move to where the phases agree best if cosines are taken for parabolas; note who moved."""
    sums = np.zeros((5, len(x)), np.float32)
    for c in range(len(waves)):
        kx, ky, weight, phase = waves[c, 0], waves[c, 1], weights[c], phases[c]
        for j in range(len(x)):
            left = phase[j] - (kx * x[j] + ky * y[j])
            pull = weight[j] * (left - np.rint(left))
            sums[0, j] += weight[j] * (kx * kx)
            sums[1, j] += weight[j] * (kx * ky)
            sums[2, j] += weight[j] * (ky * ky)
            sums[3, j] += pull * kx
            sums[4, j] += pull * ky
    for j in range(len(x)):
        xx, xy, yy, px, py = sums[0, j], sums[1, j], sums[2, j], sums[3, j], sums[4, j]
        determinant = xx * yy - xy * xy
        scale = (
            moving[j] / determinant if determinant > np.float32(1e-5) * xx * yy else np.float32(0)
        )
        dx, dy = (yy * px - xy * py) * scale, (xx * py - xy * px) * scale
        x[j], y[j], moving[j] = x[j] + dx, y[j] + dy, dx * dx + dy * dy >= np.float32(0.001)


@kernel
def _search(
    weights: Array, phases: Array, waves: Array, first: float, last: float, found: Array
) -> None:
    """Climb to the best neighbour. Where none is better, halve the stride, down to `last`."""
    x, y = found[0], found[1]
    work = np.empty((6, len(x)), np.float32)
    stride, new_x, new_y, score, from_x, from_y = (
        work[0],
        work[1],
        work[2],
        work[3],
        work[4],
        work[5],
    )
    stride[:] = first
    for _ in range(_MOST_ROUNDS):
        for j in range(len(x)):
            from_x[j], from_y[j] = x[j], y[j]
        for move in range(len(_MOVES)):
            for j in range(len(x)):
                new_x[j] = from_x[j] + stride[j] * _MOVES[move, 0]
                new_y[j] = from_y[j] + stride[j] * _MOVES[move, 1]
            _similarity(weights, phases, waves, new_x, new_y, score)
            _keep_better(new_x, new_y, score, found)
        searching = 0
        for j in range(len(x)):
            if x[j] == from_x[j] and y[j] == from_y[j]:
                stride[j] = stride[j] / 2 if stride[j] > last else 0
            searching += stride[j] > 0
        if not searching:
            break


@inlined
def _keep_better(x: Array, y: Array, score: Array, found: Array) -> None:
    for j in range(len(score)):
        better = score[j] > found[2, j]
        found[0, j] = x[j] if better else found[0, j]
        found[1, j] = y[j] if better else found[1, j]
        found[2, j] = max(score[j], found[2, j])


@kernel
def _match(
    first: Array, second: Array, waves: Array, method: int, work: Array, found: Array
) -> None:
    """Fill `found` with each jet's displacement in x and y, and its similarity there."""
    count, lanes = len(waves), found.shape[1]
    weights, phases = work[0], work[1]
    for c in range(count):
        for j in range(lanes):
            weights[c, j] = first[c, j] * second[c, j]
            phases[c, j] = first[count + c, j] - second[count + c, j]
    found[:] = 0
    if method in (PREDICTIVE_STEP, PREDICTIVE_ITER):
        moving = np.ones(lanes, np.float32)
        for _ in range(1 if method == PREDICTIVE_STEP else 10):
            _step(weights, phases, waves, found[0], found[1], moving)
    _similarity(weights, phases, waves, found[0], found[1], found[2])
    if method == FIXED_SEARCH:
        _search(weights, phases, waves, 0.5, 0.5, found)
    elif method == NARROWING_SEARCH:
        _search(weights, phases, waves, 1.0, 0.125, found)
    elif method == GRID_SAMPLE:
        trial = np.empty((3, lanes), np.float32)
        for half_x in range(-32, 33):
            for half_y in range(-32, 33):
                trial[0], trial[1] = half_x / 2, half_y / 2
                _similarity(weights, phases, waves, trial[0], trial[1], trial[2])
                _keep_better(trial[0], trial[1], trial[2], found)


@kernel
def match_all(probes: Array, gallery: Array, waves: Array, method: int) -> Array:
    """Displacements and similarities, as probes × gallery × (x, y, similarity) × jets.

    Each graph has rows of magnitudes, which are of length 1 for each jet, then rows of phases.
    """
    lanes = probes.shape[2]
    found = np.empty((len(probes), len(gallery), 3, lanes), np.float32)
    work = np.empty((2, len(waves), lanes), np.float32)
    for g in range(len(gallery)):
        for p in range(len(probes)):
            _match(probes[p], gallery[g], waves, method, work, found[p, g])
    return found
