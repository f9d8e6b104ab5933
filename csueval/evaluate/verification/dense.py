"""Every probe against every gallery image, from matrices."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.results import Row, share
from csueval.core.samples import ImageList
from csueval.core.scores import Scores
from csueval.evaluate.search import Search
from csueval.evaluate.unseen import Seen, UnseenProbes
from csueval.evaluate.verification.cases import (
    Block,
    Cases,
    cases_of_pairs,
    nan_as_worst,
    refuse_missing,
)


@dataclass(frozen=True)
class DensePairs:
    """A `PairSource`. Its probes are `ranked` too if some have no mate, or among several galleries.

    `lacking` has a bit for each pair that is left out, since some system has no score for it.
    """

    name: str
    searches: Mapping[str, Search]
    subjects: frozenset[str]
    ranked: bool
    lacking: Array | None

    @classmethod
    def of(
        cls, name: str, searches: Mapping[str, Search], certain: bool, ranked: bool
    ) -> "DensePairs":
        first, lacking = next(iter(searches.values())), None
        if first.options.failures == "drop":
            lacking = np.zeros((len(first.rows), -(-len(first.columns) // 8)), np.uint8)
            for search in searches.values():
                for probes, distances in search.scores.blocks(search.rows, search.columns):
                    lacking[probes] |= np.packbits(np.isnan(distances), axis=1)
        subjects = frozenset([*first.probes.subjects, *first.gallery.subjects] if certain else ())
        return cls(name, searches, subjects, ranked or not first.has_mate.all(), lacking)

    @property
    def systems(self) -> dict[str, Scores]:
        return {name: search.scores for name, search in self.searches.items()}

    @property
    def sides(self) -> tuple[ImageList, ImageList]:
        first = next(iter(self.searches.values()))
        return first.probes, first.gallery

    @property
    def seen(self) -> dict[str, Seen]:
        return {name: search.training.sides for name, search in self.searches.items()}

    def subset(self, unseen: UnseenProbes) -> "DensePairs | None":
        if not unseen.gallery.any():
            return None
        fewer = {
            name: each.only(unseen.kept, unseen.gallery) for name, each in self.searches.items()
        }
        return self.of(self.name, fewer, bool(self.subjects), self.ranked)

    def facts(self, cases: Cases) -> list[Row]:
        search, whose = (
            self.searches[cases.own.algorithm],
            {"algorithm": cases.own.algorithm, "set": self.name},
        )
        rows = [cases.row("in_gallery", value=int(np.count_nonzero(search.own_columns >= 0)))]
        if cases.search and (unmated := int(np.count_nonzero(~search.has_mate))):
            rows.append(cases.row("unmated", value=unmated))
        return [
            *rows,
            share(cases.count, search.size, measure="compared", **whose),
            *search.overlap(**whose),
        ]

    def cases(self, system: str) -> Cases:
        search, lacking = self.searches[system], self.lacking
        order = np.argsort(search.columns)  # As they are stored, the columns need not be copied.
        own_columns = np.where(search.own_columns >= 0, np.argsort(order)[search.own_columns], -1)
        # Narrow numbers are quicker to compare.
        narrow = np.min_scalar_type(search.people)
        first, second = (
            search.probe_people.astype(narrow),
            search.gallery_people[order].astype(narrow),
        )
        failures = left_out = 0

        def blocks() -> Iterator[Block]:
            nonlocal failures, left_out
            failures, left_out, examples = 0, 0, []
            for probes, distances in search.scores.blocks(search.rows, search.columns[order]):
                present = np.flatnonzero(own_columns[probes] >= 0)
                themselves = present, own_columns[probes][present]
                distances[themselves] = 0
                if not distances.min() > -np.inf:  # One pass finds both NaN and -inf.
                    rows, columns = np.nonzero(np.isnan(distances))
                    failures += len(rows)
                    examples += search.pair_names(probes[rows], order[columns])
                    distances = nan_as_worst(distances)
                if lacking is not None:
                    dropped = np.unpackbits(lacking[probes], axis=1)[:, order].astype(bool)
                    dropped[themselves] = False
                    left_out += int(np.count_nonzero(dropped))
                    distances[dropped] = np.nan
                distances[themselves] = np.nan
                yield Block(
                    distances, first[probes, None], second[None, :], probes[:, None], order[None, :]
                )
            refuse_missing(search.scores.source, failures, examples, search.options)

        cases = cases_of_pairs(blocks, search.people, search.scores.dtype)
        return replace(
            cases,
            own=Row(system, set=self.name, seen=search.count_seen()),
            source=search.scores.source,
            similarity=search.scores.similarity,
            failures=failures,
            left_out=left_out,
            search=search if self.ranked and not left_out else None,
        )
