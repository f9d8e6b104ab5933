"""Genuine and impostor cases, and the estimates of their error rates at any threshold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from csueval.core.arrays import Array, looked_up
from csueval.core.errors import InputError, Option, counted, some
from csueval.core.limits import require_memory
from csueval.core.options import Options
from csueval.core.results import Row
from csueval.core.workers import read_ahead
from csueval.evaluate.rivals import Rivals
from csueval.evaluate.search import Search
from csueval.evaluate.verification.accuracy import Decisions
from csueval.evaluate.verification.census import Labels
from csueval.evaluate.verification.comparisons import Pairs
from csueval.evaluate.verification.impostors import Blocks, Enumerator, Impostors, ImpostorsInMemory
from csueval.metrics.det import DetCurve, bounded
from csueval.metrics.ranking import ProbeRanks
from csueval.metrics.sorted_scores import SortedScores, Span
from csueval.stats.estimate import Estimate
from csueval.stats.rates import pair_rate, rate, rate_of_cases


@dataclass(frozen=True)
class FixedThreshold:
    """A distance at which the FMR was `target` or, without one, the two rates were equal.

    Its own error adds the `variances` to those of the FNMR, the FMR and the HTER.
    """

    target: float | None
    distance: float
    variances: Sequence[float]


@dataclass(frozen=True)
class Calibration:
    """A map from distances to natural log-likelihood ratios. Its own error adds the `variance` to
    that of a Cllr."""

    slope: float
    offset: float
    variance: float = 0


@dataclass(frozen=True)
class Cases:
    """One system on one set: all that a measure is computed from.

    `owners` has the subject of each `genuine` distance, and `mates` its images. `own` is a row that
    names the system and the set.
    """

    genuine: Array
    owners: Array
    mates: Pairs
    counted: Impostors
    false_acceptances: Callable[[Sequence[float]], Iterable[Estimate]]
    repeated: int = 0  # impostor pairs that are another the other way round
    searched: SortedScores | None = None  # in a search, the best score of each unmated probe
    own: Row = field(default_factory=Row)
    source: str = ""
    similarity: bool = False
    failures: int = 0
    not_enrolled: Array | None = None  # of a gallery of its own, the images that have no score
    left_out: int = 0
    rates: tuple[str, str] = ("fmr", "fnmr")  # what the two kinds of error are called
    decisions: Decisions | None = None  # if the pairs have folds
    fixed: Sequence[FixedThreshold] = ()  # by a development set
    calibration: Calibration | None = None  # by a development set
    alone: bool = False  # Each subject takes part in only one comparison.
    search: Search | None = None  # if the probes are to be ranked too
    misses: Callable[[float], Estimate] | None = None  # of a search, whose gallery counts too

    @classmethod
    def of(cls, mates: Pairs, counted: Impostors) -> "Cases":
        owners = looked_up(counted.labels.who[0], mates.rows)
        return cls(mates.distances, owners, mates, counted, counted.false_match_rates)

    @property
    def people(self) -> int:
        return self.counted.labels.people

    @property
    def impostors(self) -> SortedScores:
        return self.searched or self.counted.scores

    @property
    def different_impostors(self) -> int:
        return self.impostors.count - self.repeated

    @property
    def worst_score(self) -> float:
        """Only a failure lies beyond it."""
        return float(np.finfo(self.impostors.dtype).max)

    def row(self, measure: str, **fields: Any) -> Row:
        return replace(self.own, measure=measure, **fields)

    def on_users_scale(self, distance: Any) -> Any:
        """The reverse too. Adding 0 leaves no -0."""
        return (-distance if self.similarity else distance) + 0.0

    @property
    def count(self) -> int:
        return len(self.genuine) + self.impostors.count

    @cached_property
    def _curves(self) -> list[DetCurve]:
        return [DetCurve(self.genuine, self.impostors)]

    @property
    def curve(self) -> DetCurve:
        """With the impostors as they were last counted."""
        if self._curves[0].impostors is not self.impostors:
            self._curves[0] = DetCurve(self.genuine, self.impostors)
        return self._curves[0]

    def false_rejections(self, thresholds: Sequence[float]) -> Iterator[Estimate]:
        if self.misses:
            return map(self.misses, thresholds)
        sizes = np.bincount(self.owners, minlength=self.people)
        rejected = np.flatnonzero(self.genuine > min(thresholds, default=np.inf))
        scores, owners = self.genuine[rejected], self.owners[rejected]
        return (
            rate(np.bincount(owners[scores > t], minlength=self.people), sizes) for t in thresholds
        )


def settle(
    sets: Sequence[Cases],
    spans: Callable[[Cases], Sequence[Span]],
    listed: Callable[[], float] = lambda: -np.inf,
) -> None:
    """Count the impostors until they are exact in the `spans`, which move as they are counted."""
    rough = [cases for cases in sets if not cases.impostors.exact]
    while not all([each.counted.settle(spans(each), listed()) for each in rough]):  # noqa: C419
        pass


def cases_in_memory(
    blocks: Blocks, size: int, labels: Labels, dtype: np.dtype[Any], enumerate_pairs: Enumerator
) -> Cases:
    """The `blocks` have `size` cells in all. They are read now, and again for the false matches."""
    require_memory(3 * size * dtype.itemsize, f"{size:,} scores", "Compare fewer pairs.")
    scores, filled, mates = np.empty(size, dtype), 0, []
    for block in read_ahead(blocks()):
        mates.append(block.without_mates())
        scores[filled : filled + block.distances.size] = block.distances.ravel()
        filled += block.distances.size
    ordered = SortedScores.of(scores, overwrite=True)
    return Cases.of(
        Pairs.joined(mates), ImpostorsInMemory(labels, enumerate_pairs, ordered, blocks)
    )


def as_independent(cases: Cases) -> Cases:
    """If each subject takes part in only one comparison."""
    rows, _, distances = Pairs.joined(cases.counted.pairs(np.inf))
    owners = cases.counted.labels.who[0][rows]

    def false_matches(thresholds: Sequence[float]) -> Iterator[Estimate]:
        return (rate_of_cases(distances <= t, owners, cases.people) for t in thresholds)

    return replace(cases, false_acceptances=false_matches, alone=True)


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
        searched=SortedScores.of(best),
        repeated=0,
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
