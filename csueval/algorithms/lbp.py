"""Histograms of uniform local binary patterns."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from csueval.algorithms.parameters import parameter
from csueval.algorithms.regional import Regional
from csueval.core.arrays import Array


@dataclass(frozen=True)
class LBP(Regional):
    """Regional histograms of uniform local binary patterns."""

    points: int = parameter(8, "neighbours on the circle", between=(2, 16))
    radius: float = parameter(2.0, "of the circle, in pixels", between=(0.5, 64))

    @property
    def border(self) -> int:
        return math.ceil(self.radius)

    def labels(self, faces: Array) -> Array:
        from csueval.kernels.lbp import lbp_labels

        corners, weights = _neighbours(self.points, self.radius)
        return lbp_labels(faces, corners, weights, self.border, _uniform_labels(self.points))

    def describe(self, faces: Array) -> Array:
        return self.histograms(self.labels(faces), bins=self.points * (self.points - 1) + 3)


@cache
def _neighbours(points: int, radius: float) -> tuple[Array, Array]:
    angles = 2 * np.pi * np.arange(points) / points
    # Rounded, so that a neighbour on an axis falls exactly on its pixel.
    y, x = np.round(-radius * np.sin(angles), 5), np.round(radius * np.cos(angles), 5)
    corners = np.column_stack([np.floor(y), np.ceil(y), np.floor(x), np.ceil(x)])
    down, right = y - np.floor(y), x - np.floor(x)
    weights = [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
    return corners.astype(np.intp), np.column_stack(weights).astype(np.float32)


@cache
def _uniform_labels(points: int) -> Array:
    """A label for each pattern whose ones form a single run, and one for all the others.

    They are numbered as scikit-image's ``nri_uniform`` numbers them.
    """
    all_ones = (1 << points) - 1
    table = np.full(all_ones + 1, points * (points - 1) + 2, np.uint8)
    table[0], table[all_ones] = 0, points * (points - 1) + 1
    for ones in range(1, points):
        for start in range(points):
            run = ((1 << ones) - 1) << start
            table[(run | run >> points) & all_ones] = 1 + (ones - 1) * points + (-start % points)
    return table
