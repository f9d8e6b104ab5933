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


def blend(miss: Estimate, by_miss: float, match: Estimate, by_match: float) -> Estimate:
    """`miss`, moving as ``by_miss * miss + by_match * match`` does."""
    return Estimate(
        value=miss.value,
        pull=by_miss * miss.pull + by_match * match.pull,
        grain=by_miss * miss.grain,
        cases=miss.cases / by_miss**2,
        freedom=min(miss.freedom, match.freedom),
        couples=match.couples and match.couples.times(by_match),
    )


def at_target(
    miss: Estimate,
    match: Estimate,
    target: float,
    elasticity: float,
    steps: Sequence[tuple[float, float, int]] = (),
) -> Estimate:
    """The rate of false rejection where that of false acceptance is `target`.

    Tied scores make the curve a staircase. For the step on each side of the threshold, `steps` has
    its rate of false acceptance, its jump in `miss`, and how many impostors tie there.
    """
    moving = blend(miss, 1, match, elasticity * miss.value / target)
    # Other people might put the threshold past a step that is near the target. Two standard errors
    # must then span its jump. The slope already covers a step of one score.
    reach = 2 * math.sqrt(target * (1 - target) / match.size)
    jumps = [
        jump**2 / 4 * (1 - 1 / tied) for rate, jump, tied in steps if abs(rate - target) < reach
    ]
    # With no false acceptance to go by, the threshold is as uncertain as if it rested on one.
    unseen = 0 if match.value else (elasticity * miss.value) ** 2
    # With so few allowed, the true threshold may well be stricter than any impostor's score.
    too_few = target * match.cases < 3 - 1e-6
    moving = replace(moving, extra_variance=max(jumps, default=0) + unseen, open_above=too_few)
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


def at_equal_rates(miss: Estimate, match: Estimate, elasticity: float) -> Estimate:
    """The mean of the two rates. Each one's error counts by how slowly that rate moves."""
    by_miss = 1 / (1 + elasticity)
    return replace(blend(miss, by_miss, match, 1 - by_miss), value=(miss.value + match.value) / 2)
