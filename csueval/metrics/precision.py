"""The average precision of one probe."""

import numpy as np

from csueval.core.arrays import Array


def average_precision(mates: Array, impostors: Array) -> float:
    """The mean of the precisions at the mates. An impostor that ties with a mate comes first."""
    found = np.arange(1, len(mates) + 1)
    return float(
        np.mean(found / (found + np.sort(impostors).searchsorted(np.sort(mates), "right")))
    )


def gains_without_each(mates: Array, impostors: Array, people: Array) -> tuple[Array, Array]:
    """The people among the impostors, and what the average precision gains without each of them.

    Each person's impostors must be together.
    """
    found, starts = np.arange(1, len(mates) + 1), np.diff(people, prepend=-1) != 0
    rivals, cells = people[starts], (np.cumsum(starts) - 1) * (len(mates) + 1)
    cells += np.sort(mates).searchsorted(impostors)
    ahead = np.bincount(cells, minlength=len(rivals) * (len(mates) + 1)).reshape(-1, len(mates) + 1)
    ahead = ahead[:, :-1].cumsum(axis=1)
    places = found + ahead.sum(axis=0)
    return rivals, (found / (places - ahead) - found / places).mean(axis=1)
