"""Verification and open-set search: error rates at thresholds, and who has fewer errors."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from csueval.core.covariates import Covariates
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.results import COMPARED, Results, Row, settings, share
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix, UnnamedScores
from csueval.core.trainings import by_system
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate import distractors
from csueval.evaluate.cases import Cases, searched
from csueval.evaluate.comparisons import Counted
from csueval.evaluate.development import Development
from csueval.evaluate.finishing import finished
from csueval.evaluate.groups import Numbered, by_group, numbered_levels
from csueval.evaluate.inference import Inference
from csueval.evaluate.jobs import Job, JobSet, Plan
from csueval.evaluate.operating_points import OperatingPoints
from csueval.evaluate.sanity import require_sound
from csueval.evaluate.search import Rules, Search
from csueval.evaluate.suspects import Errors, suspect_rows
from csueval.evaluate.unseen import Unseen, unseen_probes
from csueval.stats.estimate import Estimate
from csueval.stats.rates import rate_of_cases

_CLOSED_SET_RANKS = (1, 5, 10)
# For each measure and target, the estimate of each algorithm.
_Families = dict[tuple[str, float | None], dict[str, Estimate]]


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
    verifier = _Verifier(points, rules, development or {}, levels, sides)
    jobs = [each.jobs[i] for i in range(len(systems)) for each in plan.sets]
    families: dict[str, _Families] = defaultdict(lambda: defaultdict(dict))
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


@dataclass(frozen=True)
class _Verifier:
    points: OperatingPoints
    rules: Rules
    development: Mapping[str, Development]
    levels: Mapping[str, Numbered]  # by set, as are the sides
    sides: Mapping[str, tuple[ImageList, ImageList]]

    def figures(self, job: Job) -> tuple[list[tuple[Row, Estimate]], list[Row], Errors | None]:
        """Those that have estimates, the others, and the errors if they are wanted."""
        counted, search, own = job.count(), job.search, job.own
        cases, similarity, source = counted.cases, job.scores.similarity, job.scores.source
        by_position = not isinstance(job.scores, UnnamedScores) and job.scores.by_position
        require_sound(cases, source, self.rules, by_position)
        estimates = self._estimates(job, counted)
        facts = {
            "auc": cases.tradeoff.area(),
            "failures": counted.failures,
            "left_out": counted.left_out,
        }
        rows, whole = self.points.det_curve(own, cases, similarity), _is_whole(search, cases)
        rows += counted.decisions.by_fold(own, similarity) if counted.decisions else []
        if self.levels:
            points = self.points.for_groups([row for row, _ in estimates], similarity)
            of_groups, between = by_group(cases, self.levels[own.set], points)
            estimates, rows = estimates + of_groups, rows + between
        if search:
            made = len(cases.genuine) + cases.impostors.count
            rows.append(
                share(made, search.size, algorithm=own.algorithm, set=own.set, measure="compared")
            )
            rows += search.overlap(algorithm=own.algorithm, set=own.set)
            facts["in_gallery"] = search.self_matches()
        if search and whole and not search.has_mate.all():
            facts["unmated"] = int((~search.has_mate).sum())
        elif len(self.points.fpirs):
            raise InputError(_why_no_open_set(source, own.set, whole))
        rows = [*(replace(own, measure=key, value=value) for key, value in facts.items()), *rows]
        return (
            estimates,
            rows,
            Errors.of(cases, *self.sides[own.set]) if self.points.suspects else None,
        )

    def _estimates(self, job: Job, counted: Counted) -> list[tuple[Row, Estimate]]:
        """In verification and, where some probes have no mate, in open-set search."""
        cases, search, own, points = counted.cases, job.search, job.own, self.points
        if not len(cases.genuine) or not cases.impostors.count:
            return []
        about = job.scores.similarity, job.scores.source
        if development := self.development.get(own.algorithm):
            development.require_fit(job)
        found = [counted.decisions.accuracy(own)] if counted.decisions else []
        found += points.errors(
            own, "fmr", cases, *about, development.thresholds if development else ()
        )
        if not (search and _is_whole(search, cases) and (job.ranked or not search.has_mate.all())):
            return found
        search.scores.require_every_distance("open-set search")
        ranked, mated = search.unchecked(), search.has_mate
        if not mated.all():
            found += points.errors(own, "fpir", searched(search, ranked, points.rank), *about)
        for rank in sorted({points.rank, *(r for r in _CLOSED_SET_RANKS if r < search.enrolled)}):
            hits = ranked.rank[mated] <= rank
            row = replace(own, measure="rate", at=rank, count=int(hits.sum()), of=len(hits))
            found.append((row, rate_of_cases(hits, search.probe_people[mated])))
        return found

    def on_unseen(
        self, work: JobSet, pairs: list[tuple[str, str]], workers: Workers
    ) -> dict[Unseen, _Families]:
        """The estimates again, on the cases that two algorithms have not seen."""
        found: dict[Unseen, _Families] = {}
        first = work.jobs[0]
        ranked = bool(first.ranked or (first.search and not first.search.has_mate.all()))
        lenient = replace(self, points=replace(self.points, where_possible=True, for_report=False))
        for subset in unseen_probes(work.seen, pairs) if work.seen else ():
            found[subset] = defaultdict(dict)
            jobs = work.without(subset) if subset.kept.any() else []
            jobs = [
                replace(job, ranked=ranked) for job in jobs if subset.involves(job.own.algorithm)
            ]
            for estimates in workers.map(lambda job: lenient._estimates(job, job.count()), jobs):
                for row, estimate in estimates:
                    found[subset][row.measure, row.at][row.algorithm] = estimate
        return found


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
