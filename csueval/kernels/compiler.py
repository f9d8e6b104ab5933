"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with exact IEEE arithmetic, on first use, and keep the result on disk."""
    return _compiled(function, False)


def summing_kernel(function: Function) -> Function:
    """The same, but free to reorder sums, without which they cannot be vectorised."""
    return _compiled(function, {"reassoc", "contract", "nsz"})


def inlined(function: Function) -> Function:
    """A piece of a kernel. It must be in the kernel's own file, or edits would miss the cache."""
    return numba.njit(function, inline="always")


class _QuickCache(FunctionCache):
    """numba imports its whole compiler, and scipy.linalg, even to load finished code. That is half
    of its start-up, paid by every command in a chain, and loading needs only its runtime."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except (AttributeError, TypeError, OSError):  # These are numba's internals, which may move.
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs only the next start.
            super().save_overload(signature, compiled)


def _compiled(function: Function, fastmath: Any) -> Function:
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy", fastmath=fastmath)
    with suppress(
        RuntimeError
    ):  # Neither the package's folder nor the user's cache can be written.
        compiled._cache = _QuickCache(function)
    return compiled
