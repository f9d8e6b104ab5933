"""Workers on other machines, through Dask."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csueval.core.errors import InputError, Option
from csueval.core.workers import Item, Progress, Result, Workers, single_threaded_blas
from csueval.version import __version__

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cluster(Workers):
    """Every result can be computed again from its task, so a worker may die at any time."""

    client: Any = None

    def reachable(self, path: Path) -> Path:
        return path.absolute()  # Workers start in other folders.

    @property
    def width(self) -> int:
        return max(2, sum(self.client.nthreads().values()))

    def keep(
        self,
        work: Callable[[Item], Any],
        items: Sequence[Item],
        size: float = 0,
        label: str = "Extracting",
    ) -> list[Any]:
        job = self._shared(work)
        return [self.client.submit(_run, job, item, pure=False) for item in items]

    def _results(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        job, ahead = self._shared(work), 4 * self.width
        pending: deque[Any] = deque()
        for count, item in enumerate(items, 1):
            pending.append(self.client.submit(_run, job, item, pure=False))
            if count % 256 == 0:  # Workers may have joined.
                ahead = 4 * self.width
            while len(pending) > ahead:
                yield _result(pending.popleft())
        while pending:
            yield _result(pending.popleft())

    def _shared(self, work: Callable[..., Any]) -> Any:
        """Send a job once, with its model. Scattered data would be lost with its worker; a task is
        not."""
        import cloudpickle

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(_received, cloudpickle.dumps(work), __version__, pure=False)


def _result(future: Any) -> Any:
    from distributed import CancelledError, KilledWorker

    try:
        return future.result()
    except (KilledWorker, CancelledError, ModuleNotFoundError) as error:
        raise InputError(
            f"the cluster could not finish ({error}). Check that its workers have csueval and "
            "enough memory, and run this again."
        ) from None


def _received(job: bytes, version: str) -> Any:
    import cloudpickle

    if version != __version__:
        raise InputError(
            f"a worker has csueval {__version__}, not {version}. Install the same everywhere."
        )
    return cloudpickle.loads(job)


def _run(job: Callable[[Any], Any], item: Any) -> Any:
    single_threaded_blas()  # and left so, since other tasks are running
    return job(item)


@contextmanager
def connect(address: str, jobs: int | None, progress: Progress | None) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            f"{Option('scheduler')} needs Dask. Install csueval with its extra: '.[cluster]'."
        ) from None
    try:
        client = Client(address, set_as_default=False, timeout=15)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address} ({error}). Check the address."
        ) from None
    with client:
        if not client.nthreads():
            log.info("Waiting for workers to join %s.", address)
        yield Cluster(jobs, progress, client)
