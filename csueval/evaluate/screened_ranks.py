"""The ranks of `metrics/ranking.py`, from screened pairs. Each pair serves both its images."""

from functools import partial
from typing import NamedTuple

import numpy as np

from csueval.core.arrays import Array
from csueval.evaluate.precisions import Precision, Precisions, precision
from csueval.evaluate.screening import FAILED, ScreenedPairs, Task
from csueval.evaluate.search import Search
from csueval.metrics.ranking import ProbeRanks, chance_ranks


class _Ahead(NamedTuple):
    """What one tile holds for some `probes`.

    `counts` has rows of the subjects ahead of the mate, those of them that tie with it, and their
    images. `rivals` has rows of a probe, a subject and its images, for the probes that have few.
    """

    probes: Array
    counts: Array
    nearest: Array
    nearest_column: Array
    rivals: Array


def screened_ranks(
    search: Search, pairs: ScreenedPairs, deepest: int, precisions: Precisions | None
) -> tuple[ProbeRanks, Array]:
    """The ranks; and the rivals of the probes that have at most `deepest`, as `_Ahead` lists them.

    The nearest impostor is known only for a miss, and the rank only for a probe that has a mate.
    """
    positions, subjects = pairs.probes.positions, search.subjects[pairs.probes.positions]
    failed = pairs.failed(pairs.probes), pairs.failed(pairs.gallery)
    search.count_failures(*pairs.failed_in_search())
    mate, mate_column, every_mate = _mates(search, pairs, bool(precisions))
    pairs = pairs.in_whole_rows() if precisions else pairs
    bars = np.where(search.has_mate[positions], mate, np.nan)
    counts, rivals = np.zeros((3, len(mate)), np.int64), [np.empty((3, 0), np.int64)]
    nearest, nearest_column = np.full(len(mate), np.inf), np.full(len(mate), len(failed[1]) - 1)
    for _, (tiles, of_rows) in pairs.map(
        partial(_in_task, pairs, bars, every_mate, deepest), "Ranking"
    ):
        if precisions:
            precisions.of_probes |= {int(positions[row]): each for row, each in of_rows.items()}
        for found in tiles:
            probes, distances, columns = found.probes, found.nearest, found.nearest_column
            counts[:, probes] += found.counts
            level = (distances == nearest[probes]) & (columns < nearest_column[probes])
            better = (distances < nearest[probes]) | level
            nearest[probes[better]], nearest_column[probes[better]] = (
                distances[better],
                columns[better],
            )
            rivals.append(found.rivals[:, counts[0, found.rivals[0]] <= deepest])
    counts[0, np.isnan(bars)] = search.enrolled
    listed = np.hstack(rivals)
    listed = listed[:, counts[0, listed[0]] <= deepest]
    listed[0] = positions[listed[0]]

    scored = np.append(np.bincount(pairs.gallery.subjects, ~failed[1]) > 0, False)
    others = np.where(failed[0], 0, scored.sum() - scored[subjects])
    chance = chance_ranks(search.starts, subjects, search.own_columns[positions], others)
    ranked = ProbeRanks(
        1 + counts[0],
        counts[1],
        counts[2],
        mate,
        mate_column,
        nearest,
        nearest_column,
        others,
        chance,
    )
    return ranked[np.argsort(positions)], listed[:, np.lexsort(listed[1::-1])]


def _mates(search: Search, pairs: ScreenedPairs, every: bool) -> tuple[Array, Array, list[Array]]:
    """Each row's nearest, and its column; and, if they are wanted, the distances of `every` one."""
    positions, of_rows = pairs.probes.positions, list[Array]()
    mate, mate_column = np.full(len(positions), np.inf), np.zeros(len(positions), np.intp)
    for rows, columns, distances in pairs.mates():
        counted = search.counts_as_mate(positions[rows], columns)
        distances[~counted] = np.inf
        first = _least_of_each(rows, distances)
        mate[rows[first]], mate_column[rows[first]] = distances[first], columns[first]
        of_rows += np.split(distances[counted], _starts(rows[counted])[1:]) if every else []
    return mate, mate_column, of_rows


def _starts(keys: Array) -> Array:
    return np.flatnonzero(np.diff(keys, prepend=-1))


def _least_of_each(rows: Array, distances: Array) -> Array:
    """The place of the first least distance in each run of equal `rows`."""
    starts = _starts(rows)
    least = np.repeat(np.minimum.reduceat(distances, starts), np.diff(starts, append=len(rows)))
    places = np.flatnonzero(distances == least)
    return places[_starts(rows[places])]


def _in_task(
    pairs: ScreenedPairs, mates: Array, every_mate: list[Array], deepest: int, task: Task
) -> tuple[list[_Ahead], dict[int, Precision]]:
    found, of_rows = [], {}
    for rows, columns, cosines in pairs.products(task):
        found.append(_in_tile(pairs, mates, deepest, rows, columns, cosines))
        if pairs.symmetric and rows != columns:
            found.append(_in_tile(pairs, mates, deepest, columns, rows, cosines.T))
        for row, (own, values) in enumerate(zip(every_mate[rows], cosines), rows.start):
            of_rows[row] = _precision(pairs, row, own, values)
    return found, of_rows


def _precision(pairs: ScreenedPairs, row: int, mates: Array, cosines: Array) -> Precision:
    offset, subjects = pairs.embeddings.offset, pairs.gallery.subjects
    near = np.flatnonzero(cosines >= np.float32(max(offset - mates.max() - pairs.doubt, FAILED)))
    distances = np.subtract(offset, cosines[near], dtype=np.float64)
    distances[distances == offset - FAILED] = np.inf

    def exact(some: Array) -> Array:
        return pairs.exact(np.full(len(some), row), near[some])

    return precision(mates, distances, subjects[near], pairs.doubt, exact)


def _in_tile(
    pairs: ScreenedPairs, mates: Array, deepest: int, rows: slice, columns: slice, cosines: Array
) -> _Ahead:
    if pairs.symmetric and rows == columns:  # Only its upper half is there.
        cosines = np.fmax(cosines, cosines.T)
    doubt, offset = pairs.doubt, pairs.embeddings.offset
    best, bars = np.fmax.reduce(cosines, axis=1), np.maximum(offset - mates[rows], FAILED)
    # Most probes have no impostor here that is as near as their mate.
    active = np.flatnonzero(~(best < bars - doubt) & ~np.isnan(best))
    lowest = np.fmin(bars - doubt, best - 2 * doubt)[active].astype(np.float32)
    block = np.ascontiguousarray(cosines[active])
    cells = np.flatnonzero(block >= lowest[:, None])
    own, others = np.divmod(cells, block.shape[1])
    values, own = block.ravel()[cells], active[own]
    doubtful = np.flatnonzero((values <= bars[own] + doubt) | (values >= best[own] - 2 * doubt))
    probes, others = own + rows.start, others + columns.start
    distances = np.subtract(offset, values, dtype=np.float64)
    distances[doubtful] = pairs.exact(probes[doubtful], others[doubtful])
    nearest = doubtful[_least_of_each(probes[doubtful], distances[doubtful])]

    ahead = np.flatnonzero(distances <= mates[probes])
    subjects = pairs.gallery.subjects[others[ahead]]
    starts = _starts(own[ahead] * (pairs.gallery.subjects[-1] + 1) + subjects)
    whose, images = own[ahead[starts]], np.diff(starts, append=len(ahead))
    tied = np.minimum.reduceat(distances[ahead], starts) == mates[rows][whose]
    counts = np.array(
        [np.bincount(whose, each, len(best)) for each in (None, tied, images)], np.int64
    )
    few = counts[0, whose] <= deepest
    rivals = np.array([whose[few] + rows.start, subjects[starts[few]], images[few]])
    return _Ahead(
        active + rows.start, counts[:, active], distances[nearest], others[nearest], rivals
    )
