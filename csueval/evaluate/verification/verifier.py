"""All the figures of one algorithm on one set, in verification and open-set search."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from csueval.core.errors import InputError, Option
from csueval.core.options import Options
from csueval.core.results import Row, share
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix, UnnamedScores
from csueval.core.workers import Workers
from csueval.evaluate.chance import require_sound_cases
from csueval.evaluate.search import Search
from csueval.evaluate.unseen import UnseenProbes, unseen_probes
from csueval.evaluate.verification.cases import Cases, cases_of_open_set
from csueval.evaluate.verification.counting import CountedCases
from csueval.evaluate.verification.development import Development
from csueval.evaluate.verification.groups import NumberedLevels, by_group
from csueval.evaluate.verification.jobs import Job, JobSet
from csueval.evaluate.verification.operating_points import OperatingPoints
from csueval.evaluate.verification.suspects import GrossErrors
from csueval.stats.estimate import Estimate
from csueval.stats.rates import rate_of_cases

_CLOSED_SET_RANKS = (1, 5, 10)
# For each measure and target, the estimate of each algorithm.
Families = dict[tuple[str, float | None], dict[str, Estimate]]


class JobFigures(NamedTuple):
    """Those that have `estimates`, the `others`, and the `errors` if suspects are wanted."""

    estimates: list[tuple[Row, Estimate]]
    others: list[Row]
    errors: GrossErrors | None


@dataclass(frozen=True)
class Verifier:
    points: OperatingPoints
    options: Options
    development: Mapping[str, Development]
    levels: Mapping[str, NumberedLevels]  # by set, as are the sides
    sides: Mapping[str, tuple[ImageList, ImageList]]

    def figures(self, job: Job) -> JobFigures:
        counted, search, own = job.count(), job.search, job.own
        cases, similarity, source = counted.cases, job.scores.similarity, job.scores.source
        by_position = not isinstance(job.scores, UnnamedScores) and job.scores.by_position
        require_sound_cases(cases, source, self.options, by_position)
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
        errors = GrossErrors.of(cases, *self.sides[own.set]) if self.points.suspects else None
        return JobFigures(estimates, rows, errors)

    def _estimates(self, job: Job, counted: CountedCases) -> list[tuple[Row, Estimate]]:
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
        ranked, mated = search.unchecked_ranks(), search.has_mate
        if not mated.all():
            found += points.errors(
                own, "fpir", cases_of_open_set(search, ranked, points.rank), *about
            )
        for rank in sorted({points.rank, *(r for r in _CLOSED_SET_RANKS if r < search.enrolled)}):
            hits = ranked.rank[mated] <= rank
            row = replace(own, measure="rate", at=rank, count=int(hits.sum()), of=len(hits))
            found.append((row, rate_of_cases(hits, search.probe_people[mated])))
        return found

    def on_unseen(
        self, work: JobSet, pairs: list[tuple[str, str]], workers: Workers
    ) -> dict[UnseenProbes, Families]:
        """The estimates again, on the cases that two algorithms have not seen."""
        if not work.seen:
            return {}
        found: dict[UnseenProbes, Families] = {}
        first = work.jobs[0]
        ranked = bool(first.ranked or (first.search and not first.search.has_mate.all()))
        lenient = replace(self, points=replace(self.points, where_possible=True, for_report=False))
        for subset in unseen_probes(work.seen, pairs):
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
