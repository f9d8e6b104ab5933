"""Ranks among strangers who join the gallery, and how a rate falls as their number grows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, some
from csueval.core.results import Row
from csueval.core.same_picture import same_set
from csueval.core.scores import MatrixWithDistractors, Scores
from csueval.evaluate.inference import Inference
from csueval.evaluate.rivals import Rivals
from csueval.evaluate.search import Search
from csueval.metrics.ranking import ProbeRanks, chance_within

_NOBODY = np.empty((2, 0), np.int64)


def number_of(scores: object) -> int:
    return scores.distractors if isinstance(scores, MatrixWithDistractors) else 0


def common_number(systems: Mapping[str, Scores]) -> int:
    totals = {name: number_of(scores) for name, scores in systems.items()}
    if len(set(totals.values())) > 1:
        listed = ", ".join(f"{name} {total:,}" for name, total in totals.items())
        raise InputError(
            f"the matrices have different numbers of distractors ({listed}). Give them all the "
            "same ones."
        )
    named = {n: s.who for n, s in systems.items() if isinstance(s, MatrixWithDistractors) and s.who}
    for (a, one), (b, other) in combinations(named.items(), 2):
        if not same_set(one, other):
            how = f"whose first are {one[0]} and {other[0]}"
            how = "though both begin with " + one[0] if one[0] == other[0] else how
            raise InputError(
                f"{a} and {b} were searched among different distractors, {how}. Give them all the "
                "same ones."
            )
    return max(totals.values())


def known_rivals(systems: Mapping[str, Scores]) -> Array:
    """The numbers of the distractors who are known to be ahead of some mate, under any system."""
    counted = [each for each in systems.values() if isinstance(each, MatrixWithDistractors)]
    stored = (each.of_mates.rivals if each.of_mates else each.rivals for each in counted)
    return np.unique(np.concatenate([_NOBODY[1], *(r[1] for r in stored if r is not None)]))


def with_strangers(search: Search, ranked: ProbeRanks) -> ProbeRanks:
    """The ranks in the gallery, moved down by any distractors who are at least as near."""
    scores, rows = search.scores, search.rows
    if not isinstance(scores, MatrixWithDistractors):
        return ranked
    if len(moved := np.flatnonzero(ranked.mate != scores.mate[rows])):
        raise InputError(
            f"the distractors of {scores.source} were counted with other mates for "
            f"{some(search.probes.names[i] for i in moved.tolist())}. Use the gallery and "
            "subjects that csu-distances was given."
        )
    nearer, tied = scores.nearer[rows], scores.tied[rows]
    return replace(
        ranked,
        rank=ranked.rank + nearer,
        ties=ranked.ties + tied,
        images_nearer=ranked.images_nearer + nearer,
    )


def join_rivals(rivals: Rivals, known: Array) -> None:
    """Add any distractors, of whom the `known` ones have numbers."""
    scores, rows = rivals.search.scores, rivals.search.rows
    if not isinstance(scores, MatrixWithDistractors):
        return
    positions = np.full(scores.shape[0], -1)
    positions[rows] = np.arange(len(rows))
    losers, who = _NOBODY if scores.rivals is None else scores.rivals
    probes, who = positions[losers], known.searchsorted(who)
    listed = probes[probes >= 0], who[probes >= 0]
    rivals.add_distractors(scores.nearer[rows], *listed, len(known), scores.distractors)


def by_size(own: Row, rivals: Rivals, chosen: Array, total: int, inference: Inference) -> list[Row]:
    """The mean rate at the rank `own.at`, over all ways to draw fewer of the distractors."""

    def chance(size: int, enrolled: Array, nearer: Array) -> Array:
        return chance_within(int(own.at or 1) - enrolled, total, nearer, size)

    sizes = (0, *(n for e in range(1, 10) for n in (10**e, 3 * 10**e) if n < total), total)
    row = partial(replace, own, measure="rate_by_distractors")
    return [
        inference.with_interval(row(at=size), rivals.mean(partial(chance, size), chosen))
        for size in sizes
    ]
