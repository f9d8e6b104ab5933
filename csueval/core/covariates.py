"""Properties of images or of people, such as glasses or age."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, some
from csueval.core.names import NameIndex, image_name
from csueval.core.same_person import plain_label
from csueval.core.samples import ImageList

UNKNOWN = "(unknown)"
MIXED = "(mixed)"  # a pair whose images have different levels
REST = "(the rest)"  # all the other groups together
FEWEST_TO_TEST = 10  # subjects in a group
NUMBERS_AS_LEVELS = 8
# For each column: its levels in order, and the level of each image.
Levels = Mapping[str, tuple[list[str], Array]]


@dataclass(frozen=True)
class Key:
    """A column that may say whom each row is about: image names or, if `by_subject`, subjects."""

    cells: Sequence[str]
    by_subject: bool

    @cached_property
    def labels(self) -> list[str]:
        return list(map(plain_label if self.by_subject else image_name, self.cells))

    def rows(self, probes: ImageList) -> list[int]:
        """The row of each probe, or -1."""
        if not self.by_subject:
            return NameIndex(self.labels, "").match(probes.names)
        row_of = {label: row for row, label in enumerate(self.labels)}
        rows = {subject: row_of.get(plain_label(subject), -1) for subject in set(probes.subjects)}
        return list(map(rows.__getitem__, probes.subjects))


@dataclass(frozen=True)
class Covariates:
    """A value is a number, a word, or None where it is not known."""

    keys: Sequence[Key]
    columns: Mapping[str, Sequence[str | float | None]]
    source: str

    def levels(self, images: ImageList) -> Levels:
        numbered = self.numbered_levels(images).items()
        return {name: (order, np.array(order)[numbers]) for name, (order, numbers) in numbered}

    def numbered_levels(self, *lists: ImageList) -> Levels:
        """With each level's place in the order. They are of the images of all the lists in turn,
        with numbers cut at the same quartiles."""
        found = list(map(self._values, lists))
        return {
            name: self._levels(name, [value for each in found for value in each[name]])
            for name in self.columns
        }

    def stated(self, name: str, images: ImageList) -> list[str | float | None]:
        """Each image's value in one column, which must know them all."""
        values = self._values(images)[name]
        if unknown := [image for image, value in zip(images.names, values) if value is None]:
            raise InputError(f"{self.source} does not give the {name} of {some(unknown)}. Add it.")
        return values

    def _values(self, probes: ImageList) -> dict[str, list[str | float | None]]:
        # The key is the column without repeats that finds most of the probes.
        large = (key for key in self.keys if key.by_subject or len(key.cells) >= len(probes))
        whole = ((key, rows) for key in large if min(rows := key.rows(probes)) >= 0)
        perfect = next(((key, rows) for key, rows in whole if not self._twice(key)), None)
        key, rows = perfect or min(
            ((key, key.rows(probes)) for key in self.keys),
            key=lambda each: (max(each[1]) < 0, bool(self._twice(each[0])), each[1].count(-1)),
        )
        index = NameIndex(key.labels, self.source)
        wanted = probes.subjects if key.by_subject else probes.names
        lost = (name for name, row in zip(wanted, rows) if row < 0)
        none_found = max(rows) < 0
        if doubtful := [n for n in lost if none_found or len(index.candidates(n)) > 1]:
            same_labels = f"Give {Option('subjects')} a list with the same labels"
            cure = same_labels if key.by_subject else "Correct the names"
            raise InputError(f"{index.complaint(doubtful[0])}. {cure}.")
        if twice := self._twice(key):
            by_image = ", or add a column called image" if key.by_subject else ""
            raise InputError(
                f"{self.source} has several rows for {some(twice)}. Keep one{by_image}."
            )
        return {
            name: list(map([*column, None].__getitem__, rows))
            for name, column in self.columns.items()
        }

    @staticmethod
    def _twice(key: Key) -> list[str]:
        return [label for label, times in Counter(key.labels).items() if label and times > 1]

    def _levels(self, name: str, values: list[str | float | None]) -> tuple[list[str], Array]:
        different = set(values)
        label = {n: f"{n:.10g}" for n in sorted(v for v in different if isinstance(v, float))}
        if len(label) > NUMBERS_AS_LEVELS:
            numbers = [value for value in values if isinstance(value, float)]
            edges = [-np.inf, *np.quantile(numbers, [0.25, 0.5, 0.75, 1], method="lower")]
            for low, high in pairwise(edges):
                quarter = [number for number in label if low < number <= high]
                if len(quarter) > 1:  # Where most values are alike, a quarter has one or none.
                    label |= dict.fromkeys(quarter, f"{quarter[0]:g} to {quarter[-1]:g}")
        words = sorted(value for value in different if isinstance(value, str))
        unknown = [UNKNOWN] if None in different else []
        order = list(dict.fromkeys([*label.values(), *words, *unknown]))
        if len(order) > limits.LEVELS:
            raise InputError(
                f"{self.source}: {name} has {len(order):,} different values, and a breakdown "
                f"takes {limits.LEVELS}. Group them in a new column."
            )
        level = {
            v: order.index(label[v] if isinstance(v, float) else v or UNKNOWN) for v in different
        }
        return order, np.fromiter(map(level.__getitem__, values), np.intp, len(values))
