"""Refusing scores that are worse than chance, which most likely run the other way."""

import logging

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.core.lookup import OpenedSystem
from csueval.core.options import Options
from csueval.core.pairs import ScoresInOrder
from csueval.metrics.det import DetCurve
from csueval.metrics.ranking import ProbeRanks

log = logging.getLogger(__name__)
_REVERSED = (
    "It most likely holds similarities given as distances, or the reverse; else its subjects are "
    "wrong. Read it again with the right direction and subjects, or give "
    f"{Option('allow_worse_than_chance', True)}."
)


def require_sound_ranks(ranked: ProbeRanks, people: Array, enrolled: int, source: str) -> None:
    """Of probes that have a mate; `people` numbers their subjects."""
    # A failed comparison says nothing about the direction of the others.
    if not (scored := ranked.mate < np.inf).any():
        return
    mid_ranks = (ranked.rank - ranked.ties / 2)[scored]
    rivals, chance = ranked.rivals[scored], ranked.chance[scored]
    excess = mid_ranks - chance
    # One person's probes rise and fall together, which can only widen the error.
    by_subject = np.bincount(people[scored], excess - excess.mean())
    variance = max(((rivals + 1.0) ** 2 - 1).sum() / 12, (by_subject**2).sum())
    worst = (rivals + 1 - chance).sum()
    if _looks_reversed(excess.sum(), variance**0.5, worst, int(np.count_nonzero(rivals))):
        raise InputError(
            f"{source} is far worse than chance: its mates' mean rank is {mid_ranks.mean():.1f} "
            f"of {enrolled:,}. {_REVERSED}"
        )


def require_sound_curve(
    curve: DetCurve, owners: Array, scores: OpenedSystem, options: Options
) -> None:
    """`owners` are the subjects of the genuine scores. Scores that were matched to their pairs by
    position must also be better than chance."""
    source, impostors = scores.source, curve.impostors.count
    # Failures say nothing about the direction of the others.
    if options.allow_worse_than_chance or (area := curve.area(failures=False)) >= 0.6:
        return
    scored, people = int((curve.genuine.values < np.inf).sum()), len(np.unique(owners))
    independent = min(people, scored) if people >= 10 else scored
    error = ((1 / max(independent, 1) + 1 / impostors) / 12) ** 0.5
    if _looks_reversed(0.5 - area, error, 0.5, scored):
        raise InputError(f"{source} is far worse than chance (AUC {area:.3f}). {_REVERSED}")
    if scores.by_position and isinstance(scores, ScoresInOrder) and scores.may_be_untrained:
        log.warning(
            "%s is hardly better than chance (AUC %.3f). Unless it is untrained, check that it is "
            "in the order of its pairs.",
            source,
            area,
        )
    elif scores.by_position:
        raise InputError(
            f"{source} is hardly better than chance (AUC {area:.3f}), so it is most likely in "
            "another order than its list, or is of images where the list numbers templates. Give "
            "the lists that it was made from, or "
            f"{Option('allow_worse_than_chance', True)}."
        )


def _looks_reversed(shortfall: float, error: float, worst: float, cases: int) -> bool:
    """`shortfall` is how much worse than chance the cases are, of the `worst` that they could be.

    Few cases never reach four standard errors, so the nearer to the worst, the fewer it takes.
    """
    if cases >= 3 and shortfall >= worst * (1 - 1e-9) > 0:
        return True
    return shortfall > (2 if shortfall > 0.6 * worst else 4) * error
