"""A benchmark's list of pairs, its templates, and one system's scores in its order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from csueval.core.arrays import Array, codes, looked_up
from csueval.core.names import image_name
from csueval.core.samples import Samples


@dataclass(frozen=True, eq=False, repr=False)
class PairList:
    """Pair i compares the samples `first[i]` and `second[i]`.

    A list that says neither which pairs are `genuine` nor who is who needs subjects from elsewhere.
    One that has only labels is not `named`, and each of its pairs has two samples of its own.
    """

    samples: Samples
    first: Array
    second: Array
    genuine: Array | None
    folds: Array | None = None  # numbered from 0
    named: bool = True

    @classmethod
    def of(
        cls, probes: Sequence[str], first: Array, gallery: Sequence[str], second: Array, source: str
    ) -> "PairList":
        """From the spellings of each side, and each pair's places among them. It has no labels."""
        names = list(map(image_name, [*probes, *gallery]))
        numbers = codes(names)
        numbers = numbers.astype(np.min_scalar_type(numbers.max()))
        samples = Samples(list(dict.fromkeys(names)), source=source)
        return cls(
            samples, looked_up(numbers, first), looked_up(numbers[len(probes) :], second), None
        )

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
    scores were left out.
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

    @classmethod
    def of(cls, distances: Array, *details: Any, **more: Any) -> "ScoresInOrder":
        return cls(lambda span: distances[span].copy(), len(distances), *details, **more)

    @property
    def distances(self) -> Array:
        return self.read(slice(None))

    @property
    def extent(self) -> str:
        return f"{self.count:,} pairs"
