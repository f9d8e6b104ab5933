"""Histograms of grey-level differences."""

from dataclasses import dataclass

import numpy as np

from csueval.algorithms.regional import Regional
from csueval.core.arrays import Array

# One half-plane of the rings at chessboard distance 1 and 2: the other half repeats its pairs.
OFFSETS = np.array([(dy, dx) for dy in range(3) for dx in range(-2, 3) if (dy, dx) > (0, 0)])
# Between the 18 levels, evenly spaced in square root, in units of the face's mean difference
# between neighbours.
EDGES = np.linspace(0.5**0.5, 15**0.5, 17) ** 2


@dataclass(frozen=True)
class Difference(Regional):
    """Regional histograms of absolute grey-level differences, at 12 offsets."""

    @property
    def border(self) -> int:
        return 2

    def describe(self, faces: Array) -> Array:
        from csueval.kernels.gradients import difference_labels

        edges = EDGES.astype(np.float32)
        labels = difference_labels(faces, OFFSETS, self.border, contrasts(faces), edges)
        return self.histograms(labels, bins=len(EDGES) + 1)


def contrasts(faces: Array) -> Array:
    """The mean absolute difference between neighbours, across and down; 1 for a flat face."""
    across, down = (np.abs(np.diff(faces, axis=axis)).mean(axis=(1, 2)) for axis in (2, 1))
    return np.where(across + down > 0, (across + down) / 2, 1)
