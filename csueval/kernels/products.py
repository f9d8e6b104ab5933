"""Matrix products whose every entry is rounded the same way, wherever in a block it lies."""

import numpy as np

from csueval.core.arrays import Array

# BLAS works in small tiles and has other code, which rounds differently, for what is left over.
# This is a multiple of every tile's sides.
WHOLE_TILES = 48


def inner_products(left: Array, right: Array) -> Array:
    """``left @ right.T``, in float64: in float32, rounding varies even inside a tile."""
    left, right = left.astype(np.float64, copy=False), right.astype(np.float64, copy=False)
    if np.may_share_memory(left, right):
        right = right.copy()  # numpy would take a routine for symmetric results.
    return (_padded(left) @ _padded(right).T)[: len(left), : len(right)]


def _padded(rows: Array) -> Array:
    missing = -len(rows) % WHOLE_TILES
    return (
        np.concatenate([rows, np.zeros((missing, rows.shape[1]), rows.dtype)]) if missing else rows
    )


def squared_norms(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def aligned(shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> Array:
    """An empty array that starts on a cache line, where vector loads are fastest."""
    size = int(np.prod(shape)) * dtype.itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)
