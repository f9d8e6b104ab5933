"""Verification and open-set search: error rates at thresholds, and who has fewer errors."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from csueval.core.covariates import Covariates
from csueval.core.errors import Option, UsageError
from csueval.core.metric_table import METRICS
from csueval.core.options import Options
from csueval.core.results import Results, Row, settings
from csueval.core.trainings import by_system
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate import distractors
from csueval.evaluate.finishing import finished
from csueval.evaluate.inference import Inference
from csueval.evaluate.verification.development import Development
from csueval.evaluate.verification.groups import numbered_levels
from csueval.evaluate.verification.jobs import Plan
from csueval.evaluate.verification.operating_points import OperatingPoints
from csueval.evaluate.verification.suspects import GrossErrors, suspect_rows
from csueval.evaluate.verification.verifier import Families, Verifier


def verification(
    plan: Plan,
    options: Options,
    inference: Inference,
    points: OperatingPoints,
    development: Mapping[str, Development] | None = None,
    workers: Workers = ALL_CORES,
    covariates: Covariates | None = None,
) -> Results:
    systems = {job.own.algorithm: job.scores for job in plan.sets[0].jobs}
    development = development or {}
    sides = {each.name: each.sides for each in plan.sets if each.sides}
    named, people_known = len(sides) == len(plan.sets), all(each.people for each in plan.sets)
    _refuse_unsuitable(plan, points, bool(covariates), named)
    rows = [*settings(rank=points.rank), *inference.begin(list(systems)), *plan.rows]
    rows += settings(people_known=int(people_known))
    rows += settings(distractors=max(map(distractors.number_of, systems.values())))
    rows += points.asked()
    rows += [
        Row(name, measure="similarity", value=int(s.similarity)) for name, s in systems.items()
    ]

    levels = {name: numbered_levels(covariates, *sides[name]) for name in sides if covariates}
    verifier = Verifier(points, options, development, levels, sides)
    jobs = [each.jobs[i] for i in range(len(systems)) for each in plan.sets]
    families: dict[str, Families] = defaultdict(lambda: defaultdict(dict))
    errors: dict[str, list[GrossErrors]] = defaultdict(list)
    for job, found in zip(jobs, workers.map(verifier.figures, jobs, "Verifying")):
        for row, estimate in found.estimates:
            rows.append(inference.with_interval(row, estimate))
            if row.measure in METRICS:
                families[row.set][row.measure, row.at][row.algorithm] = estimate
        rows += found.others
        errors[job.own.set] += [found.errors] if found.errors else []
    if points.rank > 1 and not any(row.measure == "rate" for row in rows):
        raise UsageError(
            f"{Option('rank')} is for open-set search, and there is none. Leave it out."
        )

    for each in plan.sets:
        unseen = verifier.on_unseen(each, inference.pairs(list(systems)), workers)
        for (measure, at), family in families[each.name].items():
            theirs = {subset: again[measure, at] for subset, again in unseen.items()}
            row = Row(set=each.name, measure=measure, at=at)
            rows += inference.compare(row, family, bool(each.people), theirs)
        rows += suspect_rows(each, errors[each.name]) if points.suspects else []
    rows += [row for name, fixed in development.items() for row in fixed.caveats(name, plan.sets)]
    results = finished(rows, inference, plan.notes, people_known)
    return replace(results, rows=[one for row in results.rows for one in points.by_each_name(row)])


def _refuse_unsuitable(plan: Plan, points: OperatingPoints, grouped: bool, named: bool) -> None:
    jobs = plan.sets[0].jobs
    printing_curves = points.curve and not points.for_report
    if printing_curves and len(by_system(job.own.algorithm for job in jobs)) < len(jobs):
        raise UsageError("trainings have no one curve. Give each a label of its own.")
    if points.threshold is not None and len({job.scores.similarity for job in jobs}) > 1:
        raise UsageError(
            f"some of these are distances and some similarities, so no one {Option('threshold')} "
            "suits all. Give them one at a time."
        )
    if (grouped or points.suspects) and not named:
        unused = Option("by") if grouped else Option("suspects", True)
        raise UsageError(f"these scores name no images, and {unused} needs names. Leave it out.")
