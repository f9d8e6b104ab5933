"""The recognition rate in smaller galleries, exactly and without drawing any."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import Option, UsageError
from csueval.core.results import Row
from csueval.evaluate.rivals import Rivals
from csueval.metrics.ranking import chance_within
from csueval.stats.estimate import Estimate

_PLOTTED = 12


def by_gallery_size(
    own: Row, rivals: Rivals, chosen: Array, subjects: int
) -> Iterator[tuple[Row, Estimate]]:
    """The mean rate at the rank `own.at`, over all the galleries of each size that hold the probe's
    subject. They are drawn from all the `subjects`, distractors included."""
    options, rank = rivals.search.options, int(own.at or 1)
    if odd := [size for size in options.gallery_size if not rank < size <= subjects or size % 1]:
        raise UsageError(
            f"a gallery of {odd[0]:,} cannot be drawn, and nothing is extrapolated. Give a "
            f"{Option('gallery_size')} from {rank + 1:,} to {subjects:,}."
        )
    sizes = [("rate_by_gallery_size", size) for size in sorted(options.gallery_size)]
    if options.for_report and not options.ranks_images and subjects > rank + 1:
        drawn = np.unique(np.geomspace(rank + 1, subjects, _PLOTTED).round().astype(int))
        sizes += [("plotted_rate_by_gallery_size", size) for size in drawn.tolist()]

    def chance(size: int, enrolled: Array, distractors: Array) -> Array:
        return chance_within(rank, subjects - 1, enrolled + distractors, size - 1)

    own = replace(own, seen=rivals.search.count_seen(chosen))
    for measure, size in sizes:
        yield replace(own, measure=measure, at=size), rivals.mean(partial(chance, size), chosen)
