"""How every kernel is compiled."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with exact IEEE arithmetic, on first use, and keep the result on disk."""
    return _compiled(function, False)


def summing_kernel(function: Function) -> Function:
    """The same, but free to reorder sums, without which they cannot be vectorised."""
    return _compiled(function, {"reassoc", "contract", "nsz"})


def symmetric_kernel(function: Function) -> Function:
    """Free to reorder sums, but not to fuse a product into one, so that f - g stays -(g - f)."""
    return _compiled(function, {"reassoc", "nsz"})


def inlined(function: Function) -> Function:
    """A piece of a kernel. It must be in the kernel's own file, or edits would miss the cache."""
    return numba.njit(function, inline="always")


def _compiled(function: Function, fastmath: Any) -> Function:
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        compiled = numba.njit(function, cache=True, **options)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return numba.njit(function, **options)
    _remove_damaged(Path(compiled.stats.cache_path), function.__name__)
    return compiled


def _remove_damaged(cache: Path, name: str) -> None:
    """A crash can leave a file cut short, and numba would fail on it for ever. Each is a pickle."""
    for path in cache.glob(f"*.{name}-*.nb[ic]"):
        with suppress(OSError):
            if not path.read_bytes().endswith(pickle.STOP):
                path.unlink()
