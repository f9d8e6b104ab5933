"""Counting per-pixel labels in windows."""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import kernel


@kernel
def window_histograms(labels: Array, votes: Array | None, windows: Array, bins: int) -> Array:
    """Histograms of shape faces × windows × planes × bins.

    `labels` is faces × planes × height × width, all below `bins`. A row of `windows` is top,
    bottom, left, right. A pixel counts 1, or its entry in `votes` (faces × height × width).
    """
    faces, planes = labels.shape[:2]
    out = np.empty((faces, len(windows), planes, bins), np.float32)
    # Neighbours often share a label. Taking turns among tallies keeps them from waiting on each
    # other.
    tally = np.empty((2, bins), np.float64)
    for face in range(faces):
        for plane in range(planes):
            for window in range(len(windows)):
                top, bottom, left, right = windows[window]
                tally[:] = 0
                for y in range(top, bottom):
                    row = labels[face, plane, y, left:right]
                    if votes is None:
                        for x in range(len(row)):
                            tally[x & 1, row[x]] += 1
                    else:
                        weights = votes[face, y, left:right]
                        for x in range(len(row)):
                            tally[x & 1, row[x]] += weights[x]
                for label in range(bins):
                    out[face, window, plane, label] = tally[0, label] + tally[1, label]
    return out
