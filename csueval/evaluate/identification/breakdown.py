"""Recognition rates by properties of the probes, one at a time and together."""

from dataclasses import replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.covariates import UNKNOWN, Levels
from csueval.core.results import Row
from csueval.evaluate.inference import Inference
from csueval.stats.rates import rate_of_cases
from csueval.stats.regression import regression


def breakdown(
    own: Row, hits: Array, people: Array, covariates: Levels, inference: Inference
) -> list[Row]:
    rows = []
    for covariate, (order, levels) in covariates.items():
        for level in order:
            found, whose = hits[levels == level], people[levels == level]
            row = replace(own, measure="group_rate", covariate=covariate, group=level)
            row.count, row.of, row.people = int(found.sum()), len(found), len(np.unique(whose))
            rows.append(inference.with_interval(row, rate_of_cases(found, whose, people.max() + 1)))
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
