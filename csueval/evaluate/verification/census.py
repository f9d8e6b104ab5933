"""How many impostor pairs each subject, and each group, is in."""

from typing import NamedTuple

import numpy as np

from csueval.core.arrays import Array, looked_up

Sides = tuple[Array, Array]  # a number for each probe, and for each gallery image


class Labels(NamedTuple):
    """The subject of each image, among so many `people`, and its level of a covariate."""

    who: Sides
    people: int
    levels: Sides | None = None
    groups: int = 1

    def subjects_of(self, rows: Array, columns: Array) -> Sides:
        return looked_up(self.who[0], rows), looked_up(self.who[1], columns)

    def groups_of(self, rows: Array, columns: Array) -> Array:
        """A pair is in a group if both its images are, and else in one more, after the others."""
        assert self.levels
        one, other = self.levels[0][rows], self.levels[1][columns]
        return np.where(one == other, one, self.groups)


class Census:
    """`involved[g, s]` counts the pairs of group g that subject s is in.

    `between[g, h]`, with g ≤ h, counts pairs
    by their images' groups."""

    def __init__(self, groups: int, people: int) -> None:
        self.involved = np.zeros((groups + 1, people), np.int64)
        self.between = np.zeros((groups, groups), np.int64)

    def add(self, labels: Labels, rows: Array, columns: Array) -> None:
        subjects = labels.subjects_of(rows, columns)
        if labels.levels:
            one, other = labels.levels[0][rows], labels.levels[1][columns]
            cells = np.minimum(one, other) * labels.groups + np.maximum(one, other)
            np.add.at(self.between.ravel(), cells, 1)
            start = labels.groups_of(rows, columns) * labels.people
            subjects = start + subjects[0], start + subjects[1]
        for side in subjects:
            np.add.at(self.involved.ravel(), side, 1)

    def add_all(self, labels: Labels, rows: Array, columns: Array) -> None:
        """Each of these rows with each of these columns that is of another subject."""
        probes, gallery = (np.zeros((labels.groups, labels.people), np.int64) for _ in range(2))
        for side, (table, chosen) in enumerate(((probes, rows), (gallery, columns))):
            level = labels.levels[side][chosen] if labels.levels else 0
            np.add.at(table, (level, labels.who[side][chosen]), 1)

        def pairs_of_each(one: Array, other: Array) -> Array:
            return one * (other.sum(-1, keepdims=True) - other) + other * (
                one.sum(-1, keepdims=True) - one
            )

        within = pairs_of_each(probes, gallery)
        self.involved[:-1] += within
        self.involved[-1] += pairs_of_each(probes.sum(axis=0), gallery.sum(axis=0)) - within.sum(
            axis=0
        )
        ordered = np.outer(probes.sum(axis=1), gallery.sum(axis=1)) - probes @ gallery.T
        self.between += np.triu(ordered) + np.tril(ordered, -1).T
