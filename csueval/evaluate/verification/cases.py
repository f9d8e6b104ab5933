"""Genuine and impostor cases, and the estimates of their error rates at any threshold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, counted, some
from csueval.core.options import Options
from csueval.core.results import Row
from csueval.core.workers import read_ahead
from csueval.evaluate.rivals import Rivals
from csueval.evaluate.search import Search
from csueval.evaluate.verification.accuracy import Decisions
from csueval.metrics.det import DetCurve, bounded
from csueval.metrics.ranking import ProbeRanks
from csueval.metrics.sorted_runs import SortedRuns
from csueval.stats.estimate import Estimate
from csueval.stats.rates import pair_rate, rate, rate_of_cases

# False matches are counted by dyad only while either are few. Past both limits the
# dyads' share of the variance is slight, and leaving it in errs on the safe side.
_FEW_MATCHES, _FEW_PEOPLE = 1_000_000, 200


class Block(NamedTuple):
    """Distances, with NaN for what does not count, and the numbers of their two people.

    `rows` and `columns` number their images. All have two axes, along which the numbers may be
    broadcast. The reader may overwrite the distances. A list may have `labels`, which then decide
    what is genuine.
    """

    distances: Array
    first: Array
    second: Array
    rows: Array
    columns: Array
    labels: Array | None = None

    @property
    def genuine(self) -> Array:
        return self.first == self.second if self.labels is None else self.labels


@dataclass(frozen=True)
class FixedThreshold:
    """A distance at which the FMR was `target` or, without one, the two rates were equal.

    Its own error adds the `variances` to those of the FNMR, the FMR and the HTER.
    """

    target: float | None
    distance: float
    variances: Sequence[float]


@dataclass(frozen=True)
class Cases:
    """One system on one set: all that a measure is computed from.

    `owners` has the person of each `genuine` distance, among so many `people`. `blocks` gives all
    the comparisons again. `own` is a row that names the system and the set.
    """

    genuine: Array
    owners: Array
    people: int
    impostors: SortedRuns
    false_acceptances: Callable[[Sequence[float]], list[Estimate]]
    blocks: Callable[[], Iterable[Block]]
    own: Row = field(default_factory=Row)
    source: str = ""
    similarity: bool = False
    failures: int = 0
    left_out: int = 0
    rates: tuple[str, str] = ("fmr", "fnmr")  # what the two kinds of error are called
    decisions: Decisions | None = None  # if the pairs have folds
    fixed: Sequence[FixedThreshold] = ()  # by a development set
    search: Search | None = None  # if the probes are to be ranked too
    misses: Callable[[float], Estimate] | None = None  # of a search, whose gallery counts too

    def row(self, measure: str, **fields: Any) -> Row:
        return replace(self.own, measure=measure, **fields)

    def on_users_scale(self, distance: Any) -> Any:
        """The reverse too. Adding 0 leaves no -0."""
        return (-distance if self.similarity else distance) + 0.0

    @property
    def count(self) -> int:
        return len(self.genuine) + self.impostors.count

    @cached_property
    def curve(self) -> DetCurve:
        return DetCurve(self.genuine, self.impostors)

    def false_rejections(self, thresholds: Sequence[float]) -> list[Estimate]:
        if self.misses:
            return list(map(self.misses, thresholds))
        sizes = np.bincount(self.owners, minlength=self.people)
        scores, owners, found = self.genuine, self.owners, {}
        for threshold in sorted(thresholds):  # Each more lenient one sifts what the last left.
            rejected = np.flatnonzero(scores > threshold)
            scores, owners = scores[rejected], owners[rejected]
            found[threshold] = rate(np.bincount(owners, minlength=self.people), sizes)
        return [found[threshold] for threshold in thresholds]


def cases_of_pairs(
    blocks: Callable[[], Iterable[Block]], people: int, dtype: np.dtype[Any]
) -> Cases:
    """Comparisons of known people. `blocks` is read now, and again for the false matches."""
    genuine, owners, involved = [], [], np.zeros(people, np.int64)

    def impostor_scores() -> Iterator[Array]:
        for block in blocks():
            (distances, first, second), places = block[:3], _places(block.genuine)
            scores, distances[places] = _at(places, distances), np.nan
            genuine.append(scores[~np.isnan(scores)])
            owners.append(_at(places, first)[~np.isnan(scores)])
            # Each person is in all of their pairs, less those that hold no impostor's score.
            absent = _places(np.isnan(distances))
            for side in (first, second):
                repeats = distances.size // max(side.size, 1)
                involved[:] += repeats * np.bincount(side.ravel(), minlength=people)
                np.subtract.at(involved, _at(absent, side), 1)
            yield distances

    impostors = SortedRuns.of_parts(impostor_scores(), dtype)

    def false_matches(thresholds: Sequence[float]) -> list[Estimate]:
        few = [people <= _FEW_PEOPLE or impostors.up_to(t) <= _FEW_MATCHES for t in thresholds]
        tallies = _count_false_matches(read_ahead(blocks()), thresholds, few, people)
        return [pair_rate(events, involved, dyads) for events, dyads in tallies]

    return Cases(
        np.concatenate(genuine), np.concatenate(owners), people, impostors, false_matches, blocks
    )


def _places(chosen: Array) -> tuple[Array, ...]:
    """As `np.nonzero`, but several times as fast."""
    cells = np.flatnonzero(chosen)
    rows = cells // chosen.shape[1]
    return rows, cells - rows * chosen.shape[1]


def _at(places: tuple[Array, ...], values: Array) -> Array:
    """The entries that an array would have at these places, if it were broadcast."""
    rows, columns = places
    if min(values.shape) > 1:
        return values.take(rows * values.shape[1] + columns)
    return values.take(rows if values.shape[1] == 1 else columns, mode="clip")


def _count_false_matches(
    blocks: Iterable[Block], thresholds: Sequence[float], by_dyad: Sequence[bool], people: int
) -> Iterator[tuple[Array, tuple[Array, ...] | None]]:
    """At each threshold: how many each person is in and, if wanted, how many each dyad is in."""
    events = np.zeros((len(thresholds), people), np.int64)
    dyads: list[list[tuple[Array, Array]]] = [[] for _ in thresholds]
    for block in blocks:
        places = _places((block.distances <= max(thresholds)) & ~block.genuine)
        scores, first, second = (_at(places, values) for values in block[:3])
        for i in np.argsort(thresholds)[::-1]:  # Each stricter threshold sifts what the last left.
            kept = np.flatnonzero(scores <= thresholds[i])
            scores, first, second = scores[kept], first[kept], second[kept]
            for side in (first, second):
                events[i] += np.bincount(side, minlength=people)
            if by_dyad[i]:
                dyads[i].append(tally_dyads(first, second, people))
    for counts, parts in zip(events, dyads):
        if parts:
            keys, repeats = map(np.concatenate, zip(*parts))
        yield counts, (*np.divmod(keys, people), repeats) if parts else None


def tally_dyads(first: Array, second: Array, people: int) -> tuple[Array, Array]:
    """The different dyads, each as one number, and how often each occurs."""
    keys = np.minimum(first, second).astype(np.int64) * people + np.maximum(first, second)
    if len(keys) < people**2 / 4:
        return np.unique(keys, return_counts=True)
    counts = np.bincount(keys)
    return np.flatnonzero(counts), counts[counts > 0]


def independent_cases(blocks: Callable[[], Iterable[Block]], people: int) -> Cases:
    """Comparisons of people who each take part in no other."""
    parts = ((block.distances, block.first, block.genuine) for block in blocks())
    distances, owners, genuine = (np.concatenate(each).ravel() for each in zip(*parts))
    mates, others = (kind & ~np.isnan(distances) for kind in (genuine, ~genuine))

    def false_matches(thresholds: Sequence[float]) -> list[Estimate]:
        return [rate_of_cases(distances[others] <= t, owners[others], people) for t in thresholds]

    runs = SortedRuns.of(distances[others])
    return Cases(distances[mates], owners[mates], people, runs, false_matches, blocks)


def cases_of_open_set(pairs: Cases, rivals: Rivals, ranked: ProbeRanks, rank: int) -> Cases:
    """Open-set search, in which the cases are probes.

    A mated probe must pass the rank and the threshold. An unmated one errs if any score passes.
    """
    search = rivals.search
    mated, people = search.has_mate, search.people
    found, best = np.where(ranked.rank <= rank, ranked.mate, np.inf), ranked.impostor[~mated]
    found, best = bounded(found), bounded(best)
    askers = search.probe_people[~mated]
    answers = search.gallery_people[ranked.impostor_column][~mated]
    # Each person in the gallery has an equal share in each search.
    involved = np.bincount(askers, minlength=people).astype(np.float64)
    involved[: search.enrolled] += len(best) / search.enrolled

    def false_alarms(threshold: float) -> Estimate:
        alarms = askers[best <= threshold], answers[best <= threshold]
        events = np.bincount(np.concatenate(alarms), minlength=people)
        of_pairs = pair_rate(events, involved, (*alarms, np.ones(len(alarms[0]))))
        # However large the gallery, each probe is only one case.
        of_probes = rate_of_cases(best <= threshold, askers)
        return replace(of_pairs, cluster_weight=of_probes.cluster_weight, df=of_probes.df)

    def misses(threshold: float) -> Estimate:
        hits = rivals.rate(rank, np.flatnonzero(mated), bounded(ranked.mate) <= threshold)
        return replace(hits.complement(), value=float(np.mean(found[mated] > threshold)))

    return replace(
        pairs,
        misses=misses,
        genuine=found[mated],
        owners=search.probe_people[mated],
        impostors=SortedRuns.of(best),
        false_acceptances=lambda thresholds: list(map(false_alarms, thresholds)),
        rates=("fpir", "fnir"),
    )


def nan_as_worst(distances: Array) -> Array:
    return np.where(np.isnan(distances), np.inf, bounded(distances))


def refuse_missing(source: str, failures: int, examples: list[str], options: Options) -> None:
    if failures and options.failures == "refuse":
        raise InputError(
            f"{source} has {counted(failures, 'missing score')} (NaN): {some(examples, failures)}. "
            f"If they were never compared, leave them out with {Option('failures', 'drop')}. If "
            f"the algorithm failed on them, count them as the worst with "
            f"{Option('failures', 'miss')}."
        )
