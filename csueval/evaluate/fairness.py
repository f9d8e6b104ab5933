"""Whether one system errs more on some groups than on others, in any tool."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csueval.core.covariates import MIXED, UNKNOWN
from csueval.core.results import GROUP_MEASURES, Row
from csueval.evaluate.inference import Estimated, Inference
from csueval.stats.estimate import Estimate
from csueval.stats.inequality import if_equal, summaries


def compare_groups(rows: Sequence[Row], inference: Inference) -> list[Row]:
    """From the rows of each group. Of a rate of hits, the misses are compared."""
    families: dict[tuple[object, ...], dict[str, Estimate]] = defaultdict(dict)
    for row in rows:
        if row.measure in GROUP_MEASURES and isinstance(row, Estimated) and row.estimate:
            errors = row.estimate.complement() if row.measure == "group_rate" else row.estimate
            family = families[row.algorithm, row.set, row.measure, row.at, row.covariate]
            family |= {} if row.group in (MIXED, UNKNOWN) else {row.group: errors}
    found = []
    for key, groups in families.items():
        named = Row(**dict(zip(("algorithm", "set", "measure", "at", "covariate"), key)))  # type: ignore[arg-type]
        if len(groups) > 1 and any(group.value > 1e-12 for group in groups.values()):
            found += _ratios(named, groups, inference) + _summaries(named, groups, inference)
    return found


def _ratios(named: Row, groups: dict[str, Estimate], inference: Inference) -> list[Row]:
    """Each has the lower rate over the higher, so a group with no errors makes nothing infinite."""
    rising = dict(sorted(groups.items(), key=lambda group: group[1].value))
    every_pair = Inference(inference.confidence_level).compare(Row(measure="fnmr"), rising)
    return [
        replace(
            row,
            algorithm=named.algorithm,
            set=named.set,
            measure=f"{named.measure}_ratio",
            at=named.at,
            covariate=named.covariate,
            group=row.algorithm,
        )
        for row in every_pair
        if row.measure == "fnmr_ratio" and row.value is not None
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
