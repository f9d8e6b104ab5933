"""Each group's errors in verification, at thresholds that everybody shares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.covariates import MIXED, Covariates
from csueval.core.options import Options
from csueval.core.results import Row
from csueval.core.samples import ImageList
from csueval.evaluate.verification.cases import Block, Cases, tally_dyads
from csueval.stats.estimate import Estimate
from csueval.stats.rates import pair_rate, rate

_USUAL_FMR = 0.001
# For each column: its levels, and the number of each probe's and of each gallery image's.
NumberedLevels = dict[str, tuple[list[str], Array, Array]]


def numbered_levels(
    covariates: Covariates, probes: ImageList, gallery: ImageList
) -> NumberedLevels:
    """Both sides are looked up together, so that numbers are cut at the same quartiles."""
    people = dict(zip([*probes.names, *gallery.names], [*probes.subjects, *gallery.subjects]))
    everyone, found = ImageList(list(people), list(people.values()), probes.source), {}
    sides = [everyone.index.match(side.names) for side in (probes, gallery)]
    for column, (order, levels) in covariates.levels(everyone).items():
        different, places = np.unique(levels, return_inverse=True)
        numbers = np.array(list(map(order.index, different)))[places]
        found[column] = order, numbers[sides[0]], numbers[sides[1]]
    return found


def by_group(
    cases: Cases, levels: NumberedLevels, measured: Sequence[Row], options: Options
) -> tuple[list[tuple[Row, Estimate]], list[Row]]:
    """The groups' rates, and the FMRs between groups, at some of the `measured` points."""

    def at(ending: str) -> list[Row]:
        return [row for row in measured if row.measure == "fmr" + ending]

    usual = [row for row in at("") if (row.at or 0) >= _USUAL_FMR][-1:]
    given = [*(at("") if options.fmr_targets else ()), *at("_at_threshold")]
    points = at("_at_dev") or given or usual or at("_at_eer")
    distances = [cases.on_users_scale(point.threshold) for point in points]
    tallies = {column: _Tally(*each, cases.people, distances) for column, each in levels.items()}
    for block in cases.blocks():
        counted = ~np.isnan(block.distances)
        flat = block._replace(labels=block.genuine)
        flat = Block(*(np.broadcast_to(each, counted.shape)[counted] for each in flat))  # type: ignore[arg-type]
        for tally in tallies.values():
            tally.add(flat)
    estimates, rows = list[tuple[Row, Estimate]](), list[Row]()
    for i, point in enumerate(points):
        for column, tally in tallies.items():
            estimates += tally.rates(i, replace(point, covariate=column))
            rows += tally.between(i, replace(point, covariate=column))
    return estimates, rows


class _Tally:
    """Counts by group and person. A pair is in a group if both its images are, and else mixed."""

    def __init__(
        self, levels: list[str], probes: Array, gallery: Array, people: int, distances: list[float]
    ) -> None:
        self.levels, self.sides, self.distances = levels, (probes, gallery), distances
        self.shape = groups, _ = len(levels) + 1, people
        self.genuine, self.involved = np.zeros((2, *self.shape), np.int64)
        self.missed = np.zeros((len(distances), *self.shape), np.int64)
        self.pairs = np.zeros((1 + len(distances), groups, groups), np.int64)  # then false matches
        self.matches: list[list[list[tuple[Array, Array]]]] = [
            [[] for _ in range(groups)] for _ in distances
        ]

    def add(self, block: Block) -> None:
        one, other = self.sides[0][block.rows], self.sides[1][block.columns]
        group, genuine = np.where(one == other, one, len(self.levels)), block.genuine
        between = np.minimum(one, other), np.maximum(one, other)
        _count(self.genuine, genuine, group, block.first)
        _count(self.involved, ~genuine, group, block.first)
        _count(self.involved, ~genuine, group, block.second)
        _count(self.pairs[0], ~genuine, *between)
        for i, distance in enumerate(self.distances):
            accepted = block.distances <= distance
            _count(self.missed[i], genuine & ~accepted, group, block.first)
            _count(self.pairs[1 + i], matched := accepted & ~genuine, *between)
            first, second, whose = block.first[matched], block.second[matched], group[matched]
            for k in np.unique(whose):
                self.matches[i][k].append(
                    tally_dyads(first[whose == k], second[whose == k], self.shape[1])
                )

    def rates(self, i: int, point: Row) -> Iterator[tuple[Row, Estimate]]:
        people = self.shape[1]
        for k, level in enumerate([*self.levels, MIXED]):
            taking_part = int(np.count_nonzero(self.genuine[k] + self.involved[k]))
            row = replace(point, group=level, people=taking_part)
            if pairs := int(self.involved[k].sum()) // 2:
                keys, repeats = map(np.concatenate, zip((_NONE, _NONE), *self.matches[i][k]))
                dyads = np.divmod(keys, people)
                events = sum(np.bincount(side, repeats, people) for side in dyads)
                estimate = pair_rate(np.asarray(events), self.involved[k], (*dyads, repeats))
                yield (
                    replace(row, measure="group_fmr", count=int(repeats.sum()), of=pairs),
                    estimate,
                )
            if pairs := int(self.genuine[k].sum()):
                missed = replace(
                    row, measure="group_fnmr", count=int(self.missed[i, k].sum()), of=pairs
                )
                yield missed, rate(self.missed[i, k], self.genuine[k])

    def between(self, i: int, point: Row) -> list[Row]:
        named = Row(
            point.algorithm,
            set=point.set,
            measure="fmr_between",
            at=point.at,
            covariate=point.covariate,
        )
        rows = []
        for a, b in np.argwhere(self.pairs[0]):
            count, of = int(self.pairs[1 + i, a, b]), int(self.pairs[0, a, b])
            row = replace(named, group=self.levels[a], against=self.levels[b])
            rows.append(replace(row, value=count / of, count=count, of=of))
        return rows


_NONE = np.empty(0, np.int64)


def _count(table: Array, chosen: Array, rows: Array, columns: Array) -> None:
    np.add.at(table.reshape(-1), rows[chosen] * table.shape[1] + columns[chosen], 1)
