"""Counting the entries of a product that clearly pass a limit."""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import kernel


@kernel
def screen(
    scores: Array, low: Array, high: Array, room: Array, counts: Array, places: Array
) -> int:
    """Add to `counts` how many scores of each row are above its `high`. Put the flat positions of
    those from `low` to `high` into `places`, and return their number.

    While a row's count is within its `room`, the positions of those above are put there too.
    """
    found = 0
    for row in range(len(scores)):
        values, least, most = scores[row], low[row], high[row]
        above = reached = np.int32(0)
        for i in range(len(values)):
            above = np.int32(above + (values[i] > most))
            reached = np.int32(reached + (values[i] >= least))
        counts[row] += above
        if counts[row] <= room[row]:
            above, most = np.int32(0), np.float32(np.inf)
        if reached > above:
            for i in range(len(values)):
                if least <= values[i] <= most:
                    places[found] = row * len(values) + i
                    found += 1
    return found
