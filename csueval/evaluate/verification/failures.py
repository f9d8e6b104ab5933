"""Failures to enrol and to acquire, and the error rates of the comparisons that gave a score.

The names are those of ISO/IEC 19795-1. A failure is an infinite distance, which no threshold
accepts.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from csueval.core.results import Row
from csueval.evaluate.verification.cases import Cases
from csueval.stats.estimate import Estimate
from csueval.stats.rates import conditional, rate_of_cases


def failure_rates(cases: Cases) -> Iterator[tuple[Row, Estimate]]:
    """The FTE is of the gallery's images, and the FTA of the genuine comparisons with the
    others."""
    attempts = np.ones(len(cases.genuine), bool)
    if (lost := cases.not_enrolled) is not None:
        row = cases.row("fte", count=int(lost.sum()), of=len(lost))
        yield row, rate_of_cases(lost, cases.counted.labels.who[1], cases.people)
        attempts = ~lost[cases.mates.columns]
    if attempts.any():
        failed = cases.genuine[attempts] == np.inf
        row = cases.row("fta", count=int(failed.sum()), of=len(failed))
        yield row, rate_of_cases(failed, cases.owners[attempts], cases.people)


def completed(
    cases: Cases, thresholds: Mapping[tuple[str, float | None], float]
) -> Iterator[tuple[Row, Estimate]]:
    """At each threshold, which is known by the ending of its measures and by its target."""
    scored, impostors = cases.genuine < np.inf, cases.impostors.up_to(cases.worst_score)
    if not (scored.any() and impostors):
        return
    *accepted, made = cases.false_acceptances([*thresholds.values(), cases.worst_score])
    for ((ending, at), distance), far in zip(thresholds.items(), accepted):
        row = partial(replace, cases.own, at=at, threshold=cases.on_users_scale(distance))
        matches, missed = cases.impostors.up_to(distance), cases.genuine[scored] > distance
        yield (
            row(measure=f"completed_fmr{ending}", count=matches, of=impostors),
            conditional(far, made),
        )
        yield (
            row(measure=f"completed_fnmr{ending}", count=int(missed.sum()), of=len(missed)),
            rate_of_cases(missed, cases.owners[scored], cases.people),
        )
