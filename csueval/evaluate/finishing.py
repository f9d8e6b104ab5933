"""From the rows of each training to a draft of the results: joining the trainings, and comparing
the groups."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from csueval.core.metric_table import METRICS
from csueval.core.results import Note, Results, Row, families
from csueval.core.trainings import by_system, system_of
from csueval.evaluate.fairness import compare_groups
from csueval.evaluate.inference import EstimatedRow, Inference, row_values
from csueval.evaluate.overall import mean_rows, spread_rows
from csueval.stats.estimate import Estimate

# Of these a system has its worst training's row, and of the next its first's.
_CAVEATS = {"ties", "in_training", "failures", "left_out", "images_left_out", "not_enrolled"}
_CAVEATS |= {"surplus", "people_in_development", "compared", "unmated", "in_gallery", "similarity"}
_CAVEATS |= {"rivals_unknown"}
_EXAMPLES = {"hardest_mate", "hardest_impostor"}
_EXAMPLES |= {"plotted_fmr_at_threshold", "plotted_fnmr_at_threshold"}
_EXAMPLES |= {"plotted_calibration", "calibration_slope", "calibration_offset"}
_JOINS: dict[str, Callable[[list[Any]], Any]] = dict.fromkeys(("value", "low", "high"), fmean)
_JOINS |= {"count": sum, "of": sum, "seen": max}


def finished(
    rows: Sequence[Row], inference: Inference, notes: Sequence[Note] = (), people_known: bool = True
) -> Results:
    rows = [*rows, *(mean_rows(rows, inference) if inference.mean else ())]
    rows = _with_trainings_joined(rows, inference)
    rows += spread_rows(rows) if inference.mean else []
    _raise_bounds_with_the_rank(rows)
    rows += compare_groups(rows, inference) if people_known else []
    return Results([Row(*row_values(r)) if isinstance(r, EstimatedRow) else r for r in rows], notes)


def _raise_bounds_with_the_rank(rows: Sequence[Row]) -> None:
    """A rate is at least that at any earlier rank, and so are its bounds.

    Its own lower bound can fall, as fewer misses say less of how they cluster.
    """
    bounds: dict[object, list[float]] = {}
    points = (row for row in rows if row.measure == "match_curve" and row.interval)
    for curve in families(points, "algorithm", "set"):
        rising = np.maximum.accumulate(np.array([row.interval for row in curve])).tolist()
        bounds |= {(row.algorithm, row.set, row.at): each for row, each in zip(curve, rising)}
    for row in rows:
        if row.measure in ("match_curve", "rate") and row.interval:
            row.low, row.high = bounds.get((row.algorithm, row.set, row.at), row.interval)


def _with_trainings_joined(rows: Sequence[Row], inference: Inference) -> list[Row]:
    names = {name: None for row in rows if (name := row.algorithm) != system_of(name)}
    if not (trainings := by_system(names)):
        return list(rows)
    alike: dict[object, list[Row]] = defaultdict(list)
    for position, row in enumerate(rows):
        a, b = system_of(row.algorithm), system_of(row.against)
        if (a, b) == (row.algorithm, row.against):
            alike[position].append(row)
        elif row.measure in _EXAMPLES:
            if row.algorithm == trainings[a][0]:
                alike[position].append(replace(row, algorithm=a))
        elif not (row.measure == "p_greater" and a == b):
            key = a, b, row.set, row.measure, row.at, row.covariate, row.group
            alike[key].append(replace(row, algorithm=a, against=b))
    counts = [Row(label, measure="trainings", value=len(each)) for label, each in trainings.items()]
    return [*(row for each in alike.values() for row in _joined(each, inference)), *counts]


def _joined(rows: list[Row], inference: Inference) -> list[Row]:
    """The mean of the values and the sum of the counts; and each training's own figure."""
    if len(rows) < 2:
        return rows
    if rows[0].measure in _CAVEATS:
        return [max(rows, key=lambda row: (row.number, row.seen or 0))]
    joined = replace(rows[0])
    for field, join in _JOINS.items():
        known = [value for row in rows if (value := getattr(row, field)) is not None]
        setattr(joined, field, join(known) if known else None)
    if len({row.threshold for row in rows}) > 1:
        joined.threshold = None
    if estimates := [
        row.estimate for row in rows if isinstance(row, EstimatedRow) and row.estimate
    ]:
        joined = inference.with_interval(joined, Estimate.mean_of(estimates))
    own = [
        replace(row, measure=f"{row.measure}_training", group=str(number))
        for number, row in enumerate(rows, 1)
    ]
    return [joined, *(own if joined.measure in METRICS else ())]
