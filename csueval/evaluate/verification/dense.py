"""Every probe against every gallery image, from matrices."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csueval.core.arrays import Array
from csueval.core.limits import require_memory
from csueval.core.results import Row, share
from csueval.core.samples import ImageList
from csueval.core.scores import Scores
from csueval.core.workers import in_background, read_ahead
from csueval.evaluate.screening import ScreenedPairs
from csueval.evaluate.search import Search
from csueval.evaluate.unseen import Seen, UnseenProbes
from csueval.evaluate.verification.cases import (
    Cases,
    cases_in_memory,
    nan_as_worst,
    refuse_missing,
)
from csueval.evaluate.verification.census import Census, Labels
from csueval.evaluate.verification.comparisons import Block, Pairs
from csueval.evaluate.verification.impostors import (
    Enumerator,
    ImpostorsInMemory,
    enumerate_blocks,
    pairs_within,
)
from csueval.evaluate.verification.sieve import Grid
from csueval.evaluate.verification.sifted import FromBlocks, FromEmbeddings, SiftedImpostors
from csueval.metrics.sorted_scores import SampledScores, SortedScores

_MOST_IN_MEMORY = 1 << 23  # scores
_BYTES_A_MATE = 100
_SAMPLED_AN_IMAGE = 128
_UNEVEN, _CELLS_IN_DOUBT = 0.05, 200


@dataclass(frozen=True)
class DensePairs:
    """A `PairSource`. Its probes are `ranked` too if some have no mate, or among several galleries.

    What some system has no score for may be left out for all. Then only the `kept` probes and
    gallery images count, and `lacking` has a bit for each other pair that does not.
    """

    name: str
    searches: Mapping[str, Search]
    subjects: Sequence[str]
    ranked: bool
    kept: tuple[Array, Array]
    lacking: Array | None

    @classmethod
    def of(
        cls, name: str, searches: Mapping[str, Search], certain: bool, ranked: bool
    ) -> "DensePairs":
        first, lacking = next(iter(searches.values())), None
        kept = np.ones(len(first.rows), bool), np.ones(len(first.columns), bool)
        for search in searches.values() if first.options.failures == "drop" else ():
            if screened := ScreenedPairs.of(search):
                for own, failed in zip(kept, screened.failed_in_search()):
                    own &= ~failed
                continue
            for probes, distances in search.scores.blocks(search.rows, search.columns):
                missing = np.isnan(distances)
                missing[search.own_columns[probes, None] == np.arange(len(search.columns))] = False
                if missing.any():
                    if lacking is None:
                        lacking = np.zeros((len(first.rows), -(-len(first.columns) // 8)), np.uint8)
                    lacking[probes] |= np.packbits(missing, axis=1)
        subjects = first.labels if certain else ()
        return cls(name, searches, subjects, ranked or not first.has_mate.all(), kept, lacking)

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
        search = self.searches[system]
        narrow = np.min_scalar_type(search.people)  # Narrow numbers are quicker to compare.
        who = search.probe_people.astype(narrow), search.gallery_people.astype(narrow)
        labels, reader = Labels(who, search.people), _Reader(search, self.kept, self.lacking, who)
        enumerate_pairs = (
            self._enumerate if self.lacking is None else partial(enumerate_blocks, reader.blocks)
        )
        sizes = [np.bincount(side, minlength=search.people) for side in who]
        require_memory(
            _BYTES_A_MATE * int(sizes[0] @ sizes[1]),
            f"the genuine pairs of {search.scores.source}",
            "Use fewer images of each subject.",
        )
        if search.size <= _MOST_IN_MEMORY:
            size, dtype = len(who[0]) * len(who[1]), search.scores.dtype
            cases = cases_in_memory(reader.blocks, size, labels, dtype, enumerate_pairs)
        else:
            # Printed curves are exact only at edges, where screening would gain nothing.
            screened = (
                None
                if search.options.curve or self.lacking is not None
                else ScreenedPairs.of(search)
            )
            found = screened and self._screened(screened, reader, labels)
            cases = found or _sifted(reader, labels, enumerate_pairs)
        left_out = search.size - cases.count
        return replace(
            cases,
            repeated=self._repeated(search) if self.lacking is None else 0,
            own=Row(system, set=self.name, seen=search.count_seen()),
            source=search.scores.source,
            similarity=search.scores.similarity,
            failures=reader.failures,
            not_enrolled=reader.not_enrolled if (search.own_columns < 0).all() else None,
            left_out=left_out,
            search=search if self.ranked and not left_out else None,
        )

    def _enumerate(self, census: Census, labels: Labels) -> None:
        census.add_all(labels, *map(np.flatnonzero, self.kept))

    def _repeated(self, search: Search) -> int:
        """How many impostor pairs come both ways round."""
        shared = np.bincount(search.probe_people[(search.own_columns >= 0) & self.kept[0]])
        return int(shared.sum() ** 2 - shared @ shared) // 2

    def _screened(self, pairs: ScreenedPairs, reader: "_Reader", labels: Labels) -> Cases | None:
        """None if the scores are too often tied, or too near each other, for float32."""
        search = reader.search
        not_acquired, reader.not_enrolled = pairs.failed_in_search()
        reader.failures, examples = search.failed_pairs(not_acquired, reader.not_enrolled)
        refuse_missing(search.scores.source, reader.failures, examples, search.options)
        pairs, census = pairs.only(*self.kept), Census(1, labels.people)
        self._enumerate(census, labels)
        if not (count := int(census.involved.sum()) // 2):
            return None
        # The sample is drawn while the kernels load.
        sampling = in_background(lambda: SampledScores(pairs.sample(_sample_size(search)), count))
        probes, gallery = (
            side.positions.astype(np.int32) for side in (pairs.probes, pairs.gallery)
        )
        parts = (Pairs(probes[i], gallery[j], distances) for i, j, distances in pairs.mates())
        mates = Pairs.joined(p.take(p.columns != search.own_columns[p.rows]) for p in parts)
        grid = Grid.of(sample := sampling.result(), mates.distances[:0])
        if grid.uneven > _UNEVEN or pairs.doubt * grid.scale > _CELLS_IN_DOUBT:
            return None
        return Cases.of(
            mates, SiftedImpostors(labels, self._enumerate, FromEmbeddings(pairs), sample, grid)
        )


def _sample_size(search: Search) -> int:
    return int(min(_SAMPLED_AN_IMAGE * search.size**0.5, search.size / 8))


def _sifted(reader: "_Reader", labels: Labels, enumerate_pairs: Enumerator) -> Cases:
    """A first reading finds the genuine pairs, and a sample of the others."""
    search, rng, mates, samples, count = reader.search, np.random.default_rng(0), [], [], 0
    for block in read_ahead(reader.blocks()):
        mates.append(block.without_mates())
        size = block.distances.size
        chosen = rng.integers(size, size=1 + size * _sample_size(search) // search.size)
        samples.append(block.distances.take(np.sort(chosen)))
        count += size - int(np.count_nonzero(np.isnan(block.distances)))
    genuine, sample = Pairs.joined(mates), SampledScores(np.concatenate(samples), count)
    if not sample.count:  # Next to none is left.
        kept = Pairs.joined(pairs_within(reader.blocks, np.inf)).distances
        return Cases.of(
            genuine,
            ImpostorsInMemory(labels, enumerate_pairs, SortedScores.of(kept), reader.blocks),
        )
    grid = Grid.of(sample, genuine.distances)
    if search.options.curve:
        grid = replace(grid, further=np.union1d(grid.further, genuine.distances))
    source = FromBlocks(reader.blocks, (np.arange(len(search.rows)), np.argsort(search.columns)))
    return Cases.of(genuine, SiftedImpostors(labels, enumerate_pairs, source, sample, grid))


@dataclass
class _Reader:
    """A search's distances, with its columns as they are stored, so that they need no copying."""

    search: Search
    kept: tuple[Array, Array]
    lacking: Array | None
    who: tuple[Array, Array]
    failures: int = 0
    not_enrolled: Array | None = None

    def blocks(self) -> Iterator[Block]:
        search, order = self.search, np.argsort(self.search.columns)
        own_columns = np.where(search.own_columns >= 0, np.argsort(order)[search.own_columns], -1)
        failures, examples = np.zeros(len(order), np.int64), list[str]()
        for probes, distances in search.scores.blocks(search.rows, search.columns[order]):
            present = np.flatnonzero(own_columns[probes] >= 0)
            themselves = present, own_columns[probes][present]
            distances[themselves] = 0
            if not distances.min() > -np.inf:  # One pass finds both NaN and -inf.
                rows, columns = np.nonzero(np.isnan(distances))
                failures += np.bincount(order[columns], minlength=len(order))
                examples += search.pair_names(probes[rows], order[columns])
                distances = nan_as_worst(distances)
            if self.lacking is not None:
                distances[np.unpackbits(self.lacking[probes], axis=1)[:, order].view(bool)] = np.nan
            distances[~self.kept[0][probes]] = np.nan
            distances[:, ~self.kept[1][order]] = np.nan
            distances[themselves] = np.nan
            genuine = self.who[0][probes, None] == self.who[1][order]
            yield Block(distances, probes[:, None], order[None, :], genuine)
        self.failures, self.not_enrolled = int(failures.sum()), failures == len(search.rows)
        refuse_missing(search.scores.source, self.failures, examples, search.options)
