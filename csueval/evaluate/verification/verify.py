"""Verification and open-set search: error rates at thresholds, and who has fewer errors."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from csueval.core.covariates import Covariates
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.lookup import OpenedSystem
from csueval.core.metric_table import METRICS
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.results import Note, Results, Row, as_tar, settings
from csueval.core.same_person import plain_label
from csueval.core.scores import COMPARED_BY
from csueval.core.trainings import by_system, system_of
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate import distractors
from csueval.evaluate.finishing import finished
from csueval.evaluate.inference import Inference, row_values
from csueval.evaluate.unseen import UnseenProbes, unseen_probes
from csueval.evaluate.verification.cases import Cases, settle
from csueval.evaluate.verification.development import Development
from csueval.evaluate.verification.groups import Grouping, group_points
from csueval.evaluate.verification.measures import deciding_spans, measured
from csueval.evaluate.verification.sources import PairSource, pair_sources, sound_cases
from csueval.evaluate.verification.suspects import GrossErrors, gross_limit, suspect_rows
from csueval.metrics.sorted_scores import Span
from csueval.stats.estimate import Estimate, Packed

_SOUNDS = (".wav", ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".sph")
# For each measure and target, the estimate of each system.
Topics = dict[tuple[str, float | None], dict[str, Packed]]
Compared = tuple[Row, Packed]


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
    if people_known:
        rows += settings(subjects=len(frozenset().union(*(each.subjects for each in sets))))
    rows += [_samples(each, protocol) for each in sets if each.sides]
    rows += settings(distractors=max(map(distractors.number_of, systems.values())))
    asked = {"fnmr": options.fmr_targets, "fnir": options.fpirs}
    rows += [Row(measure="asked", group=key, at=at) for key in asked for at in asked[key]]
    rows += [Row(n, measure="similarity", value=int(s.similarity)) for n, s in systems.items()]

    def with_thresholds(cases: Cases) -> Cases:
        fixed = development.get(cases.own.algorithm)
        return fixed.applied(cases) if fixed else cases

    def figures(job: tuple[_Batch, str]) -> list[_Figures]:
        (sources, grouping), system = job
        cases = [with_thresholds(sound_cases(source, system, options)) for source in sources]
        _settle(cases, options, bool(grouping))
        for each in cases if len(by_system(systems)) > 1 else ():
            _require_on_its_scale(each, options)
        found = [_figures(*each, options, inference) for each in zip(sources, cases)]
        if grouping:
            rates, others = grouping.measured(cases, options)
            found.append(
                _Figures([*(inference.with_interval(*each) for each in rates), *others], [], [])
            )
        return found

    def again(job: tuple[PairSource, str]) -> list[Compared]:
        """On the cases that two systems have not seen, which may be too few."""
        cases, lenient = (
            job[0].cases(job[1]),
            replace(options, where_possible=True, for_report=False),
        )
        if not (len(cases.genuine) and cases.impostors.count):
            return []
        _settle([cases := with_thresholds(cases)], lenient, False)
        found = (each for each in measured(cases, lenient) if not isinstance(each, Row))
        return [(row, Packed.of(estimate)) for row, estimate in found]

    batches = _batches(sets, covariates, bool(protocol.pairs))
    if len(batches) < len(sets) and not development and options.threshold is None:
        rows += settings(groups_share_thresholds=1)
    estimates: dict[str, list[Compared]] = defaultdict(list)
    errors: dict[str, list[GrossErrors]] = defaultdict(list)
    work = [(batch, system) for system in systems for batch in batches]
    for found in chain.from_iterable(workers.map(figures, work, "Verifying")):
        rows += found.rows
        estimates[found.set] += found.compared
        errors[found.set] += found.errors
    if options.rank != (1,) and not any(row.measure == "rate" for row in rows):
        raise UsageError(
            f"{Option('rank')} is for open-set search, and there is none. Leave it out."
        )

    for source in sets:
        unseen: dict[UnseenProbes, tuple[Topics, PairSource]] = {}
        for subset in unseen_probes(source.seen, inference.pairs(list(systems))):
            fewer = source.subset(subset) if subset.kept.any() else None
            jobs = [(fewer, system) for system in systems if fewer and subset.involves(system)]
            recounted = [each for part in workers.map(again, jobs) for each in part]
            unseen[subset] = _topics(recounted), fewer or source
        for key, each in _topics(estimates[source.name]).items():
            theirs = {s: _unpacked(t[key], own, inference) for s, (t, own) in unseen.items()}
            row, known = Row(set=source.name, measure=key[0], at=key[1]), bool(source.subjects)
            rows += inference.compare(row, _unpacked(each, source, inference), known, theirs)
        rows += suspect_rows(source, errors[source.name]) if options.suspects else []
    rows += [row for name, fixed in development.items() for row in fixed.caveats(name, sets)]
    results = finished(rows, inference, [Note("identity", rule)], people_known)
    # Benchmarks of pairs speak of the TAR at a FAR, unless the user says FMR.
    if options.fars or (protocol.pairs and not options.fmrs):
        return replace(results, rows=[one for row in results.rows for one in _with_tar(row)])
    return results


class _Figures(NamedTuple):
    """One system on one set: its `rows`, the estimates to be `compared`, and any suspect
    `errors`."""

    rows: list[Row]
    compared: list[Compared]
    errors: list[GrossErrors]
    set: str = ""


class _Batch(NamedTuple):
    sets: Sequence[PairSource]
    grouping: Grouping | None = None


def _batches(
    sets: Sequence[PairSource], covariates: Covariates | None, lists: bool
) -> list[_Batch]:
    """The sets that share the thresholds of their groups: all `lists` of pairs, and any sets that
    hold a group each. At a threshold of its own, a group's bias would vanish."""
    if not covariates:
        return [_Batch([each]) for each in sets]
    sides = [each.sides for each in sets if each.sides]
    together = Grouping(covariates, sides, lists)
    if lists or together.pooled or len(sets) == 1:
        return [_Batch(sets, together)]
    return [_Batch([each], Grouping(covariates, [own])) for each, own in zip(sets, sides)]


def _settle(sets: Sequence[Cases], options: Options, grouped: bool) -> None:
    """Count the impostors exactly wherever a value turns on them."""

    def of_groups() -> list[float]:
        return [distance for _, distance in group_points(sets, options)] if grouped else []

    def spans(cases: Cases) -> list[Span]:
        others = [*of_groups(), *([gross_limit(cases)] if options.suspects else [])]
        return [*deciding_spans(cases, options), *((each, each) for each in others)]

    settle(sets, spans, lambda: max(of_groups(), default=-math.inf))


def _figures(source: PairSource, cases: Cases, options: Options, inference: Inference) -> _Figures:
    rows, curves, compared = [], [], []
    # An estimate may be large, and is kept whole only to be joined with those of other runs.
    is_one_run = system_of(cases.own.algorithm) == cases.own.algorithm
    for each in measured(cases, options):
        if isinstance(each, Row):
            curves.append(each)
            continue
        row = inference.with_interval(*each)
        rows.append(Row(*row_values(row)) if is_one_run else row)
        compared += [(each[0], Packed.of(each[1]))] if row.measure in METRICS else []
    if options.fpirs and not (cases.search and not cases.search.has_mate.all()):
        raise InputError(
            f"there is no open-set search in '{source.name}': every probe has a mate in the "
            f"gallery, or not all were compared with all of it. Leave out {Option('fpirs')}, or "
            "search with people who are not enrolled."
        )
    counts = {"auc": cases.curve.area(), "failures": cases.failures, "left_out": cases.left_out}
    rows += [cases.row(measure, value=value) for measure, value in counts.items()]
    rows += [*source.facts(cases), *curves]
    rows += cases.decisions.by_fold(cases.own, cases.similarity) if cases.decisions else []
    errors = [GrossErrors.of(cases, *source.sides)] if options.suspects and source.sides else []
    return _Figures(rows, compared, errors, source.name)


def _samples(source: PairSource, protocol: Protocol) -> Row:
    """How many are compared, and what a reader calls them."""
    first, second = (side.names for side in source.sides or ())
    kind = "recordings" if first[0].lower().endswith(_SOUNDS) else "images"
    count = len(first) if first is second else len({*first, *second})
    kind = "templates" if protocol.templates else kind
    return Row(set=source.name, measure="samples", group=kind, value=count)


def _unpacked(
    estimates: Mapping[str, Packed], source: PairSource, inference: Inference
) -> dict[str, Estimate]:
    """Benchmarks may spell one subject a little differently."""
    labels = [plain_label(s).replace(" ", "_") for s in source.subjects] if inference.mean else ()
    return {system: replace(each.unpacked(), subjects=labels) for system, each in estimates.items()}


def _topics(estimates: list[Compared]) -> Topics:
    found: Topics = defaultdict(dict)
    for row, estimate in estimates:
        found[row.measure, row.at][row.algorithm] = estimate
    return found


def _with_tar(row: Row) -> list[Row]:
    return [row, as_tar(row)] if row.measure == "fnmr" and not row.against else [row]


def _require_on_its_scale(cases: Cases, options: Options) -> None:
    """One threshold for several systems must not decide all of one's comparisons alike."""
    if options.threshold is None or isinstance(options.threshold, Mapping):
        return
    distance = cases.on_users_scale(options.threshold)
    kinds = cases.curve.genuine, cases.impostors
    any_accepted = any(scores.up_to(distance) for scores in kinds)
    any_beyond = any(scores.above(scores.below(distance)) < math.inf for scores in kinds)
    if not (any_accepted and any_beyond):
        raise UsageError(
            f"the threshold {options.threshold:g} lies outside the scores of {cases.source}, so "
            f"the algorithms do not share a scale. Give each its own {Option('threshold')}, with "
            "its label."
        )


def _refuse_unsuitable(
    systems: Mapping[str, OpenedSystem], options: Options, grouped: bool, named: bool
) -> None:
    if options.curve and len(by_system(systems)) < len(systems):
        raise UsageError("several runs have no one curve. Give each a label of its own.")
    labels = list(by_system(systems))
    if isinstance(options.threshold, Mapping):
        if options.threshold.keys() != set(labels):
            raise UsageError(
                f"give {Option('threshold')} once for each of {', '.join(labels)}, with that label."
            )
    elif options.threshold is not None and len({s.similarity for s in systems.values()}) > 1:
        raise UsageError(
            f"some of these are distances and some similarities, so no one {Option('threshold')} "
            "suits all. Give each algorithm its own, with its label."
        )
    for each in systems.values() if options.llr else ():
        if not each.similarity or COMPARED_BY in each.provenance:
            raise UsageError(
                f"{each.source} holds distances or embeddings, and no likelihood ratios. Give "
                f"{Option('cllr', True)} in place of {Option('llr')}."
            )
    if (grouped or options.suspects) and not named:
        unused = Option("by") if grouped else Option("suspects", True)
        raise UsageError(f"these scores name no images, and {unused} needs names. Leave it out.")
