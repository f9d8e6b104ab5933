"""The average precision of one probe."""

import numpy as np

from csueval.core.arrays import Array


def average_precision(mates: Array, impostors: Array) -> float:
    """The mean of the precisions at the mates. An impostor that ties with a mate comes first."""
    found = np.arange(1, len(mates) + 1)
    return float(
        np.mean(found / (found + np.sort(impostors).searchsorted(np.sort(mates), "right")))
    )
