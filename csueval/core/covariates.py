"""Properties of images or of people, such as glasses or age."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.core.names import NameIndex, base_name
from csueval.core.samples import ImageList

UNKNOWN = "(unknown)"
_NUMBERS_AS_LEVELS = 8


@dataclass(frozen=True)
class Covariates:
    """A row for each of `keys`, which are image names or, if `by_subject`, subjects.

    A value is a number, a word, or None where it is not known.
    """

    keys: Sequence[str]
    columns: Mapping[str, Sequence[str | float | None]]
    source: str
    by_subject: bool = False

    def levels(self, probes: ImageList) -> dict[str, tuple[list[str], Array]]:
        """For each column, its levels in order and each probe's level."""
        index = NameIndex(self.keys, self.source)
        wanted = probes.subjects if self.by_subject else probes.names
        found = [index.candidates(key) or index.candidates(base_name(key)) for key in wanted]
        if doubtful := [key for key, rows in zip(wanted, found) if len(rows) > 1 or not any(found)]:
            cure = (
                f"Give {Option('subjects')} a list with the same labels"
                if self.by_subject
                else "Correct the names"
            )
            raise InputError(f"{index.complaint(doubtful[0])}. {cure}.")
        return {
            name: self._levels(name, [column[rows[0]] if rows else None for rows in found])
            for name, column in self.columns.items()
        }

    def _levels(self, name: str, values: list[str | float | None]) -> tuple[list[str], Array]:
        numbers = [value for value in values if isinstance(value, float)]
        label = {number: f"{number:.10g}" for number in sorted(set(numbers))}
        if len(label) > _NUMBERS_AS_LEVELS:
            edges = [-np.inf, *np.quantile(numbers, [0.25, 0.5, 0.75, 1], method="lower")]
            for low, high in pairwise(edges):
                quarter = [number for number in label if low < number <= high]
                if len(quarter) > 1:  # Where most values are alike, a quarter has one or none.
                    label |= dict.fromkeys(quarter, f"{quarter[0]:g} to {quarter[-1]:g}")
        words = sorted({value for value in values if isinstance(value, str)})
        order = list(dict.fromkeys([*label.values(), *words, *[UNKNOWN] * (None in values)]))
        if len(order) > limits.LEVELS:
            raise InputError(
                f"{self.source}: {name} has {len(order):,} different values, and a breakdown "
                f"takes {limits.LEVELS}. Group them in a new column."
            )
        return order, np.array([label[v] if isinstance(v, float) else v or UNKNOWN for v in values])
