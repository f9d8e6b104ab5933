"""Telling a network whose input is wrongly scaled by how alike it finds all faces.

The bounds are on the median cosine of a few faces. On MUCT that is about 0.1 for SFace, 0.2 for
FaceNet and 0.85 for dlib's network, which is sound too. SFace's is about 0.95 if it is scaled
twice, and 0.8 if it is only centred twice.
"""

import numpy as np

from csueval.algorithms.measures import unit_rows
from csueval.core.arrays import Array

FEWEST_TO_JUDGE = 6
# Above the first, a network is refused. Above the second it is refused, and above the third there
# is a warning, only if another scaling tells the same faces apart.
ALIKE, NEARLY_ALIKE, DOUBTFUL = 0.935, 0.85, 0.6
USUAL_SCALINGS = ((0, 1), (127.5, 127.5), (0, 255))  # mean and std


def median_cosine(features: Array) -> float:
    """Between different rows. NaN if fewer than two of them have a direction."""
    rows = unit_rows(features)
    cosines = (rows @ rows.T)[np.triu_indices(len(rows), 1)]
    cosines = cosines[np.isfinite(cosines)]
    return float(np.median(cosines)) if len(cosines) else np.nan
