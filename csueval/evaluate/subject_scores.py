"""What the permutation design says about other people, from its closed form."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from csueval.core.arrays import Array
from csueval.stats.contrast import Comparison, pairs_to_compare, sampled_sign_flips, with_holm
from csueval.stats.estimate import (
    Interval,
    Rate,
    difference_interval,
    effective_size,
    jackknife_variance,
)

PERMUTED = "permutation"


@dataclass(frozen=True)
class SubjectScores:
    """Each subject's chance of a hit, and the mean with each subject left out, as probe and as
    impostor."""

    chances: Array
    left_out: Array

    @classmethod
    def of(cls, chances: Array, gains: Array) -> "SubjectScores":
        return cls(chances, (chances.sum() - chances + gains) / (len(chances) - 1))

    @property
    def contributions(self) -> Array:
        """What each subject adds, both as a probe and as an impostor: the jackknife's
        pseudo-values, moved to the observed mean. The chances alone miss a subject who draws
        others' probes."""
        return self.chances.mean() + (len(self.chances) - 1) * (
            self.left_out.mean() - self.left_out
        )

    def interval(self, pairs: int) -> Interval:
        subjects, mean = len(self.chances), min(float(self.chances.mean()), 1)
        size = effective_size(mean, jackknife_variance(self.left_out), subjects, pairs)
        return Rate(mean, size, subjects - 1).interval


def compare_scores(
    scores: Mapping[str, SubjectScores], baseline: str | None, seed: int
) -> list[Comparison]:
    pairs = pairs_to_compare(list(scores), baseline)
    if not pairs:
        return []
    differences = np.column_stack(
        [scores[a].contributions - scores[b].contributions for a, b in pairs]
    )
    family = []
    for (a, b), column, p in zip(pairs, differences.T, sampled_sign_flips(differences, seed)):
        variance, mean = (
            jackknife_variance(scores[a].left_out - scores[b].left_out),
            float(column.mean()),
        )
        family.append(
            Comparison(
                a, b, PERMUTED, mean, difference_interval(mean, variance, len(column)), float(p)
            )
        )
    return with_holm(family)
