"""Exact counts and order statistics of more scores than fit in memory."""

import mmap
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import numpy as np

from csueval.core.arrays import Array, spans

_RUN_BYTES = 128 << 20
_MARK_EVERY = 4096


class SortedRuns:
    """Scores in sorted runs. All but the last wait in a temporary file. NaN is left out."""

    def __init__(self, parts: Iterable[Array], dtype: np.dtype[Any]) -> None:
        self.dtype, self._mapped = dtype, None
        file: IO[bytes] | None = None
        spilled, marks = [], []
        for run, is_last in _sorted_runs(parts, dtype):
            marks += [run[::_MARK_EVERY].copy(), run[-1:].copy()]
            if not is_last:
                file = file or tempfile.TemporaryFile()  # noqa: SIM115
                spilled.append((len(run), file.tell()))
                file.write(run.data)
        self._runs = [run]
        if file:
            with file:
                if file.tell():
                    file.flush()
                    mapped = self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                    self._runs += [np.frombuffer(mapped, dtype, *place) for place in spilled]
        self.count = sum(map(len, self._runs))
        # Between two of these scores, each run has at most _MARK_EVERY others.
        self._marks = np.unique(np.concatenate(marks))

    @classmethod
    def of(cls, scores: Array) -> "SortedRuns":
        return cls([scores], scores.dtype)

    def _release(self) -> None:
        """The pages of the file that were read need not stay with this process."""
        if self._mapped and hasattr(mmap, "MADV_DONTNEED"):
            self._mapped.madvise(mmap.MADV_DONTNEED)

    def up_to(self, limit: float) -> int:
        """How many scores are at most `limit`."""
        return int(sum(run.searchsorted(self.dtype.type(limit), "right") for run in self._runs))

    def below(self, limit: float) -> float:
        """The largest score below `limit`, or -inf."""
        places = ((run, run.searchsorted(self.dtype.type(limit))) for run in self._runs)
        return max((float(run[i - 1]) for run, i in places if i), default=-np.inf)

    def counts(self, limits: Array) -> tuple[Array, Array]:
        """How many scores are below, and how many at most, each of the increasing `limits`."""
        below, at_most = np.zeros((2, len(limits)), np.int64)
        for run in self._runs:
            # A few limits at a time meet only a short stretch of the run, which stays in the cache.
            for span in spans(len(limits), 1024):
                some = limits[span]
                start = run.searchsorted(some[0])
                stretch = run[start : run.searchsorted(some[-1], "right")]
                found = stretch.searchsorted(some, "right")
                at_most[span] += start + found
                if len(stretch) and (tied := stretch[found - 1] == some).any():
                    found[tied] = stretch.searchsorted(some[tied])
                below[span] += start + found
            self._release()
        return below, at_most

    def nth(self, n: int) -> float:
        """The smallest score is number 0."""
        if len(self._runs) == 1:
            return float(self._runs[0][n])
        return self.first_where(lambda score: self.up_to(score) > n)

    def first_where(self, reached: Callable[[float], bool]) -> float:
        """The least score for which `reached` holds, as it must from there up; else +inf."""
        place = bisect_left(self._marks, True, key=reached)
        if place == len(self._marks):
            return np.inf
        low, high = self._marks[max(place - 1, 0)], self._marks[place]
        between = [
            run[run.searchsorted(low, "right") : run.searchsorted(high)] for run in self._runs
        ]
        scores = np.sort(np.concatenate([*between, [high]]))
        found = scores[bisect_left(scores, True, key=reached)]
        self._release()
        return float(found)


def _sorted_runs(parts: Iterable[Array], dtype: np.dtype[Any]) -> Iterator[tuple[Array, bool]]:
    """Each run, and whether it is the last. They share their memory."""
    buffer, filled = np.empty(_RUN_BYTES // dtype.itemsize, dtype), 0

    def run() -> Array:
        buffer[:filled].sort()
        return buffer[: buffer[:filled].searchsorted(dtype.type(np.nan))]

    for part in parts:
        rest = part.ravel()
        while len(rest):
            if filled == len(buffer):
                yield run(), False
                filled = 0
            fitting, rest = rest[: len(buffer) - filled], rest[len(buffer) - filled :]
            buffer[filled : filled + len(fitting)] = fitting
            filled += len(fitting)
    yield run(), True
