"""The estimates of rates. Each array has an entry for each person."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from csueval.core.arrays import Array
from csueval.stats.estimate import DyadicTerms, Estimate

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def effective_count(weights: Array) -> float:
    """How many equal weights would carry as much (Kish, Survey Sampling, 1965)."""
    weights = weights.astype(np.float64)
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _influence(events: Array, sizes: Array, cases: float) -> Array:
    # A large person draws the mean towards themselves, which shrinks their residual. The root
    # restores it (Bell and McCaffrey, 2002).
    residuals = events - events.sum() / sizes.sum() * sizes
    return residuals / cases / np.sqrt(np.maximum(1 - sizes / cases, 1e-12))


def rate(events: Array, sizes: Array) -> Estimate:
    """From each person's hits or errors, and number of cases."""
    cases, people = float(sizes.sum()), effective_count(sizes)
    return Estimate(
        value=float(events.sum() / cases),
        influence=_influence(events, sizes, cases),
        cluster_weight=1 / people,
        cases=cases,
        df=people - 1,
        independent=bool(sizes.max() == 1),
        people=int(np.count_nonzero(sizes)),
    )


def rate_of_cases(events: Array, owners: Array, people: int = 0) -> Estimate:
    """From each case's outcome and the number of its person."""
    return rate(np.bincount(owners, events, people), np.bincount(owners, minlength=people))


def with_rivals(own: Estimate, gains: "Array | csr_array") -> Estimate:
    """A rate whose people also act as impostors. It gains `gains[s, t]` from s if t is left out."""
    from scipy.sparse import coo_array

    people, drawn, listed = len(own.influence), gains.sum(axis=0), coo_array(gains)
    # The influences count what three people do together three times, and so do the dyads: hence
    # 2/3.
    terms = (2 / 3) ** 0.5 * listed.data
    dyads = DyadicTerms.of(listed.row, listed.col, terms, people, people * (people - 1) / 2)
    influence = own.influence - (drawn - drawn.mean())
    return replace(own, influence=influence, dyads=dyads, independent=False)


def pair_rate(events: Array, involved: Array, dyads: tuple[Array, ...] | None) -> Estimate:
    """A rate over pairs of two people, such as the FMR. Each event and pair counts for both.

    `dyads` has the first person, the second, and their number of events. Without it the
    variance is overstated, by at most a factor of 2.
    """
    cases, people = float(involved.sum() / 2), effective_count(involved)
    possible, shared = min(cases, max(1, people * (people - 1) / 2)), None
    if dyads:
        shared = DyadicTerms.of(dyads[0], dyads[1], dyads[2] / cases, len(events), possible)
    influence = _influence(events, involved, cases)
    value, taking_part = float(events.sum() / 2 / cases), int(np.count_nonzero(involved))
    return Estimate(value, influence, 1 / possible, cases, people - 1, shared, people=taking_part)
