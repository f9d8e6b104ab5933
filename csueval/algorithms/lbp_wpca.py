"""LBP histograms under whitened PCA: the strong classical baseline."""

from dataclasses import dataclass

import numpy as np

from csueval.algorithms.base import State, Training
from csueval.algorithms.grid import parse_grid
from csueval.algorithms.lbp import LBP
from csueval.algorithms.parameters import parameter
from csueval.algorithms.subspace import CUTOFF_MODES, Subspace
from csueval.core.arrays import Array


@dataclass(frozen=True)
class WhitenedLBP(Subspace):
    """Square roots of LBP histograms, whitened PCA and cosine."""

    cutoff_mode: str = parameter(
        "none", "how many principal components to keep", choices=CUTOFF_MODES
    )
    grid: str = parameter("10x10", "regions across and down", parse=parse_grid)
    overlap: float = parameter(
        0.5, "share of a region that its neighbour covers", between=(0, 0.95)
    )
    points: int = parameter(8, "neighbours on the circle", between=(2, 16))
    radius: float = parameter(3.0, "of the circle, in pixels", between=(0.5, 64))
    mirror: bool = parameter(True, "train on the mirror images too")

    def _roots(self, faces: Array) -> Array:
        lbp = LBP(grid=self.grid, overlap=self.overlap, points=self.points, radius=self.radius)
        return np.sqrt(lbp.extract(faces))

    def fit(self, training: Training) -> State:
        features = [training.each(self._roots)]
        if self.mirror:
            features.append(training.each(lambda faces: self._roots(faces[:, :, ::-1])))
        return self.principal_subspace(np.concatenate(features), training)

    def extract(self, faces: Array) -> Array:
        return self.project(self._roots(faces))
