"""The distance matrix: all that algorithms hand to analyses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError
from csueval.core.names import NameIndex, distinct_names

_BLOCK_ENTRIES = 1 << 21
_NEGATED = "similarities, negated"


def row_blocks(rows: Array, width: int) -> list[Array]:
    """Cut `rows` into blocks that are small in memory when each row holds `width` entries."""
    return [rows[span] for span in spans(len(rows), max(1, _BLOCK_ENTRIES // max(width, 1)))]


def exact_floats(values: ArrayLike, where: str) -> Array:
    """`values` as float32 or float64, whichever holds them as they are."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise InputError(f"{where} holds {array.dtype} values. Save real numbers instead.")
    single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    return array.astype(np.float32 if single else np.float64, copy=False)


@dataclass(frozen=True)
class Distractors:
    """Strangers who join the gallery, `total` of them, but have no columns.

    For each probe: the distance of its nearest mate, and how many strangers are at least, and
    exactly, that near.
    """

    total: int
    mate: Array
    nearer: Array
    tied: Array


@dataclass(frozen=True, repr=False, eq=False)
class Matrix:
    """Distances from each probe (row) to each gallery image (column).

    Smaller is more alike, and NaN is a comparison that was not made. The numbers stay where they
    are: `stream` takes increasing row numbers and yields those rows, a block at a time.
    """

    probes: Sequence[str]
    gallery: Sequence[str]
    stream: Callable[[Array], Iterator[Array]]
    dtype: np.dtype[Any]
    source: str = "the matrix"
    probe_subjects: Sequence[str] | None = None
    gallery_subjects: Sequence[str] | None = None
    training_images: Sequence[str] = ()
    provenance: Mapping[str, str] = field(default_factory=dict)
    distractors: Distractors | None = None

    def __post_init__(self) -> None:
        for side, stated in (("probes", "probe_subjects"), ("gallery", "gallery_subjects")):
            names = distinct_names(getattr(self, side), f"{self.source} (its {side})")
            if not names:
                raise InputError(f"{self.source} has no {side}, so it holds no distances.")
            object.__setattr__(self, side, names)
            if (subjects := getattr(self, stated)) is not None:
                subjects = tuple(map(str, subjects))
                if len(subjects) != len(names) or "" in subjects:
                    raise InputError(
                        f"{self.source}: {stated} needs one label, not empty, for each of the "
                        f"{len(names):,} names."
                    )
                object.__setattr__(self, stated, subjects)
        if (self.probe_subjects is None) != (self.gallery_subjects is None):
            raise InputError(f"{self.source}: give the subjects of both probes and gallery.")

    @classmethod
    def from_array(
        cls,
        scores: ArrayLike,
        probes: Sequence[str],
        gallery: Sequence[str],
        *,
        similarity: bool = False,
        source: str = "the matrix",
        **details: Any,
    ) -> "Matrix":
        """A matrix held in memory. Similarities are negated, which loses nothing."""
        values = exact_floats(scores, source)
        if values.shape != (len(probes), len(gallery)):
            raise InputError(
                f"{source} has the shape {values.shape}, but {len(probes):,} probes and "
                f"{len(gallery):,} gallery images are named. Give a row for each probe and a "
                "column for each gallery image."
            )

        def stream(rows: Array) -> Iterator[Array]:
            for block in row_blocks(rows, len(gallery)):
                yield -values[block] if similarity else values[block]

        if similarity:
            details["provenance"] = {**details.get("provenance", {}), "scores": _NEGATED}
        return cls(probes, gallery, stream, values.dtype, source, **details)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.probes), len(self.gallery)

    @property
    def was_similarity(self) -> bool:
        """Whether the distances are similarities, negated."""
        return self.provenance.get("scores") == _NEGATED

    def __repr__(self) -> str:
        return f"<Matrix: {self.shape[0]:,} probes × {self.shape[1]:,} gallery, {self.dtype}>"

    def find_rows(self, names: Sequence[str], source: str) -> Array:
        index = NameIndex(self.probes, f"the probes of {self.source}")
        return np.array(index.find_all(names, source), dtype=np.intp)

    def find_columns(self, names: Sequence[str], source: str) -> Array:
        index = NameIndex(self.gallery, f"the gallery of {self.source}")
        return np.array(index.find_all(names, source), dtype=np.intp)

    def blocks(
        self, rows: Array | None = None, columns: Array | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield ``(positions in rows, their distances)``, in the order of storage."""
        rows = np.arange(self.shape[0]) if rows is None else rows
        order = np.argsort(rows, kind="stable")
        if columns is not None and np.array_equal(columns, np.arange(self.shape[1])):
            columns = None
        done = 0
        for block in self.stream(rows[order]):
            chosen = block if columns is None else block.take(columns, axis=1)
            yield order[done : done + len(block)], chosen
            done += len(block)

    def to_array(self) -> Array:
        """All the distances at once."""
        values = np.empty(self.shape, self.dtype)
        for positions, block in self.blocks():
            values[positions] = block
        return values

    def count_in_training(self, rows: Array) -> int | None:
        """How many of these probes were trained on; None where training is not recorded."""
        if not self.training_images:
            return None
        trained = NameIndex(self.training_images, "the training images")
        return sum(bool(trained.candidates(self.probes[row])) for row in rows)
