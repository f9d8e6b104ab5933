"""Each group's errors in verification, at thresholds that everybody shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.covariates import MIXED, UNKNOWN, Covariates
from csueval.core.options import Options
from csueval.core.results import POOLED, Row
from csueval.core.samples import ImageList
from csueval.evaluate.verification.cases import Block, Cases, tally_dyads
from csueval.evaluate.verification.measures import Measured
from csueval.metrics.det import DetCurve
from csueval.metrics.sorted_runs import SortedRuns
from csueval.stats.rates import pair_rate, rate

_USUAL_FMRS = (0.001, 0.01, 0.1)  # The first that is at least one pair.
Sides = tuple[Array, Array]  # a number for each probe, and for each gallery image


@dataclass(frozen=True)
class _Column:
    """A covariate's `levels`, and their `numbers` in each set."""

    levels: list[str]
    numbers: list[Sides]

    @cached_property
    def groups(self) -> list[int]:
        """How many each set holds."""
        named = np.array(self.levels) != UNKNOWN
        return [int(named[np.unique(probes)].sum()) for probes, _ in self.numbers]

    @property
    def needs_pooling(self) -> bool:
        """Whether some set holds just one group, as RFW's do, which only other sets can face."""
        return 1 in self.groups and len(self.groups) > 1 and len({*self.levels} - {UNKNOWN}) > 1


class Grouping:
    """Sets that share each system's threshold, with their subjects and groups numbered alike."""

    def __init__(
        self,
        covariates: Covariates,
        sets: Sequence[tuple[ImageList, ImageList]],
        of_pairs: bool = False,
    ) -> None:
        # Probe sets that overlap would count some pairs twice.
        asked = [name for probes, _ in sets for name in probes.names]
        self._apart = of_pairs or len(set(asked)) == len(asked)
        lists, places, start = [], [], 0
        for probes, gallery in sets:
            who = dict(zip([*probes.names, *gallery.names], [*probes.subjects, *gallery.subjects]))
            lists.append(images := ImageList(list(who), list(who.values()), probes.source))
            places.append(
                [start + np.array(images.index.match(s.names)) for s in (probes, gallery)]
            )
            start += len(images)

        def by_side(numbers: Array) -> list[Sides]:
            return [(numbers[probes], numbers[gallery]) for probes, gallery in places]

        people = codes(label for images in lists for label in images.subjects)
        self.people, self.who, self.columns = int(people.max()) + 1, by_side(people), {}
        for column, (order, levels) in covariates.levels(*lists).items():
            different, which = np.unique(levels, return_inverse=True)
            numbers = np.array(list(map(order.index, different)))[which]
            self.columns[column] = _Column(order, by_side(numbers))

    @property
    def pooled(self) -> bool:
        return self._apart and any(column.needs_pooling for column in self.columns.values())

    def measured(self, sets: Sequence[Cases], options: Options) -> tuple[list[Measured], list[Row]]:
        """The groups' rates, and the FMRs between groups."""
        points, tallies = _points(sets, options), dict[tuple[str, str], _Tally]()
        seen = {cases.own.set: cases.own.seen for cases in sets}
        for place, cases in enumerate(sets):
            own = []
            for name, column in self.columns.items():
                pooled = self._apart and column.needs_pooling
                keys = [(cases.own.set, name)] if column.groups[place] > 1 or not pooled else []
                for key in keys + [(POOLED, name)] * pooled:
                    if key not in tallies:
                        tallies[key] = _Tally(column.levels, self.people, [d for _, d in points])
                    own.append((tallies[key], column.numbers[place]))
            for block in _counted(cases, self.who[place]):
                for tally, numbers in own:
                    tally.add(block, numbers)
        estimates, rows = list[Measured](), list[Row]()
        for i, (target, distance) in enumerate(points):
            for (name, column_name), tally in tallies.items():
                point = replace(sets[0].own, set=name, at=target, covariate=column_name)
                point.threshold = sets[0].on_users_scale(distance)
                point.seen = seen.get(name, sum(filter(None, seen.values())) or point.seen)
                estimates += tally.rates(i, point)
                rows += tally.between(i, point)
        return estimates, rows


def _points(sets: Sequence[Cases], options: Options) -> list[tuple[float | None, float]]:
    """The target and the distance of each: fixed beforehand, or else from all the sets' scores."""
    first = sets[0]
    if first.fixed:
        return [(fixed.target, fixed.distance) for fixed in first.fixed]
    curve = first.curve
    if sets[1:]:
        impostors = SortedRuns.joined([cases.impostors for cases in sets])
        curve = DetCurve(np.concatenate([cases.genuine for cases in sets]), impostors)
    targets = options.fmr_targets
    if not targets and options.threshold is None:
        targets = [fmr for fmr in _USUAL_FMRS if curve.allowed(fmr)][:1]
    points: list[tuple[float | None, float]] = [(fmr, curve.threshold_for(fmr)) for fmr in targets]
    if options.threshold is not None:
        points.append((None, first.on_users_scale(options.threshold)))
    return points or [(None, curve.equal_threshold())]


def _counted(cases: Cases, who: Sides) -> Iterator[Block]:
    """The comparisons that count, on one axis, between the people as `who` numbers them."""
    for block in cases.blocks():
        counted = ~np.isnan(block.distances)
        distances, rows, columns, genuine = (
            np.broadcast_to(each, counted.shape)[counted]
            for each in (block.distances, block.rows, block.columns, block.genuine)
        )
        yield Block(distances, who[0][rows], who[1][columns], rows, columns, genuine)


class _Tally:
    """Counts by group and person. A pair is in a group if both its images are, and else mixed."""

    def __init__(self, levels: list[str], people: int, distances: list[float]) -> None:
        self.levels, self.distances = levels, distances
        self.shape = groups, _ = len(levels) + 1, people
        self.genuine, self.involved = np.zeros((2, *self.shape), np.int64)
        self.missed = np.zeros((len(distances), *self.shape), np.int64)
        self.pairs = np.zeros((1 + len(distances), groups, groups), np.int64)  # then false matches
        self.matches: list[list[list[tuple[Array, Array]]]] = [
            [[] for _ in range(groups)] for _ in distances
        ]

    def add(self, block: Block, levels: Sides) -> None:
        one, other = levels[0][block.rows], levels[1][block.columns]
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

    def rates(self, i: int, point: Row) -> Iterator[Measured]:
        """Each group's and, of more than two, those of the rest."""
        for k, level in enumerate([*self.levels, MIXED]):
            yield from self._rates(i, [k], replace(point, measure="group", group=level))
        named = [k for k, level in enumerate(self.levels) if level != UNKNOWN]
        named = [k for k in named if self.genuine[k].any() or self.involved[k].any()]
        for k in named if len(named) > 2 else ():
            rest = [other for other in named if other != k]
            yield from self._rates(i, rest, replace(point, measure="rest", group=self.levels[k]))

    def _rates(self, i: int, groups: list[int], row: Row) -> Iterator[Measured]:
        people = self.shape[1]
        genuine, involved, missed = (
            each[groups].sum(axis=0) for each in (self.genuine, self.involved, self.missed[i])
        )
        row.people = int(np.count_nonzero(genuine + involved))
        if pairs := int(involved.sum()) // 2:
            matches = (part for k in groups for part in self.matches[i][k])
            keys, repeats = map(np.concatenate, zip((_NONE, _NONE), *matches))
            dyads = np.divmod(keys, people)
            events = np.add(*(np.bincount(side, repeats, people) for side in dyads))
            fmr = replace(row, measure=f"{row.measure}_fmr", count=int(repeats.sum()), of=pairs)
            yield fmr, pair_rate(events, involved, (*dyads, repeats))
        if pairs := int(genuine.sum()):
            fnmr = replace(row, measure=f"{row.measure}_fnmr", count=int(missed.sum()), of=pairs)
            yield fnmr, rate(missed, genuine)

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
