"""From estimates to rows: intervals, and comparisons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations
from operator import attrgetter

from csueval.core.claims import Claim
from csueval.core.errors import Option, UsageError
from csueval.core.metric_table import METRICS
from csueval.core.options import Options
from csueval.core.results import Row, settings
from csueval.core.trainings import by_system
from csueval.evaluate.unseen import UnseenProbes
from csueval.stats.contrast import Contrast
from csueval.stats.estimate import Estimate


@dataclass(slots=True)
class EstimatedRow(Row):
    """A row that keeps its estimate, until the results are `finished`."""

    estimate: Estimate | None = None


@dataclass(slots=True, kw_only=True)
class ComparedRow(Row):
    """A comparison that waits to be `judged`, together with all the others of its output.

    Of groups, it says whether it is a `main` one. Of systems, the measure does.
    """

    contrast: Contrast
    people_known: bool = True
    main: bool = True


@dataclass(slots=True, kw_only=True)
class TopicRow(Row):
    """The estimates of all the runs on one set and measure, which its `group` names. They are kept
    for a mean over the sets or a choice of the best, until the results are `judged`."""

    estimates: Mapping[str, Estimate]
    unseen: Mapping[UnseenProbes, Mapping[str, Estimate]]
    people_known: bool

    @property
    def topic(self) -> Row:
        return Row(set=self.set, measure=self.group, at=self.at)


row_values = attrgetter(*(field.name for field in fields(Row)))


@dataclass(frozen=True)
class Inference:
    """Without a `baseline`, every pair of systems is compared. `gap` is one to plan a study for.

    The names that it is given are those of trainings, and it compares their systems.
    """

    confidence_level: float = 0.95
    baseline: str | None = None
    gap: float | None = None
    claims: Sequence[Claim] = ()
    mean: bool = False
    select: bool = False

    def __post_init__(self) -> None:
        if not 0.5 <= self.confidence_level < 1:
            raise UsageError(
                f"{Option('confidence_level')} is a fraction from 0.5 to below 1, such as 0.95."
            )
        if self.gap is not None and not 0 < self.gap < 1:
            raise UsageError(f"{Option('gap')} is a fraction, such as 0.01 for one point.")

    @classmethod
    def of(cls, options: Options) -> "Inference":
        asked = options.gap, options.claims, options.mean, options.select
        return cls(options.confidence_level, options.baseline, *asked)

    @property
    def alpha(self) -> float:
        return round(1 - self.confidence_level, 15)

    def begin(self, algorithms: Sequence[str]) -> list[Row]:
        """The rows that record these choices, which must suit the algorithms."""
        if not algorithms or "" in algorithms:
            raise UsageError("give the scores of at least one algorithm, each with a label.")
        rows = settings(confidence_level=self.confidence_level)
        algorithms = list(by_system(algorithms))
        rows += settings(gap=self.gap) if self.gap else []
        if self.select and len(set(algorithms) - {self.baseline}) < 2:
            raise UsageError(
                f"{Option('select', True)} needs two algorithms or more, beside any baseline. "
                "Leave it out."
            )
        for name in (claim.reference for claim in self.claims if claim.reference):
            if name not in algorithms or not algorithms[1:]:
                raise UsageError(
                    f"a requirement names '{name}', which must be one of several labels: "
                    f"{', '.join(algorithms)}."
                )
            if self.baseline not in (None, name):
                raise UsageError(
                    f"a requirement names '{name}', with which the others are not compared. Leave "
                    f"out {Option('baseline')}."
                )
        if self.baseline is None:
            return rows
        if self.baseline not in algorithms:
            raise UsageError(
                f"the baseline '{self.baseline}' is not among the labels: {', '.join(algorithms)}."
            )
        return [*rows, Row(self.baseline, measure="baseline", value=1)]

    def pairs(self, algorithms: Sequence[str]) -> list[tuple[str, str]]:
        algorithms = list(by_system(algorithms))
        if self.baseline is None:
            return list(combinations(algorithms, 2))
        return [(name, self.baseline) for name in algorithms if name != self.baseline]

    def with_interval(self, row: Row, estimate: Estimate) -> Row:
        estimate = _on_its_scale(row, estimate)
        low, high = estimate.interval(self.alpha)
        value = estimate.value if row.value is None else row.value
        found = EstimatedRow(*row_values(row))
        found.value, found.low, found.high, found.estimate = value, low, high, estimate
        found.confidence = self.confidence_level
        if self.claims and row.people is None:  # One that is undecided says how many it would take.
            found.people = estimate.people
        return found

    def compare(
        self,
        topic: Row,
        estimates: Mapping[str, Estimate],
        people_known: bool = True,
        unseen: Mapping[UnseenProbes, Mapping[str, Estimate]] | None = None,
    ) -> list[Row]:
        """The comparisons on one set and measure, which `topic` names. They are yet to be judged.

        Pairs that have seen some probes are compared by their estimates on the `unseen` ones. If
        too few are left to give those, the row has no value.
        """
        rows = {(a, b): replace(topic, algorithm=a, against=b) for a, b in self.pairs([*estimates])}
        sources = dict.fromkeys(rows, of_systems(topic, estimates))
        for subset, theirs in (unseen or {}).items():
            theirs = of_systems(topic, theirs)
            for pair in subset.pairs:
                rows[pair].count, rows[pair].of = int(subset.kept.sum()), len(subset.kept)
                sources[pair] = theirs
        for (a, b), found in sources.items():
            if a in found and b in found:
                rows[a, b] = ComparedRow(
                    *row_values(rows[a, b]),
                    contrast=Contrast(found[a], found[b]),
                    people_known=people_known,
                )
        if not (self.mean or self.select):
            return list(rows.values())
        kept = TopicRow(estimates=estimates, unseen=unseen or {}, people_known=people_known)
        kept = replace(kept, set=topic.set, measure="topic", group=topic.measure, at=topic.at)
        return [*rows.values(), kept]


def _on_its_scale(row: Row, estimate: Estimate) -> Estimate:
    return estimate if row.measure not in METRICS or row.metric.bounded else estimate.as_cost()


def of_systems(topic: Row, estimates: Mapping[str, Estimate]) -> dict[str, Estimate]:
    return {
        label: _on_its_scale(topic, Estimate.mean_of([estimates[name] for name in names]))
        for label, names in by_system(estimates).items()
    }
