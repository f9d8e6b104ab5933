"""Tan and Triggs's correction for lighting (IEEE Trans. Image Processing, 2010)."""

import numpy as np

from csueval.core.arrays import Array

_GAMMA, _INNER_SIGMA, _OUTER_SIGMA, _ALPHA, _TAU = 0.2, 1, 2, 0.1, 10


def tan_triggs(face: Array, inside: Array) -> Array:
    """The corrected values of the pixels `inside` the mask."""
    from scipy.ndimage import gaussian_filter

    compressed = (face - min(face.min(), 0)) ** _GAMMA
    detail = gaussian_filter(compressed, _INNER_SIGMA) - gaussian_filter(compressed, _OUTER_SIGMA)
    values = detail[inside]
    values /= np.mean(np.abs(values) ** _ALPHA) ** (1 / _ALPHA)
    values /= np.mean(np.minimum(np.abs(values), _TAU) ** _ALPHA) ** (1 / _ALPHA)
    return _TAU * np.tanh(values / _TAU)
