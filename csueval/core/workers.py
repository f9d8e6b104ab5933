"""Running independent pieces of work side by side."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from csueval.core.errors import Option, UsageError
from csueval.core.limits import require_memory
from csueval.core.machine import available_cores

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]

_MOST: ContextVar[int | None] = ContextVar("most", default=None)


@contextmanager
def at_most(jobs: int | None) -> Iterator[None]:
    """Bind the work that is handed no workers, such as the reading of a matrix."""
    token = _MOST.set(jobs or _MOST.get())
    try:
        yield
    finally:
        _MOST.reset(token)


@contextmanager
def _pool(threads: int, most: int | None) -> Iterator[ThreadPoolExecutor]:
    """For a generator. A new thread does not inherit the bound by itself."""
    pool, wait = ThreadPoolExecutor(threads, initializer=_MOST.set, initargs=(most,)), True
    try:
        yield pool
    except GeneratorExit:
        # The collector closes a generator that was left, at any moment and in any thread. If that
        # thread holds one of threading's own locks, waiting for another would never end.
        wait = False
        raise
    finally:
        pool.shutdown(wait, cancel_futures=True)


@cache
def _blas() -> Any:
    # The controller finds only the libraries that are loaded, and scipy brings a BLAS of its own.
    # That is slow to load, and needs no control if it will start with one thread.
    import_module("numpy" if os.environ.get("OPENBLAS_NUM_THREADS") == "1" else "scipy.linalg")
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def single_threaded_blas() -> Any:
    """A context in which BLAS rounds the same way on any number of cores."""
    return _blas().limit(limits=1, user_api="blas")


def in_background(work: Callable[[], Result]) -> "Future[Result]":
    """Start it in another thread or, with only one to use, do it now."""
    pool = ThreadPoolExecutor(1, initializer=_MOST.set, initargs=(_MOST.get(),))
    future = pool.submit(work)
    pool.shutdown(wait=ALL_CORES.width == 1)
    return future


def read_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, while another thread makes the next. None may be None."""
    remaining = iter(items)
    if ALL_CORES.width == 1:
        yield from remaining
        return
    with _pool(1, _MOST.get()) as pool:
        coming = pool.submit(next, remaining, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, remaining, None)
            yield item


@dataclass(frozen=True)
class Workers:
    """Threads on this machine. `progress` wraps the results of each labelled job."""

    jobs: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"{Option('jobs')} must be at least 1. Leave it out for all cores.")

    def map(
        self, work: Callable[[Item], Result], items: Sequence[Item], label: str = ""
    ) -> Iterator[Result]:
        """Yield ``work(item)`` in order, never running far ahead of the reader."""
        return self.tracked(self._results(work, items), len(items), label)

    def stream(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The same for large items that come one by one, of which few are held at a time."""
        with _pool(self.width, 1) as pool:
            yield from _in_order(pool, work, items, ahead=self.width)

    def keep(
        self,
        work: Callable[[Item], Any],
        items: Sequence[Item],
        size: float = 0,
        label: str = "Extracting",
    ) -> list[Any]:
        """Results, of `size` bytes in all, that stay with the workers. They serve only as items for
        `map`."""
        require_memory(
            size,
            "the gallery's features",
            f"List fewer images, or give most of them as {Option('distractors')}.",
        )
        return list(self.map(work, items, label))

    def reachable(self, path: Path) -> Path:
        """A path as the workers can open it."""
        return path

    @property
    def width(self) -> int:
        """How many pieces of work run at once."""
        return self.jobs or _MOST.get() or available_cores()

    def tracked(self, results: Iterable[Result], total: int, label: str) -> Iterator[Result]:
        return iter(self.progress(results, total, label) if self.progress and label else results)

    def _results(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        jobs = self.width
        share = max(1, jobs // max(1, len(items)))  # for the work that a piece itself spreads
        with single_threaded_blas(), _pool(jobs, share) as pool:
            yield from _in_order(pool, work, items, ahead=3 * jobs)


def _in_order(
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


ALL_CORES = Workers()
