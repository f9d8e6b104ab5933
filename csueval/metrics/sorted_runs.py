"""Exact counts and order statistics of more scores than fit in memory."""

import mmap
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from csueval.core.arrays import Array

_RUN_BYTES = 128 << 20


class SortedScores:
    """Scores in sorted runs. All but the last wait in a temporary file."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.count = 0
        self._waiting: list[Array] = []
        self._runs: list[Array] = []
        self._spilled: list[tuple[int, int]] = []
        self._file: Any = None
        self._mapped: mmap.mmap | None = None

    @classmethod
    def of(cls, scores: Array) -> "SortedScores":
        collected = cls(scores.dtype)
        collected.add(scores)
        return collected.finish()

    def add(self, scores: Array) -> None:
        if sum(part.nbytes for part in self._waiting) >= _RUN_BYTES:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            run = self._sorted_run()
            self._spilled.append((self._file.tell(), len(run)))
            self._file.write(run.data)
        self._waiting.append(scores)
        self.count += len(scores)

    def finish(self) -> "SortedScores":
        self._runs = [self._sorted_run()]
        if self._file:
            with self._file as file:
                file.flush()
                self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._runs += [
                np.frombuffer(self._mapped, self.dtype, count, start)
                for start, count in self._spilled
            ]
        return self

    def _sorted_run(self) -> Array:
        run = np.concatenate([np.empty(0, self.dtype), *self._waiting])
        self._waiting = []
        run.sort()
        return run

    def _each_run(self) -> Iterator[Array]:
        for run in self._runs:
            yield run
            if self._mapped and hasattr(mmap, "MADV_DONTNEED"):  # Its pages need not stay with us.
                self._mapped.madvise(mmap.MADV_DONTNEED)

    def up_to(self, limits: Any, *, inclusive: bool = True) -> Any:
        """How many scores are at most, or else below, each of `limits`."""
        limits = np.asarray(limits, self.dtype)
        return sum(
            run.searchsorted(limits, "right" if inclusive else "left") for run in self._each_run()
        )

    def below(self, limit: float) -> float:
        """The largest score below `limit`, or -inf."""
        places = ((run, run.searchsorted(self.dtype.type(limit))) for run in self._each_run())
        return max((float(run[i - 1]) for run, i in places if i), default=-np.inf)

    def nth(self, n: int) -> float:
        """The smallest score is number 0."""
        if len(self._runs) == 1:
            return float(self._runs[0][n])
        return self.first_where(lambda score: self.up_to(score) > n)

    def first_where(self, reached: Callable[[float], bool]) -> float:
        """The least number of this precision for which `reached` holds, as it must from there up to
        +inf."""
        # The bits of a positive float, read as an integer, are in the float's own order.
        bits = np.dtype(f"i{self.dtype.itemsize}")

        def number(place: int) -> float:
            return float(np.copysign(np.array(abs(place), bits).view(self.dtype), place))

        high = int(np.array(np.inf, self.dtype).view(bits))
        low = -high
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if reached(number(middle)) else (middle + 1, high)
        return number(low) + 0.0
