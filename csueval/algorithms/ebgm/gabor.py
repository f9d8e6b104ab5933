"""Gabor masks, and the jets that they give at points of a face."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from csueval.core.arrays import Array
from csueval.kernels.products import inner_products

# Wavelength, σ and side of each of Bolme's five scales.
_SCALES = ((4, 3, 19), (32**0.5, 4.2375, 29), (8, 6, 39), (128**0.5, 8.35281375, 53), (16, 12, 77))
# A row for each mask: wavelength, direction, phase, aspect, σ and side.
BOLME = np.array(
    [
        (wavelength, eighth * np.pi / 8, phase, 1, sigma, side)
        for wavelength, sigma, side in _SCALES
        for eighth in range(8)
        for phase in (np.pi / 4, 3 * np.pi / 4)
    ]
)


def wave_vectors(wavelets: Array) -> Array:
    """For each pair of masks, in turns a pixel."""
    wavelength, direction = wavelets[::2, :2].T
    return np.column_stack([np.cos(direction), np.sin(direction)]) / wavelength[:, None]


class Bank:
    """Masks 2j and 2j + 1 give the real and the imaginary part of coefficient j."""

    def __init__(self, wavelets: Array, dc_free: bool = False, emphasis: float = 0) -> None:
        """Each coefficient is multiplied by its frequency to the power `emphasis`."""
        self.wavelets, self.dc_free = wavelets, dc_free
        self.waves = wave_vectors(wavelets)
        self.gains = np.linalg.norm(self.waves, axis=1) ** emphasis
        self.sides = wavelets[:, 5].astype(int)

    @cached_property
    def _masks(self) -> dict[int, Array]:
        """By side: the masks of that side, each as a row."""
        return {
            side: np.array(
                [self._mask(row) for row in self.wavelets[self.sides == side]],
            )
            for side in set(self.sides.tolist())
        }

    def _mask(self, wavelet: Array) -> Array:
        wavelength, direction, phase, aspect, sigma, side = wavelet
        y, x = np.mgrid[:side, :side] - side / 2
        along, across = (
            x * np.cos(direction) + y * np.sin(direction),
            y * np.cos(direction) - x * np.sin(direction),
        )
        wave = np.cos(2 * np.pi * along / wavelength + phase)
        if self.dc_free and phase == 0:
            wave -= np.exp(-(sigma**2) / 2)
        mask = np.exp(-(along**2 + (aspect * across) ** 2) / (2 * sigma**2)) * wave
        mask -= mask.mean()
        return mask.ravel() / (np.linalg.norm(mask) or 1)

    def padded(self, faces: Array) -> Array:
        """With zeros all round, as `jets` needs them."""
        margin = self.sides.max()
        return np.pad(faces.astype(np.float64), ((0, 0), (margin, margin), (margin, margin)))

    def jets(self, padded: Array, points: Array) -> Array:
        """Complex jets, faces × points × coefficients, at `points` (faces × points × 2, x then
        y)."""
        margin, owners = self.sides.max(), np.arange(len(points))[:, None]
        jets = np.empty((*points.shape[:2], len(self.waves)), np.complex128)
        for side, masks in self._masks.items():
            # The masks lie on the nearest whole pixels, and the phases make up for the rest.
            corners = np.floor(points - side / 2 + 0.5)
            x, y = np.moveaxis(
                np.clip(corners + margin, 0, np.array(padded.shape[:0:-1]) - side).astype(int), 2, 0
            )
            patches = sliding_window_view(padded, (side, side), axis=(1, 2))[owners, y, x]
            responses = inner_products(patches.reshape(-1, side**2), masks).reshape(*x.shape, -1)
            chosen = self.sides[::2] == side
            turns = ((points - corners - side / 2)[:, :, None] * self.waves[chosen]).sum(axis=3)
            jets[:, :, chosen] = (responses[..., ::2] + 1j * responses[..., 1::2]) * np.exp(
                2j * np.pi * turns
            )
        return jets * self.gains


def polar(jets: Array) -> Array:
    """From … × jets × coefficients to what the kernel takes: … × (magnitudes, phases) × jets."""
    sizes = np.abs(jets)
    sizes /= np.maximum(np.sqrt((sizes**2).sum(axis=-1, keepdims=True)), 1e-30)
    rows = np.concatenate([sizes, np.angle(jets) / (2 * np.pi)], axis=-1)
    return np.ascontiguousarray(np.swapaxes(rows, -1, -2), np.float32)
