"""Dividing a face into regions."""

import re

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, UsageError


def parse_grid(text: str) -> str:
    """``7x5`` is 7 regions across and 5 down; ``7`` is ``7x7``."""
    found = re.fullmatch(r"([1-9]\d{0,3})(?:\s*[x×]\s*([1-9]\d{0,3}))?", text, re.IGNORECASE)
    if not found:
        raise UsageError(f"grid is regions across by regions down, such as 7x7, not '{text}'.")
    return f"{found[1]}x{found[2] or found[1]}"


def grid_shape(grid: str) -> tuple[int, int]:
    """Regions down, then across."""
    across, down = map(int, grid.split("x"))
    return down, across


def windows(shape: tuple[int, ...], grid: str, overlap: float) -> Array:
    """Top, bottom, left and right of each region of an area of `shape`, row by row."""
    down, across = grid_shape(grid)
    if shape[0] < down or shape[1] < across:
        raise InputError(
            f"the faces are too small for a grid of {grid}: {max(shape[1], 0)}×{max(shape[0], 0)} "
            "pixels remain inside the descriptor's border. Use a coarser grid or larger faces."
        )
    rows, columns = _edges(shape[0], down, overlap), _edges(shape[1], across, overlap)
    return np.hstack([np.repeat(rows, across, axis=0), np.tile(columns, (down, 1))])


def _edges(length: int, count: int, overlap: float) -> Array:
    side = length / (count - (count - 1) * overlap)
    starts = np.arange(count) * side * (1 - overlap)
    # Neighbours must round a shared edge alike, so an exact half always goes up.
    return np.floor(np.column_stack([starts, starts + side]) + 0.5 + 1e-9).astype(np.intp)
