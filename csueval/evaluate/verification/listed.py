"""A list of pairs: a benchmark's, or the one that came with the scores."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from csueval.core.arrays import Array, codes, spans
from csueval.core.errors import InputError
from csueval.core.options import Options
from csueval.core.pair_subjects import identify_pairs
from csueval.core.pairs import PairList, ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.results import Row, settings, share
from csueval.core.same_picture import without_copies
from csueval.core.samples import OF_AN_EMBEDDING, UNKNOWN_CONTENT, ImageList, Samples
from csueval.evaluate.unseen import UnseenProbes, training_overlap
from csueval.evaluate.verification.accuracy import Decisions
from csueval.evaluate.verification.cases import (
    Cases,
    as_independent,
    cases_in_memory,
    nan_as_worst,
    refuse_missing,
)
from csueval.evaluate.verification.census import Labels
from csueval.evaluate.verification.comparisons import Block
from csueval.evaluate.verification.impostors import enumerate_blocks
from csueval.metrics.folds import follow_the_scores, implied_folds

_BLOCK = 1 << 18


class ListedPairs:
    """A `PairSource`. `rows` say how the list was read, and `rule` who is who."""

    def __init__(
        self,
        name: str,
        pairs: PairList,
        systems: Mapping[str, ScoresInOrder],
        protocol: Protocol,
        options: Options,
    ) -> None:
        stored = [scores.stored for scores in systems.values() if scores.stored]
        pairs, subjects = identify_pairs(pairs, protocol, stored, options.id_width)
        self.name, self.pairs, self.systems, self.rule = name, pairs, systems, subjects.source
        self.genuine = np.asarray(pairs.genuine)
        self.subjects = list(dict.fromkeys(subjects.labels)) if subjects.certain else []
        self.sides: tuple[ImageList, ImageList] | None = None
        self.alone, people = True, np.arange(2 * len(pairs), dtype=np.int32) // 2
        if pairs.named:
            images, people = (
                ImageList(pairs.samples.names, subjects.labels, pairs.source),
                codes(subjects.labels),
            )
            self.sides = images, images
            self.alone = not subjects.certain and len(images) == 2 * len(pairs)
        count = int(people.max()) + 1
        self.labels = Labels((people.astype(np.min_scalar_type(count)),) * 2, count)
        self.counted = self._of_two_pictures(stored)
        self.kept, self.failures = self.counted.copy(), dict[str, int]()
        for system, scores in systems.items():
            missing = np.concatenate([np.isnan(scores.read(s)) for s in spans(len(pairs), _BLOCK)])
            missing &= self.counted
            self.failures[system] = int(np.count_nonzero(missing))
            refuse_missing(scores.source, self.failures[system], pairs.examples(missing), options)
            if options.failures == "drop":
                self.kept &= ~missing
        overlaps = {n: self._overlap(s, protocol, options) for n, s in systems.items()}
        self.trained = {name: trained for name, (trained, _) in overlaps.items()}
        self.seen = {name: (seen, seen[:0]) for name, (_, seen) in overlaps.items()}
        self.folds = self._folds()

    def _of_two_pictures(self, stored: list[Samples]) -> Array:
        """Which pairs are not of one picture, or of its copy."""
        different, pairs = ~self.pairs.of_one_picture(), self.pairs
        for checksums in {
            tuple(each.checksums) for each in stored if each.checksums and pairs.named
        }:
            if (
                pairs.own and self.sides and self.subjects
            ):  # A benchmark's labels count as they are.
                without_copies(replace(self.sides[0], checksums=checksums))
            content = codes(str(i) if c == UNKNOWN_CONTENT else c for i, c in enumerate(checksums))
            # A network may give all its failures one embedding, and those are false matches.
            embedded = np.array([each.startswith(OF_AN_EMBEDDING) for each in checksums])
            matched = embedded[pairs.first] & ~self.genuine
            different &= (content[pairs.first] != content[pairs.second]) | matched
        return different

    def _overlap(self, scores: ScoresInOrder, protocol: Protocol, options: Options) -> list[Array]:
        """For each pair, whether either image was trained on, and whether either person was."""
        pairs, stored = self.pairs, scores.stored
        if not (scores.training and stored and self.sides):
            return [np.zeros(len(pairs), bool)] * 2
        images = replace(self.sides[0], names=stored.names, checksums=stored.checksums)
        found = training_overlap(
            scores.training, images, images, protocol.subjects, options.id_width
        )
        return [
            (e[pairs.first] | e[pairs.second]) & self.counted for e in (found.trained, found.seen)
        ]

    def _folds(self) -> Array | None:
        if (folds := self.pairs.folds) is None:
            # Scores are often saved with one kind first, which shows no folds.
            folds = implied_folds(self.genuine, not self.pairs.own) if self.pairs.ordered else None
            scores = (each.distances for each in self.systems.values())
            if folds is None or any(follow_the_scores(folds, d, self.genuine) for d in scores):
                return None
            return folds
        if set(folds[self.genuine]) != set(folds[~self.genuine]):
            raise InputError(
                f"a fold of {self.pairs.source} has only one kind of pair. Give each genuine and "
                "each impostor pair the fold that it is tested in."
            )
        return folds

    @property
    def rows(self) -> list[Row]:
        total = int(np.count_nonzero(self.counted))
        rows = settings(pairs=total, in_gallery=len(self.pairs) - total)
        if self.pairs.folds is None and self.folds is not None:
            rows += settings(folds_implied=1)
        return [replace(row, set=self.name) for row in rows]

    @property
    def may_lack_pairs(self) -> bool:
        """Whether the scores brought their own list, whose images meet often but not all."""
        pairs = self.pairs
        recurring = pairs.own and pairs.named and len(pairs) > 2 * len(pairs.samples)
        return recurring and len(pairs) < pairs.possible()

    def subset(self, unseen: UnseenProbes) -> "ListedPairs":
        fewer = copy(self)
        fewer.kept = self.kept & unseen.kept
        return fewer

    def facts(self, cases: Cases) -> list[Row]:
        system, total, rows = cases.own.algorithm, int(np.count_nonzero(self.counted)), []
        if self.systems[system].training:
            trained = int(np.count_nonzero(self.trained[system]))
            rows.append(cases.row("in_training", value=trained / total, count=trained, of=total))
        if surplus := self.systems[system].surplus:
            rows.append(Row(system, set=self.name, measure="surplus", value=surplus))
        if self.pairs.own and self.pairs.named:
            whose = {"algorithm": system, "set": self.name}
            rows.append(share(cases.count, self.pairs.possible(), measure="compared", **whose))
        return rows

    def cases(self, system: str) -> Cases:
        scores, kept, pairs = self.systems[system], self.kept, self.pairs

        def blocks() -> Iterator[Block]:
            for span in spans(len(kept), _BLOCK):
                values = scores.read(span)
                values = values if values.min() > -np.inf else nan_as_worst(values)
                values[~kept[span]] = np.nan
                columns = pairs.first, pairs.second, self.genuine
                yield Block(values[:, None], *(column[span, None] for column in columns))

        decisions = None
        if self.folds is not None:
            judged = nan_as_worst(scores.distances[kept]), self.genuine[kept], self.folds[kept]
            who = self.labels.subjects_of(pairs.first[kept], pairs.second[kept])
            decisions = Decisions.of(*judged, np.stack(who), self.labels.people, self.alone)
        dtype, count = scores.read(slice(1)).dtype, partial(enumerate_blocks, blocks)
        cases = cases_in_memory(blocks, len(kept), self.labels, dtype, count)
        cases = as_independent(cases) if self.alone else cases
        seen = int(np.count_nonzero(self.seen[system][0])) if scores.training else None
        return replace(
            cases,
            own=Row(system, set=self.name, seen=seen),
            source=scores.source,
            similarity=scores.similarity,
            failures=self.failures[system],
            left_out=scores.surplus + int(np.count_nonzero(self.counted & ~kept)),
            decisions=decisions,
        )
