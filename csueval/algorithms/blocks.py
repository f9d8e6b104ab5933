"""From faces to distances, a block at a time."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from csueval.algorithms.measures import Measure
from csueval.core.arrays import Array, spans
from csueval.core.limits import require_memory
from csueval.core.workers import Workers
from csueval.kernels.products import WHOLE_TILES, aligned

TILE = 4 * WHOLE_TILES
_MIRRORED_BYTES = 256 << 20


def gather_rows(
    rows_of: Callable[[slice], Array], count: int, workers: Workers, label: str, batch: int = 96
) -> Array:
    """One array of `count` rows, which `rows_of` makes a batch at a time."""
    batches = spans(count, batch)
    gathered = np.empty(0)
    for rows, span in zip(workers.map(rows_of, batches, label), batches):
        if span.start == 0:
            require_memory(
                count * rows[0].nbytes, f"the features of {count:,} images", "List fewer images."
            )
            gathered = aligned((count, *rows.shape[1:]), rows.dtype)
        gathered[span] = rows
    return gathered


def distance_blocks(
    measure: Measure, prepared: Array, probes: Array, width: int, workers: Workers
) -> Iterator[Array]:
    """Compare the `prepared` rows numbered `probes` with the first `width`, `TILE` at a time.

    Where those are the same, tiles near the diagonal are mirrored rather than computed: as
    many of them as can wait in a fixed amount of memory, which is all up to some 11,000 images.
    """
    rows, columns = spans(len(probes), TILE), spans(width, TILE)
    reach = 0
    if measure.symmetric and np.array_equal(probes, np.arange(width)):
        budget = _MIRRORED_BYTES // (8 * TILE**2)
        reach = len(rows) if len(rows) ** 2 // 4 <= budget else int((2 * budget) ** 0.5)
    tiles = [
        (i, j) for i in range(len(rows)) for j in range(len(columns)) if not 0 < i - j <= reach
    ]

    @lru_cache(maxsize=2)
    def probe_rows(i: int) -> Array:
        chosen = probes[rows[i]]
        block = aligned((len(chosen), *prepared.shape[1:]), prepared.dtype)
        return prepared.take(chosen, axis=0, out=block, mode="clip")

    computed = workers.map(
        lambda tile: measure.compare(probe_rows(tile[0]), prepared[columns[tile[1]]]),
        tiles,
        "Comparing",
    )
    waiting: dict[tuple[int, int], Array] = {}
    for i in range(len(rows)):
        parts = [
            waiting.pop((j, i)).T if (j, i) in waiting else next(computed)
            for j in range(len(columns))
        ]
        waiting |= {(i, j): parts[j] for j in range(i + 1, min(i + 1 + reach, len(columns)))}
        if i == len(rows) - 1:
            next(computed, None)  # lets the workers and the progress bar finish
        yield np.hstack(parts)
