"""Verification and open-set search: error rates at thresholds, and who has fewer errors."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csueval.core.errors import InputError, Option, UsageError
from csueval.core.identity import LabelledLists, identify
from csueval.core.protocol import Protocol
from csueval.core.results import ERROR_MEASURES, Note, Results, Row, settings, share
from csueval.core.scores import Matrix, Scores, UnnamedScores
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate import distractors
from csueval.evaluate.cases import Cases, searched
from csueval.evaluate.comparisons import Counted, count_each, count_each_unnamed
from csueval.evaluate.inference import Inference
from csueval.evaluate.operating_points import OperatingPoints
from csueval.evaluate.search import REVERSED, STANDARD_ERRORS, Rules, Search
from csueval.stats.estimate import Estimate

_LISTED = "scores"  # what the set is called if the scores came as a list


@dataclass(frozen=True)
class _Job:
    """One algorithm on one set. Scores without names have no `search`."""

    own: Row
    scores: Scores | UnnamedScores
    count: Callable[[], Counted]
    search: Search | None = None


def verification(
    systems: Mapping[str, Scores | UnnamedScores],
    protocol: Protocol,
    rules: Rules,
    inference: Inference,
    points: OperatingPoints,
    *,
    as_lists: bool = False,
    workers: Workers = ALL_CORES,
) -> Results:
    """The protocol's probe sets; else its list against itself; else all that was compared."""
    rows, notes = [*settings(rank=points.rank), *inference.begin(list(systems))], []
    named = {name: scores for name, scores in systems.items() if isinstance(scores, Scores)}
    if len(named) == len(systems):
        given, dropping = (protocol.with_gallery(), list(named.values())), rules.failures == "drop"
        lists = identify(*given, id_width=rules.id_width, shared_only=dropping)
        jobs = _jobs(named, lists, rules, as_lists and not protocol.row_names())
        people_known, notes = lists.certain, [Note("identity", lists.rule)]
        rows += [] if protocol.row_names() else _images_left_out(named, lists)
    else:
        jobs, people_known = _jobs_without_names(systems, protocol, rules), False
    rows += settings(people_known=int(people_known))
    rows += settings(distractors=max(map(distractors.number_of, systems.values())))
    for name, scores in systems.items():
        rows.append(Row(name, measure="similarity", value=int(scores.similarity)))

    families: dict[tuple[str, str, float | None], dict[str, Estimate]] = defaultdict(dict)
    verified = partial(_verify, points=points, rules=rules)
    for errors, facts in workers.map(verified, jobs, "Verifying"):
        for row, estimate in errors:
            rows.append(inference.with_interval(row, estimate))
            if row.measure in ERROR_MEASURES:
                families[row.set, row.measure, row.at][row.algorithm] = estimate
        rows += facts
    if points.rank > 1 and not any(row.measure == "unmated" and row.value for row in rows):
        raise UsageError(
            f"{Option('rank')} is for open-set search, and there is none. Leave it out."
        )
    for (name, measure, at), family in families.items():
        rows += inference.compare(Row(set=name, measure=measure, at=at), family, people_known)
    return Results(rows, notes)


def _jobs(
    systems: Mapping[str, Scores], lists: LabelledLists, rules: Rules, as_lists: bool
) -> list[_Job]:
    jobs = []
    for name, probes in lists.probes.items():
        searches = [Search(scores, probes, lists.gallery, rules) for scores in systems.values()]
        for algorithm, search, count in zip(systems, searches, count_each(searches)):
            own = Row(algorithm, set=_LISTED if as_lists else name)
            jobs.append(_Job(own, search.scores, count, search))
    return sorted(jobs, key=lambda job: list(systems).index(job.own.algorithm))


def _images_left_out(systems: Mapping[str, Scores], lists: LabelledLists) -> list[Row]:
    used = {*lists.gallery.names, *lists.all_probes().names}
    unused = {name: {*each.probes, *each.gallery} - used for name, each in systems.items()}
    return [Row(name, measure="images_left_out", value=len(left)) for name, left in unused.items()]


def _jobs_without_names(
    systems: Mapping[str, Scores | UnnamedScores], protocol: Protocol, rules: Rules
) -> list[_Job]:
    lists = [scores for scores in systems.values() if isinstance(scores, UnnamedScores)]
    if len(lists) < len(systems) or protocol.row_names() or protocol.subjects:
        raise UsageError(
            f"{lists[0].source} names no images, so it goes with neither lists of images nor "
            "scores that name them. Give it alone, or with others like it."
        )
    each = zip(systems, lists, count_each_unnamed(lists, rules))
    return [_Job(Row(name, set=_LISTED), listed, count) for name, listed, count in each]


def _verify(
    job: _Job, points: OperatingPoints, rules: Rules
) -> tuple[list[tuple[Row, Estimate]], list[Row]]:
    """The error rates with their estimates, and the other figures."""
    counted, search, own = job.count(), job.search, job.own
    cases, similarity, source = counted.cases, job.scores.similarity, job.scores.source
    if not len(cases.genuine) or not cases.impostors.count:
        raise InputError(
            f"{source} has {len(cases.genuine):,} genuine and {cases.impostors.count:,} impostor "
            "comparisons, and both kinds are needed. Check who is who."
        )
    if not rules.allow_worse_than_chance:
        _refuse_reversed(cases, source)
    errors = list(points.errors(own, "fmr", cases, similarity, source))
    facts = {
        "auc": cases.tradeoff.area(),
        "failures": counted.failures,
        "left_out": counted.left_out,
    }
    rows, whole = points.det_curve(own, cases, similarity), False
    if search:
        made = len(cases.genuine) + cases.impostors.count
        rows.append(
            share(made, search.size, algorithm=own.algorithm, set=own.set, measure="compared")
        )
        rows += search.overlap(algorithm=own.algorithm, set=own.set)
        whole = isinstance(search.scores, Matrix) and made == search.size
    if search and whole and not search.has_mate.all():
        facts["unmated"] = int(np.count_nonzero(~search.has_mate))
        errors += points.errors(own, "fpir", searched(search, points.rank), similarity, source)
    elif len(points.fpirs):
        raise InputError(_why_no_open_set(source, own.set, whole))
    return errors, [
        *(replace(own, measure=key, value=value) for key, value in facts.items()),
        *rows,
    ]


def _why_no_open_set(source: str, probe_set: str, whole: bool) -> str:
    cause = f"{source} does not compare each probe with the whole gallery"
    if whole:
        cause = f"every probe of the set '{probe_set}' has a mate in the gallery"
    return (
        f"{cause}, so there is no open-set search. Leave out {Option('fpirs')}, or search with "
        "people who are not enrolled."
    )


def _refuse_reversed(cases: Cases, source: str) -> None:
    # Failures say nothing about the direction of the others.
    area = cases.tradeoff.area(failures=False)
    if area >= 0.5:
        return
    scored, people = int((cases.genuine < np.inf).sum()), len(np.unique(cases.owners))
    independent = min(people, scored) if people >= 10 else scored
    if 0.5 - area > STANDARD_ERRORS * ((1 / independent + 1 / cases.impostors.count) / 12) ** 0.5:
        raise InputError(f"{source} is far worse than chance (AUC {area:.3f}). {REVERSED}")
