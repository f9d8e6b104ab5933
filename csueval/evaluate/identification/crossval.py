"""Repeated k-fold cross-validation of a nearest-neighbour classifier."""

from collections.abc import Mapping

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, UsageError
from csueval.core.list_subjects import each_once
from csueval.core.options import Options
from csueval.core.results import Results, Row, settings, share
from csueval.core.samples import ImageList
from csueval.core.scores import Scores
from csueval.evaluate.finishing import finished
from csueval.evaluate.inference import Inference
from csueval.evaluate.search import Search
from csueval.metrics.ranking import ProbeRanks


def draw_folds(images: int, folds: int, runs: int, seed: int) -> Array:
    """Each image's fold in each run. Folds are of equal size and ignore the subjects."""
    dealt = np.tile(np.arange(images, dtype=np.int32) % folds, (runs, 1))
    return np.random.default_rng(seed).permuted(dealt, axis=1)


def cross_validation(systems: Mapping[str, Scores], images: ImageList, options: Options) -> Results:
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
    rows = []
    for algorithm, scores in systems.items():
        search = Search(scores, images, images, options)
        scores.require_every_distance("cross-validation")
        hits, parts = np.zeros(runs), []
        for positions, block in search.blocks():
            hits += _hits(block, positions, subjects, fold_of, k)
            parts.append(search.rank(positions, block))
        ranked, rates = ProbeRanks.joined(parts), hits / count
        search.require_not_reversed(ranked)
        ties = int(np.count_nonzero(ranked.ties))
        spread = float(rates.std(ddof=1)) if runs > 1 else None
        rows += [
            Row(algorithm, measure="mean", value=float(rates.mean()), seen=search.count_seen()),
            Row(algorithm, measure="std", value=spread),
            *(
                share(int(n), count, algorithm=algorithm, measure="run", at=i)
                for i, n in enumerate(hits, 1)
            ),
            share(ties, count, algorithm=algorithm, measure="ties"),
            Row(algorithm, measure="failures", value=search.failures),
            *search.overlap(algorithm=algorithm),
        ]
    # An image has no mate left where its fold holds all of its subject's images.
    starts = np.flatnonzero(np.diff(subjects, prepend=-1))
    lowest, highest = (f.reduceat(fold_of, starts, axis=1) for f in (np.minimum, np.maximum))
    unmated = float(((lowest == highest) @ np.bincount(subjects)).mean())
    chosen = settings(folds=folds, runs=runs, k=k, seed=seed, images=count, unmated=unmated)
    return finished([*chosen, *settings(copies=listed - count), *rows], Inference())


def _hits(block: Array, probes: Array, subjects: Array, fold_of: Array, k: int) -> Array:
    """How many of these probes each run classifies rightly."""
    nearest_first = np.lexsort((subjects == subjects[probes, None], block))
    hits = np.empty(len(fold_of))
    for run, fold in enumerate(fold_of):
        # The first few neighbours nearly always hold k from other folds.
        for reach in (3 * k + 30, len(subjects)):
            outside = fold[nearest_first[:, :reach]] != fold[probes, None]
            if outside.sum(axis=1).min() >= k:
                break
        voting = outside & (outside.cumsum(axis=1) <= k)
        votes = subjects[nearest_first[:, :reach][voting]].reshape(-1, k)
        support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
        winners = votes[np.arange(len(votes)), support.argmax(axis=1)]
        hits[run] = np.count_nonzero(winners == subjects[probes])
    return hits
