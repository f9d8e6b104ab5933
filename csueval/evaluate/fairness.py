"""Whether one system errs more on some groups than on others, in any tool."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from csueval.core.covariates import MIXED, UNKNOWN
from csueval.core.results import GROUP_MEASURES, Row
from csueval.evaluate.inference import EstimatedRow, Inference
from csueval.stats.contrast import Contrast, holm
from csueval.stats.estimate import Estimate
from csueval.stats.inequality import if_equal, summaries


def compare_groups(rows: Sequence[Row], inference: Inference) -> list[Row]:
    """From the rows of each group. Of a rate of hits, the misses are compared.

    Training may have favoured a group, so a system that has seen any of the cases gets no findings.
    """
    families: dict[tuple[str, str, str, float | None, str], dict[str, Estimate]] = defaultdict(dict)
    for row in rows:
        comparable = row.measure in GROUP_MEASURES and row.group not in (MIXED, UNKNOWN)
        if comparable and not row.seen and isinstance(row, EstimatedRow) and row.estimate:
            errors = row.estimate.complement() if row.measure == "group_rate" else row.estimate
            families[row.algorithm, row.set, row.measure, row.at, row.covariate][row.group] = errors
    found = []
    for (algorithm, name, measure, at, covariate), groups in families.items():
        named = Row(algorithm, set=name, measure=measure, at=at, covariate=covariate)
        if len(groups) > 1 and any(group.value for group in groups.values()):
            found += _ratios(named, groups, inference.alpha) + _summaries(named, groups, inference)
    return found


def _ratios(named: Row, groups: dict[str, Estimate], alpha: float) -> list[Row]:
    """Each has the lower rate over the higher, so a group with no errors makes nothing infinite."""
    pairs = list(combinations(sorted(groups, key=lambda group: groups[group].value), 2))
    contrasts = [Contrast(groups[a], groups[b], same_trainings=True) for a, b in pairs]
    rows = []
    for (a, b), contrast, p_holm, level in zip(
        pairs, contrasts, *holm([c.p for c in contrasts], alpha)
    ):
        if contrast.b:
            row = replace(named, measure=f"{named.measure}_ratio", group=a, against=b)
            row.value, (row.low, row.high) = contrast.a / contrast.b, contrast.ratio_interval(level)
            row.p, row.p_holm, row.confidence = contrast.p, p_holm, 1 - level
            rows.append(replace(row, finding=a if p_holm < alpha else ""))
    return rows


def _summaries(named: Row, groups: dict[str, Estimate], inference: Inference) -> list[Row]:
    rates, rows = np.array([group.value for group in groups.values()]), []
    equal = if_equal(list(groups.values()), inference.alpha)
    for name, value in summaries(rates).items():
        row = replace(named, measure=f"{named.measure}_{name}", value=float(value))
        row.count, row.of = int(np.count_nonzero(rates)), len(rates)
        usual, most = equal[name]
        rows += [row, replace(named, measure=f"{row.measure}_if_equal", value=usual, high=most)]
    return rows
