"""Recognition rates for a fixed gallery and probe sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, UsageError
from csueval.core.identity import Cast
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.evaluate.search import STRICT, Rules, Search
from csueval.metrics.ranking import Ranked
from csueval.stats.contrast import Comparison, exact_sign_flip, pairs_to_compare, with_holm
from csueval.stats.estimate import Interval, clustered_difference, clustered_rate


@dataclass(frozen=True)
class ProbeSetResult:
    """One algorithm on one probe set. `hits[r - 1]` counts the probes found by rank r."""

    algorithm: str
    probe_set: str
    probes: ImageList
    ranked: Ranked
    hits: Array
    rate: float
    ties: int
    in_training: int | None

    def by_subject(self, rank: int) -> tuple[Array, Array]:
        """Each subject's hits by `rank`, and number of probes."""
        subjects = codes(self.probes.subjects)
        return np.bincount(subjects, self.ranked.rank <= rank), np.bincount(subjects)

    def interval(self, rank: int) -> Interval:
        return clustered_rate(*self.by_subject(rank)).interval


@dataclass(frozen=True)
class Identification:
    """Results by algorithm, then by probe set. `gallery` is in the order of the ranked columns."""

    rank: int
    rule: str
    gallery: ImageList
    results: Sequence[ProbeSetResult]
    failures: Mapping[str, int]
    baseline: str | None = None
    distractors: int = 0

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """For each probe set, every pair of algorithms, or each against the baseline."""
        found = []
        for probe_set in self.probe_sets:
            counts = {
                name: self.result(name, probe_set).by_subject(self.rank) for name in self.algorithms
            }
            family = []
            for a, b in pairs_to_compare(self.algorithms, self.baseline):
                differences, sizes = counts[a][0] - counts[b][0], counts[a][1]
                family.append(
                    Comparison(
                        a,
                        b,
                        probe_set,
                        *clustered_difference(differences, sizes),
                        exact_sign_flip(differences),
                    )
                )
            found += with_holm(family)
        return found

    @property
    def algorithms(self) -> list[str]:
        return list(self.failures)

    @property
    def probe_sets(self) -> list[str]:
        return list(dict.fromkeys(result.probe_set for result in self.results))

    def result(self, algorithm: str, probe_set: str) -> ProbeSetResult:
        return next(r for r in self.results if (r.algorithm, r.probe_set) == (algorithm, probe_set))


def require_rank(rank: int, subjects: int) -> None:
    if not 1 <= rank <= subjects:
        raise UsageError(f"the rank must be from 1 to {subjects:,}, the number of subjects.")


def identification(
    matrices: Mapping[str, Matrix],
    cast: Cast,
    *,
    rank: int = 1,
    baseline: str | None = None,
    rules: Rules = STRICT,
) -> Identification:
    """Rank every probe under every matrix, and count the hits."""
    pairs_to_compare(list(matrices), baseline)
    totals = {name: m.distractors.total if m.distractors else 0 for name, m in matrices.items()}
    if min(totals.values()) != (distractors := max(totals.values())):
        listed = ", ".join(f"{name} {total:,}" for name, total in totals.items())
        raise InputError(
            f"the matrices have different numbers of distractors ({listed}). Give them all the "
            f"same ones."
        )
    probes = cast.all_probes()
    position_of = {name: position for position, name in enumerate(probes.names)}
    results, failures = [], {}
    for algorithm, matrix in matrices.items():
        for images in cast.probes.values():  # so that a message names the one list
            matrix.find_rows(images.names, images.source)
        search = Search(matrix, probes, cast.gallery, rules)
        search.require_mates()
        require_rank(rank, search.subject_count + distractors)
        # A curve to the last distractor would be a million numbers.
        length = min(search.subject_count + distractors, max(search.subject_count, rank, 1000))
        everyone = search.ranked()
        failures[algorithm] = search.failures
        for name, images in cast.probes.items():
            positions = np.array([position_of[image] for image in images.names])
            ranked = everyone[positions]
            hits = np.cumsum(np.bincount(ranked.rank - 1, minlength=length)[:length])
            results.append(
                ProbeSetResult(
                    algorithm,
                    name,
                    images,
                    ranked,
                    hits,
                    rate=float(hits[rank - 1] / len(images)),
                    ties=int(np.count_nonzero(ranked.ties)),
                    in_training=matrix.count_in_training(search.rows[positions]),
                )
            )
    return Identification(rank, cast.rule, search.gallery, results, failures, baseline, distractors)
