"""Several systems' scores as one: a weighted sum of their z-scores."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, some
from csueval.core.lookup import in_order
from csueval.core.pairs import PairList
from csueval.core.same_picture import same_pictures
from csueval.core.samples import UNKNOWN_CONTENT, ImageList, Samples
from csueval.core.scores import LOG_RATIOS, Matrix, PairScores, Scores, row_blocks
from csueval.evaluate.fused_embeddings import FusedEmbeddings, Moments
from csueval.metrics.calibration import logistic

log = logging.getLogger(__name__)
_TRAINING_IMPOSTORS = 1_000_000
# Pieces of the comparisons: each system's distances along the first axis, their rows and columns.
# The reader may overwrite the distances.
_Pieces = Callable[[], Iterator[tuple[Array, Array, Array]]]


def fused(systems: Sequence[Scores], train: ImageList | None, failures: str) -> Scores:
    """Similarities: the sum of the z-scores or, given people to `train` on, natural
    log-likelihood ratios.

    A comparison fails if it fails in any system.
    """
    for scores in systems:
        scores.require_every_distance("fusion")
        if scores.best_candidates:
            raise InputError(f"{scores.source} has only the best candidates. Fuse all the scores.")
    first = max(
        systems,
        key=lambda s: (isinstance(s, PairScores), bool(s.rows.subjects), bool(s.rows.checksums)),
    )
    if isinstance(first, PairScores):
        listed = _at_pairs(systems, first, failures), *first.places()
        pieces: _Pieces = partial(_one_piece, *listed)
    else:
        stacked = _aligned(systems, first)
        pieces = partial(_rows_of_matrices, stacked, first.shape)
    train = train and _with_stored_people(train, first)
    people = codes(
        [*(first.rows.subjects or first.probes), *(first.columns.subjects or first.gallery)]
    )
    who = people[: len(first.rows)], people[len(first.rows) :]
    of_cosines = all(isinstance(each, Matrix) and each.embeddings for each in systems)
    cosines = FusedEmbeddings(systems, first) if of_cosines else None
    moments = cosines.moments(who) if cosines else _moments(pieces, first, who)
    mean, spread = moments.mean, _checked_spread(moments, first, systems)
    weights, offset = _logistic(pieces, first, train, mean) if train else (1 / spread, 0)

    def combined(values: Array) -> Array:
        with np.errstate(invalid="ignore"):
            total = np.full(values.shape[1:], float(offset))
            for own, weight, middle in zip(values, weights, mean):
                own -= middle
                own *= weight
                total += own
            return total

    details: dict[str, Any] = first.described() | {
        "dtype": np.dtype(np.float64),
        "similarity": True,
        "training": _joined([*(scores.training for scores in systems), train]),
        "provenance": {
            "algorithm": "fusion",
            "weights": " ".join(f"{w:.6g}" for w in weights * spread),
        }
        | ({LOG_RATIOS: "e"} if train else {}),
        "by_position": any(scores.by_position for scores in systems),
    }
    if isinstance(first, PairScores):
        return PairScores(**details, cells=first.cells, distances=combined(listed[0]))
    if cosines:
        return Matrix(**details, stream=cosines.weighed(weights, float(offset - weights @ mean)))
    return Matrix(
        **details,
        stream=lambda rows: (combined(stacked(some)) for some in row_blocks(rows, first.shape[1])),
    )


def _at_pairs(systems: Sequence[Scores], first: PairScores, failures: str) -> Array:
    rows, columns = first.places()
    lists = {"": PairList.of(first.probes, rows, first.gallery, columns, first.source)}
    return np.array(
        [
            first.distances if s is first else in_order(s, lists, failures)[""].distances
            for s in systems
        ],
        np.float64,
    )


def _aligned(systems: Sequence[Scores], first: Scores) -> Callable[[Array], Array]:
    """What gives some rows of all the matrices, in the order of the first."""
    if odd := [scores.source for scores in systems if scores.shape != first.shape]:
        raise InputError(
            f"{some(odd)} and {first.source} cover different images. Score the same in all."
        )
    places = [(s, s.find_rows(first.rows), s.find_columns(first.columns)) for s in systems]

    def stacked(wanted: Array) -> Array:
        values = np.empty((len(systems), len(wanted), first.shape[1]))
        for own, (scores, rows, columns) in zip(values, places):
            for positions, block in scores.blocks(rows[wanted], columns):
                own[positions] = block
        return values

    return stacked


def _one_piece(values: Array, rows: Array, columns: Array) -> Iterator[tuple[Array, Array, Array]]:
    yield values.copy(), rows, columns


def _rows_of_matrices(
    stacked: Callable[[Array], Array], shape: tuple[int, int]
) -> Iterator[tuple[Array, Array, Array]]:
    for rows in row_blocks(np.arange(shape[0]), shape[1]):
        yield stacked(rows), rows[:, None], np.arange(shape[1])


def _usable(
    pieces: _Pieces, first: Scores, who: tuple[Array, Array]
) -> Iterator[tuple[Array, Array]]:
    """What all have scored, of two pictures whose people have numbers; and which are genuine."""
    own = same_pictures(first.rows, first.columns)
    for values, rows, columns in pieces():
        one, other = np.broadcast_arrays(who[0][rows], who[1][columns])
        kept = np.isfinite(values).all(axis=0) & (own[rows] != columns) & (one >= 0) & (other >= 0)
        yield values[:, kept], (one == other)[kept]


def _moments(pieces: _Pieces, first: Scores, who: tuple[Array, Array]) -> Moments:
    own, parts = same_pictures(first.rows, first.columns), []
    for values, rows, columns in pieces():
        values = values.reshape(len(values), -1)
        unusable = ~np.isfinite(values).all(axis=0) | (own[rows] == columns).ravel()
        values[:, unusable] = 0
        genuine = np.flatnonzero((who[0][rows] == who[1][columns]).ravel() & ~unusable)
        count, of_mates = len(unusable) - int(unusable.sum()), values[:, genuine].sum(axis=1)
        mean = values.sum(axis=1) / max(count, 1)
        values -= mean[:, None]
        values[:, unusable] = 0
        variance = np.einsum("ij,ij->i", values, values) / max(count, 1)
        parts.append(Moments(count, mean, variance, len(genuine), of_mates))
    counts, means, variances, mates, of_mates = map(np.array, zip(*parts))
    mean = counts @ means / max(counts.sum(), 1)
    variance = counts @ (variances + (means - mean) ** 2) / max(counts.sum(), 1)
    return Moments(int(counts.sum()), mean, variance, int(mates.sum()), of_mates.sum(axis=0))


def _checked_spread(moments: Moments, first: Scores, systems: Sequence[Scores]) -> Array:
    """Each system's standard deviation. Its mates must be nearer than its mean."""
    if not moments.pairs:
        raise InputError(f"no pair has a score in all of {some(s.source for s in systems)}.")
    made = len(first.cells) if isinstance(first, PairScores) else first.shape[0] * first.shape[1]
    if (failed := made - _self_matches(first) - moments.pairs) > 0:
        log.warning(
            "Comparisons that are missing or infinite in some system, and so in the fusion: %d.",
            failed,
        )
    spread = np.sqrt(moments.variance)
    for scores, scale, excess in zip(
        systems, spread, moments.of_mates - moments.mates * moments.mean
    ):
        if not 0 < scale < np.inf:
            raise InputError(f"the scores of {scores.source} are all alike. Leave it out.")
        if excess > 4 * scale * moments.mates**0.5:
            raise InputError(
                f"{scores.source} is far worse than chance. It most likely holds similarities "
                "given as distances, or the reverse. Read it again with the right direction."
            )
    return spread


def _self_matches(scores: Scores) -> int:
    own = same_pictures(scores.rows, scores.columns)
    if not isinstance(scores, PairScores):
        return int(np.count_nonzero(own >= 0))
    rows, columns = scores.places()
    return int(np.count_nonzero(own[rows] == columns))


def _with_stored_people(train: ImageList, scores: Scores) -> ImageList:
    """The listed images that were scored, as the scores' people. The list must agree."""
    rows, columns = scores.rows, scores.columns
    if not (rows.subjects and columns.subjects) or scores.subjects_inferred:
        return train
    stored = dict(zip([*rows.names, *columns.names], [*rows.subjects, *columns.subjects]))
    listed = {
        name: train.subjects[at]
        for name, at in zip(stored, train.index.match(list(stored)))
        if at >= 0
    }
    people = [stored[name] for name in listed]
    says_who = train.stated or len(train.groups()) < len(train)
    if says_who and not np.array_equal(codes(people), codes(listed.values())):
        raise InputError(f"{train.source} and {scores.source} disagree on who is who. Correct one.")
    return ImageList(list(listed), people, train.source) if listed else train


def _logistic(pieces: _Pieces, first: Scores, train: ImageList, mean: Array) -> tuple[Array, float]:
    """The weights of the centred distances, and the offset, of minus the log-likelihood ratio."""
    people = np.append(codes(train.subjects), -1)
    rows, columns = (people[train.index.match(side.names)] for side in (first.rows, first.columns))
    pairs = (
        len(first.cells)
        if isinstance(first, PairScores)
        else int((rows >= 0).sum()) * int((columns >= 0).sum())
    )
    rng, parts = np.random.default_rng(0), []
    for values, genuine in _usable(pieces, first, (rows, columns)):
        kept = genuine | (rng.random(len(genuine)) * pairs < _TRAINING_IMPOSTORS)
        parts.append((values[:, kept].T, genuine[kept]))
    values, genuine = map(np.concatenate, zip(*parts))
    if genuine.all() or not genuine.any():
        raise InputError(
            f"{first.source} lacks genuine or impostor pairs among the images of {train.source}. "
            "Score those images too, in every system."
        )
    weights, offset = logistic(values, genuine, np.ones(len(values)))
    return -weights, -float(offset + weights @ mean)


def _joined(trainings: Sequence[Samples | None]) -> Samples | None:
    """All that any part was trained on."""
    known: dict[str, tuple[str, str]] = {}
    for each in filter(None, trainings):
        checksums = each.checksums or [UNKNOWN_CONTENT] * len(each)
        known = dict(zip(each.names, zip(each.subjects or each.names, checksums))) | known
    if not known:
        return None
    subjects, checksums = zip(*known.values())
    return Samples(list(known), subjects, checksums=checksums)
