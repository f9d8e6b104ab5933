"""Searching a gallery with probes: reading the entries, and refusing what would mislead."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, choose, counted, some
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.metrics.ranking import Ranked, rank_block

STANDARD_ERRORS = 4


@dataclass(frozen=True)
class Rules:
    """What to do about missing entries (``refuse`` or ``miss``), and about a matrix that looks
    reversed."""

    failures: str = "refuse"
    allow_worse_than_chance: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "failures", choose(self.failures, ("refuse", "miss"), "failures"))


STRICT = Rules()


def grouped(images: ImageList) -> ImageList:
    """The list with each subject's images together, in an order that depends only on the names."""
    groups = images.in_name_order().groups()
    names = [name for group in groups.values() for name in group]
    return ImageList(names, [s for s, group in groups.items() for _ in group], images.source)


class Search:
    """The entries of `matrix` between two lists whose subject labels agree."""

    def __init__(self, matrix: Matrix, probes: ImageList, gallery: ImageList, rules: Rules) -> None:
        self.matrix, self.probes, self.gallery, self.rules = matrix, probes, grouped(gallery), rules
        self.rows = matrix.find_rows(probes.names, probes.source)
        self.columns = matrix.find_columns(self.gallery.names, gallery.source)
        subjects = codes([*self.gallery.subjects, *probes.subjects])
        self.gallery_subjects, self.clusters = subjects[: len(gallery)], subjects[len(gallery) :]
        self.starts = np.concatenate([[0], np.cumsum(np.bincount(self.gallery_subjects))])
        self.subject_count = len(self.starts) - 1
        self.subjects = np.where(self.clusters < self.subject_count, self.clusters, -1)
        column_of = {matrix.gallery[column]: i for i, column in enumerate(self.columns)}
        self.own_columns = np.array([column_of.get(matrix.probes[row], -1) for row in self.rows])
        self.failures = 0
        present = np.flatnonzero(self.own_columns >= 0)
        if len(
            torn := present[
                self.gallery_subjects[self.own_columns[present]] != self.subjects[present]
            ]
        ):
            raise InputError(
                f"{probes.source} and {gallery.source} give different subjects for "
                f"{some(probes.names[i] for i in torn)}. Correct one of them."
            )

    @property
    def has_mate(self) -> Array:
        """For each probe, whether the gallery has another image of its subject."""
        return (self.subjects >= 0) & (
            np.diff(self.starts)[self.subjects] > (self.own_columns >= 0)
        )

    def require_mates(self) -> None:
        names, gallery = self.probes.names, self.gallery.source
        if self.subject_count < 2:
            raise InputError(
                f"{gallery} has one subject, so there is nothing to rank. In an .srt list, give "
                "each subject a line."
            )
        if len(unmated := np.flatnonzero(self.subjects < 0)):
            raise InputError(
                f"{self.probes.source} has {counted(len(unmated), 'probe')} whose subject is not "
                f"in the gallery {gallery}: {some(names[i] for i in unmated.tolist())}. Leave them "
                f"out, or "
                "use csu-verify, which measures open-set search."
            )
        alone = ~self.has_mate
        if alone.any():
            raise InputError(
                f"{self.probes.source} has {counted(alone.sum(), 'probe')} that would only match "
                f"itself, being its subject's one image in the gallery {gallery}: "
                f"{some(names[i] for i in np.flatnonzero(alone).tolist())}. Leave them out. If "
                f"rows and "
                "columns are different pictures named by subject, use csu-convert "
                "--labels-are-subjects."
            )

    def blocks(self) -> Iterator[tuple[Array, Array]]:
        """Yield ``(positions among the probes, distances)``, with failures as +inf or refused."""
        examples: list[str] = []
        self.failures = 0
        for positions, block in self.matrix.blocks(self.rows, self.columns):
            if np.isnan(block.min()):
                missing = np.isnan(block)
                block = np.where(missing, np.inf, block)
                present = np.flatnonzero(self.own_columns[positions] >= 0)
                missing[present, self.own_columns[positions][present]] = False
                self.failures += int(missing.sum())
                examples += [
                    f"{self.probes.names[positions[row]]} against {self.gallery.names[column]}"
                    for row, column in np.argwhere(missing)[:3]
                ]
            yield positions, block
        if self.failures and self.rules.failures == "refuse":
            raise InputError(
                f"{self.matrix.source} lacks {counted(self.failures, 'needed distance')} (NaN or "
                f"missing): {some(examples, self.failures)}. Supply them, or count them as the "
                "worst with --failures miss."
            )

    def rank(self, positions: Array, block: Array) -> tuple[Array, Ranked]:
        subjects, own_columns = self.subjects[positions], self.own_columns[positions]
        return positions, rank_block(block, subjects, self.starts, own_columns)

    def ranked(self) -> Ranked:
        """The probes' ranks, among the matrix's distractors too."""
        ranked, strangers = self.checked(self.unchecked()), self.matrix.distractors
        if not strangers:
            return ranked
        if len(moved := np.flatnonzero(ranked.mate != strangers.mate[self.rows])):
            raise InputError(
                f"the distractors of {self.matrix.source} were counted with other mates for "
                f"{some(self.probes.names[i] for i in moved.tolist())}. Use the gallery and "
                f"subjects "
                "that csu-distances was given."
            )
        nearer = strangers.nearer[self.rows]
        return replace(
            ranked,
            rank=ranked.rank + nearer,
            ties=ranked.ties + strangers.tied[self.rows],
            images_nearer=ranked.images_nearer + nearer,
            distractors=nearer,
        )

    def require_no_distractors(self, analysis: str) -> None:
        if self.matrix.distractors:
            raise InputError(
                f"{self.matrix.source} was searched among distractors, whose distances {analysis} "
                "would need. Use csu-rank, or a matrix without them."
            )

    def unchecked(self) -> Ranked:
        return Ranked.joined([self.rank(*piece) for piece in self.blocks()])

    def checked(self, ranked: Ranked) -> Ranked:
        """Refuse ranks that are far worse than chance."""
        # A failed comparison says nothing about the direction of the others.
        scored = (ranked.mate < np.inf) & (self.subjects >= 0)
        if self.rules.allow_worse_than_chance or not scored.any():
            return ranked
        mid_ranks = (ranked.rank - ranked.ties / 2)[scored]
        excess = mid_ranks - ranked.chance[scored]
        # One person's probes rise and fall together, which can only widen the error.
        by_subject = np.bincount(self.clusters[scored], excess - excess.mean())
        variance = max(len(excess) * (self.subject_count**2 - 1) / 12, (by_subject**2).sum())
        if excess.sum() > STANDARD_ERRORS * variance**0.5:
            raise InputError(
                f"{self.matrix.source} is far worse than chance: its mates' mean rank is "
                f"{mid_ranks.mean():.1f} of {self.subject_count:,}. It most likely holds "
                "similarities given as distances, or the reverse. Convert it again with the right "
                "direction (csu-convert --similarity or --distance), or pass "
                "--allow-worse-than-chance."
            )
        return ranked
