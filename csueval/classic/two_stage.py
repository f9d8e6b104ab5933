"""One algorithm draws up a short list, and another chooses from it."""

import numpy as np

from csueval.core.arrays import Array
from csueval.evaluate.search import Search


def _distances(search: Search) -> Array:
    values = np.empty((len(search.rows), len(search.columns)))
    for positions, block in search.blocks():
        values[positions] = block
    return values


def two_stage_hits(first: Search, second: Search, longest: int) -> Array:
    """For each length of the short list, the probes whose final choice is a mate. Ties count
    against them."""
    columns = np.arange(len(first.columns))
    itself = columns == first.own_columns[:, None]
    mates = (first.gallery_people == first.subjects[:, None]) & ~itself
    listed = np.lexsort((mates, _distances(first), itself))[:, :longest]
    scores, mates, itself = (
        np.take_along_axis(a, listed, axis=1) for a in (_distances(second), mates, itself)
    )
    best_mate, best_other = (
        np.minimum.accumulate(np.where(kind, scores, np.inf), axis=1)
        for kind in (mates, ~mates & ~itself)
    )
    only_mates = np.logical_and.accumulate(mates, axis=1)
    return ((best_mate < best_other) | only_mates).sum(axis=0)


def short_listed(first: Array, length: int) -> Array:
    """Which entries of a square matrix are among the `length` nearest of either of their images."""
    nearest = np.lexsort((first, np.eye(len(first), dtype=bool)))[:, :length]
    chosen = np.zeros(first.shape, bool)
    np.put_along_axis(chosen, nearest, True, axis=1)
    return chosen | chosen.T
