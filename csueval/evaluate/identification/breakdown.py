"""Recognition rates by properties of the probes, one at a time and together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.covariates import UNKNOWN, Levels
from csueval.core.results import Row
from csueval.evaluate.inference import Inference
from csueval.stats.estimate import Estimate
from csueval.stats.regression import regression


def breakdown(
    own: Row,
    hits: Array,
    people: Array,
    estimate: Callable[[Array], Estimate],
    covariates: Levels,
    inference: Inference,
) -> list[Row]:
    """Each group's rate and, of more than two, that of the rest. `estimate` takes a mask."""
    rows = []
    for covariate, (order, levels) in covariates.items():
        groups = [level for level in order if level != UNKNOWN]
        chosen = {("group_rate", level): levels == level for level in order}
        if len(groups) > 2:
            known = levels != UNKNOWN
            chosen |= {("rest_rate", level): known & (levels != level) for level in groups}
        for (measure, level), among in chosen.items():
            row = replace(own, measure=measure, covariate=covariate, group=level)
            row.count, row.of = int(hits[among].sum()), int(among.sum())
            row.people = len(np.unique(people[among]))
            rows.append(inference.with_interval(row, estimate(among)))
    return rows


def odds_ratios(
    own: Row, hits: Array, people: Array, covariates: Levels, inference: Inference
) -> list[Row]:
    """`hits` is the share of the trainings that found each probe."""
    rows, of_probes = [], {covariate: levels for covariate, (_, levels) in covariates.items()}
    known = np.all([levels != UNKNOWN for levels in of_probes.values()], axis=0)
    for term, figures in regression(hits, people, of_probes, known, inference.alpha).items():
        row = replace(own, measure="odds_ratio", confidence=inference.confidence_level)
        row.covariate, row.group, row.against = term
        if figures:
            row.value, (row.low, row.high), row.p = figures
        rows.append(row)
    return rows
