"""Searching a gallery with probes: names become numbers, and scores become ranks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from csueval.core.arrays import Array, codes, numbered
from csueval.core.errors import InputError, Option, UsageError, counted, some
from csueval.core.lookup import OpenedSystem, own_list
from csueval.core.options import Options
from csueval.core.results import Row, share
from csueval.core.same_person import require_clear_labels
from csueval.core.same_picture import same_pictures
from csueval.core.samples import ImageList
from csueval.core.scores import PairScores, Scores
from csueval.core.workers import ALL_CORES
from csueval.evaluate.chance import require_sound_ranks
from csueval.evaluate.unseen import TrainingOverlap, training_overlap
from csueval.metrics.ranking import ProbeRanks, rank_block

Sessions = Callable[[ImageList], Sequence[object]]  # such as the camera of each image
Collector = Callable[[Array, Array, ProbeRanks], None]  # of positions, distances and ranks


class Search:
    """The `scores` between two lists whose subject labels agree. Here names become numbers.

    The gallery is grouped by subject. People are numbered from 0, those in the gallery first.
    `known` may say who the training pictures are. Ranks pass over the mates that have their
    probe's value of `sessions`.
    """

    def __init__(
        self,
        scores: Scores,
        probes: ImageList,
        gallery: ImageList,
        options: Options,
        known: ImageList | None = None,
        sessions: Sessions | None = None,
    ) -> None:
        require_clear_labels(gallery, probes)
        self.scores, self.options, self.known, self.sessions = scores, options, known, sessions
        self.probes, self.gallery = probes, gallery.grouped()
        self.rows, self.columns = scores.find_rows(probes), scores.find_columns(self.gallery)
        self.labels, people = numbered([*self.gallery.subjects, *probes.subjects])
        self.gallery_people, self.probe_people = people[: len(gallery)], people[len(gallery) :]
        self.people = int(people.max()) + 1
        self.starts = np.concatenate([[0], np.cumsum(np.bincount(self.gallery_people))])
        self.enrolled = len(self.starts) - 1
        self.subjects = np.where(self.probe_people < self.enrolled, self.probe_people, -1)
        # One picture may be known by its name in the lists, or by that in the scores.
        as_listed = same_pictures(probes, self.gallery)
        self.own_columns = np.where(as_listed >= 0, as_listed, same_pictures(*self._as_stored))
        self.failures, self._session_codes = 0, None
        self._failed = np.zeros(len(probes), np.int64), np.zeros(len(gallery), np.int64)
        if sessions:
            values = codes(map(str, [*sessions(self.probes), *sessions(self.gallery)]))
            self._session_codes = values[: len(probes)], values[len(probes) :]
        torn = (self.own_columns >= 0) & (self.gallery_people[self.own_columns] != self.subjects)
        if torn.any():
            raise InputError(
                f"{probes.source} and {gallery.source} give different subjects for "
                f"{self._named(torn)}, which the gallery has too{self._under(torn)}. Correct one."
            )

    @cached_property
    def _as_stored(self) -> tuple[ImageList, ImageList]:
        def renamed(images: ImageList, stored: Sequence[str], places: Array) -> ImageList:
            names = tuple(stored[place] for place in places.tolist())
            return images if names == images.names else replace(images, names=names)

        return (
            renamed(self.probes, self.scores.probes, self.rows),
            renamed(self.gallery, self.scores.gallery, self.columns),
        )

    def _under(self, chosen: Array) -> str:
        """The gallery's name for the first of these probes, if it is another."""
        probe = int(chosen.argmax())
        name = self.gallery.names[self.own_columns[probe]]
        if name == self.probes.names[probe]:
            return ""
        return f" (the first is one picture with {name})"

    def only(self, probes: Array, gallery: Array) -> "Search":
        """The search with only these of its probes and gallery images."""
        sides = (self.probes, probes), (self.gallery, gallery)
        fewer, enrolled = (side.take(np.flatnonzero(kept).tolist()) for side, kept in sides)
        return Search(self.scores, fewer, enrolled, self.options, self.known, self.sessions)

    def _named(self, chosen: Array) -> str:
        return some(self.probes.names[i] for i in np.flatnonzero(chosen).tolist())

    def pair_names(self, probes: Array, columns: Array) -> list[str]:
        """The first few of these pairs, for a message."""
        pairs = zip(probes[:3], columns[:3])
        return [f"{self.probes.names[i]} against {self.gallery.names[j]}" for i, j in pairs]

    @property
    def size(self) -> int:
        """How many pairs of different images there are."""
        return len(self.rows) * len(self.columns) - int(np.count_nonzero(self.own_columns >= 0))

    @property
    def has_mate(self) -> Array:
        """For each probe, whether the gallery has another image of its subject."""
        others = np.diff(self.starts)[self.subjects] - (self.own_columns >= 0)
        return (self.subjects >= 0) & (others > 0)

    def mates(self, probe: int) -> Array:
        """The columns of those that count."""
        own = np.arange(*self.starts[self.subjects[probe] + np.arange(2)])
        return own[self.counts_as_mate(probe, own)]

    def counts_as_mate(self, probes: Array | int, columns: Array) -> Array:
        """Of pairs of one subject."""
        counted = columns != self.own_columns[probes]
        if self._session_codes:
            counted &= self._session_codes[1][columns] != self._session_codes[0][probes]
        return counted

    def require_mates(self) -> None:
        probes, gallery = self.probes.source, self.gallery.source
        if self.enrolled < 2:
            raise InputError(
                f"{gallery} has one subject, so there is nothing to rank. In an .srt list, give "
                "each subject a line."
            )
        if (unmated := self.subjects < 0).any():
            raise InputError(
                f"{probes} has {counted(unmated.sum(), 'probe')} whose subject is not in the "
                f"gallery {gallery}: {self._named(unmated)}. Leave them out, or use csu-verify, "
                "which measures open-set search."
            )
        if (alone := ~self.has_mate).any():
            raise InputError(
                f"{probes} has {counted(alone.sum(), 'probe')} that would only match itself, being "
                f"its subject's one image in the gallery {gallery}: {self._named(alone)}"
                f"{self._under(alone)}. Leave them out. If rows and columns are different "
                "pictures named by subject, use "
                f"{Option('labels_are_subjects', True, 'convert')}."
            )

    def within_lists(self, certain: bool) -> OpenedSystem:
        """A matrix as it is, or the pairs of a list that lie within this search."""
        if not isinstance(scores := self.scores, PairScores):
            return scores
        probes, columns, distances = self._listed_pairs(scores)
        cells = probes * np.int64(len(self.gallery)) + columns
        order, sides = np.argsort(cells, kind="stable"), self._as_stored
        listed: dict[str, Any] = {"cells": cells[order], "distances": distances[order]}
        return own_list(
            replace(
                scores, rows=sides[0], columns=sides[1], subjects_inferred=not certain, **listed
            )
        )

    def _listed_pairs(self, listed: PairScores) -> tuple[Array, Array, Array]:
        """The probe, the gallery image and the distance of each comparison within the lists.

        An image against itself is none.
        """
        places = []
        for wanted, size, found in zip((self.rows, self.columns), listed.shape, listed.places()):
            position = np.full(size, -1)
            position[wanted] = np.arange(len(wanted))
            places.append(position[found])
        probes, columns = places
        kept = (probes >= 0) & (columns >= 0) & (columns != self.own_columns[probes])
        probes, columns = probes[kept], columns[kept]
        if listed.subjects_inferred or listed.subjects_source:
            self._require_labels_kept(probes, columns)
        return probes, columns, listed.distances[kept]

    def _require_labels_kept(self, probes: Array, columns: Array) -> None:
        """People who were inferred from labels keep those labels, which stated people must fit."""
        rows, gallery = self.scores.rows.subjects or (), self.scores.columns.subjects or ()
        linked = codes([*rows, *gallery])
        genuine = linked[self.rows[probes]] == linked[len(rows) + self.columns[columns]]
        if (wrong := genuine != (self.probe_people[probes] == self.gallery_people[columns])).any():
            raise InputError(
                f"the subjects contradict the labels in {self.scores.source} of "
                f"{some(self.pair_names(probes[wrong], columns[wrong]), int(wrong.sum()))}. "
                "Correct one."
            )

    def blocks(self) -> Iterator[tuple[Array, Array]]:
        """Yield ``(positions among the probes, distances)`` to rank. What is missing is +inf."""
        self._require_whole_rows()
        examples: list[str] = []
        self.failures = 0
        by_row, by_column = self._failed
        by_column[:] = 0
        for positions, block in self.scores.blocks(self.rows, self.columns):
            if self._session_codes:
                alike = self._session_codes[0][positions, None] == self._session_codes[1]
                block[alike & (self.subjects[positions, None] == self.gallery_people)] = np.inf
            if np.isnan(block.min()):
                missing = np.isnan(block)
                block = np.where(missing, np.inf, block)
                by_row[positions] = missing.sum(axis=1)
                by_column += missing.sum(axis=0)
                missing &= self.own_columns[positions, None] != np.arange(block.shape[1])
                self.failures += int(missing.sum())
                rows, columns = np.nonzero(missing)
                examples += self.pair_names(positions[rows], columns)
            yield positions, block
        self._refuse_failures(examples)

    def failed_pairs(self, probes: Array, gallery: Array) -> tuple[int, list[str]]:
        """How many pairs have one of these images, which failed; and a few of them."""
        itself = (self.own_columns >= 0) & (probes | gallery[self.own_columns])
        whole = len(probes) * len(gallery) - int((~probes).sum()) * int((~gallery).sum())
        examples: list[str] = []
        for probe in np.flatnonzero(probes | gallery.any())[:3]:
            columns = np.flatnonzero(gallery | probes[probe])
            columns = columns[columns != self.own_columns[probe]]
            examples += self.pair_names(np.full(len(columns), probe), columns)
        return whole - int(itself.sum()), examples

    def count_failures(self, probes: Array, gallery: Array) -> None:
        """As `blocks` does, where only these whole images fail."""
        self.failures, examples = self.failed_pairs(probes, gallery)
        self._failed = np.where(probes, len(gallery), 0), np.where(gallery, len(probes), 0)
        self._refuse_failures(examples)

    def _refuse_failures(self, examples: list[str]) -> None:
        if self.failures and self.options.failures != "miss":
            raise InputError(
                f"{self.scores.source} lacks {counted(self.failures, 'needed distance')} (NaN): "
                f"{some(examples, self.failures)}. Supply them or, if the algorithm failed on "
                f"them, count them as the worst with {Option('failures', 'miss')}."
            )

    def failure_rows(self, **fields: Any) -> list[Row]:
        """After `blocks`: how many comparisons failed, and how many pictures failed in all of
        theirs."""
        (by_row, by_column), (probes, gallery) = self._failed, self._as_stored
        lost = {
            *compress(probes.names, by_row == len(gallery)),
            *compress(gallery.names, by_column == len(probes)),
        }
        rows = [Row(measure="not_enrolled", value=len(lost), **fields)] if lost else []
        return [Row(measure="failures", value=self.failures, **fields), *rows]

    def _require_whole_rows(self) -> None:
        if not isinstance(self.scores, PairScores):
            return
        if len(self.scores.repeats()):
            raise InputError(f"{self.scores.source} repeats pairs, so it holds no ranking.")
        made = len(self._listed_pairs(self.scores)[0])
        if made < self.size and self.options.failures != "miss":
            raise InputError(
                f"{self.scores.source} has only {made:,} of the {self.size:,} comparisons that "
                "ranks need. For a list of pairs, use csu-verify. Only if it lists each probe's "
                f"best candidates, count the others as the worst with {Option('failures', 'miss')}."
            )

    def rank(self, positions: Array, block: Array) -> tuple[Array, ProbeRanks]:
        subjects, own_columns = self.subjects[positions], self.own_columns[positions]
        return positions, rank_block(block, subjects, self.starts, own_columns)

    def unchecked_ranks(self, *also: Collector) -> ProbeRanks:
        """Each block is handed to the others too, in any thread, so that the scores are read
        once."""

        def ranked(found: tuple[Array, Array]) -> tuple[Array, ProbeRanks]:
            positions, ranks = self.rank(*found)
            for collect in also:
                collect(*found, ranks)
            return positions, ranks

        return ProbeRanks.joined(list(ALL_CORES.stream(ranked, self.blocks())))

    def ranked(self, *also: Collector) -> ProbeRanks:
        ranked = self.unchecked_ranks(*also)
        self.require_not_reversed(ranked)
        return ranked

    def require_not_reversed(self, ranked: ProbeRanks) -> None:
        if not self.options.allow_worse_than_chance:
            mated, source = self.subjects >= 0, self.scores.source
            require_sound_ranks(ranked[mated], self.probe_people[mated], self.enrolled, source)

    @cached_property
    def training(self) -> TrainingOverlap:
        if not self.scores.training:
            sides = self.rows, self.rows, self.columns
            return TrainingOverlap(*(np.zeros(len(side), bool) for side in sides))
        return training_overlap(
            self.scores.training, *self._as_stored, self.known, self.options.id_width
        )

    def count_seen(self, positions: Any = slice(None)) -> int | None:
        """None where training is not recorded."""
        return int(self.training.seen[positions].sum()) if self.scores.training else None

    def overlap(self, positions: Any = slice(None), **fields: Any) -> list[Row]:
        """A row for how many of these probes were trained on, where training is recorded."""
        trained, seen = self.training.trained[positions], self.count_seen(positions)
        row = share(int(trained.sum()), len(trained), measure="in_training", seen=seen, **fields)
        return [] if seen is None else [row]


def require_rank(rank: int, entries: int, of: str = "subjects") -> None:
    if not 1 <= rank <= entries:
        raise UsageError(f"the rank must be from 1 to {entries:,}, the number of {of}.")
