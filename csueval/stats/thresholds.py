"""Estimates at a threshold that the data chose, whose own error counts by the delta method.

`fnmr` and `fmr` are the rates of false rejection and false acceptance at that threshold.
`elasticity` is the slope of the curve there: -d log(miss) / d log(match).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from csueval.stats.estimate import Estimate
from csueval.stats.rates import effective_count

_DOMINANT, _FEW = 0.2, 4  # a subject's share of the false acceptances, and their number
Steps = Sequence[tuple[float, float, int]]


def blend(fnmr: Estimate, fnmr_weight: float, fmr: Estimate, fmr_weight: float) -> Estimate:
    """``fnmr_weight * fnmr + fmr_weight * fmr``."""
    dyads = [d.times(w) for d, w in ((fmr.dyads, fmr_weight), (fnmr.dyads, fnmr_weight)) if d]
    return Estimate(
        value=fnmr_weight * fnmr.value + fmr_weight * fmr.value,
        influence=fnmr_weight * fnmr.influence + fmr_weight * fmr.influence,
        cluster_weight=fnmr_weight * fnmr.cluster_weight,
        cases=fnmr.cases / fnmr_weight**2,
        df=min(fnmr.df, fmr.df),
        dyads=reduce(add, dyads) if dyads else None,
        errors=fnmr.errors,
        people=max(fnmr.people, fmr.people),
    )


def at_target(
    fnmr: Estimate,
    fmr: Estimate,
    target: float,
    elasticity: float,
    steps: Steps,
    fnmr_at: Callable[[float], float],
) -> Estimate:
    """The rate of false rejection where that of false acceptance is `target`.

    Tied scores make the curve a staircase. For the step on each side of the threshold, `steps` has
    its rate of false acceptance, its jump in `fnmr`, and how many impostors tie there.
    `fnmr_at` reads the curve at another target.
    """
    moving = replace(blend(fnmr, 1, fmr, elasticity * fnmr.value / target), value=fnmr.value)
    # Without a subject who is in many of the false acceptances, the threshold would move further
    # than the slope holds.
    accepted = fmr.value * fmr.cases
    for subject in np.flatnonzero(fmr.influence * fmr.cases > max(_DOMINANT * accepted, _FEW)):
        left = 1 - min(fmr.influence[subject] * fmr.cases, accepted) / (accepted + 1)
        without = fnmr.influence[subject] + fnmr.value - fnmr_at(target / left)
        moving.influence[subject] = max(moving.influence[subject], without)
    # With no false acceptance to go by, the threshold is as uncertain as if it rested on one.
    unseen = 0 if fmr.value else (elasticity * fnmr.value) ** 2
    # With so few allowed, the true threshold may well be stricter than any impostor's score.
    too_few = target * fmr.cases < 3 - 1e-6
    moving = replace(
        moving, extra_variance=_of_steps(fmr, target, steps) + unseen, open_above=too_few
    )
    if not (moving.variance > 0 and moving.df > 0):
        return moving
    # A threshold that rests on few dyads is itself a poor guide to its own variance,
    # which Satterthwaite's rule allows for.
    share = max(0, 1 - np.square(fnmr.influence).sum() / moving.variance)
    terms = fmr.dyads.terms.data if fmr.dyads else None
    resting_on = (
        effective_count(terms) if terms is not None and len(terms) else fmr.value * fmr.cases
    )
    return replace(moving, df=1 / (1 / moving.df + share**2 / (max(resting_on, 1) + 2)))


def _of_steps(fmr: Estimate, target: float, steps: Steps) -> float:
    """Other people might put the threshold past a step that is near the target. Two standard errors
    must then span its jump. The slope already covers a step of one score."""
    reach = 2 * math.sqrt(target * (1 - target) / fmr.effective_size)
    near = ((jump, tied) for rate, jump, tied in steps if abs(rate - target) < reach)
    return max((jump**2 / 4 * (1 - 1 / tied) for jump, tied in near), default=0)


def at_equal_rates(fnmr: Estimate, fmr: Estimate, elasticity: float) -> Estimate:
    """The mean of the two rates. Each one's error counts by how slowly that rate moves."""
    fnmr_weight = 1 / (1 + elasticity)
    return replace(
        blend(fnmr, fnmr_weight, fmr, 1 - fnmr_weight), value=(fnmr.value + fmr.value) / 2
    )


def at_least_cost(
    fnmr: Estimate, fmr: Estimate, weights: tuple[float, float], elasticity: float
) -> Estimate:
    """A cost at the threshold that makes it least, where moving the threshold changes nothing.

    But the least of a ragged curve lies too low, by about the cube root of the squared noise
    over the curvature (Chernoff, 1964), and that much counts as one more standard error.
    """
    fnmr_weight, fmr_weight = weights
    cost = blend(fnmr, fnmr_weight, fmr, fmr_weight)
    of_matches = fmr_weight * max(fmr.value, 1 / fmr.cases)
    noise = (
        fmr_weight * of_matches / fmr.effective_size
        + elasticity * fnmr_weight**2 * fnmr.value / fnmr.cases
    )
    optimism = (noise**2 / (of_matches * (1 + elasticity))) ** (1 / 3)
    if optimism > cost.value:  # Next to no cost was seen, so it is the size of one unseen error.
        return replace(
            cost, extra_variance=cost.value**2, cluster_weight=max(cost.cluster_weight, optimism)
        )
    # With no false acceptance to go by, their rate is as uncertain as if it rested on one.
    unseen = 0 if fmr.value else fmr_weight * of_matches / fmr.effective_size
    return replace(cost, extra_variance=optimism**2 + unseen)


def half_total(fnmr: Estimate, fmr: Estimate, of_threshold: float) -> Estimate:
    """The mean of the two rates at a threshold from other data, which adds its own variance."""
    return replace(blend(fnmr, 0.5, fmr, 0.5), extra_variance=of_threshold)


def threshold_variance(
    fnmr: Estimate,
    fmr: Estimate,
    target: float | None,
    elasticity: float,
    steps: Steps,
    fnmr_weight: float,
) -> float:
    """What a threshold from these data adds to the variance of an error rate on others: of the
    FNMR at a weight of 1, of the FMR at 0, and of the HTER at a half.

    It was set where false acceptances reach `target` or, without one, where the rates are equal.
    """
    fmr_weight = 1 - fnmr_weight
    jumps = [(at, fnmr_weight * jump - fmr_weight * n / fmr.cases, n) for at, jump, n in steps]
    if target is None:
        slope = (fmr_weight - fnmr_weight * elasticity) / (1 + elasticity)
        return slope**2 * (fnmr.variance + fmr.variance) + _of_steps(fmr, fmr.value, jumps)
    slope = fmr_weight - fnmr_weight * elasticity * fnmr.value / target
    return slope**2 * target * (1 - target) / fmr.effective_size + _of_steps(fmr, target, jumps)


def cross_validated_accuracy(fnmr: Estimate, fmr: Estimate, fewest: int) -> Estimate:
    """From the decisions on both kinds of pair. One threshold for all would make the `fewest`
    errors, and the gap to that shows how much the tuning of thresholds matters."""
    cases = fnmr.cases + fmr.cases
    wrong = blend(fnmr, fnmr.cases / cases, fmr, fmr.cases / cases)
    tuning = (wrong.value - fewest / cases) ** 2 / 2
    return replace(wrong.complement(), cases=cases, extra_variance=tuning)
