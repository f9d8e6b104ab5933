"""A probe's average precision, and what it would gain without each other subject."""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import summing_kernel


@summing_kernel
def mates_ahead(distances: Array, mates: Array, doubt: float) -> tuple[Array, Array]:
    """How many of the `mates` are nearer than each distance; and the places of the distances for
    which a change of `doubt` would alter that."""
    ahead, doubtful = np.zeros(len(distances), np.int32), np.zeros(len(distances), np.bool_)
    for mate in mates:  # Without branches, this is quicker than a search.
        for i in range(len(distances)):
            ahead[i] += mate < distances[i]
            doubtful[i] |= abs(distances[i] - mate) <= doubt
    return ahead, np.flatnonzero(doubtful)


@summing_kernel
def precisions(behind: Array, subjects: Array, further: Array) -> tuple[float, Array, Array]:
    """Each impostor is `behind` so many of the mates, and those of one subject are together.
    So many `further` impostors are ahead of each mate in turn.

    Returns the average precision, the subjects who are ahead of some mate, and the gain of each.
    """
    mates = len(further)
    ahead = np.zeros(mates + 1)
    for first in behind:
        ahead[first] += 1
    hits = np.arange(1.0, mates + 1)
    places = hits + np.cumsum(ahead[:mates]) + further
    rivals, gains = np.empty(len(behind), np.int32), np.empty(len(behind), np.float32)
    start = listed = 0
    ahead[:] = 0
    for i in range(len(behind)):
        ahead[behind[i]] += 1
        if i + 1 < len(behind) and subjects[i + 1] == subjects[i]:
            continue
        gain = theirs = 0.0
        for k in range(behind[start : i + 1].min(), mates):
            theirs += ahead[k]
            gain += hits[k] * theirs / ((places[k] - theirs) * places[k] * mates)
        for first in behind[start : i + 1]:
            ahead[first] = 0
        rivals[listed], gains[listed] = subjects[i], gain
        start, listed = i + 1, listed + (theirs > 0)
    return (hits / places).mean(), rivals[:listed].copy(), gains[:listed].copy()
