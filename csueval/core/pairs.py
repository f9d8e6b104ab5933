"""A list of pairs, its templates, and one system's scores in its order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, looked_up, numbered
from csueval.core.errors import InputError
from csueval.core.names import Names, image_name
from csueval.core.same_picture import same_pictures
from csueval.core.samples import Samples


@lru_cache(1)
def _in_turn(pairs: int) -> tuple[Array, Array]:
    """Each pair has two samples of its own. Several systems' lists share these numbers."""
    first = np.arange(0, 2 * pairs, 2, dtype=np.uint32)
    return first, first + 1


@dataclass(frozen=True, eq=False, repr=False)
class PairList:
    """Pair i compares the samples `first[i]` and `second[i]`.

    A list that says neither which pairs are `genuine` nor who is who needs subjects from elsewhere.
    One that has only labels has no samples. `sides` has the samples that are probes, and those that
    are gallery images. A list that came with a system's scores is that system's `own`. Only one
    that is `ordered` as its maker had it can imply folds.
    """

    samples: Samples
    first: Array
    second: Array
    genuine: Array | None
    folds: Array | None = None  # numbered from 0
    sides: tuple[Array, Array] | None = None
    own: bool = False
    ordered: bool = True

    @classmethod
    def of(
        cls, probes: Sequence[str], first: Array, gallery: Sequence[str], second: Array, source: str
    ) -> "PairList":
        """From the spellings of each side, and each pair's places among them. It has no labels."""
        names, numbers = numbered([*map(image_name, probes), *map(image_name, gallery)])
        rows, columns = np.split(numbers.astype(np.min_scalar_type(numbers.max())), [len(probes)])
        samples = Samples(names if "" in names else Names(names), source=source)
        sides = [
            side[np.sort(np.unique(side, return_index=True)[1])].astype(np.intp)
            for side in (rows, columns)
        ]
        first, second = looked_up(rows, first), looked_up(columns, second)
        return cls(samples, first, second, None, sides=(sides[0], sides[1]))

    @classmethod
    def of_labels(cls, genuine: Array, source: str, **more: Any) -> "PairList":
        return cls(Samples([], source=source), *_in_turn(len(genuine)), genuine, **more)

    @property
    def named(self) -> bool:
        return bool(self.samples)

    def with_names(self) -> "PairList":
        """Stored scores need names, so each pair that has none gets two of its own."""
        if self.named:
            return self
        if 2 * len(self) > limits.LIST_IMAGES:
            raise InputError(
                f"{self.source} has only labels, and more than {limits.LIST_IMAGES // 2:,}."
            )
        names = [f"pair-{i + 1}-{side}" for i in range(len(self)) for side in "ab"]
        return replace(self, samples=Samples(names, source=self.source))

    @cached_property
    def pictures(self) -> Array:
        """A number for each sample. A probe and a gallery image that are one picture share it."""
        numbers = np.arange(len(self.samples))
        if self.sides and len(self.samples.depths) > 1:
            probes, gallery = self.sides
            found = same_pictures(*(self.samples.take(side.tolist()) for side in self.sides))
            numbers[probes[found >= 0]] = gallery[found[found >= 0]]
        return numbers

    def of_one_picture(self) -> Array:
        if np.array_equal(self.pictures, np.arange(len(self.samples))):
            return self.first == self.second
        return self.pictures[self.first] == self.pictures[self.second]

    def possible(self) -> int:
        """How many pairs of two pictures its probes and gallery images could make."""
        probes, gallery = (self.pictures[side] for side in self.sides or ())
        return len(probes) * len(gallery) - int(np.isin(probes, gallery, kind="table").sum())

    def is_whole(self) -> bool:
        """Whether it has every probe against every gallery image."""
        if not self.sides or len(self) < self.possible():
            return False
        cells = (self.first * np.int64(len(self.samples)) + self.second)[~self.of_one_picture()]
        cells.sort()
        return 1 + int(np.count_nonzero(cells[1:] != cells[:-1])) >= self.possible()

    def only(self, kept: Array) -> "PairList":
        columns = {key: getattr(self, key) for key in ("first", "second", "genuine", "folds")}
        chosen = {key: each[kept] for key, each in columns.items() if each is not None}
        return replace(self, ordered=False, **chosen)

    def __len__(self) -> int:
        return len(self.first)

    def __repr__(self) -> str:
        return f"<PairList: {self.extent}>"

    @property
    def extent(self) -> str:
        images = f" of {len(self.samples):,} images" if self.named else ", without names"
        genuine = "" if self.genuine is None else f", {np.count_nonzero(self.genuine):,} genuine"
        return f"{len(self):,} pairs{images}{genuine}"

    @property
    def source(self) -> str:
        return self.samples.source

    def examples(self, chosen: Array) -> list[str]:
        """The first few of these pairs, for a message."""
        names = self.samples.names
        return [
            f"pair {i + 1:,}"
            + (f" ({names[self.first[i]]}, {names[self.second[i]]})" if self.named else "")
            for i in np.flatnonzero(chosen)[:3].tolist()
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Templates:
    """Line i puts `images[i]`, which is from the medium `media[i]`, into `samples`' `owners[i]`."""

    samples: Samples
    images: Sequence[str]
    owners: Array
    media: Array
    weights: Array
    files: Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class ScoresInOrder:
    """A distance for each pair of a list. NaN is a comparison that failed.

    They may stay in their file: `read` gives a new array of any span of them.
    `stored` is the list's samples as the system knows them, if it has names. So many `surplus`
    scores were left out. Scores that came as a table follow its own list of `pairs`. With a
    file for each of several lists, it is the `parts` that hold the scores.
    """

    read: Callable[[slice], Array]
    count: int
    source: str
    similarity: bool
    stored: Samples | None = None
    training: Samples | None = None
    provenance: Mapping[str, str] = field(default_factory=dict)
    surplus: int = 0
    by_position: bool = False
    best_candidates: bool = False
    may_be_untrained: bool = False  # They are held in memory, as in a training loop.
    pairs: PairList | None = None
    parts: Mapping[str, "ScoresInOrder"] = field(default_factory=dict)

    @classmethod
    def of(cls, distances: Array, *details: Any, **more: Any) -> "ScoresInOrder":
        return cls(lambda span: distances[span].copy(), len(distances), *details, **more)

    def only(self, chosen: Array) -> "ScoresInOrder":
        distances = self.distances[chosen]
        return replace(self, read=lambda span: distances[span].copy(), count=len(distances))

    @property
    def distances(self) -> Array:
        return self.read(slice(None))

    @property
    def extent(self) -> str:
        return f"{self.count:,} pairs"
