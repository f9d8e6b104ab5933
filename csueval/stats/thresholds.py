"""The estimates of figures at a threshold that the data chose, and whose own error counts.

`miss` and `match` are the rates of false rejection and false acceptance at that threshold.
`elasticity` is the slope of the curve there: -d log(miss) / d log(match).
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csueval.stats.estimate import Estimate
from csueval.stats.rates import effective_count

Steps = Sequence[tuple[float, float, int]]


def blend(miss: Estimate, by_miss: float, match: Estimate, by_match: float) -> Estimate:
    """``by_miss * miss + by_match * match``."""
    return Estimate(
        value=by_miss * miss.value + by_match * match.value,
        pull=by_miss * miss.pull + by_match * match.pull,
        grain=by_miss * miss.grain,
        cases=miss.cases / by_miss**2,
        freedom=min(miss.freedom, match.freedom),
        couples=match.couples and match.couples.times(by_match),
        people=max(miss.people, match.people),
    )


def at_target(
    miss: Estimate,
    match: Estimate,
    target: float,
    elasticity: float,
    steps: Steps = (),
) -> Estimate:
    """The rate of false rejection where that of false acceptance is `target`.

    Tied scores make the curve a staircase. For the step on each side of the threshold, `steps` has
    its rate of false acceptance, its jump in `miss`, and how many impostors tie there.
    """
    moving = replace(blend(miss, 1, match, elasticity * miss.value / target), value=miss.value)
    # With no false acceptance to go by, the threshold is as uncertain as if it rested on one.
    unseen = 0 if match.value else (elasticity * miss.value) ** 2
    # With so few allowed, the true threshold may well be stricter than any impostor's score.
    too_few = target * match.cases < 3 - 1e-6
    moving = replace(
        moving, extra_variance=_of_steps(match, target, steps) + unseen, open_above=too_few
    )
    if not (moving.variance > 0 and moving.freedom > 0):
        return moving
    # A threshold that rests on few couples of people is itself a poor guide to its own variance,
    # which Satterthwaite's rule allows for.
    share = max(0, 1 - np.square(miss.pull).sum() / moving.variance)
    terms = match.couples.terms.data if match.couples else None
    resting_on = (
        effective_count(terms) if terms is not None and len(terms) else match.value * match.cases
    )
    return replace(moving, freedom=1 / (1 / moving.freedom + share**2 / (max(resting_on, 1) + 2)))


def _of_steps(match: Estimate, target: float, steps: Steps) -> float:
    """Other people might put the threshold past a step that is near the target. Two standard errors
    must then span its jump. The slope already covers a step of one score."""
    reach = 2 * math.sqrt(target * (1 - target) / match.size)
    near = ((jump, tied) for rate, jump, tied in steps if abs(rate - target) < reach)
    return max((jump**2 / 4 * (1 - 1 / tied) for jump, tied in near), default=0)


def at_equal_rates(miss: Estimate, match: Estimate, elasticity: float) -> Estimate:
    """The mean of the two rates. Each one's error counts by how slowly that rate moves."""
    by_miss = 1 / (1 + elasticity)
    return replace(blend(miss, by_miss, match, 1 - by_miss), value=(miss.value + match.value) / 2)


def at_least_cost(
    miss: Estimate, match: Estimate, weights: tuple[float, float], elasticity: float
) -> Estimate:
    """A cost at the threshold that makes it least, where moving the threshold changes nothing.

    But the least of a ragged curve lies too low, by about the cube root of the squared noise
    over the curvature (Chernoff, 1964), and that much counts as one more standard error.
    """
    by_miss, by_match = weights
    cost = blend(miss, by_miss, match, by_match)
    of_matches = by_match * max(match.value, 1 / match.cases)
    noise = by_match * of_matches / match.size + elasticity * by_miss**2 * miss.value / miss.cases
    optimism = (noise**2 / (of_matches * (1 + elasticity))) ** (1 / 3)
    if optimism > cost.value:  # Next to no cost was seen, so it is the size of one unseen error.
        return replace(cost, extra_variance=cost.value**2, grain=max(cost.grain, optimism))
    # With no false acceptance to go by, their rate is as uncertain as if it rested on one.
    unseen = 0 if match.value else by_match * of_matches / match.size
    return replace(cost, extra_variance=optimism**2 + unseen)


def half_total(miss: Estimate, match: Estimate, of_threshold: float) -> Estimate:
    """The mean of the two rates at a threshold from other data, which adds its own variance."""
    return replace(blend(miss, 0.5, match, 0.5), extra_variance=of_threshold)


def threshold_variance(
    miss: Estimate, match: Estimate, target: float | None, elasticity: float, steps: Steps
) -> float:
    """What a threshold from these data adds to the variance of a `half_total` on others.

    It was set where false acceptances reach `target` or, without one, where the rates are equal.
    """
    if target is None:
        return ((1 - elasticity) / (1 + elasticity)) ** 2 * (miss.variance + match.variance) / 4
    smooth = (1 - elasticity * miss.value / target) ** 2 * target * (1 - target) / match.size
    return (smooth + _of_steps(match, target, steps)) / 4


def cross_validated_accuracy(miss: Estimate, match: Estimate, fewest: int) -> Estimate:
    """From the decisions on both kinds of pair. One threshold for all would make the `fewest`
    errors, and the gap to that shows how much the tuning of thresholds matters."""
    cases = miss.cases + match.cases
    wrong = blend(miss, miss.cases / cases, match, match.cases / cases)
    tuning = (wrong.value - fewest / cases) ** 2 / 2
    return replace(wrong.complement(), cases=cases, extra_variance=tuning)
