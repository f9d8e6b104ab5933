"""Exact counts and order statistics of more scores than fit in memory."""

import tempfile
import weakref
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import cycle
from threading import Lock
from typing import IO, Any

import numpy as np

from csueval.core.arrays import Array, spans
from csueval.core.workers import ALL_CORES, read_ahead

_RUN_BYTES = 128 << 20
_MARK_EVERY = 1024
_FILE_POSITION = Lock()


class _Run:
    """Sorted scores. If they are put in a `file`, only evenly spaced `marks` stay in memory."""

    def __init__(self, scores: Array, file: IO[bytes] | None = None) -> None:
        self.length, self.marks = len(scores), scores[::_MARK_EVERY].copy()
        self.largest, self._file = scores[-1:].copy(), file
        if file:
            self._offset = file.tell()
            file.write(scores.data)
        else:
            self._scores = scores

    def stretch(self, low: float, high: float) -> tuple[int, Array]:
        """Where it starts, and the scores from the last below `low` to the last at most `high`.

        A few others may come before and after them.
        """
        start = max(int(self.marks.searchsorted(low)) - 1, 0) * _MARK_EVERY
        return start, self._read(start, int(self.marks.searchsorted(high, "right")) * _MARK_EVERY)

    def around(self, limit: float, side: Any) -> tuple[int, Array]:
        """How many scores come before `limit` on that `side`, and the last few of them."""
        start = max(int(self.marks.searchsorted(limit, side)) - 1, 0) * _MARK_EVERY
        scores = self._read(start, start + _MARK_EVERY)
        before = int(scores.searchsorted(limit, side))
        return start + before, scores[:before]

    def _read(self, start: int, stop: int) -> Array:
        if not self._file:
            return self._scores[start:stop]
        size = self.marks.itemsize
        with _FILE_POSITION:
            self._file.seek(self._offset + start * size)
            content = self._file.read((min(stop, self.length) - start) * size)
        return np.frombuffer(content, self.marks.dtype)


class SortedRuns:
    """Scores in sorted runs. All but the last wait in a temporary file. NaN is left out."""

    def __init__(self, runs: Iterable[tuple[Array, bool]]) -> None:
        """From each run, and whether it is the last."""
        self._runs, file = list[_Run](), None
        for scores, is_last in runs:
            if not (is_last or file):
                file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, file.close)
            self._runs.append(_Run(scores, None if is_last else file))
        self.last_run, self.dtype = scores, scores.dtype
        self._take_stock()

    def _take_stock(self) -> None:
        self.count = sum(run.length for run in self._runs)
        marks = [part for run in self._runs for part in (run.marks, run.largest)]
        self._marks = np.unique(np.concatenate(marks))

    @classmethod
    def of(cls, scores: Array) -> "SortedRuns":
        return cls([_sorted((scores.copy(), True))])

    @classmethod
    def of_parts(cls, parts: Iterable[Array], dtype: np.dtype[Any]) -> "SortedRuns":
        # Three threads each have a buffer: one to fill, one to sort and one to write.
        return cls(read_ahead(map(_sorted, read_ahead(_buffers(parts, dtype)))))

    @classmethod
    def joined(cls, parts: Sequence["SortedRuns"]) -> "SortedRuns":
        """The scores of all the `parts`, which must outlive it."""
        whole = copy(max(parts, key=lambda part: part.dtype.itemsize))
        whole._runs = [run for part in parts for run in part._runs]
        whole._take_stock()
        return whole

    def up_to(self, limit: float) -> int:
        """How many scores are at most `limit`."""
        return sum(run.around(self.dtype.type(limit), "right")[0] for run in self._runs)

    def _nearest_below(self, limit: float) -> Array:
        return np.concatenate([run.around(self.dtype.type(limit), "left")[1] for run in self._runs])

    def below(self, limit: float) -> float:
        """The largest score below `limit`, or -inf."""
        return float(self._nearest_below(limit).max(initial=-np.inf))

    def counts(self, limits: Array) -> tuple[Array, Array]:
        """How many scores are below, and how many at most, each of the increasing `limits`."""
        below, at_most = np.zeros((2, len(limits)), np.int64)

        def count(span: slice) -> None:
            some = limits[span]
            for run in self._runs:
                start, stretch = run.stretch(some[0], some[-1])
                found = stretch.searchsorted(some, "right")
                at_most[span] += start + found
                if len(stretch) and (tied := stretch[found - 1] == some).any():
                    found[tied] = stretch.searchsorted(some[tied])
                below[span] += start + found

        # A few limits at a time meet only a short stretch of a run, which stays in the cache.
        pieces = spans(len(limits), max(1024, len(limits) // 256))
        list(ALL_CORES.stream(count, pieces) if len(self._runs) > 1 else map(count, pieces))
        return below, at_most

    def nth(self, n: int) -> float:
        """The smallest score is number 0."""
        if len(self._runs) == 1:
            return float(self.last_run[n])
        return self.first_where(lambda score: self.up_to(score) > n)

    def first_where(self, reached: Callable[[float], bool]) -> float:
        """The least score for which `reached` holds, as it must from there up; else +inf."""
        place = bisect_left(self._marks, True, key=reached)
        if place == len(self._marks):
            return np.inf
        # It is this mark, or lies between it and the mark before in some run.
        scores = np.unique(np.append(self._nearest_below(self._marks[place]), self._marks[place]))
        return float(scores[bisect_left(scores, True, key=reached)])


def _sorted(buffer: tuple[Array, bool]) -> tuple[Array, bool]:
    scores, is_last = buffer
    scores.sort()
    return scores[: scores.searchsorted(scores.dtype.type(np.nan))], is_last


def _buffers(parts: Iterable[Array], dtype: np.dtype[Any]) -> Iterator[tuple[Array, bool]]:
    """Each, and whether it is the last. Three take turns, since new memory is slow to touch."""
    size, filled = _RUN_BYTES // dtype.itemsize, 0
    buffers = cycle(np.empty(size, dtype) for _ in range(3))
    buffer = next(buffers)
    for part in parts:
        rest = part.ravel()
        while len(rest):
            if filled == size:
                yield buffer, False
                buffer, filled = next(buffers), 0
            fitting, rest = rest[: size - filled], rest[size - filled :]
            buffer[filled : filled + len(fitting)] = fitting
            filled += len(fitting)
    yield buffer[:filled], True
