"""Distances between feature vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError
from csueval.kernels.products import inner_products, squared_norms


@dataclass(frozen=True)
class Measure:
    """`prepare` does once for each row what need not be done for each pair. `compare` takes two
    blocks of prepared rows, and gives probes × gallery distances."""

    prepare: Callable[[Array], Array]
    compare: Callable[[Array, Array], Array]
    symmetric: bool = True
    euclidean: bool = False  # whether it grows with the Euclidean distance between prepared rows
    # A quicker way to what `of_pairs` gives.
    paired: Callable[[Array, Array, Array, Array], Array] | None = None

    def on(self, transform: Callable[[Array], Array]) -> "Measure":
        """This measure on transformed features."""
        return replace(self, prepare=lambda features: self.prepare(transform(features)))

    def then(self, finish: Callable[[Array], Array]) -> "Measure":
        """A function of this measure; an increasing one, if this is `euclidean`."""
        return replace(
            self,
            compare=lambda probes, gallery: finish(self.compare(probes, gallery)),
            paired=lambda *given: finish(self.of_pairs(*given)),
        )

    def of_pairs(self, probes: Array, gallery: Array, rows: Array, columns: Array) -> Array:
        """Between two blocks of prepared rows, the distance of each pair of a row and a column."""
        if self.paired:
            return self.paired(probes, gallery, rows, columns)
        pairs = zip(rows.tolist(), columns.tolist())
        return np.array([self.compare(probes[[i]], gallery[[j]])[0, 0] for i, j in pairs])

    def between(self, probes: Array, gallery: Array) -> Array:
        return self.compare(self.prepare(probes), self.prepare(gallery))


def doubles(features: Array) -> Array:
    return features.astype(np.float64, copy=False)


def unit_rows(features: Array) -> Array:
    """Rows of length 1. A row of zeros has no direction and becomes NaN: a failed comparison."""
    rows = doubles(features)
    with np.errstate(divide="ignore", invalid="ignore"):
        return rows * (1 / np.sqrt(squared_norms(rows)))[:, None]


def squared_distances(probes: Array, gallery: Array, lengths: Array | None = None) -> Array:
    """`lengths`, if it is known, has the sum of each pair's squared norms."""
    if lengths is None:
        lengths = squared_norms(probes)[:, None] + squared_norms(gallery)
    squares = lengths - 2 * inner_products(probes, gallery)
    # That form cancels for near neighbours, which matter most, so they are worked out directly.
    rows, columns = np.nonzero(squares < 1e-4 * lengths)
    for span in spans(len(rows), 1 + (1 << 20) // probes.shape[1]):
        squares[rows[span], columns[span]] = squared_norms(
            probes[rows[span]] - gallery[columns[span]]
        )
    return squares


def _listed_sums(
    squares: bool, probes: Array, gallery: Array, rows: Array, columns: Array
) -> Array:
    from csueval.kernels.listed import listed_sums

    return listed_sums(probes, gallery, rows, columns, squares)


def _in_lanes(features: Array) -> Array:
    from csueval.kernels.pairwise import laid_out

    return laid_out(features if features.dtype == np.float32 else doubles(features))


def _histograms(features: Array) -> Array:
    if (features < 0).any():
        raise InputError(
            "ChiSquare and Intersection compare histograms, and some of these features are "
            "negative. Choose another measure."
        )
    return _in_lanes(features)


def _floored(features: Array) -> Array:
    from csueval.kernels.pairwise import chi_square_floor

    lanes = _histograms(features)
    return np.maximum(lanes, chi_square_floor(lanes.dtype), out=lanes)


def _chi_square(probes: Array, gallery: Array) -> Array:
    from csueval.kernels.pairwise import summed_terms

    return summed_terms(probes, gallery, True)


def _l1(probes: Array, gallery: Array) -> Array:
    from csueval.kernels.pairwise import summed_terms

    return summed_terms(probes, gallery, False)


def _unshared(probes: Array, gallery: Array) -> Array:
    """1 - 2 Σ min(f, g) / Σ (f + g), which is L1 over the same total."""
    totals = probes.sum(axis=(1, 2))[:, None] + gallery.sum(axis=(1, 2))
    return _l1(probes, gallery) / np.maximum(totals, np.finfo(totals.dtype).tiny)


INNER_PRODUCT = Measure(doubles, inner_products, paired=partial(_listed_sums, False))
SQUARED_EUCLIDEAN = Measure(
    doubles, squared_distances, euclidean=True, paired=partial(_listed_sums, True)
)
EUCLIDEAN = SQUARED_EUCLIDEAN.then(np.sqrt)
CITY_BLOCK = Measure(_in_lanes, _l1)
COSINE = SQUARED_EUCLIDEAN.on(unit_rows).then(lambda squares: squares / 2)  # which is 1 - cos
CORRELATION = COSINE.on(lambda rows: doubles(rows) - doubles(rows).mean(axis=1, keepdims=True))
# In float32 the χ² kernel needs features between about 1e-4 and 1e7, as counts of pixels are.
CHI_SQUARE = Measure(_floored, _chi_square)
INTERSECTION = Measure(_histograms, _unshared)

GENERAL_MEASURES = {
    "Euclidean": EUCLIDEAN,
    "L2": EUCLIDEAN,
    "CityBlock": CITY_BLOCK.on(doubles),
    "L1": CITY_BLOCK.on(doubles),
    "Cosine": COSINE,
    "Covariance": COSINE,
    "Correlation": CORRELATION,
    "ChiSquare": CHI_SQUARE.on(doubles),
    "chi2": CHI_SQUARE.on(doubles),
    "Intersection": INTERSECTION.on(doubles),
}
