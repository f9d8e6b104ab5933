"""Histograms of gradient directions."""

from dataclasses import dataclass

import numpy as np

from csueval.algorithms.parameters import parameter
from csueval.algorithms.regional import REGIONAL_MEASURES, Regional
from csueval.core.arrays import Array


@dataclass(frozen=True)
class Orientation(Regional):
    """Regional histograms of the direction of the Sobel gradient."""

    measure: str = parameter("L1", "how features are compared", choices=REGIONAL_MEASURES)
    bins: int = parameter(16, "equal parts of the full circle", between=(2, 256))
    smoothing: float = parameter(0.0, "σ of a Gaussian blur that comes first", between=(0, 100))
    magnitude: bool = parameter(False, "let each pixel count by the size of its gradient")

    @property
    def border(self) -> int:
        return 1

    def describe(self, faces: Array) -> Array:
        from csueval.kernels.gradients import orientation_labels

        if self.smoothing:
            from scipy.ndimage import gaussian_filter

            faces = gaussian_filter(faces, (0, self.smoothing, self.smoothing))
        inside = len(faces), faces.shape[1] - 2, faces.shape[2] - 2
        votes = np.empty(inside, np.float32) if self.magnitude else None
        counts = self.histograms(orientation_labels(faces, self._edges(), votes), self.bins, votes)
        return counts / np.maximum(counts.sum(axis=2, keepdims=True), np.finfo(np.float32).tiny)

    def _edges(self) -> Array:
        """The bins' edges, measured as the kernel measures directions."""
        angles = 2 * np.pi * np.arange(1, self.bins) / self.bins
        x, y = np.cos(angles), np.sin(angles)
        rise = y / (abs(x) + abs(y))
        return np.where(x < 0, 2 - rise, rise % 4).astype(np.float32)
