"""Histograms of textons: the patches that k-means finds typical."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from csueval.algorithms.base import State, Training
from csueval.algorithms.parameters import parameter
from csueval.algorithms.regional import Regional
from csueval.core.arrays import Array
from csueval.core.errors import InputError, UsageError
from csueval.kernels.products import squared_norms

_SAMPLED_PATCHES = 50_000
_ROUNDS = 30


@dataclass(frozen=True)
class Texton(Regional):
    """Regional histograms of the nearest learned patch."""

    textons: int = parameter(90, "k of the k-means", between=(2, 2000))
    patch: int = parameter(5, "side of a patch, odd", between=(3, 9))
    subtract_mean: bool = parameter(True, "take away each patch's mean")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.patch % 2 == 0:
            raise UsageError(f"patch must be odd, not {self.patch}.")

    @property
    def needs_training(self) -> bool:
        return True

    @property
    def border(self) -> int:
        return self.patch // 2

    def fit_descriptor(self, training: Training) -> State:
        from scipy.cluster.vq import kmeans2

        rng = np.random.default_rng(training.seed)
        views = sliding_window_view(training.faces, (1, self.patch, self.patch))
        places = tuple(rng.integers(side, size=_SAMPLED_PATCHES) for side in views.shape[:3])
        patches = views[places].reshape(_SAMPLED_PATCHES, -1).astype(np.float64)
        if self.subtract_mean:
            patches -= patches.mean(axis=1, keepdims=True)
        _, first_seen = np.unique(patches @ rng.random(patches.shape[1]), return_index=True)
        if len(first_seen) < self.textons:
            raise InputError(
                f"the training images have fewer than {self.textons} different patches. "
                "Ask for fewer textons."
            )
        start = patches[rng.choice(np.sort(first_seen), self.textons, replace=False)]
        with warnings.catch_warnings():
            # A texton that loses all its patches stays where it is, which does no harm.
            warnings.filterwarnings("ignore", "One of the clusters is empty")
            textons, _ = kmeans2(patches, start, _ROUNDS, minit="matrix", check_finite=False)
        return {"textons": textons.astype(np.float32)}

    def labels(self, faces: Array) -> Array:
        from csueval.kernels.textons import PIXELS_A_PASS, TEXTONS_A_PASS, texton_labels

        textons = self.state["textons"]
        filling = (0, -len(textons) % TEXTONS_A_PASS), (0, -textons.shape[1] % PIXELS_A_PASS)
        # The textons that fill up the last pass are infinitely far from everything.
        halves = np.pad(squared_norms(textons) / 2, filling[0], constant_values=np.inf)
        textons, side = np.pad(textons, filling), np.arange(-self.border, self.border + 1)
        offsets = (side[:, None] * faces.shape[2] + side).ravel()
        return texton_labels(faces, textons, halves, offsets, self.border, self.subtract_mean)

    def describe(self, faces: Array) -> Array:
        return self.histograms(self.labels(faces), bins=self.textons)
