"""From estimates to rows: intervals, and comparisons with their findings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations
from operator import attrgetter

from csueval.core.errors import Option, UsageError
from csueval.core.metric_table import METRICS
from csueval.core.results import Row, settings
from csueval.core.trainings import by_system
from csueval.evaluate.unseen import UnseenProbes
from csueval.stats.contrast import Contrast, holm
from csueval.stats.estimate import Estimate


@dataclass(slots=True)
class EstimatedRow(Row):
    """A row that keeps its estimate, until the results are `finished`."""

    estimate: Estimate | None = None


row_values = attrgetter(*(field.name for field in fields(Row)))


@dataclass(frozen=True)
class Inference:
    """Without a `baseline`, every pair of systems is compared. `gap` is one to plan a study for.

    The names that it is given are those of trainings, and it compares their systems.
    """

    confidence_level: float = 0.95
    baseline: str | None = None
    gap: float | None = None

    def __post_init__(self) -> None:
        if not 0.5 <= self.confidence_level < 1:
            raise UsageError(
                f"{Option('confidence_level')} is a fraction from 0.5 to below 1, such as 0.95."
            )
        if self.gap is not None and not 0 < self.gap < 1:
            raise UsageError(f"{Option('gap')} is a fraction, such as 0.01 for one point.")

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
        return found

    def compare(
        self,
        family: Row,
        estimates: Mapping[str, Estimate],
        people_known: bool = True,
        unseen: Mapping[UnseenProbes, Mapping[str, Estimate]] | None = None,
    ) -> list[Row]:
        """The comparisons on one set and measure, which `family` names, with Holm's correction.

        Unless the people are known, nothing can be said of other people. There is then no
        interval, p-value or finding, but a margin for how much that ignorance may hide.

        Pairs that have seen some probes are compared by their estimates on the `unseen` ones. If
        too few are left to give those, the row has no value.
        """
        blank = {
            (a, b): replace(family, algorithm=a, against=b) for a, b in self.pairs(list(estimates))
        }
        sources = dict.fromkeys(blank, _of_systems(family, estimates))
        for subset, theirs in (unseen or {}).items():
            theirs = _of_systems(family, theirs)
            for pair in subset.pairs:
                blank[pair].count, blank[pair].of = int(subset.kept.sum()), len(subset.kept)
                sources[pair] = theirs
        pairs = [pair for pair in blank if sources[pair].keys() >= set(pair)]
        contrasts = [Contrast(sources[a, b][a], sources[a, b][b]) for a, b in pairs]
        corrected, levels = holm([contrast.p for contrast in contrasts], self.alpha)
        of_errors = family.metric.lower_is_better
        found = {pair: [r] for pair, r in blank.items()}
        for (a, b), contrast, p_holm, level in zip(pairs, contrasts, corrected, levels):
            named = blank[a, b]
            if people_known:
                a_leads = family.metric.advantage(contrast.difference) > 0
                finding = (a if a_leads else b) if p_holm < self.alpha else ""
                named = replace(
                    named, p=contrast.p, p_holm=p_holm, finding=finding, confidence=1 - level
                )
            difference = replace(named, value=contrast.difference)
            ratio = replace(named, measure=f"{family.measure}_ratio", value=_ratio(contrast))
            rows = found[a, b] = [difference, ratio] if of_errors else [difference]
            if people_known:
                difference.low, difference.high = contrast.interval(level)
                if of_errors:
                    ratio.low, ratio.high = contrast.ratio_interval(level)
                rows += self._plans(named, contrast, level)
            else:
                margin = contrast.margin(level)
                rows.append(replace(named, measure=f"{family.measure}_margin", value=margin))
        return [row for rows in found.values() for row in rows]

    def _plans(self, pair: Row, contrast: Contrast, level: float) -> list[Row]:
        """How many people it would take: for the chosen gap, and for a gap that was no finding."""
        gaps = {"people_for_gap": self.gap, "people": None if pair.finding else contrast.difference}
        plan = Row(pair.algorithm, pair.against, pair.set, at=pair.at, people=contrast.people)
        return [
            replace(
                plan,
                measure=f"{pair.measure}_{kind}",
                value=contrast.people_needed(abs(gap), level),
            )
            for kind, gap in gaps.items()
            if gap and abs(gap) > 1e-9 and contrast.df >= 1
        ]


def _on_its_scale(row: Row, estimate: Estimate) -> Estimate:
    return estimate if row.measure not in METRICS or row.metric.bounded else estimate.as_cost()


def _of_systems(family: Row, estimates: Mapping[str, Estimate]) -> dict[str, Estimate]:
    return {
        label: _on_its_scale(family, Estimate.mean_of([estimates[name] for name in names]))
        for label, names in by_system(estimates).items()
    }


def _ratio(contrast: Contrast) -> float | None:
    if contrast.b:
        return contrast.a / contrast.b
    return math.inf if contrast.a else None
