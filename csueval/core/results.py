"""Results as data. Every table, figure and page is drawn from these rows and notes alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, TypeVar

import numpy as np

from csueval.core.claims import MET, Claim
from csueval.core.metric_table import METRICS, Metric

PERMUTED = "permutation"  # the set that stands for the permutation test
CROSS_VALIDATED = "cross-validation"
UNNAMED = "probes"  # an only probe set, where no list names it
LISTED = "scores"  # the set of scores that came as a list, with no protocol
MEAN = "mean"  # the set that stands for the mean over the others
POOLED = "all sets"  # where groups that have a set each are compared
GROUP_MEASURES = ("group_rate", "group_fmr", "group_fnmr")
# Those with a row for each rank or threshold.
CURVES = ("match_curve", "permutation_curve", "det_curve")
# How those start that only a report has, for its plots and pictures.
FOR_PLOTS = (
    "plotted_",
    "fmr_band",
    "fnmr_band",
    "fpir_band",
    "fnir_band",
    "trial_hits",
    "hardest_",
)


@dataclass(slots=True)
class Row:
    """One figure; docs/formats.md lists the measures. With `against`, it is a comparison."""

    algorithm: str = ""
    against: str = ""
    set: str = ""
    measure: str = ""
    at: float | None = None
    group: str = ""
    value: float | None = None
    low: float | None = None
    high: float | None = None
    count: int | None = None
    of: int | None = None
    p: float | None = None
    p_holm: float | None = None
    finding: str = ""  # the label of the better algorithm
    confidence: float | None = None  # the level of the interval
    threshold: float | None = None
    covariate: str = ""
    people: int | None = None
    seen: int | None = None  # how many of the probes the algorithm has seen in training

    @property
    def number(self) -> float:
        """The value, of a measure that always has one."""
        assert self.value is not None
        return self.value

    @property
    def metric(self) -> Metric:
        """Of a measure that is compared."""
        return METRICS[self.measure]

    @property
    def leader(self) -> str:
        """Of two algorithms that are compared, that with the better value."""
        return self.algorithm if self.metric.advantage(self.number) > 0 else self.against

    def other_than(self, algorithm: str) -> str:
        """Of two algorithms that are compared."""
        return self.against if algorithm == self.algorithm else self.algorithm

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)


AnyRow = TypeVar("AnyRow", bound=Row)


def share(count: int, of: int, **fields: Any) -> Row:
    return Row(value=count / of, count=count, of=of, **fields)


def as_tar(fnmr: Row) -> Row:
    """The same figure, as the share of the genuine pairs that are accepted."""
    assert fnmr.interval
    low, high = fnmr.interval
    row = replace(fnmr, measure="tar", value=1 - fnmr.number, low=1 - high, high=1 - low)
    if fnmr.of and fnmr.count is not None:
        row.count = fnmr.of - fnmr.count
        row.value = row.count / fnmr.of
    return row


def settings(**values: float) -> list[Row]:
    """Rows for figures that belong to the whole analysis."""
    return [
        Row(measure=measure, value=np.asarray(value).item()) for measure, value in values.items()
    ]


@dataclass(frozen=True)
class Note:
    """What is not a number: how the subjects were identified, where an algorithm's scores came
    from, or an input as ``sha256sum`` lists it. Each may name local files."""

    kind: Literal["identity", "provenance", "input"]
    text: str
    algorithm: str = ""


@dataclass(frozen=True, repr=False)
class Results:
    rows: Sequence[Row]
    notes: Sequence[Note] = ()

    def __add__(self, other: "Results") -> Self:
        """Two analyses of the same algorithms. The settings that both have are given once."""
        common = [row for row in self.rows if not row.set]
        added = [row for row in other.rows if row.set or row not in common]
        return type(self)([*self.rows, *added], list(dict.fromkeys([*self.notes, *other.notes])))

    @cached_property
    def _index(self) -> dict[tuple[str, object], list[Row]]:
        """By measure and algorithm, where None stands for any."""
        found: dict[tuple[str, object], list[Row]] = defaultdict(list)
        for row in self.rows:
            found[row.measure, None].append(row)
            found[row.measure, row.algorithm].append(row)
        return dict(found)

    def select(self, *measures: str, **wanted: object) -> list[Row]:
        """The rows of these measures that have the `wanted` values, comparisons aside."""
        return [row for row in self._matching(measures, wanted) if not row.against]

    def comparisons(self, *measures: str, **wanted: object) -> list[Row]:
        return [row for row in self._matching(measures, wanted) if row.against]

    def _matching(self, measures: Iterable[str], wanted: dict[str, object]) -> list[Row]:
        algorithm = wanted.pop("algorithm", None)
        rows = [row for measure in measures for row in self._index.get((measure, algorithm), ())]
        for key, value in wanted.items():
            rows = [row for row in rows if getattr(row, key) == value]
        return rows

    def figure(self, measure: str, **wanted: object) -> Any:
        """The value of the first such row, or None."""
        return next((row.value for row in self.select(measure, **wanted)), None)

    @property
    def averaged(self) -> bool:
        """Whether the set `MEAN` is the mean of the others. Else a user's list may have that
        name."""
        return bool(self.select("sets_averaged"))

    @cached_property
    def without_mean(self) -> "Results":
        if not self.averaged:
            return self
        kept = (row for row in self.rows if row.set != MEAN and row.measure != "sets_averaged")
        return Results(list(kept), self.notes)

    def values_for(self, claim: Claim) -> list[Row]:
        """Each system's, on each set that has the measure."""
        failed = bool(self.select("fta", "fte")) and any(r.value for r in self.select("failures"))
        return [row for row in self.select(*claim.measures(failed)) if claim.at in (None, row.at)]

    @property
    def unmet(self) -> list[Row]:
        """The requirements that are not met, or are undecided."""
        return [row for row in self.select("requirement") if row.finding != MET]

    def note(self, kind: str) -> str | None:
        return next((note.text for note in self.notes if note.kind == kind), None)


class PublishedValue(NamedTuple):
    """It was given to so many `decimals`, as a fraction, on that `line`."""

    algorithm: str
    heading: str
    value: float
    decimals: int
    in_percent: bool
    line: int


class Published(NamedTuple):
    """Results from other papers, which have no intervals."""

    source: str
    algorithms: Sequence[str]
    values: Sequence[PublishedValue]


def distinct(rows: Iterable[Row], field: str) -> list[Any]:
    """The values of a field, in order of first appearance."""
    return list(dict.fromkeys(getattr(row, field) for row in rows))


def families(rows: Iterable[AnyRow], *fields: str) -> list[list[AnyRow]]:
    """The rows that agree in these fields, in order of first appearance."""
    found = defaultdict(list)
    for row in rows:
        found[tuple(getattr(row, field) for field in fields)].append(row)
    return list(found.values())
