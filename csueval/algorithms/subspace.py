"""Principal components, CSU's rules for how many to keep, and its measures in a subspace."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csueval.algorithms import measures
from csueval.algorithms.base import Algorithm, Training
from csueval.algorithms.measures import Measure, doubles, unit_rows
from csueval.algorithms.parameters import parameter
from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError, UsageError
from csueval.core.limits import require_memory
from csueval.core.workers import Workers
from csueval.kernels.products import inner_products, squared_norms

log = logging.getLogger(__name__)

CUTOFF_MODES = ("simple", "energy", "stretch", "classes", "none")
_DEFAULT_CUTOFF = {"simple": 60.0, "energy": 90.0, "stretch": 1.0}
_MINUS_PRODUCT = measures.INNER_PRODUCT.then(np.negative)

# Each takes the eigenvalues. They are sums of squares, not variances, as in CSU.
_WEIGHTED_MEASURES: dict[str, Callable[[Array], Measure]] = {
    "MahCosine": lambda values: _MINUS_PRODUCT.on(lambda u: unit_rows(u / values**0.5)),
    "MahL1": lambda values: measures.CITY_BLOCK.on(lambda u: u / values**0.5),
    "MahL2": lambda values: measures.EUCLIDEAN.on(lambda u: u / values**0.5),
    "YamborAngle": lambda values: _MINUS_PRODUCT.on(lambda u: unit_rows(u) / values**0.25),
    "YamborDistance": lambda values: _MINUS_PRODUCT.on(lambda u: u / values**0.5),
    "ldaSoft": lambda values: measures.SQUARED_EUCLIDEAN.on(lambda u: u * values**0.1),
}
SUBSPACE_MEASURES = (
    *_WEIGHTED_MEASURES,
    *("Euclidean", "L2", "CityBlock", "L1", "Covariance", "Cosine", "Correlation"),
)


def subspace_measure(name: str, values: Array) -> Measure:
    if name in _WEIGHTED_MEASURES:
        return _WEIGHTED_MEASURES[name](values)
    return measures.GENERAL_MEASURES[name]


@dataclass(frozen=True)
class Components:
    """The decomposition of some rows, which are taken as they are, without centring."""

    rows: Array
    values: Array  # decreasing, and none that is only rounding error
    _vectors: Array
    workers: Workers

    @classmethod
    def of(cls, rows: Array, workers: Workers) -> "Components":
        # The smaller of the two products has the same eigenvalues.
        short = rows if len(rows) <= rows.shape[1] else rows.T
        require_memory(32 * len(short) ** 2, "the eigenvectors", "Train on fewer images.")
        parts = spans(short.shape[1], 2048)
        product = sum(workers.map(lambda part: short[:, part] @ short[:, part].T, parts))
        values, vectors = np.linalg.eigh(product)
        real = np.flatnonzero(values > max(values[-1], 0) * 1e-11)[::-1]
        if not len(real):
            raise InputError("the training images are all alike. Train on different ones.")
        return cls(rows, values[real], vectors[:, real].T, workers)

    def basis(self, chosen: slice, mixture: Array | None = None) -> Array:
        """Unit vectors, as rows: the chosen components, or each row's `mixture` of them."""
        few_rows = len(self.rows) <= self.rows.shape[1]
        vectors = self._vectors[chosen] / (np.sqrt(self.values[chosen, None]) if few_rows else 1)
        vectors = np.ascontiguousarray(vectors if mixture is None else mixture @ vectors)
        if few_rows:
            parts = spans(self.rows.shape[1], 2048)
            vectors = np.hstack(list(self.workers.map(lambda p: vectors @ self.rows[:, p], parts)))
        return oriented(vectors)

    def coefficients(self, chosen: slice) -> Array:
        """The rows in terms of the chosen components, with the signs that a `mixture` refers to."""
        if len(self.rows) <= self.rows.shape[1]:
            return self._vectors[chosen].T * np.sqrt(self.values[chosen])
        return self.rows @ self._vectors[chosen].T


def oriented(vectors: Array) -> Array:
    """Rows of length 1 whose largest entry is positive: solvers choose signs at will."""
    largest = vectors[np.arange(len(vectors)), np.abs(vectors).argmax(axis=1)]
    return vectors * (np.sign(largest) / np.sqrt(squared_norms(vectors)))[:, None]


def centred_rows(features: Array) -> tuple[Array, Array]:
    """The features as float64 rows less their mean, and that mean."""
    if len(features) < 2:
        raise InputError("this algorithm needs at least 2 training images. List more.")
    require_memory(20 * features.size, "training", "Train on fewer or smaller images.")
    rows = features.reshape(len(features), -1).astype(np.float64)
    mean = rows.mean(axis=0)
    rows -= mean
    return rows, mean


@dataclass(frozen=True)
class Truncating(Algorithm):
    """An algorithm that keeps some principal components, by CSU's rules."""

    cutoff_mode: str = parameter(
        "simple", "how many principal components to keep", choices=CUTOFF_MODES
    )
    cutoff: float | None = parameter(
        None,
        "percent: of the components (simple, 60), of their energy (energy, 90), or of the first "
        "eigenvalue (stretch, 1)",
        between=(0, 100),
    )
    drop: int = parameter(0, "leading components to leave out", between=(0, 1_000_000))

    def __post_init__(self) -> None:
        if self.cutoff is None:
            return
        if self.cutoff_mode not in _DEFAULT_CUTOFF:
            raise UsageError(f"cutoff_mode={self.cutoff_mode} takes no cutoff. Leave one out.")
        if self.cutoff_mode != "stretch" and self.cutoff <= 1:
            raise UsageError(
                f"cutoff is a percentage above 1. For {self.cutoff:.0%}, write "
                f"{100 * self.cutoff:g}."
            )

    @property
    def percent(self) -> float:
        return _DEFAULT_CUTOFF.get(self.cutoff_mode, 100) if self.cutoff is None else self.cutoff

    def kept(self, values: Array, offered: int, classes: int, least: int = 0) -> slice:
        """Which components to keep. `offered` is how many there would be with independent rows."""
        values, percent = values[self.drop :], self.percent
        if not len(values):
            raise InputError(f"drop={self.drop} leaves no component. Drop fewer, or train on more.")
        count = {
            "none": len(values),
            "simple": int((offered - self.drop) * percent / 100),
            "energy": 1 + int((100 * np.cumsum(values)[:-1] < percent * values.sum()).sum()),
            "stretch": 1 + int((100 * values[1:] > percent * values[0]).sum()),
            "classes": classes,
        }[self.cutoff_mode]
        count = max(count, least)
        if count < 1:
            raise InputError("the cutoff keeps no component. Raise it, or train on more images.")
        if count > len(values):
            log.info("Keeping %d components, not %d: there are no more.", len(values), count)
        return slice(self.drop, self.drop + min(count, len(values)))


@dataclass(frozen=True)
class Subspace(Truncating):
    """An algorithm that projects on to `state["basis"]`, after taking away `state["mean"]`."""

    measure: str = parameter("MahCosine", "how projections are compared", choices=SUBSPACE_MEASURES)

    def project(self, features: Array) -> Array:
        rows = doubles(features.reshape(len(features), -1)) - self.state["mean"]
        return inner_products(rows, self.state["basis"])

    def extract(self, faces: Array) -> Array:
        return self.project(faces)

    def comparison(self) -> Measure:
        values = self.state["values"][: len(self.state["basis"])]
        if self.measure.startswith(("Mah", "Yambor")) and not values.all():
            raise InputError(
                f"{self.measure} divides by the eigenvalues, and some of this model's are 0. Train "
                f"again."
            )
        return subspace_measure(self.measure, values)

    def principal_subspace(self, features: Array, training: Training) -> dict[str, Array]:
        rows, mean = centred_rows(features)
        components = Components.of(rows, training.workers)
        chosen = self.kept(components.values, len(rows) - 1, training.subject_count)
        return {
            "mean": mean,
            "values": components.values[chosen.start :],
            "basis": components.basis(chosen),
        }
