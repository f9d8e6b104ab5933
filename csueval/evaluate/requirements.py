"""Whether each requirement is met, not met or undecided.

All must hold together, so they need no correction for their number.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from csueval.core.claims import MET, UNDECIDED, Claim
from csueval.core.errors import Option, UsageError, some
from csueval.core.metric_table import METRICS
from csueval.core.results import MEAN, Results, Row, as_tar
from csueval.evaluate.inference import ComparedRow, Inference

# To settle a claim 4 times in 5 takes twice the subjects that settle it half of the time.
_FOR_POWER = 2


def requirement_rows(draft: Results, inference: Inference) -> Iterator[Row]:
    """The `group` of each is the claim, its `finding` the verdict, and its `people` are how many
    subjects would settle it."""
    people_known = draft.figure("people_known") != 0
    with_runs = {row.algorithm for row in draft.select("trainings")}
    for claim in inference.claims:
        for value in _values(claim, draft):
            if value.algorithm == claim.reference:
                continue
            row = as_tar(value) if claim.as_tar else value
            if claim.reference:
                row = _ratio(claim, value, draft, inference.alpha)
            row = replace(row, seen=row.seen or _in_development(value, draft))
            verdict = claim.verdict(*row.interval) if row.interval and people_known else UNDECIDED
            verdict = UNDECIDED if row.seen and verdict == MET else verdict  # That flatters it.
            of_runs = with_runs & {row.algorithm, claim.reference}  # Their spread would remain.
            settles = verdict == UNDECIDED and people_known and not (row.seen or of_runs)
            needed = _subjects_needed(claim, row) if settles else None
            yield replace(
                row, measure="requirement", group=claim.text, finding=verdict, people=needed
            )


def _in_development(value: Row, draft: Results) -> int | None:
    """How many of the tested subjects also chose the threshold or the map that it rests on."""
    mapped = value.measure == "cllr" and draft.select("calibration_slope", group="development")
    if not (mapped or value.measure.endswith(("_at_dev", "hter"))):
        return None
    shared = draft.select("people_in_development", algorithm=value.algorithm)
    return sum(int(row.number) for row in shared if value.set in (row.set, MEAN)) or None


def _values(claim: Claim, draft: Results) -> list[Row]:
    """They must be of one measure."""
    if not (rows := draft.values_for(claim)):
        cure = "Require one that these results have."
        if claim.at_fixed_threshold:
            cure = f"Give {Option('threshold')} or {Option('dev')}, or a target as in fnmr@1e-3."
        elif claim.measure in ("fta", "fte"):
            cure = f"Give {Option('failures', 'miss')} and, for the FTE, a separate gallery."
        raise UsageError(f"the measure of '{claim.text}' is not measured here. {cure}")
    if claim.reference and rows[0].measure not in METRICS:
        raise UsageError(
            f"the measure of '{claim.text}' is not compared between algorithms. Give it a limit of "
            "its own, or compare far, which counts failures."
        )
    if len(spellings := dict.fromkeys(_spelled(claim, row) for row in rows)) > 1:
        raise UsageError(f"'{claim.text}' could mean {some(spellings)}. Name one of those.")
    return rows


def _spelled(claim: Claim, row: Row) -> str:
    _, at, threshold = row.measure.partition("_at_")
    return claim.name + at + threshold + (f"@{row.at:g}" if row.at else "")


def _ratio(claim: Claim, value: Row, draft: Results, alpha: float) -> Row:
    """Of a system's value to the reference's. It has none if they could not be compared."""
    row = Row(value.algorithm, set=value.set, at=value.at)
    for pair in draft.comparisons(value.measure, set=value.set, at=value.at):
        names = pair.algorithm, pair.against
        if isinstance(pair, ComparedRow) and {*names} == {value.algorithm, claim.reference}:
            # One-sided, for errors. Near 1 a ratio of hits is a margin in points, which that test
            # would pass too often.
            of_errors = value.metric.lower_is_better and not claim.as_tar
            level, contrast = (2 * alpha if of_errors else alpha), pair.contrast
            a, b = (1 - each if claim.as_tar else each for each in (contrast.a, contrast.b))
            low, high = contrast.ratio_interval(level, complements=claim.as_tar)
            if pair.algorithm == claim.reference:
                a, b, low, high = b, a, 1 / high, 1 / low if low else math.inf
            row.value = a / b if b else math.inf if a else None
            if pair.people_known:
                row.low, row.high = low, high
                row.confidence, row.people = 1 - level, contrast.people
    return row


def _subjects_needed(claim: Claim, row: Row) -> int | None:
    """Roughly, if the value is true: an interval shrinks with the root of their number."""
    if not (row.interval and row.people and row.value is not None):
        return None
    end = row.interval[row.value <= claim.limit]
    of_rate = claim.measure not in METRICS or METRICS[claim.measure].bounded

    def squared_distance(bound: float) -> float:
        """From the value, in a unit that does not depend on the number of subjects."""
        if claim.reference:
            return math.log(bound / row.number) ** 2
        return (bound - row.number) ** 2 / (bound * (1 - bound * of_rate))

    try:
        return math.ceil(
            _FOR_POWER * row.people * squared_distance(end) / squared_distance(claim.limit)
        )
    except (ArithmeticError, ValueError):  # The value is at the limit, or that end is open.
        return None
