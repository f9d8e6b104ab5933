"""What regional descriptors share: the grid, histograms, weights and measures."""

from dataclasses import dataclass

import numpy as np

from csueval.algorithms import measures
from csueval.algorithms.base import Algorithm
from csueval.algorithms.grid import grid_shape, parse_grid, windows
from csueval.algorithms.measures import Measure
from csueval.algorithms.parameters import parameter
from csueval.core.arrays import Array
from csueval.core.errors import InputError, UsageError

# Ahonen, Hadid and Pietikäinen (2004).
PAPER_WEIGHTS = np.array(
    [
        [2, 1, 1, 1, 1, 1, 2],
        [2, 4, 4, 1, 4, 4, 2],
        [1, 1, 1, 0, 1, 1, 1],
        [0, 1, 1, 0, 1, 1, 0],
        [0, 1, 1, 1, 1, 1, 0],
        [0, 1, 1, 2, 1, 1, 0],
        [0, 1, 1, 1, 1, 1, 0],
    ],
    dtype=np.float64,
)

# Each measure, and the power of the features that its sum grows with. A region's terms count w
# times when its features are scaled by the matching root of w.
REGIONAL_MEASURES = {
    "ChiSquare": (measures.CHI_SQUARE, 1),
    "chi2": (measures.CHI_SQUARE, 1),
    "Intersection": (measures.INTERSECTION, 1),
    "CityBlock": (measures.CITY_BLOCK, 1),
    "L1": (measures.CITY_BLOCK, 1),
    "Euclidean": (measures.EUCLIDEAN, 2),
    "L2": (measures.EUCLIDEAN, 2),
    "Cosine": (measures.COSINE, 2),
    "Covariance": (measures.COSINE, 2),
}


@dataclass(frozen=True)
class Regional(Algorithm):
    """A descriptor that says something of each region of the face. It supplies `describe`."""

    measure: str = parameter("ChiSquare", "how features are compared", choices=REGIONAL_MEASURES)
    grid: str = parameter("7x7", "regions across and down", parse=parse_grid)
    overlap: float = parameter(
        0.0, "share of a region that its neighbour covers", between=(0, 0.95)
    )
    weights: str = parameter(
        "none", "how much each region counts", choices=("none", "paper"), file="weights"
    )

    def __post_init__(self) -> None:
        if self.weights == "paper" and self.grid != "7x7":
            raise UsageError(f"the paper's weights are for a 7x7 grid, not {self.grid}.")
        if "weights" in self.state and self.state["weights"].shape != grid_shape(self.grid):
            down, across = self.state["weights"].shape
            raise InputError(
                f"{self.weights} has {down} rows of {across} weights, and the grid is "
                f"{self.grid}. Give a weight for each region, or set grid={across}x{down}."
            )

    def describe(self, faces: Array) -> Array:
        """Features as float32, faces × regions × length."""
        raise NotImplementedError

    def histograms(self, labels: Array, bins: int, votes: Array | None = None) -> Array:
        """`describe`, for a descriptor that labels pixels (faces × planes × height × width)."""
        from csueval.kernels.histograms import window_histograms

        regions = windows(labels.shape[2:], self.grid, self.overlap)
        return window_histograms(labels, votes, regions, bins).reshape(
            len(labels), len(regions), -1
        )

    def require_room(self, faces: Array, border: int) -> None:
        windows((faces.shape[1] - 2 * border, faces.shape[2] - 2 * border), self.grid, self.overlap)

    def extract(self, faces: Array) -> Array:
        return self.describe(faces).reshape(len(faces), -1)

    def comparison(self) -> Measure:
        measure, power = REGIONAL_MEASURES[self.measure]
        if self.weights == "none":
            return measure
        weights = (PAPER_WEIGHTS if self.weights == "paper" else self.state["weights"]).ravel()
        # Relative to the largest weight, the features stay in the range that float32 χ² needs.
        used, largest = np.flatnonzero(weights), float(weights.max())
        scales = ((weights[used, None] / largest) ** (1 / power)).astype(np.float32)

        def weighted(features: Array) -> Array:
            regions = features.reshape(len(features), len(weights), -1)
            return (regions[:, used] * scales).reshape(len(features), -1)

        if measure in (measures.COSINE, measures.INTERSECTION):  # ratios, in which scale cancels
            return measure.on(weighted)
        return measure.on(weighted).then(lambda distances: distances * largest ** (1 / power))
