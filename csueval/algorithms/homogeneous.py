"""MPEG-7's homogeneous texture descriptor, for each region."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from csueval.algorithms.base import State, Training
from csueval.algorithms.parameters import parameter
from csueval.algorithms.regional import Regional
from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.kernels.products import inner_products

_SCALES, _ORIENTATIONS = 5, 6
_CHANNELS = _SCALES * _ORIENTATIONS


@dataclass(frozen=True)
class Homogeneous(Regional):
    """Regional energies in 30 Gabor channels (MPEG-7 homogeneous texture)."""

    measure: str = parameter(
        "L1",
        "how features are compared",
        choices=("CityBlock", "L1", "Euclidean", "L2", "Cosine", "Covariance"),
    )

    @property
    def needs_training(self) -> bool:
        return True

    def fit_descriptor(self, training: Training) -> State:
        if len(training.faces) < 2:
            raise InputError("homogeneous needs at least 2 training images. List more.")
        features = training.each(self.raw_features)
        deviations = features.std(axis=0, dtype=np.float64)
        # A feature that never varies, as under the mask or in a channel too narrow for the region
        # to resolve, is left out.
        varying = deviations > np.maximum(1e-6 * np.abs(features).max(axis=0), 1e-9)
        return {"scales": (varying / np.where(varying, deviations, 1)).astype(np.float32)}

    def describe(self, faces: Array) -> Array:
        return self.raw_features(faces) * self.state["scales"]

    def raw_features(self, faces: Array) -> Array:
        """For each region: its mean and deviation, each channel's energy, and their deviations."""
        regions = self.windows(faces.shape[1:])
        shapes = regions[:, [1, 3]] - regions[:, [0, 2]]
        features = np.empty((len(faces), len(regions), 2 + 2 * _CHANNELS), np.float32)
        for shape in map(tuple, np.unique(shapes, axis=0)):
            alike = np.flatnonzero((shapes == shape).all(axis=1))
            views = sliding_window_view(faces, shape, axis=(1, 2))
            patches = views[:, regions[alike, 0] + self.border, regions[alike, 2] + self.border]
            described = _texture(patches.reshape(-1, *shape))
            features[:, alike] = described.reshape(len(faces), len(alike), -1)
        return features

    @property
    def border(self) -> int:
        return 2  # It needs none, but then its regions are those of the other descriptors.


def _texture(patches: Array) -> Array:
    from scipy.fft import rfft2

    means = patches.mean(axis=(1, 2))
    centred = patches - means[:, None, None]
    spectra = rfft2(centred).reshape(len(patches), -1)
    power = (spectra.real**2 + spectra.imag**2).astype(np.float64)
    gains, squared_gains = _bank(*patches.shape[1:])
    energy = inner_products(power, gains)
    spread = np.sqrt(np.maximum(inner_products(power**2, squared_gains) - energy**2, 0))
    deviations = np.sqrt((centred**2).mean(axis=(1, 2)))
    return np.column_stack([means, deviations, np.log10(1 + energy), np.log10(1 + spread)])


@cache
def _bank(height: int, width: int) -> tuple[Array, Array]:
    """Weights on the half spectrum that give the mean filtered power, and its mean square."""
    down, across = 2 * np.fft.fftfreq(height)[:, None], 2 * np.fft.fftfreq(width)
    frequency, degrees = np.hypot(down, across), np.degrees(np.arctan2(down, across))
    octave = 2.0 ** -np.arange(_SCALES)[:, None, None, None]
    turn = (degrees - 30 * np.arange(_ORIENTATIONS)[:, None, None] + 90) % 180 - 90
    # A Gaussian whose half-peak width is w falls as 2^-(2x/w)².
    gain = 2 ** -((2 * (frequency - 0.75 * octave) / (0.5 * octave)) ** 2 + (2 * turn / 30) ** 2)

    def folded(weights: Array) -> Array:
        """A real image's spectrum is symmetric, so one half can carry the weights of both."""
        weights = weights.reshape(_CHANNELS, height, width) / (height * width)
        half, mirrored = weights[:, :, : width // 2 + 1].copy(), np.arange(1, (width + 1) // 2)
        half[:, :, mirrored] += weights[:, -np.arange(height)][:, :, -mirrored]
        return half.reshape(_CHANNELS, -1)

    return folded(gain**2), folded(gain**4)
