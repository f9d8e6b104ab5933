"""What one system said: all that algorithms hand to analyses."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from csueval.core.arrays import Array, spans
from csueval.core.containers import plain_array
from csueval.core.errors import InputError
from csueval.core.limits import require_memory
from csueval.core.names import NameIndex
from csueval.core.same_picture import same_pictures
from csueval.core.samples import Samples
from csueval.core.workers import Workers

_BLOCK_ENTRIES = 1 << 21
IN_MEMORY = "the matrix"
# The key and the text with which a file says that its distances came as similarities.
LOG_RATIOS = "log-likelihood ratios to the base"  # in the provenance of scores that are those
COMPARED_BY = "embeddings compared by"  # the key of their measure in the provenance
KNOWN_RIVALS = 100  # Of a probe with more distractors ahead of its mate, only the count is kept.
NEGATED = ("scores", "similarities, negated")


def row_blocks(rows: Array, width: int) -> list[Array]:
    """Cut `rows` into blocks that are small in memory when each row holds `width` entries."""
    return [rows[span] for span in spans(len(rows), max(1, _BLOCK_ENTRIES // max(width, 1)))]


def exact_floats(values: ArrayLike, where: str) -> Array:
    """`values` as float32 or float64, whichever holds them as they are."""
    array = plain_array(values, where)
    if array.dtype.kind not in "fiub":
        raise InputError(f"{where} holds {array.dtype} values. Save real numbers instead.")
    single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    return array.astype(np.float32 if single else np.float64, copy=False)


@dataclass(frozen=True, repr=False, eq=False)
class Scores(ABC):
    """Distances from probes (`rows`) to gallery images (`columns`). Smaller is more alike.

    NaN is a comparison that failed. If the scores came as `similarity`, they are negated.
    """

    rows: Samples
    columns: Samples
    dtype: np.dtype[Any]
    source: str = field(default=IN_MEMORY, kw_only=True)
    similarity: bool = field(default=False, kw_only=True)
    training: Samples | None = field(default=None, kw_only=True)
    provenance: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    # The subjects are only the groups that genuine pairs link, so one person may be several.
    subjects_inferred: bool = field(default=False, kw_only=True)
    # Where the subjects stand for a table's labels: how they were found. It is not stored.
    subjects_source: str = field(default="", kw_only=True)
    # Each probe has only its best scores, which are no fair sample of the impostors'.
    best_candidates: bool = field(default=False, kw_only=True)
    # The scores came without names, and were matched to a list of pairs by their order.
    by_position: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if not self.rows or not self.columns:
            raise InputError(f"{self.source} has no probes or no gallery, so it holds no scores.")
        if (self.rows.subjects is None) != (self.columns.subjects is None):
            raise InputError(f"{self.source}: give the subjects of both probes and gallery.")

    @abstractmethod
    def read_rows(self, rows: Array) -> Iterator[Array]:
        """Yield these increasing rows, a block at a time, with NaN wherever there is no score."""

    @abstractmethod
    def comparisons(self) -> Iterator[tuple[int, Array, Array]]:
        """Yield each row, the columns that it was compared with, and the distances."""

    @property
    def probes(self) -> Sequence[str]:
        return self.rows.names

    @property
    def gallery(self) -> Sequence[str]:
        return self.columns.names

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def extent(self) -> str:
        return "{:,} probes × {:,} gallery images".format(*self.shape)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.extent}, {self.dtype}>"

    def described(self) -> dict[str, Any]:
        """All but the numbers, as keywords for scores of another kind."""
        return {f.name: getattr(self, f.name) for f in fields(Scores)}

    @cached_property
    def indexes(self) -> tuple[NameIndex, NameIndex]:
        return (
            NameIndex(self.probes, f"the probes of {self.source}"),
            NameIndex(self.gallery, f"the gallery of {self.source}"),
        )

    def find_rows(self, samples: Samples) -> Array:
        return np.array(self.indexes[0].find_all(samples.names, samples.source), np.intp)

    def find_columns(self, samples: Samples) -> Array:
        return np.array(self.indexes[1].find_all(samples.names, samples.source), np.intp)

    def blocks(
        self, rows: Array | None = None, columns: Array | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield ``(positions in rows, their distances)``, in the order of storage."""
        rows = np.arange(self.shape[0]) if rows is None else rows
        order = np.argsort(rows, kind="stable")
        if columns is not None and np.array_equal(columns, np.arange(self.shape[1])):
            columns = None
        done = 0
        for block in self.read_rows(rows[order]):
            chosen = block if columns is None else block.take(columns, axis=1)
            yield order[done : done + len(block)], chosen
            done += len(block)

    def to_array(self) -> Array:
        """All the distances at once, with NaN wherever there is no score."""
        size = self.shape[0] * self.shape[1] * self.dtype.itemsize
        require_memory(size, f"{self.source} as one array", "Use fewer images.")
        values = np.empty(self.shape, self.dtype)
        for positions, block in self.blocks():
            values[positions] = block
        return values

    def require_every_distance(self, purpose: str) -> None:  # noqa: B027
        """Refuse scores that hold only a summary of some of their comparisons."""


@dataclass(frozen=True)
class Embeddings:
    """What a matrix is computed from: each distance is `offset` less a cosine.

    `rows` and `columns` are the places of its images among the `values`. `workers` opens those that
    are to compare them.
    """

    values: Array
    rows: Array
    columns: Array
    workers: Callable[[], AbstractContextManager[Workers]]
    offset: float = 1

    def __getstate__(self) -> dict[str, Any]:
        """As it is sent to those workers."""
        return {**vars(self), "workers": None}


@dataclass(frozen=True, repr=False, eq=False)
class Matrix(Scores):
    """Scores of every probe against every gallery image.

    The numbers stay where they are, in a file or yet to be computed, and `stream` reads them.
    Make one with `from_distances`, `from_similarities`, `from_features`, `distances` or `load`.
    `probes` and `gallery` are the names, and `to_array()` gives the distances.
    """

    stream: Callable[[Array], Iterator[Array]]
    # What is yet to be computed can be so for some rows and columns alone, pair by pair.
    compute: Callable[[Array, Array], Array] | None = field(default=None, kw_only=True)
    embeddings: Embeddings | None = field(default=None, kw_only=True)

    @staticmethod
    def from_array(scores: ArrayLike, rows: Samples, columns: Samples, **details: Any) -> "Matrix":
        """A matrix held in memory. Similarities are negated, which loses nothing."""
        source = details.get("source", IN_MEMORY)
        values = exact_floats(scores, source)
        if values.shape != (len(rows), len(columns)):
            raise InputError(
                f"{source} has the shape {values.shape}, but {len(rows):,} probes and "
                f"{len(columns):,} gallery images are named. Give a row for each probe and a "
                "column for each gallery image."
            )
        stream = partial(_rows_in_memory, values, details.get("similarity", False))
        return Matrix(rows, columns, values.dtype, stream, **details)

    def read_rows(self, rows: Array) -> Iterator[Array]:
        return self.stream(rows)

    def at(self, rows: Array, columns: Array) -> Array:
        """The distance of each pair of a row and a column."""
        if self.compute:
            return self.compute(rows, columns)
        order, found = np.argsort(rows, kind="stable"), np.empty(len(rows), self.dtype)
        needed, starts = np.unique(rows[order], return_index=True)
        pairs_of = np.split(order, starts[1:])
        for positions, block in self.blocks(needed):
            for position, distances in zip(positions, block):
                found[pairs_of[position]] = distances[columns[pairs_of[position]]]
        return found

    def comparisons(self) -> Iterator[tuple[int, Array, Array]]:
        columns = np.arange(self.shape[1])
        for rows, block in self.blocks():
            yield from ((row, columns, values) for row, values in zip(rows, block))

    def __getstate__(self) -> dict[str, Any]:
        # An open file or a computation cannot be pickled, but its numbers can.
        stream = partial(_rows_in_memory, self.to_array(), False)
        return {**vars(self), "stream": stream, "compute": None, "embeddings": None}


def _rows_in_memory(values: Array, negated: bool, rows: Array) -> Iterator[Array]:
    for block in row_blocks(rows, values.shape[1]):
        yield -values[block] if negated else values[block]


class AheadOfMates(NamedTuple):
    """An entry for each mate of each probe: its row, its distance, and how many strangers are at
    least as near. They are in the order of those two. `rivals` has a row of entries, in order, and
    a row of the strangers' numbers."""

    rows: Array
    distances: Array
    nearer: Array
    rivals: Array


@dataclass(frozen=True, repr=False, eq=False)
class MatrixWithDistractors(Matrix):
    """`distractors` strangers join the gallery, but have no columns.

    For each probe it holds the distance of the nearest `mate`, and how many strangers are at least
    that near (`nearer`), and exactly that near (`tied`). Where those are few, `rivals` says who
    they are: it has a row of probes, and a row of the strangers' numbers, in the order of any
    names.
    """

    distractors: int
    mate: Array
    nearer: Array
    tied: Array
    who: Sequence[str] = ()  # the strangers' fingerprint, if they had names
    rivals: Array | None = None
    of_mates: AheadOfMates | None = None  # for the average precision. It is not stored.

    def require_every_distance(self, purpose: str) -> None:
        raise InputError(
            f"{self.source} holds only counts for its distractors, and {purpose} would need their "
            "distances. Rank it, or use a matrix without them."
        )


@dataclass(frozen=True, repr=False, eq=False)
class PairScores(Scores):
    """Scores of some pairs only: any other comparison was not made, which is no failure.

    `cells` gives each distance's place as row × width + column, in increasing order. A pair that
    was scored several times has its cell as often.
    """

    cells: Array
    distances: Array

    @property
    def extent(self) -> str:
        return f"{len(self.cells):,} pairs out of {super().extent}"

    def places(self) -> tuple[Array, Array]:
        """The row and the column of each distance."""
        return np.divmod(self.cells, self.shape[1])

    def comparisons(self) -> Iterator[tuple[int, Array, Array]]:
        return ((row, *self._row(row)) for row in range(self.shape[0]))

    def read_rows(self, rows: Array) -> Iterator[Array]:
        for chosen in row_blocks(rows, self.shape[1]):
            block = np.full((len(chosen), self.shape[1]), np.nan, self.dtype)
            for values, (columns, distances) in zip(block, map(self._row, chosen)):
                values[columns] = distances
            yield block

    def _row(self, row: int) -> tuple[Array, Array]:
        first = int(row) * self.shape[1]
        span = slice(*self.cells.searchsorted([first, first + self.shape[1]]))
        return self.cells[span] - first, self.distances[span]

    def find(self, rows: Array, columns: Array, reuse: bool = True) -> Array:
        """The position of each pair's distance, or -1. A pair's n-th time finds its n-th score or,
        if there are fewer and it may `reuse` one, the last."""
        cells = rows * np.int64(self.shape[1]) + columns
        order, places = np.argsort(cells, kind="stable"), np.empty(len(cells), np.intp)
        cells = cells[order]
        start, stop = self.cells.searchsorted(cells), self.cells.searchsorted(cells, "right")
        earlier = np.arange(len(cells)) - cells.searchsorted(cells)
        places[order] = np.where(
            stop > start + (0 if reuse else earlier), np.minimum(start + earlier, stop - 1), -1
        )
        return places

    def repeats(self) -> Array:
        """The positions of the distances whose pair also comes just before."""
        return 1 + np.flatnonzero(self.cells[1:] == self.cells[:-1])

    def only(self, chosen: Array) -> "PairScores":
        return replace(self, cells=self.cells[chosen], distances=self.distances[chosen])

    def as_matrix_if_whole(self) -> Scores:
        """A `Matrix` if every pair is there once. Nobody needs an image against itself."""
        height, width = self.shape
        if len(self.cells) < height * (width - 1):
            return self
        columns = same_pictures(self.rows, self.columns)
        own = (np.arange(height) * width + columns)[columns >= 0]
        found = self.cells.searchsorted(own, "right") - self.cells.searchsorted(own)
        if len(self.cells) + np.count_nonzero(found == 0) < height * width or len(self.repeats()):
            return self
        whole = len(self.cells) == height * width
        values = self.distances.reshape(self.shape) if whole else self.to_array()
        return Matrix(**self.described(), stream=partial(_rows_in_memory, values, False))
