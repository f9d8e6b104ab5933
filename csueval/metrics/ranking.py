"""The rank of a probe. Every analysis counts ranks by this rule."""

from dataclasses import dataclass, fields

import numpy as np

from csueval.core.arrays import Array


@dataclass(frozen=True)
class ProbeRanks:
    """An entry for each probe. `ties` counts the other subjects exactly as near as its own, and
    `images_nearer` their images that are at least as near, which is CSU's rank.

    `mate` is the distance to the nearest image of its own subject, and `impostor` that to the
    nearest of anybody else's; each has its column. `rivals` counts the other subjects at a finite
    distance, and `chance` is the mid-rank among them of an algorithm that knows nothing.
    """

    rank: Array
    ties: Array
    images_nearer: Array
    mate: Array
    mate_column: Array
    impostor: Array
    impostor_column: Array
    rivals: Array
    chance: Array

    def __getitem__(self, chosen: Array) -> "ProbeRanks":
        return ProbeRanks(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list[tuple[Array, "ProbeRanks"]]) -> "ProbeRanks":
        """Put blocks together, given the positions of each one's probes."""
        columns = (np.concatenate([getattr(p, f.name) for _, p in parts]) for f in fields(cls))
        return cls(*columns)[np.argsort(np.concatenate([positions for positions, _ in parts]))]


def rank_block(distances: Array, subjects: Array, starts: Array, own_columns: Array) -> ProbeRanks:
    """Rank probes (rows, with no NaN) against a gallery whose columns are grouped by subject.

    Subject s has the columns ``starts[s]:starts[s + 1]``. `subjects` gives each probe's subject
    and `own_columns` the column of the probe's own image, which is never a match; either may be -1.

    A rank is 1 + the number of other subjects whose nearest image is at least as near as the
    probe's own subject's. So ties count against the probe:

    >>> row = np.array([[0.3, 0.2, 0.2, 0.1, 0.15, 0.9]])
    >>> rank_block(row, np.array([0]), np.array([0, 2, 3, 5, 6]), np.array([-1])).rank
    array([3])
    """
    probes, sizes = np.arange(len(distances)), np.diff(starts)
    mated = subjects >= 0
    own_sizes = np.where(mated, sizes[subjects], 0)
    own = starts[subjects][:, None] + np.arange(max(own_sizes.max(), 1))
    own = np.minimum(own, starts[subjects + 1][:, None] - 1) * mated[:, None]
    own_distances = np.where(own == own_columns[:, None], np.inf, distances[probes[:, None], own])
    nearest_own = own_distances.argmin(axis=1)
    mate = np.where(mated, own_distances[probes, nearest_own], np.inf).astype(distances.dtype)

    # NaN takes the probe's own subject out of every comparison.
    others = distances.copy()
    others[probes[mated, None], own[mated]] = np.nan
    one_each = len(sizes) == distances.shape[1]
    best = others if one_each else np.minimum.reduceat(others, starts[:-1], axis=1)
    at_least_as_near = np.count_nonzero(best <= mate[:, None], axis=1)
    images_nearer = (
        at_least_as_near if one_each else np.count_nonzero(others <= mate[:, None], axis=1)
    )
    ties = np.count_nonzero(best == mate[:, None], axis=1)
    rivals = np.count_nonzero(best < np.inf, axis=1)
    others[probes[mated, None], own[mated]] = np.inf
    impostor_column = others.argmin(axis=1)

    return ProbeRanks(
        rank=1 + at_least_as_near,
        ties=ties,
        images_nearer=images_nearer,
        mate=mate,
        mate_column=own[probes, nearest_own],
        impostor=others[probes, impostor_column],
        impostor_column=impostor_column,
        rivals=rivals,
        chance=chance_ranks(starts, subjects, own_columns, rivals),
    )


def chance_ranks(starts: Array, subjects: Array, own_columns: Array, rivals: Array) -> Array:
    """By chance, a subject with n images beats one with m images n / (n + m) of the time."""
    sizes = np.diff(starts)
    own_sizes = np.where(subjects >= 0, sizes[subjects], 0)
    mates = np.maximum(own_sizes - (own_columns >= 0), 1)
    size, how_many = np.unique(sizes, return_counts=True)
    beaten_by = (size / (size + mates[:, None])) @ how_many - own_sizes / (own_sizes + mates)
    return 1 + beaten_by * rivals / max(len(sizes) - 1, 1)


def chance_within(ranks: Array | int, others: int, nearer: Array, drawn: int) -> Array:
    """That fewer than `ranks` of the `nearer` ones are among so many `drawn` from all the `others`.
    Their number is hypergeometric.

    >>> chance_within(1, 4, np.array([0, 1, 2, 3]), 2).round(3).tolist()
    [1.0, 0.5, 0.167, 0.0]
    """
    from scipy.stats import hypergeom

    if not 0 < drawn < others:
        return np.broadcast_to(ranks, nearer.shape) > (nearer if drawn else 0)
    both = np.broadcast_arrays(ranks, nearer)
    different, places = np.unique(both, axis=1, return_inverse=True)
    return hypergeom.cdf(different[0] - 1, others, different[1], drawn)[places.ravel()]
