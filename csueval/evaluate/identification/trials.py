"""CSU's trials: each gives every subject one probe and one gallery image, and counts the hits."""

from collections.abc import Sequence

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, codes, spans
from csueval.core.errors import InputError, counted, some
from csueval.core.samples import ImageList
from csueval.core.workers import Workers

_TRIALS_A_BATCH = 250


class MatePairs:
    """Every ordered pair of a probe and a mate, numbered by subject, then probe, then mate."""

    def __init__(self, images: ImageList) -> None:
        self.images = images.grouped()
        self.subject_of_image = codes(self.images.subjects)
        self.sizes = np.bincount(self.subject_of_image)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.per_subject = self.sizes * (self.sizes - 1)
        self.first_of_subject = np.cumsum(self.per_subject) - self.per_subject
        self._check(images.source)
        # For each image, where its subject's images start and stop.
        self.bounds = np.column_stack([self.starts, self.starts + self.sizes])[
            self.subject_of_image
        ]

    def images_of(self, pairs: Array) -> tuple[Array, Array]:
        """The probe and the mate of each."""
        subjects = self.first_of_subject.searchsorted(pairs, "right") - 1
        probes, mates = np.divmod(pairs - self.first_of_subject[subjects], self.sizes[subjects] - 1)
        return self.starts[subjects] + probes, self.starts[subjects] + mates + (mates >= probes)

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


class Trials:
    """The same draws for every algorithm. Each keeps a row of bits for each pair in `marked`."""

    def __init__(self, pairs: MatePairs, count: int, seed: int) -> None:
        self.pairs, self.count, self.seed = pairs, count, seed
        self.batches = spans(count, _TRIALS_A_BATCH)
        if len(pairs) <= count * len(pairs.sizes):
            self.marked = np.arange(len(pairs))
        else:  # With many images a subject, most pairs are never drawn.
            self.marked = np.unique(np.concatenate([self._draw(batch) for batch in self.batches]))
        probes, self.mates = pairs.images_of(self.marked)
        self.first_marked = probes.searchsorted(np.arange(len(pairs.images) + 1))

    def _draw(self, batch: slice) -> Array:
        # Each batch has its own random stream, so that threads cannot change the draws.
        rng = np.random.default_rng([self.seed, batch.start])
        return self.pairs.draw(batch.stop - batch.start, rng)

    def run(self, rivals: Sequence[Array], rank: int, workers: Workers) -> tuple[Array, Array]:
        """For each algorithm: how many trials had c hits by rank r, at ``[r - 1, c]``, and each
        trial's hits by `rank`."""
        from csueval.kernels.trials import cumulative_hits, tally

        def hits_in(batch: slice) -> list[Array]:
            drawn = self._draw(batch)
            if len(self.marked) < len(self.pairs):
                drawn = self.marked.searchsorted(drawn)
            return [cumulative_hits(marks, drawn, self.mates) for marks in rivals]

        subjects = len(self.pairs.sizes)
        histograms = np.zeros((len(rivals), subjects, subjects + 1), np.int32)
        hits = np.empty((len(rivals), self.count), np.int32)
        for counts, batch in zip(workers.map(hits_in, self.batches, "Permuting"), self.batches):
            for i, by_rank in enumerate(counts):
                tally(by_rank, histograms[i])
                hits[i, batch] = by_rank[:, rank - 1]
        return histograms, hits
