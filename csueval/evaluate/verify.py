"""Verification and open-set search: error rates at thresholds, and who has fewer errors."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from csueval.core.covariates import Covariates
from csueval.core.errors import Option, UsageError
from csueval.core.results import COMPARED, Results, Row, settings
from csueval.core.trainings import by_system
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate import distractors
from csueval.evaluate.development import Development
from csueval.evaluate.finishing import finished
from csueval.evaluate.groups import numbered_levels
from csueval.evaluate.inference import Inference
from csueval.evaluate.jobs import Plan
from csueval.evaluate.operating_points import OperatingPoints
from csueval.evaluate.search import Rules
from csueval.evaluate.suspects import Errors, suspect_rows
from csueval.evaluate.verifier import Families, Verifier


def verification(
    plan: Plan,
    rules: Rules,
    inference: Inference,
    points: OperatingPoints,
    development: Mapping[str, Development] | None = None,
    workers: Workers = ALL_CORES,
    covariates: Covariates | None = None,
) -> Results:
    systems = {job.own.algorithm: job.scores for job in plan.sets[0].jobs}
    rows = [*settings(rank=points.rank), *inference.begin(list(systems)), *plan.rows]
    rows += settings(people_known=int(people_known := all(each.people for each in plan.sets)))
    rows += settings(distractors=max(map(distractors.number_of, systems.values())))
    rows += points.asked()
    for name, scores in systems.items():
        rows.append(Row(name, measure="similarity", value=int(scores.similarity)))

    if points.curve and not points.for_report and len(by_system(systems)) < len(systems):
        raise UsageError("trainings have no one curve. Give each a label of its own.")
    if points.threshold is not None and len({s.similarity for s in systems.values()}) > 1:
        raise UsageError(
            f"some of these are distances and some similarities, so no one {Option('threshold')} "
            "suits all. Give them one at a time."
        )
    sides = {each.name: each.sides for each in plan.sets if each.sides}
    if points.for_report and not sides:  # A report has what the scores allow.
        points = replace(points, suspects=False)
    if (covariates or points.suspects) and len(sides) < len(plan.sets):
        unused = Option("by") if covariates else Option("suspects", True)
        raise UsageError(f"these scores name no images, and {unused} needs names. Leave it out.")
    levels = (
        {name: numbered_levels(covariates, *sides[name]) for name in sides} if covariates else {}
    )
    verifier = Verifier(points, rules, development or {}, levels, sides)
    jobs = [each.jobs[i] for i in range(len(systems)) for each in plan.sets]
    families: dict[str, Families] = defaultdict(lambda: defaultdict(dict))
    shared: dict[str, list[Errors]] = defaultdict(list)
    for job, (estimates, facts, errors) in zip(
        jobs, workers.map(verifier.figures, jobs, "Verifying")
    ):
        shared[job.own.set] += [errors] if errors else []
        for row, estimate in estimates:
            rows.append(inference.with_interval(row, estimate))
            if row.measure in COMPARED:
                families[row.set][row.measure, row.at][row.algorithm] = estimate
        rows += facts
    if points.rank > 1 and not any(row.measure == "unmated" and row.value for row in rows):
        raise UsageError(
            f"{Option('rank')} is for open-set search, and there is none. Leave it out."
        )
    for each in plan.sets:
        unseen = verifier.on_unseen(each, inference.pairs(list(systems)), workers)
        for (measure, at), family in families[each.name].items():
            theirs = {subset: found[measure, at] for subset, found in unseen.items()}
            named = Row(set=each.name, measure=measure, at=at)
            rows += inference.compare(named, family, bool(each.people), theirs)
        for name, fixed in verifier.development.items():
            both = len(fixed.people & each.people)
            rows.append(Row(name, set=each.name, measure="people_in_development", value=both))
        rows += suspect_rows(each.name, shared[each.name]) if points.suspects else []
    for name, fixed in verifier.development.items():
        rows.append(Row(name, set="development", measure="failures", value=fixed.failures))
        rows.append(Row(name, set="development", measure="left_out", value=fixed.left_out))
    results = finished(rows, inference, plan.notes, people_known)
    return replace(
        results, rows=[each for row in results.rows for each in points.by_each_name(row)]
    )
