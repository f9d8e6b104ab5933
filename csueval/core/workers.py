"""Running independent pieces of work side by side."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from csueval.core.errors import Option, UsageError
from csueval.core.limits import require_memory

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas() -> Any:
    import numpy  # noqa: F401  (loads the library that the controller looks for)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def single_threaded_blas() -> Any:
    """A context in which BLAS rounds the same way on any number of cores."""
    return _blas().limit(limits=1, user_api="blas")


def read_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, while another thread makes the next. None may be None."""
    remaining = iter(items)
    with ThreadPoolExecutor(1) as pool:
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
        return self.jobs or available_cores()

    def tracked(self, results: Iterable[Result], total: int, label: str) -> Iterator[Result]:
        return iter(self.progress(results, total, label) if self.progress and label else results)

    def _results(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        jobs = self.width
        pending: deque[Future[Result]] = deque()
        with single_threaded_blas(), ThreadPoolExecutor(jobs) as pool:
            try:
                for item in items:
                    pending.append(pool.submit(work, item))
                    if len(pending) > 3 * jobs:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                pool.shutdown(cancel_futures=True)


ALL_CORES = Workers()
