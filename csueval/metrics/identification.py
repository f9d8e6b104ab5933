"""Ranks and recognition rates, from a matrix of scores."""

import numpy as np
from numpy.typing import ArrayLike

from csueval.core.arrays import Array
from csueval.core.containers import index_of, plain_array, require_one_order
from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.scores import exact_floats
from csueval.metrics.precision import average_precision
from csueval.metrics.ranking import rank_block


def probe_ranks(
    scores: ArrayLike, subjects: ArrayLike, gallery: ArrayLike | None = None, *, similarity: bool
) -> Array:
    """Each probe's rank: 1 + the number of other subjects who are at least as near as its own.

    So ties count against the probe.

    Parameters
    ----------
    scores : array of shape (probes, gallery images)
    subjects : array of shape (probes,)
        The subject of each probe.
    gallery : array of shape (gallery images,), optional
        The subject of each gallery image. Without it, the columns are the probes themselves, and
        the diagonal is left out.
    similarity : bool
        Whether larger scores are more alike.

    Examples
    --------
    >>> scores = [[0.9, 0.2], [0.5, 0.5]]
    >>> csueval.metrics.probe_ranks(scores, ["Ann", "Bo"], ["Ann", "Bo"], similarity=True)
    array([1, 2])
    """
    return rank_block(*_searched(scores, subjects, gallery, similarity)).rank


def match_curve(
    scores: ArrayLike, subjects: ArrayLike, gallery: ArrayLike | None = None, *, similarity: bool
) -> Array:
    """The share of the probes that are found by rank 1, 2 and so on, up to every subject.

    Parameters
    ----------
    scores, subjects, gallery, similarity
        As for `probe_ranks`.

    Examples
    --------
    >>> scores = [[0.9, 0.2], [0.5, 0.5]]
    >>> csueval.metrics.match_curve(scores, ["Ann", "Bo"], ["Ann", "Bo"], similarity=True)
    array([0.5, 1. ])
    """
    ranks = probe_ranks(scores, subjects, gallery, similarity=similarity)
    people = len(np.unique(np.ravel(subjects if gallery is None else gallery)))
    return np.cumsum(np.bincount(ranks - 1, minlength=people)) / len(ranks)


def recognition_rate(
    scores: ArrayLike,
    subjects: ArrayLike,
    gallery: ArrayLike | None = None,
    *,
    similarity: bool,
    rank: int = 1,
) -> float:
    """The share of the probes that are found by `rank`.

    Parameters
    ----------
    scores, subjects, gallery, similarity
        As for `probe_ranks`.
    rank : int

    Examples
    --------
    >>> distances = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 3], [3, 5, 3, 0]]
    >>> csueval.metrics.recognition_rate(distances, [7, 7, 8, 8], similarity=False)
    0.5
    """
    if rank < 1:
        raise UsageError(f"{Option('rank')} counts from 1.")
    return float(np.mean(probe_ranks(scores, subjects, gallery, similarity=similarity) <= rank))


def mean_average_precision(
    scores: ArrayLike, subjects: ArrayLike, gallery: ArrayLike | None = None, *, similarity: bool
) -> float:
    """The mean, over the probes, of the precisions at their mates among the gallery's images.

    An impostor that ties with a mate comes before it.

    Parameters
    ----------
    scores, subjects, gallery, similarity
        As for `probe_ranks`.

    Examples
    --------
    >>> csueval.metrics.mean_average_precision([[1, 4, 2, 3]], [7], [7, 7, 8, 9], similarity=False)
    0.75
    """
    distances, people, starts, own_columns = _searched(scores, subjects, gallery, similarity)
    enrolled = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    columns = np.arange(starts[-1])
    each = [
        average_precision(row[(enrolled == person) & (columns != own)], row[enrolled != person])
        for row, person, own in zip(distances, people, own_columns)
    ]
    return float(np.mean(each))


def _searched(
    scores: ArrayLike, subjects: ArrayLike, gallery: ArrayLike | None, similarity: bool
) -> tuple[Array, Array, Array, Array]:
    """As `rank_block` takes them."""
    sides = subjects, subjects if gallery is None else gallery
    for axis, side in enumerate(sides):
        require_one_order(scores=index_of(scores, axis), subjects=index_of(side))
    require_one_order(
        rows=index_of(scores), columns=index_of(scores, 1) if gallery is None else None
    )
    probes, enrolled = (plain_array(side, "subjects").ravel() for side in sides)
    values = exact_floats(scores, "scores")
    if values.shape != (len(probes), len(enrolled)) or not values.size:
        raise InputError(
            f"scores has the shape {values.shape}, for {len(probes):,} probes and "
            f"{len(enrolled):,} gallery images. Give a row for each probe."
        )
    if any(
        str(label) in ("None", "nan", "<NA>") and not isinstance(label, str)
        for label in {*probes.tolist(), *enrolled.tolist()}
    ):
        raise InputError("a subject is missing. Give each image one, or leave it out.")
    people, numbers, sizes = np.unique(enrolled, return_inverse=True, return_counts=True)
    mated = np.isin(probes, people[sizes > (gallery is None)])
    if not mated.all():
        raise InputError(f"the gallery has no mate for {some(probes[~mated])}. Leave those out.")
    order, own_columns = np.argsort(numbers, kind="stable"), np.full(len(probes), -1)
    distances = -values[:, order] if similarity else values[:, order]
    if gallery is None:
        own_columns = np.argsort(order)
        distances[np.arange(len(probes)), own_columns] = np.inf
    if np.isnan(distances).any():
        raise InputError("scores holds NaN. Give a failed comparison the worst score instead.")
    starts = np.concatenate([[0], np.cumsum(sizes)])
    return distances, people.searchsorted(probes), starts, own_columns
