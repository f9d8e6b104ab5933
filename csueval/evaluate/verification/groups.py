"""Each group's errors in verification, at thresholds that everybody shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.covariates import MIXED, UNKNOWN, Covariates
from csueval.core.names import Names
from csueval.core.options import Options
from csueval.core.results import POOLED, Row
from csueval.core.samples import ImageList
from csueval.evaluate.verification.cases import Cases
from csueval.evaluate.verification.census import Census, Labels, Sides
from csueval.evaluate.verification.comparisons import Pairs
from csueval.evaluate.verification.impostors import DyadCounter
from csueval.evaluate.verification.measures import Measured
from csueval.metrics.det import DetCurve
from csueval.metrics.sorted_scores import SortedScores
from csueval.stats.rates import pair_rate, rate

_USUAL_FMRS = (0.001, 0.01, 0.1)  # The first that is at least one pair.
_MORE_MATCHES = 10  # Groups share the false matches, so they count so many times more by dyad.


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
        self._apart = of_pairs or len(sets) == 1 or len(set(asked)) == len(asked)
        lists, places, start = [], [], 0
        for probes, gallery in sets:
            images = probes
            if probes is not gallery:
                who = dict(
                    zip([*probes.names, *gallery.names], [*probes.subjects, *gallery.subjects])
                )
                images = ImageList(Names(who), list(who.values()), probes.source)
            lists.append(images)
            places.append(
                [start + np.array(images.index.match(s.names)) for s in (probes, gallery)]
            )
            start += len(images)

        def by_side(numbers: Array) -> list[Sides]:
            return [(numbers[probes], numbers[gallery]) for probes, gallery in places]

        people = codes(label for images in lists for label in images.subjects)
        self.people, self.who, self.columns = int(people.max()) + 1, by_side(people), {}
        for column, (order, numbers) in covariates.numbered_levels(*lists).items():
            self.columns[column] = _Column(order, by_side(numbers))

    @property
    def pooled(self) -> bool:
        return self._apart and any(column.needs_pooling for column in self.columns.values())

    def measured(self, sets: Sequence[Cases], options: Options) -> tuple[list[Measured], list[Row]]:
        """The groups' rates, and the FMRs between groups."""
        points, tallies = group_points(sets, options), dict[tuple[str, str], _Tally]()
        seen, distances = {cases.own.set: cases.own.seen for cases in sets}, [d for _, d in points]
        by_dyad = [
            sets[0].counted.by_dyad(sum(c.impostors.up_to(d) for c in sets) // _MORE_MATCHES)
            for d in distances
        ]
        for place, cases in enumerate(sets):
            own = []
            for name, column in self.columns.items():
                pooled = self._apart and column.needs_pooling
                keys = [(cases.own.set, name)] if column.groups[place] > 1 or not pooled else []
                labels = Labels(
                    self.who[place], self.people, column.numbers[place], len(column.levels)
                )
                for key in keys + [(POOLED, name)] * pooled:
                    if key not in tallies:
                        tallies[key] = _Tally(column.levels, self.people, distances, by_dyad)
                    tallies[key].add_cases(cases, labels)
                    own.append((tallies[key], labels))
            for pairs in cases.counted.pairs(max(distances)):
                for tally, labels in own:
                    tally.add_false_matches(pairs, labels, cases.impostors.dtype)
        estimates, rows = list[Measured](), list[Row]()
        for i, (target, distance) in enumerate(points):
            for (name, column_name), tally in tallies.items():
                point = replace(sets[0].own, set=name, at=target, covariate=column_name)
                point.threshold = sets[0].on_users_scale(distance)
                point.seen = seen.get(name, sum(filter(None, seen.values())) or point.seen)
                estimates += tally.rates(i, point)
                rows += tally.between(i, point)
        return estimates, rows


def group_points(sets: Sequence[Cases], options: Options) -> list[tuple[float | None, float]]:
    """The target and the distance of each: fixed beforehand, or else from all the sets' scores."""
    first = sets[0]
    if first.fixed:
        return [(fixed.target, fixed.distance) for fixed in first.fixed]
    curve = first.curve
    if sets[1:]:
        impostors = SortedScores.joined([cases.impostors for cases in sets])
        curve = DetCurve(np.concatenate([cases.genuine for cases in sets]), impostors)
    targets = options.fmr_targets
    if not targets and options.threshold is None:
        targets = [fmr for fmr in _USUAL_FMRS if curve.allowed(fmr)][:1]
    points: list[tuple[float | None, float]] = [(fmr, curve.threshold_for(fmr)) for fmr in targets]
    if (threshold := options.threshold_of(first.own.algorithm)) is not None:
        points.append((None, first.on_users_scale(threshold)))
    return points or [(None, curve.equal_threshold())]


class _Tally:
    """Counts by group and subject, at each of the `distances`."""

    def __init__(
        self, levels: list[str], people: int, distances: list[float], by_dyad: list[bool]
    ) -> None:
        self.levels, self.distances, self.people = levels, distances, people
        self.genuine = np.zeros((len(levels) + 1, people), np.int64)
        self.missed = np.zeros((len(distances), *self.genuine.shape), np.int64)
        self.pairs, *self.matches = (Census(len(levels), people) for _ in range(1 + len(distances)))
        self.dyads = [
            [DyadCounter(people) for _ in self.genuine] if wanted else [] for wanted in by_dyad
        ]

    def add_cases(self, cases: Cases, labels: Labels) -> None:
        cases.counted.enumerate_pairs(self.pairs, labels)
        rows, columns, distances = cases.mates
        cells = labels.groups_of(rows, columns) * self.people + labels.who[0][rows]
        np.add.at(self.genuine.ravel(), cells, 1)
        for missed, distance in zip(self.missed, self.distances):
            np.add.at(missed.ravel(), cells[distances > distance], 1)

    def add_false_matches(self, pairs: Pairs, labels: Labels, dtype: np.dtype[Any]) -> None:
        for census, dyads, distance in zip(self.matches, self.dyads, self.distances):
            rows, columns, _ = pairs.take(pairs.distances <= dtype.type(distance))
            census.add(labels, rows, columns)
            whose, (first, second) = (
                labels.groups_of(rows, columns),
                labels.subjects_of(rows, columns),
            )
            for k in np.unique(whose) if dyads else ():
                dyads[k].add(first[whose == k], second[whose == k])

    def rates(self, i: int, point: Row) -> Iterator[Measured]:
        """Each group's and, of more than two, those of the rest."""
        for k, level in enumerate([*self.levels, MIXED]):
            yield from self._rates(i, [k], replace(point, measure="group", group=level))
        named = [k for k, level in enumerate(self.levels) if level != UNKNOWN]
        named = [k for k in named if self.genuine[k].any() or self.pairs.involved[k].any()]
        for k in named if len(named) > 2 else ():
            rest = [other for other in named if other != k]
            yield from self._rates(i, rest, replace(point, measure="rest", group=self.levels[k]))

    def _rates(self, i: int, groups: list[int], row: Row) -> Iterator[Measured]:
        genuine, involved, missed, events = (
            each[groups].sum(axis=0)
            for each in (
                self.genuine,
                self.pairs.involved,
                self.missed[i],
                self.matches[i].involved,
            )
        )
        row.people = int(np.count_nonzero(genuine + involved))
        if pairs := int(involved.sum()) // 2:
            counted = [self.dyads[i][k].counts() for k in groups if self.dyads[i]]
            dyads = tuple(map(np.concatenate, zip(*counted))) or None
            fmr = replace(row, measure=f"{row.measure}_fmr", count=int(events.sum()) // 2, of=pairs)
            yield fmr, pair_rate(events, involved, dyads)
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
        for a, b in np.argwhere(self.pairs.between):
            count, of = int(self.matches[i].between[a, b]), int(self.pairs.between[a, b])
            row = replace(named, group=self.levels[a], against=self.levels[b])
            rows.append(replace(row, value=count / of, count=count, of=of))
        return rows
