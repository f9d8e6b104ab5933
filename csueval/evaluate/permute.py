"""CSU's permutation test: rates over many random choices of probe and gallery images."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, codes, spans
from csueval.core.errors import InputError, UsageError, counted, some
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate.rank import require_rank
from csueval.evaluate.search import STRICT, Rules, Search, grouped
from csueval.evaluate.subject_scores import SubjectScores, compare_scores
from csueval.metrics.ranking import Ranked
from csueval.stats.contrast import Comparison, pairs_to_compare

_TRIALS_A_BATCH = 250


class Pairs:
    """Every ordered pair of a probe and a mate, numbered by subject, then probe, then mate."""

    def __init__(self, images: ImageList) -> None:
        self.images = grouped(images)
        self.subject_of_image = codes(self.images.subjects)
        self.sizes = np.bincount(self.subject_of_image)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.per_subject = self.sizes * (self.sizes - 1)
        self.first_of_subject = np.cumsum(self.per_subject) - self.per_subject
        self._check(images.source)
        per_image = self.sizes[self.subject_of_image] - 1
        self.first_of_image = np.cumsum(per_image) - per_image
        self.probes = np.repeat(np.arange(len(per_image)), per_image)
        mates = np.arange(len(self)) - self.first_of_image[self.probes]
        mates += self.starts[self.subject_of_image[self.probes]]
        self.mates = mates + (mates >= self.probes)

    def __len__(self) -> int:
        return int(self.per_subject.sum())

    def _check(self, source: str) -> None:
        if alone := [self.images.names[start] for start in self.starts[self.sizes < 2]]:
            raise InputError(
                f"{source} has {counted(len(alone), 'subject')} with one image: {some(alone)}. "
                "The permutation test needs at least two of each; leave those subjects out."
            )
        if len(self.sizes) > limits.PERMUTED_SUBJECTS:
            raise InputError(
                f"{source} has {len(self.sizes):,} subjects, and the permutation test takes up to "
                f"{limits.PERMUTED_SUBJECTS:,}. Use fewer, or csu-rank."
            )

    def draw(self, trials: int, rng: np.random.Generator) -> Array:
        """A pair for each subject in each trial (trials × subjects).

        Among subjects with equally many images, each pattern of (probe, mate) is dealt out equally
        often, and those left over after whole rounds are drawn at random.
        """
        drawn = np.empty((trials, len(self.sizes)), np.intp)
        for patterns in np.unique(self.per_subject):
            members = np.flatnonzero(self.per_subject == patterns)
            left_over = len(members) % patterns
            rounds = np.tile(np.arange(len(members) - left_over) % patterns, (trials, 1))
            deck = np.hstack([rounds, rng.integers(patterns, size=(trials, left_over))])
            drawn[:, members] = rng.permuted(deck, axis=1)
        return drawn + self.first_of_subject


@dataclass(frozen=True)
class PermutedResult:
    """One algorithm. `histogram[r - 1, c]` counts the trials with c hits by rank r.

    `lower`, `mean` and `upper` are rates for each rank; the bounds enclose the middle 95 % of
    trials. `hits` has each trial's count at the chosen rank, and `ties` counts tied pairs.
    """

    algorithm: str
    histogram: Array
    lower: Array
    mean: Array
    upper: Array
    hits: Array
    ties: int
    failures: int
    in_training: int | None
    scores: SubjectScores


@dataclass(frozen=True)
class Permutation:
    rank: int
    trials: int
    seed: int
    images: int
    subjects: int
    pairs: int
    results: Sequence[PermutedResult]
    baseline: str | None = None

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare_scores(
            {r.algorithm: r.scores for r in self.results}, self.baseline, self.seed
        )

    def result(self, algorithm: str) -> PermutedResult:
        return next(result for result in self.results if result.algorithm == algorithm)

    def shares(self, a: str, b: str) -> tuple[float, ...]:
        """The shares of trials in which `a` had more, as many and fewer hits than `b`."""
        signs = np.sign(self.result(a).hits - self.result(b).hits)
        return tuple(float(np.mean(signs == sign)) for sign in (1, 0, -1))


def permutation(
    matrices: Mapping[str, Matrix],
    images: ImageList,
    *,
    trials: int = 10_000,
    seed: int = 0,
    rank: int = 1,
    baseline: str | None = None,
    rules: Rules = STRICT,
    workers: Workers = ALL_CORES,
) -> Permutation:
    """In each trial take one probe and one gallery image of every subject, the same for all
    matrices."""
    if not 1 <= trials <= limits.TRIALS:
        raise UsageError(f"trials must be from 1 to {limits.TRIALS:,}, not {trials:,}.")
    pairs_to_compare(list(matrices), baseline)
    pairs = Pairs(images)
    subjects = len(pairs.sizes)
    require_rank(rank, subjects)
    limits.require_memory(
        len(matrices) * (len(pairs) * len(images) / 8 + 4 * subjects**2),
        f"permuting {images.source}",
        "List fewer images of each subject.",
    )
    searches = [Search(matrix, pairs.images, pairs.images, rules) for matrix in matrices.values()]
    marked = list(workers.map(lambda search: _rivals(search, pairs, rank), searches, "Reading"))
    histograms, hits = _run_trials(
        [rivals for rivals, *_ in marked], pairs, trials, seed, rank, workers
    )

    tail = math.ceil(trials / 40)
    results = []
    for i, (algorithm, search) in enumerate(zip(matrices, searches)):
        at_most = np.cumsum(histograms[i], axis=1, dtype=np.int32)
        results.append(
            PermutedResult(
                algorithm,
                histograms[i],
                lower=(at_most < tail).sum(axis=1) / subjects,
                mean=(trials - at_most).sum(axis=1, dtype=np.int64) / (trials * subjects),
                upper=(at_most <= trials - tail).sum(axis=1) / subjects,
                hits=hits[i],
                ties=marked[i][1],
                failures=search.failures,
                in_training=search.matrix.count_in_training(search.rows),
                scores=marked[i][2],
            )
        )
    return Permutation(rank, trials, seed, len(images), subjects, len(pairs), results, baseline)


def _rivals(search: Search, pairs: Pairs, rank: int) -> tuple[Array, int, SubjectScores]:
    from csueval.kernels.trials import chances_of_a_hit, mark_rivals

    search.require_no_distractors("the permutation test")
    search.require_mates()
    rivals = np.zeros((len(pairs), -(-len(pairs.images) // 64)), np.uint64)
    starts = pairs.starts[pairs.subject_of_image]
    stops = starts + pairs.sizes[pairs.subject_of_image]
    ties, ranked = 0, []
    for positions, block in search.blocks():
        ties += mark_rivals(block, positions, starts, stops, pairs.first_of_image, rivals)
        ranked.append(search.rank(positions, block))
    search.checked(Ranked.joined(ranked))
    owners = pairs.subject_of_image[pairs.probes]
    chances = chances_of_a_hit(rivals, owners, pairs.subject_of_image, pairs.sizes, rank)
    return rivals, ties, SubjectScores.of(*chances)


def _run_trials(
    rivals: list[Array], pairs: Pairs, trials: int, seed: int, rank: int, workers: Workers
) -> tuple[Array, Array]:
    from csueval.kernels.trials import cumulative_hits, tally

    def run(batch: slice) -> list[Array]:
        # Each batch has its own random stream, so that threads cannot change the draws.
        drawn = pairs.draw(batch.stop - batch.start, np.random.default_rng([seed, batch.start]))
        return [cumulative_hits(marks, drawn, pairs.mates) for marks in rivals]

    subjects = len(pairs.sizes)
    histograms = np.zeros((len(rivals), subjects, subjects + 1), np.int32)
    hits = np.empty((len(rivals), trials), np.int32)
    batches = spans(trials, _TRIALS_A_BATCH)
    for counts, batch in zip(workers.map(run, batches, "Permuting"), batches):
        for i, by_rank in enumerate(counts):
            tally(by_rank, histograms[i])
            hits[i, batch] = by_rank[:, rank - 1]
    return histograms, hits
