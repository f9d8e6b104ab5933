"""What regional descriptors share: the grid, histograms, weights and measures."""

from dataclasses import dataclass, replace

import numpy as np

from csueval.algorithms import measures
from csueval.algorithms.base import Algorithm, State, Training
from csueval.algorithms.grid import grid_shape, parse_grid, windows
from csueval.algorithms.measures import Measure
from csueval.algorithms.parameters import parameter
from csueval.algorithms.weight_learning import affordable_images, learn_weights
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
_FOR_HISTOGRAMS = (measures.CHI_SQUARE, measures.INTERSECTION)


@dataclass(frozen=True)
class Regional(Algorithm):
    """A descriptor that says something of each region of the face. It supplies `describe` and
    `border`, and `fit_descriptor` if it learns anything."""

    measure: str = parameter("ChiSquare", "how features are compared", choices=REGIONAL_MEASURES)
    grid: str = parameter("7x7", "regions across and down", parse=parse_grid)
    overlap: float = parameter(
        0.0, "share of a region that its neighbour covers", between=(0, 0.95)
    )
    weights: str = parameter(
        "none", "how much each region counts", choices=("none", "paper", "learned"), file="weights"
    )
    sqrt: bool = parameter(False, "take the features' square roots")
    centre: bool = parameter(False, "take away the training images' mean features")

    def __post_init__(self) -> None:
        if self.centre and REGIONAL_MEASURES[self.measure][0] in _FOR_HISTOGRAMS:
            raise UsageError(
                f"centre=true gives negative features, so {self.measure} cannot compare them. Add "
                f"measure=Cosine."
            )
        if self.weights == "paper" and self.grid != "7x7":
            raise UsageError(f"the paper's weights are for a 7x7 grid, not {self.grid}.")
        if "weights" in self.state and self.state["weights"].shape != grid_shape(self.grid):
            down, across = self.state["weights"].shape
            raise InputError(
                f"{self.weights} has {down} rows of {across} weights, and the grid is "
                f"{self.grid}. Give a weight for each region, or set grid={across}x{down}."
            )

    @property
    def border(self) -> int:
        """Pixels along each edge that belong to no region."""
        raise NotImplementedError

    def describe(self, faces: Array) -> Array:
        """Features as float32, faces × regions × length."""
        raise NotImplementedError

    def fit_descriptor(self, training: Training) -> State:
        return {}

    def windows(self, face_shape: tuple[int, ...]) -> Array:
        """The regions, measured from inside the border."""
        inside = tuple(side - 2 * self.border for side in face_shape)
        return windows(inside, self.grid, self.overlap)

    def histograms(self, labels: Array, bins: int, votes: Array | None = None) -> Array:
        """`describe`, for a descriptor that labels pixels (faces × planes × height × width)."""
        from csueval.kernels.histograms import window_histograms

        regions = windows(labels.shape[2:], self.grid, self.overlap)
        counts = window_histograms(labels, votes, regions, bins)
        return counts.reshape(len(labels), len(regions), -1)

    @property
    def needs_training(self) -> bool:
        return self.centre or self.weights == "learned"

    def fit(self, training: Training) -> State:
        self.windows(training.faces.shape[1:])
        fitted = self.knowing(self.fit_descriptor(training))
        if self.centre:
            mean = training.each(fitted._uncentred).mean(axis=0, dtype=np.float64)
            fitted = fitted.knowing({"mean": mean.astype(np.float32)})
        if self.weights == "learned":
            fitted = fitted.knowing({"weights": fitted._learned_weights(training)})
        return fitted.state

    def _learned_weights(self, training: Training) -> Array:
        training.require_mates("weights=learned")
        down, across = grid_shape(self.grid)
        rng = np.random.default_rng(training.seed)
        chosen = affordable_images(training.subjects, down * across, rng)
        features = replace(training, faces=training.faces[chosen]).each(self.extract)
        # The part of each measure that is a sum over regions.
        measure, power = REGIONAL_MEASURES[self.measure]
        if measure is measures.COSINE:
            features = np.nan_to_num(measures.unit_rows(features))
        if power == 2:
            measure = measures.SQUARED_EUCLIDEAN
        elif measure is measures.INTERSECTION:
            measure = measures.CITY_BLOCK
        by_region = features.reshape(len(chosen), down * across, -1)
        weights = learn_weights(by_region, training.subjects[chosen], measure, training.workers)
        return weights.reshape(down, across)

    def _uncentred(self, faces: Array) -> Array:
        self.windows(faces.shape[1:])  # The kernels trust that the faces are large enough.
        features = self.describe(np.ascontiguousarray(faces, np.float32)).reshape(len(faces), -1)
        return np.copysign(np.sqrt(np.abs(features)), features) if self.sqrt else features

    def extract(self, faces: Array) -> Array:
        features = self._uncentred(faces)
        return features - self.state["mean"] if self.centre else features

    def region_weights(self) -> Array:
        """Laid out like the grid."""
        if self.weights == "none":
            return np.ones(grid_shape(self.grid))
        return PAPER_WEIGHTS if self.weights == "paper" else self.state["weights"]

    def comparison(self) -> Measure:
        measure, power = REGIONAL_MEASURES[self.measure]
        if self.weights == "none":
            return measure
        weights = self.region_weights().ravel()
        # Relative to the largest weight, the features stay in the range that float32 χ² needs.
        used, largest = np.flatnonzero(weights), float(weights.max())
        scales = ((weights[used, None] / largest) ** (1 / power)).astype(np.float32)

        def weighted(features: Array) -> Array:
            regions = features.reshape(len(features), len(weights), -1)
            return (regions[:, used] * scales).reshape(len(features), -1)

        if measure in (measures.COSINE, measures.INTERSECTION):  # ratios, in which scale cancels
            return measure.on(weighted)
        return measure.on(weighted).then(lambda distances: distances * largest ** (1 / power))
