"""The estimates of rates. Each array has an entry for each person."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from csueval.core.arrays import Array
from csueval.stats.estimate import DyadicTerms, ErrorClusters, Estimate

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def effective_count(weights: Array) -> float:
    """How many equal weights would carry as much (Kish, Survey Sampling, 1965)."""
    weights = weights.astype(np.float64)
    return float(weights.sum() ** 2 / np.square(weights, out=weights).sum())


def _influence(events: Array, sizes: Array, cases: float) -> Array:
    # A large person draws the mean towards themselves, which shrinks their residual. The root
    # restores it (Bell and McCaffrey, 2002).
    residuals = events - events.sum() / sizes.sum() * sizes
    residuals /= cases
    left = 1 - sizes / cases
    residuals /= np.sqrt(np.maximum(left, 1e-12, out=left), out=left)
    return residuals


def _clusters(errors: Array, all_wrong: float) -> ErrorClusters:
    most = float(errors.max(initial=0))
    return ErrorClusters((most + 1) / all_wrong, effective_count(errors) if most > 0 else 0.0)


def rate(events: Array, sizes: Array, of_hits: bool = False) -> Estimate:
    """From each person's errors, or hits, and number of cases."""
    cases, people = float(sizes.sum()), effective_count(sizes)
    return Estimate(
        value=float(events.sum() / cases),
        influence=_influence(events, sizes, cases),
        cluster_weight=1 / people,
        cases=cases,
        df=people - 1,
        errors=_clusters(sizes - events if of_hits else events, cases / people),
        independent=bool(sizes.max() == 1),
        people=int(np.count_nonzero(sizes)),
    )


def rate_of_cases(events: Array, owners: Array, people: int = 0, of_hits: bool = False) -> Estimate:
    """From each case's outcome and the number of its person."""
    sizes = np.bincount(owners, minlength=people)
    return rate(np.bincount(owners, events, people), sizes, of_hits)


def conditional(event: Estimate, given: Estimate) -> Estimate:
    """The rate of an `event` among the cases that are `given`, which include all of its own. It
    is their ratio, by the delta method."""
    value = event.value / given.value
    return replace(
        event,
        value=value,
        influence=(event.influence - value * given.influence) / given.value,
        dyads=event.dyads and event.dyads.times(1 / given.value),
        cluster_weight=event.cluster_weight / given.value,
        cases=event.cases * given.value,
    )


def with_gallery(
    own: Estimate, losers: Array, rivals: Array, gains: Array, enrolled: int, unnumbered: int = 0
) -> Estimate:
    """A rate of hits whose gallery is a sample too, since one image can attract many probes.

    A probe of `losers[j]` would gain `gains[j]` of a hit if `rivals[j]` were not in the gallery.
    That holds the first `enrolled` people, and some `unnumbered` ones who are nobody's rival.
    """
    people, lost = len(own.influence), -gains / own.cases
    drawn, mean = np.bincount(rivals, lost, people) * 1.0, lost.sum() / (enrolled + unnumbered)
    drawn[:enrolled] -= mean
    influence = own.influence + drawn
    if unnumbered:  # One entry has the sum of squares of them all.
        influence = np.append(influence, -mean * unnumbered**0.5)
    dyads = DyadicTerms.of(losers, rivals, lost, people, max(1, people * (people - 1) / 2))
    # With one probe each, and no rival who is met twice, the cases are still independent.
    independent = own.independent and len(np.unique(rivals)) == len(rivals)
    return replace(
        own, influence=influence, dyads=dyads, independent=independent, in_a_gallery=True
    )


def with_rivals(own: Estimate, gains: "Array | csr_array", unnumbered: int = 0) -> Estimate:
    """A rate whose people also act as impostors. It gains `gains[s, t]` from s if t is left out.
    So many `unnumbered` impostors are nobody's rival."""
    from scipy.sparse import coo_array

    people, drawn, listed = len(own.influence), gains.sum(axis=0), coo_array(gains)
    # The influences count what three people do together three times, and so do the dyads: hence
    # 2/3.
    terms = (2 / 3) ** 0.5 * listed.data
    dyads = DyadicTerms.of(listed.row, listed.col, terms, people, people * (people - 1) / 2)
    mean = drawn.sum() / (people + unnumbered)
    influence = own.influence - (drawn - mean)
    if unnumbered:
        influence = np.append(influence, mean * unnumbered**0.5)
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
    estimate = Estimate(value, influence, 1 / possible, cases, people - 1, shared)
    errors = _clusters(shared.terms.data * cases, cases / possible) if shared else None
    return replace(estimate, errors=errors, people=taking_part)
