"""Whether one system errs more on some groups than on others, in any tool."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from csueval.core.covariates import FEWEST_TO_TEST, MIXED, REST, UNKNOWN
from csueval.core.results import GROUP_MEASURES, Row
from csueval.evaluate.inference import ComparedRow, EstimatedRow, Inference, row_values
from csueval.stats.contrast import Contrast
from csueval.stats.estimate import Estimate
from csueval.stats.inequality import if_equal, summaries

_Family = tuple[str, str, str, float | None, str]


def compare_groups(rows: Sequence[Row], inference: Inference) -> list[Row]:
    """From the rows of each group. Of a rate of hits, the misses are compared.

    Training may have favoured a group, so a system that has seen any of the cases gets no findings.
    """
    families: dict[_Family, dict[str, Estimate]] = defaultdict(dict)
    for row in rows:
        comparable = row.covariate and row.group not in (MIXED, UNKNOWN) and not row.seen
        if comparable and isinstance(row, EstimatedRow) and row.estimate:
            errors = row.estimate.complement() if row.measure.endswith("_rate") else row.estimate
            families[row.algorithm, row.set, row.measure, row.at, row.covariate][row.group] = errors
    found = []
    for (algorithm, name, measure, at, covariate), groups in families.items():
        named = Row(algorithm, set=name, measure=measure, at=at, covariate=covariate)
        if measure in GROUP_MEASURES and any(group.value for group in groups.values()):
            rests = families.get((algorithm, name, _of_the_rest(measure), at, covariate), {})
            tested = {k: group for k, group in groups.items() if group.people >= FEWEST_TO_TEST}
            found += _ratios(named, tested, rests)
            # A tiny group would drown what the larger ones show, where those show anything.
            summed = tested if len(tested) > 1 else groups
            if len(summed) > 1 and any(group.value for group in summed.values()):
                found += _summaries(named, summed, inference)
    return found


def _of_the_rest(measure: str) -> str:
    return measure.replace("group", "rest")


def _ratios(named: Row, groups: dict[str, Estimate], rests: dict[str, Estimate]) -> list[Row]:
    """Each group against the rest, and then each pair of groups, with the lower rate over the
    higher. Of just two groups that can be tested, the pair says it all."""

    def compared(measure: str, group: str, against: str, other: Estimate, main: bool) -> Row:
        row = replace(named, measure=f"{measure}_ratio", group=group, against=against)
        contrast = Contrast(groups[group], other, same_trainings=True)
        return ComparedRow(*row_values(row), contrast=contrast, main=main)

    rows = [
        compared(_of_the_rest(named.measure), name, REST, rest, True)
        for name, rest in rests.items()
        if name in groups and len(groups) != 2 and rest.people >= FEWEST_TO_TEST
    ]
    pairs = combinations(sorted(groups, key=lambda name: groups[name].value), 2)
    return rows + [
        compared(named.measure, a, b, groups[b], not rows) for a, b in pairs if groups[b].value
    ]


def _summaries(named: Row, groups: dict[str, Estimate], inference: Inference) -> list[Row]:
    rates, rows = np.array([group.value for group in groups.values()]), []
    equal = if_equal(list(groups.values()), inference.alpha)
    for name, value in summaries(rates).items():
        row = replace(named, measure=f"{named.measure}_{name}", value=float(value))
        row.count, row.of = int(np.count_nonzero(rates)), len(rates)
        usual, most = equal[name]
        rows += [row, replace(named, measure=f"{row.measure}_if_equal", value=usual, high=most)]
    return rows
