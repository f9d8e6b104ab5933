"""Repeated k-fold cross-validation of a nearest-neighbour classifier."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, UsageError
from csueval.core.list_subjects import each_once
from csueval.core.options import Options
from csueval.core.results import CROSS_VALIDATED, Results, Row, settings, share
from csueval.core.samples import ImageList
from csueval.core.scores import Scores
from csueval.evaluate.finishing import finished
from csueval.evaluate.inference import Inference
from csueval.evaluate.search import Search
from csueval.evaluate.unseen import UnseenProbes, unseen_probes
from csueval.metrics.ranking import ProbeRanks
from csueval.stats.estimate import Estimate
from csueval.stats.rates import rate_of_cases, with_gallery


def draw_folds(images: int, folds: int, runs: int, seed: int) -> Array:
    """Each image's fold in each run. Folds are of equal size and ignore the subjects."""
    dealt = np.tile(np.arange(images, dtype=np.int32) % folds, (runs, 1))
    return np.random.default_rng(seed).permuted(dealt, axis=1)


def cross_validation(
    systems: Mapping[str, Scores],
    images: ImageList,
    options: Options,
    inference: Inference,
    people_known: bool,
) -> Results:
    """Classify each image by a vote of its `k` nearest images outside its own fold.

    Among equally near images, other people's come first. A tied vote goes to the nearest.
    """
    folds, runs, k, seed = options.folds, options.runs, options.k, options.seed
    listed, images = len(images), each_once(images, list(systems.values())).grouped()
    count, subjects = len(images), codes(images.subjects)
    if not 2 <= folds <= count or not 1 <= runs <= limits.RUNS:
        raise UsageError(f"take from 2 to {count:,} folds, and from 1 to {limits.RUNS:,} runs.")
    if not 1 <= k <= (left := min(count + -count // folds, limits.NEIGHBOURS)):
        raise UsageError(f"k must be from 1 to {left:,} with these images and folds.")
    if subjects.max() in (0, count - 1):
        raise InputError(
            f"{images.source} needs at least two subjects, one of them with two images. In an "
            ".srt list, put each subject's images on one line."
        )
    fold_of = draw_folds(count, folds, runs, seed)
    topic = Row(set=CROSS_VALIDATED, measure="rate", at=1)
    rows, estimates, searches = inference.begin(list(systems)), {}, {}
    for algorithm, scores in systems.items():
        search = searches[algorithm] = Search(scores, images, images, options)
        scores.require_every_distance("cross-validation")
        votes = _Votes(search, fold_of)
        ranked, hits = search.ranked(votes.add), votes.hits_of_runs
        rates, estimates[algorithm] = hits / count, votes.estimate()
        own = replace(topic, algorithm=algorithm, seen=search.count_seen())
        ties = int(np.count_nonzero(ranked.ties))
        spread = float(rates.std(ddof=1)) if runs > 1 else None
        rows += [
            Row(algorithm, measure="mean", value=float(rates.mean()), seen=search.count_seen()),
            inference.with_interval(own, estimates[algorithm]),
            Row(algorithm, measure="std", value=spread),
            *(
                share(int(n), count, algorithm=algorithm, measure="run", at=i)
                for i, n in enumerate(hits, 1)
            ),
            share(ties, count, algorithm=algorithm, measure="ties"),
            Row(algorithm, measure="failures", value=search.failures),
            *search.overlap(algorithm=algorithm),
        ]
    seen = {name: each.training.sides for name, each in searches.items()}
    unseen = {
        subset: _on_unseen(searches, subset, fold_of)
        for subset in unseen_probes(seen, inference.pairs(list(systems)))
    }
    rows += inference.compare(topic, estimates, people_known, unseen)
    # An image has no mate left where its fold holds all of its subject's images.
    starts = np.flatnonzero(np.diff(subjects, prepend=-1))
    lowest, highest = (f.reduceat(fold_of, starts, axis=1) for f in (np.minimum, np.maximum))
    unmated = float(((lowest == highest) @ np.bincount(subjects)).mean())
    chosen = settings(folds=folds, runs=runs, k=k, seed=seed, images=count, unmated=unmated)
    return finished([*chosen, *settings(copies=listed - count), *rows], inference)


def _on_unseen(
    searches: Mapping[str, Search], subset: UnseenProbes, fold_of: Array
) -> dict[str, Estimate]:
    """In the same folds, unless too few subjects or neighbours are left."""
    first, kept, found = next(iter(searches.values())), subset.kept, {}
    fold_of = fold_of[:, kept]
    outside = min(len(fold) - np.bincount(fold).max(initial=0) for fold in fold_of)
    if outside < first.options.k or not np.ptp(first.probe_people[kept]):
        return {}
    for name in filter(subset.involves, searches):
        votes = _Votes(searches[name].only(kept, kept), fold_of)
        votes.search.unchecked_ranks(votes.add)
        found[name] = votes.estimate()
    return found


class _Votes:
    """The hits of each run and of each image, and the rivals without whom a miss would be a hit."""

    def __init__(self, search: Search, fold_of: Array) -> None:
        self.search, self.fold_of, self.subjects = search, fold_of, search.probe_people
        self.hits_of_runs, self._of_images = np.zeros(len(fold_of)), np.zeros(len(self.subjects))
        self._losses: Counter[tuple[int, int]] = Counter()

    def add(self, probes: Array, block: Array, ranked: ProbeRanks) -> None:
        own = self.subjects[probes]
        nearest_first = np.lexsort((self.subjects == own[:, None], block))
        for run, fold in enumerate(self.fold_of):
            winners = self._winners(nearest_first, fold, probes, np.full(len(own), -1))
            self.hits_of_runs[run] += np.count_nonzero(winners == own)
            self._of_images[probes] += winners == own
            lost = np.flatnonzero(winners != own)
            seconds = self._winners(nearest_first, fold, probes[lost], winners[lost], lost)
            narrowly = lost[seconds == own[lost]]
            self._losses.update(zip(own[narrowly].tolist(), winners[narrowly].tolist()))

    def _winners(
        self,
        nearest_first: Array,
        fold: Array,
        probes: Array,
        without: Array,
        rows: Any = slice(None),
    ) -> Array:
        """Of each probe's vote `without` one subject, or -1 if too few neighbours are left."""
        k, winners = self.search.options.k, np.full(len(probes), -1)
        # The first few neighbours nearly always hold k that may vote.
        for reach in (3 * k + 30, len(fold)):
            near = nearest_first[rows, :reach]
            may_vote = (fold[near] != fold[probes, None]) & (
                self.subjects[near] != without[:, None]
            )
            if (enough := may_vote.sum(axis=1) >= k).all():
                break
        voting = may_vote & (may_vote.cumsum(axis=1) <= k) & enough[:, None]
        votes = self.subjects[near[voting]].reshape(-1, k)
        support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
        winners[enough] = votes[np.arange(len(votes)), support.argmax(axis=1)]
        return winners

    def estimate(self) -> Estimate:
        runs, people = len(self.fold_of), self.search.people
        own = rate_of_cases(self._of_images / runs, self.subjects, people, of_hits=True)
        losers, rivals = np.array([*self._losses], np.intp).reshape(-1, 2).T
        return with_gallery(own, losers, rivals, np.array([*self._losses.values()]) / runs, people)
