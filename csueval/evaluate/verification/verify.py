"""Verification and open-set search: error rates at thresholds, and who has fewer errors."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from csueval.core.covariates import Covariates
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.lookup import OpenedSystem
from csueval.core.metric_table import METRICS
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.results import Note, Results, Row, as_tar, settings
from csueval.core.trainings import by_system
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate import distractors
from csueval.evaluate.finishing import finished
from csueval.evaluate.inference import Inference
from csueval.evaluate.unseen import UnseenProbes, unseen_probes
from csueval.evaluate.verification.cases import Cases
from csueval.evaluate.verification.development import Development
from csueval.evaluate.verification.groups import NumberedLevels, by_group, numbered_levels
from csueval.evaluate.verification.measures import Measured, det_curve, measured
from csueval.evaluate.verification.sources import PairSource, pair_sources, sound_cases
from csueval.evaluate.verification.suspects import GrossErrors, suspect_rows
from csueval.stats.estimate import Estimate

# For each measure and target, the estimate of each system.
Families = dict[tuple[str, float | None], dict[str, Estimate]]


def verification(
    systems: Mapping[str, OpenedSystem],
    protocol: Protocol,
    options: Options,
    inference: Inference,
    development: Mapping[str, Development] | None = None,
    covariates: Covariates | None = None,
    workers: Workers = ALL_CORES,
) -> Results:
    rows, development = (
        [*settings(rank=options.rank[0]), *inference.begin(list(systems))],
        development or {},
    )
    sets, read, rule = pair_sources(systems, protocol, options)
    _refuse_unsuitable(systems, options, bool(covariates), all(each.sides for each in sets))
    people_known = all(each.subjects for each in sets)
    rows += [*read, *settings(people_known=int(people_known))]
    rows += settings(distractors=max(map(distractors.number_of, systems.values())))
    asked = {"fnmr": options.fmr_targets, "fnir": options.fpirs}
    rows += [Row(measure="asked", group=key, at=at) for key in asked for at in asked[key]]
    rows += [Row(n, measure="similarity", value=int(s.similarity)) for n, s in systems.items()]
    levels = {s.name: numbered_levels(covariates, *s.sides) for s in sets if covariates and s.sides}

    def with_thresholds(cases: Cases) -> Cases:
        fixed = development.get(cases.own.algorithm)
        return fixed.applied(cases) if fixed else cases

    def figures(job: tuple[PairSource, str]) -> _Figures:
        cases = with_thresholds(sound_cases(*job, options))
        return _figures(job[0], cases, options, levels.get(job[0].name))

    def again(job: tuple[PairSource, str]) -> list[Measured]:
        """On the cases that two systems have not seen, which may be too few."""
        cases, lenient = (
            job[0].cases(job[1]),
            replace(options, where_possible=True, for_report=False),
        )
        both_kinds = len(cases.genuine) and cases.impostors.count
        return list(measured(with_thresholds(cases), lenient)) if both_kinds else []

    jobs = [(source, system) for system in systems for source in sets]
    estimates: dict[str, list[Measured]] = defaultdict(list)
    errors: dict[str, list[GrossErrors]] = defaultdict(list)
    for (source, _), found in zip(jobs, workers.map(figures, jobs, "Verifying")):
        rows += [*(inference.with_interval(*each) for each in found.estimates), *found.others]
        estimates[source.name] += [each for each in found.estimates if each[0].measure in METRICS]
        errors[source.name] += found.errors
    if options.rank != (1,) and not any(row.measure == "rate" for row in rows):
        raise UsageError(
            f"{Option('rank')} is for open-set search, and there is none. Leave it out."
        )

    for source in sets:
        unseen: dict[UnseenProbes, Families] = {}
        for subset in unseen_probes(source.seen, inference.pairs(list(systems))):
            fewer = source.subset(subset) if subset.kept.any() else None
            jobs = [(fewer, system) for system in systems if fewer and subset.involves(system)]
            unseen[subset] = _families([each for part in workers.map(again, jobs) for each in part])
        for (measure, at), family in _families(estimates[source.name]).items():
            theirs = {subset: families[measure, at] for subset, families in unseen.items()}
            row = Row(set=source.name, measure=measure, at=at)
            rows += inference.compare(row, family, bool(source.subjects), theirs)
        rows += suspect_rows(source, errors[source.name]) if options.suspects else []
    rows += [row for name, fixed in development.items() for row in fixed.caveats(name, sets)]
    results = finished(rows, inference, [Note("identity", rule)], people_known)
    # Benchmarks of pairs speak of the TAR at a FAR, unless the user says FMR.
    if options.fars or (protocol.pairs and not options.fmrs):
        return replace(results, rows=[one for row in results.rows for one in _with_tar(row)])
    return results


class _Figures(NamedTuple):
    """One system on one set: the rows with `estimates`, the `others`, and any suspect `errors`."""

    estimates: list[Measured]
    others: list[Row]
    errors: list[GrossErrors]


def _figures(
    source: PairSource, cases: Cases, options: Options, levels: NumberedLevels | None
) -> _Figures:
    estimates = list(measured(cases, options))
    if options.fpirs and not (cases.search and not cases.search.has_mate.all()):
        raise InputError(
            f"there is no open-set search in '{source.name}': every probe has a mate in the "
            f"gallery, or not all were compared with all of it. Leave out {Option('fpirs')}, or "
            "search with people who are not enrolled."
        )
    counts = {"auc": cases.curve.area(), "failures": cases.failures, "left_out": cases.left_out}
    rows = [cases.row(measure, value=value) for measure, value in counts.items()]
    rows += [*source.facts(cases), *det_curve(cases, options)]
    rows += cases.decisions.by_fold(cases.own, cases.similarity) if cases.decisions else []
    if levels:
        of_groups, between = by_group(cases, levels, [row for row, _ in estimates], options)
        estimates, rows = estimates + of_groups, rows + between
    errors = [GrossErrors.of(cases, *source.sides)] if options.suspects and source.sides else []
    return _Figures(estimates, rows, errors)


def _families(estimates: list[Measured]) -> Families:
    found: Families = defaultdict(dict)
    for row, estimate in estimates:
        found[row.measure, row.at][row.algorithm] = estimate
    return found


def _with_tar(row: Row) -> list[Row]:
    return [row, as_tar(row)] if row.measure == "fnmr" and not row.against else [row]


def _refuse_unsuitable(
    systems: Mapping[str, OpenedSystem], options: Options, grouped: bool, named: bool
) -> None:
    if options.curve and len(by_system(systems)) < len(systems):
        raise UsageError("trainings have no one curve. Give each a label of its own.")
    if options.threshold is not None and len({each.similarity for each in systems.values()}) > 1:
        raise UsageError(
            f"some of these are distances and some similarities, so no one {Option('threshold')} "
            "suits all. Give them one at a time."
        )
    if (grouped or options.suspects) and not named:
        unused = Option("by") if grouped else Option("suspects", True)
        raise UsageError(f"these scores name no images, and {unused} needs names. Leave it out.")
