"""Counting a block of scores by their size, and by the images that they are of."""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import inlined, kernel

Tallies = tuple[Array, Array, Array, Array, Array]


@inlined
def _tally(tallies: Tallies, zone: int, row: int, column: int) -> None:
    by_row, by_column, by_dyad, first, second = tallies
    by_row[zone, row] += 1
    by_column[zone, column] += 1
    if by_dyad.size:
        by_dyad[zone, first[row], second[column]] += 1


@inlined
def _cell(score: float, scale: float, shift: float, last: int) -> np.uint32:
    return np.uint32(min(max(score * scale + shift, 0.0), last))


@kernel
def sift(
    scores: Array,
    corner: tuple[int, int],
    scale: float,
    shift: float,
    zones: Array,
    by_cell: Array,
    tallies: Tallies,
    places: Array,
) -> int:
    """Count each score in its cell, `score * scale + shift`. NaN has the last cell to itself.

    A score is tallied in its cell's zone, unless that is past the tallies' last. If the zone is
    -1, the score's flat position goes into `places` instead. Returns how many did.
    """
    (height, width), last, tallied, found = scores.shape, len(zones) - 2, len(tallies[0]), 0
    cells, waiting = np.empty(width, np.uint32), np.empty(width, np.uint32)
    for row in range(height):
        values, count = scores[row], np.uint32(0)
        for i in range(width):
            cell = _cell(values[i], scale, shift, last)
            cells[i] = cell if values[i] == values[i] else np.uint32(last + 1)
        for i in range(width):  # A branch here would be mispredicted too often.
            by_cell[cells[i]] += 1
            waiting[count] = i
            count = np.uint32(count + (zones[cells[i]] < tallied))
        for column in waiting[:count]:
            zone = zones[cells[column]]
            if zone < 0:
                places[found] = row * width + column
                found += 1
            else:
                _tally(tallies, zone, corner[0] + row, corner[1] + column)
    return found


@kernel
def examine(
    distances: Array,
    rows: Array,
    columns: Array,
    scale: float,
    shift: float,
    edges: Array,
    first_edges: Array,
    zones: Array,
    by_slot: Array,
    tallies: Tallies,
) -> Array:
    """Count each distance in its slot, at an edge or between two, and tally it in that slot's zone.

    `first_edges` has each cell's. Returns which distances have the zone -1, and were not counted.
    """
    kept = np.zeros(len(distances), np.bool_)
    for i, distance in enumerate(distances):
        cell = _cell(distance, scale, shift, len(first_edges) - 2)
        low, high = first_edges[cell], first_edges[cell + 1]
        while low < high:
            middle = (low + high) // 2
            if edges[middle] < distance:
                low = middle + 1
            else:
                high = middle
        slot = 2 * low + (edges[low] == distance)
        if zones[slot] < 0:
            kept[i] = True
            continue
        by_slot[slot] += 1
        if zones[slot] < len(tallies[0]):
            _tally(tallies, zones[slot], rows[i], columns[i])
    return kept
