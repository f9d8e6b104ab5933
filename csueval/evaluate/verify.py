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
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix, Scores, UnnamedScores
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate import distractors
from csueval.evaluate.cases import Cases, searched
from csueval.evaluate.comparisons import Counted, count_each, count_each_unnamed
from csueval.evaluate.inference import Inference
from csueval.evaluate.operating_points import OperatingPoints
from csueval.evaluate.search import REVERSED, Rules, Search, looks_reversed
from csueval.evaluate.unseen import Unseen, unseen_probes
from csueval.stats.estimate import Estimate

_LISTED = "scores"  # what the set is called if the scores came as a list
# For each set, measure and target, the estimate of each algorithm.
_Families = dict[tuple[str, str, float | None], dict[str, Estimate]]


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
        jobs = _jobs(named, lists, rules, as_lists and not protocol.row_names(), protocol.subjects)
        rows += settings(copies=lists.copies)
        people_known, notes = lists.certain, [Note("identity", lists.rule)]
        rows += [] if protocol.row_names() else _images_left_out(named, lists)
    else:
        jobs, people_known = _jobs_without_names(systems, protocol, rules), False
    rows += settings(people_known=int(people_known))
    rows += settings(distractors=max(map(distractors.number_of, systems.values())))
    for name, scores in systems.items():
        rows.append(Row(name, measure="similarity", value=int(scores.similarity)))

    families: _Families = defaultdict(dict)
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
    unseen = _on_unseen(jobs, inference.pairs(list(systems)), points, workers)
    for key, family in families.items():
        name, measure, at = key
        theirs = {subset: found[key] for subset, found in unseen[name].items()}
        rows += inference.compare(
            Row(set=name, measure=measure, at=at), family, people_known, theirs
        )
    return Results(rows, notes)


def _on_unseen(
    jobs: list[_Job], pairs: list[tuple[str, str]], points: OperatingPoints, workers: Workers
) -> dict[str, dict[Unseen, _Families]]:
    """For each set, the error rates again, on the probes that two algorithms have not seen."""
    sets: dict[str, dict[str, Search]] = defaultdict(dict)
    for job in jobs:
        sets[job.own.set] |= {job.own.algorithm: job.search} if job.search else {}
    found: dict[str, dict[Unseen, _Families]] = defaultdict(dict)
    again: list[tuple[Unseen, _Job]] = []
    for name, searches in sets.items():
        seen = {algorithm: search.training.seen for algorithm, search in searches.items()}
        for subset in unseen_probes(seen, pairs) if seen else ():
            found[name][subset] = defaultdict(dict)
            # A pair has two people, and training on either makes it easier.
            met = np.any([searches[a].training.seen_in_gallery for a in subset.algorithms], axis=0)
            if met.all() or not subset.kept.any():
                continue
            fewer = [search.only(subset.kept, ~met) for search in searches.values()]
            for algorithm, search, count in zip(searches, fewer, count_each(fewer)):
                if algorithm in subset.algorithms:
                    again.append(
                        (subset, _Job(Row(algorithm, set=name), search.scores, count, search))
                    )

    def errors(job: _Job) -> list[tuple[Row, Estimate]]:
        return _errors(job, job.count().cases, replace(points, where_possible=True))

    for (subset, job), estimates in zip(again, workers.map(errors, [job for _, job in again])):
        for row, estimate in estimates:
            found[row.set][subset][row.set, row.measure, row.at][job.own.algorithm] = estimate
    return found


def _jobs(
    systems: Mapping[str, Scores],
    lists: LabelledLists,
    rules: Rules,
    as_lists: bool,
    known: ImageList | None,
) -> list[_Job]:
    jobs = []
    for name, probes in lists.probes.items():
        searches = [
            Search(scores, probes, lists.gallery, rules, known) for scores in systems.values()
        ]
        for algorithm, search, count in zip(systems, searches, count_each(searches)):
            own = Row(algorithm, set=_LISTED if as_lists else name, seen=search.count_seen())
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
    errors = _errors(job, cases, points)
    facts = {
        "auc": cases.tradeoff.area(),
        "failures": counted.failures,
        "left_out": counted.left_out,
    }
    rows, whole = points.det_curve(own, cases, similarity), _is_whole(search, cases)
    if search:
        made = len(cases.genuine) + cases.impostors.count
        rows.append(
            share(made, search.size, algorithm=own.algorithm, set=own.set, measure="compared")
        )
        rows += search.overlap(algorithm=own.algorithm, set=own.set)
        facts["in_gallery"] = int(np.count_nonzero(search.own_columns >= 0))
    if search and whole and not search.has_mate.all():
        facts["unmated"] = int(np.count_nonzero(~search.has_mate))
    elif len(points.fpirs):
        raise InputError(_why_no_open_set(source, own.set, whole))
    return errors, [
        *(replace(own, measure=key, value=value) for key, value in facts.items()),
        *rows,
    ]


def _errors(job: _Job, cases: Cases, points: OperatingPoints) -> list[tuple[Row, Estimate]]:
    """In verification and, where some probes have no mate, in open-set search."""
    if not len(cases.genuine) or not cases.impostors.count:
        return []
    about = job.scores.similarity, job.scores.source
    errors = list(points.errors(job.own, "fmr", cases, *about))
    if job.search and _is_whole(job.search, cases) and not job.search.has_mate.all():
        errors += points.errors(job.own, "fpir", searched(job.search, points.rank), *about)
    return errors


def _is_whole(search: Search | None, cases: Cases) -> bool:
    made = len(cases.genuine) + cases.impostors.count
    return bool(search and isinstance(search.scores, Matrix) and made == search.size)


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
    error = ((1 / independent + 1 / cases.impostors.count) / 12) ** 0.5
    if looks_reversed(0.5 - area, error, 0.5, scored):
        raise InputError(f"{source} is far worse than chance (AUC {area:.3f}). {REVERSED}")
