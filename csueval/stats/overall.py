"""One system's mean over several sets, which may share subjects."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.stats.estimate import DyadicTerms, ErrorClusters, Estimate


def mean_over_sets(sets: Sequence[Estimate]) -> Estimate:
    """Each set weighs the same. A subject's influences on several add up before they are
    squared."""
    places, count = _places(sets), len(sets)
    people = max(int(own.max()) for own in places) + 1
    influence, weights = np.zeros((2, people))
    terms = []
    for each, own in zip(sets, places):
        influence += np.bincount(own, each.influence, people) / count
        weights[own] += each.cluster_weight / count
        if each.dyads:
            listed = each.dyads.terms.tocoo()
            terms.append(DyadicTerms.of(own[listed.row], own[listed.col], listed.data, people, 1))
    dyads = None
    if terms:
        possible = max(each.dyads.possible for each in sets if each.dyads)
        dyads = replace(reduce(add, terms).times(1 / count), possible=possible)
    errors = np.array([each.errors for each in sets if each.errors])
    return Estimate(
        value=float(np.mean([each.value for each in sets])),
        influence=influence,
        cluster_weight=float(weights.max()),
        cases=count**2 / sum(1 / each.cases for each in sets),
        df=min(each.df for each in sets),
        dyads=dyads,
        extra_variance=_of_one_cause([each.extra_variance for each in sets]),
        threshold_variance=_of_one_cause([each.threshold_variance for each in sets]),
        errors=ErrorClusters(errors[:, 0].max(), errors[:, 1].sum())
        if len(errors) == count
        else None,
        in_a_gallery=all(each.in_a_gallery for each in sets),
        open_above=any(each.open_above for each in sets),
        people=min(people, sum(each.people for each in sets)),
    )


def _of_one_cause(variances: Sequence[float]) -> float:
    """Of a mean, at worst: the sets may share the threshold or the bias that these come from."""
    return float(np.sqrt(variances).mean() ** 2)


def _places(sets: Sequence[Estimate]) -> list[Array]:
    """A number for each influence. Those beyond the named ones are of the same distractors, but
    where none is named, nobody is known to be shared."""
    if not all(each.subjects for each in sets):
        sizes = [len(each.influence) for each in sets]
        return np.split(np.arange(sum(sizes)), np.cumsum(sizes[:-1]))
    names = [
        [*each.subjects, *(f"\0{n}" for n in range(len(each.influence) - len(each.subjects)))]
        for each in sets
    ]
    numbers = codes(name for own in names for name in own)
    return np.split(numbers, np.cumsum([len(own) for own in names[:-1]]))
