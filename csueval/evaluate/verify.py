"""Verification and open-set search: error rates at thresholds, and who has fewer errors."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from csueval.core.errors import InputError, Option, UsageError
from csueval.core.identity import LabelledLists, identify
from csueval.core.protocol import Protocol
from csueval.core.results import Note, Results, Row, settings, share
from csueval.core.scores import Matrix, Scores, UnnamedScores
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate import distractors
from csueval.evaluate.cases import Cases, searched
from csueval.evaluate.comparisons import Counted, count_each, count_each_unnamed
from csueval.evaluate.inference import Inference
from csueval.evaluate.search import REVERSED, STANDARD_ERRORS, Rules, Search
from csueval.metrics.tradeoff import Tradeoff, require_target
from csueval.stats.estimate import Estimate
from csueval.stats.thresholds import at_equal_rates, at_target

_DEFAULT_TARGETS = {"fmr": (0.1, 0.01, 0.001, 1e-4, 1e-5, 1e-6), "fpir": (0.1, 0.01, 0.001)}
_REJECTION = {"fmr": "fnmr", "fpir": "fnir"}
_LISTED = "scores"  # what the set is called if the scores came as a list


@dataclass(frozen=True)
class OperatingPoints:
    """Where to report. With no targets, each default that is at least one case.

    A `curve` has every genuine score, unless it is `thinned` to the points that the eye can part.
    """

    fmrs: Sequence[float] = ()
    fpirs: Sequence[float] = ()
    threshold: float | None = None
    rank: int = 1
    curve: bool = False
    thinned: bool = False

    def __post_init__(self) -> None:
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise UsageError("the threshold must be a finite number.")
        if self.rank < 1:
            raise UsageError(f"{Option('rank')} counts from 1.")

    def targets(self, measure: str, cases: int, source: str) -> list[float]:
        given = list(
            dict.fromkeys(np.ravel(self.fmrs if measure == "fmr" else self.fpirs).tolist())
        )
        for target in given:
            require_target(target, cases, measure.upper(), source)
        return given or [t for t in _DEFAULT_TARGETS[measure] if t * cases >= 1 - 1e-6]


@dataclass(frozen=True)
class _Job:
    """One algorithm on one set. Scores without names have no `search`."""

    own: Row
    scores: Scores | UnnamedScores
    count: Callable[[], Counted]
    search: Search | None = None


# Each figure's row, with its estimate if it is one that algorithms are compared on.
_Figures = list[tuple[Row, Estimate | None]]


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
        dropping = rules.failures == "drop"
        given = protocol.with_gallery(), list(named.values())
        lists = identify(*given, id_width=rules.id_width, shared_only=dropping)
        jobs, people_known = (
            _jobs(named, lists, rules, as_lists and not protocol.row_names()),
            lists.certain,
        )
        notes.append(Note("identity", lists.rule))
        if not protocol.row_names():
            used = {*lists.gallery.names, *lists.probes["probes"].names}
            rows += [
                Row(name, measure="images_left_out", value=len({*s.probes, *s.gallery} - used))
                for name, s in named.items()
            ]
    else:
        jobs, people_known = _jobs_without_names(systems, protocol, rules), False
    rows += settings(people_known=int(people_known))
    rows += settings(distractors=max(map(distractors.number_of, systems.values())))
    rows += [
        Row(name, measure="similarity", value=int(s.similarity)) for name, s in systems.items()
    ]

    families: dict[tuple[str, str, float | None], dict[str, Estimate]] = defaultdict(dict)
    for figures in workers.map(
        lambda job: _verify(job, points, rules, inference), jobs, "Verifying"
    ):
        for row, estimate in figures:
            rows.append(row)
            if estimate:
                families[row.set, row.measure, row.at][row.algorithm] = estimate
    if points.rank > 1 and not any(row.measure == "unmated" and row.value for row in rows):
        raise UsageError(
            f"{Option('rank')} is for open-set search, and there is none. Leave it out."
        )
    for (name, measure, at), family in families.items():
        if len(family) == len(systems):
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


def _verify(job: _Job, points: OperatingPoints, rules: Rules, inference: Inference) -> _Figures:
    counted, search, own, source = job.count(), job.search, job.own, job.scores.source
    cases = counted.cases
    if not len(cases.genuine) or not cases.impostors.count:
        raise InputError(
            f"{source} has {len(cases.genuine):,} genuine and {cases.impostors.count:,} impostor "
            "comparisons, and both kinds are needed. Check who is who."
        )
    tradeoff = cases.tradeoff()
    if not rules.allow_worse_than_chance:
        _refuse_reversed(cases, tradeoff, source)
    figures = _operating_points(job, "fmr", cases, tradeoff, points, inference)
    facts = {"auc": tradeoff.area(), "failures": counted.failures, "left_out": counted.left_out}
    if search and isinstance(search.scores, Matrix) and not counted.left_out:
        facts["unmated"] = int(np.count_nonzero(~search.has_mate))
    if search and facts.get("unmated"):
        search.rules = replace(rules, failures="miss")  # Any others are refused by now.
        probes = searched(search, points.rank)
        figures += _operating_points(job, "fpir", probes, probes.tradeoff(), points, inference)
    elif len(points.fpirs):
        raise InputError(_why_no_open_set(source, own.set, "unmated" in facts))
    rows = [replace(own, measure=measure, value=value) for measure, value in facts.items()]
    if search and "unmated" not in facts:
        counts = len(cases.genuine) + cases.impostors.count, search.size
        rows.append(share(*counts, algorithm=own.algorithm, set=own.set, measure="compared"))
    if search:
        rows += search.overlap(algorithm=own.algorithm, set=own.set)
    if points.curve:
        thresholds, fmrs, fnmrs = tradeoff.curve()
        if points.thinned:
            along = np.subtract(*ndtri(np.clip([fmrs, fnmrs], 1e-12, 1 - 1e-12)))
            kept = np.unique(np.round(100 * along), return_index=True)[1]
            thresholds, fmrs, fnmrs = thresholds[kept], fmrs[kept], fnmrs[kept]
        shown = (-thresholds if job.scores.similarity else thresholds).tolist()
        rows += [
            Row(own.algorithm, "", own.set, "det_curve", fmr, "", fnmr, threshold=threshold)
            for threshold, fmr, fnmr in zip(shown, fmrs.tolist(), fnmrs.tolist())
        ]
    return [*figures, *((row, None) for row in rows)]


def _operating_points(
    job: _Job,
    acceptance: str,
    cases: Cases,
    tradeoff: Tradeoff,
    points: OperatingPoints,
    inference: Inference,
) -> _Figures:
    """Both error rates at each target, at the user's threshold and, for the FMR, at the EER."""
    sign = -1 if job.scores.similarity else 1
    targets = points.targets(acceptance, cases.impostors.count, job.scores.source)
    # Each point's ending for the names of its measures, its target, and its threshold.
    chosen: list[tuple[str, float | None, float]] = []
    if acceptance == "fmr":
        chosen.append(("_at_eer", None, tradeoff.equal_threshold()))
    chosen += [("", target, tradeoff.threshold_for(target)) for target in targets]
    if points.threshold is not None:
        chosen.append(("_at_threshold", None, sign * points.threshold))
    if not (thresholds := [threshold for *_, threshold in chosen]):
        return []
    figures: _Figures = []
    estimates = zip(cases.false_rejections(thresholds), cases.false_acceptances(thresholds))
    for (ending, target, threshold), (miss, match) in zip(chosen, estimates):
        own = replace(job.own, at=target, threshold=float(sign * threshold) + 0.0)
        accepted, rejected = tradeoff.errors(threshold)
        if ending == "_at_eer":
            equal = at_equal_rates(miss, match, tradeoff.elasticity(accepted))
            figures.append((inference.with_interval(replace(own, measure="eer"), equal), equal))
        elif target:
            slope = tradeoff.elasticity(tradeoff.allowed(target))
            miss = at_target(miss, match, target, slope, tradeoff.steps_beside(threshold))
        row = replace(own, measure=acceptance + ending, count=accepted, of=cases.impostors.count)
        figures.append((inference.with_interval(row, match), None))
        row = replace(
            own, measure=_REJECTION[acceptance] + ending, count=rejected, of=len(cases.genuine)
        )
        figures.append((inference.with_interval(row, miss), miss if target else None))
    return figures


def _why_no_open_set(source: str, probe_set: str, whole: bool) -> str:
    cause = f"{source} does not compare each probe with the whole gallery"
    if whole:
        cause = f"every probe of the set '{probe_set}' has a mate in the gallery"
    return (
        f"{cause}, so there is no open-set search. Leave out {Option('fpirs')}, or search with "
        "people who are not enrolled."
    )


def _refuse_reversed(cases: Cases, tradeoff: Tradeoff, source: str) -> None:
    area = tradeoff.area(failures=False)  # They say nothing about the direction of the others.
    if area >= 0.5:
        return
    scored, people = int((cases.genuine < np.inf).sum()), len(np.unique(cases.owners))
    independent = min(people, scored) if people >= 10 else scored
    if 0.5 - area > STANDARD_ERRORS * ((1 / independent + 1 / cases.impostors.count) / 12) ** 0.5:
        raise InputError(f"{source} is far worse than chance (AUC {area:.3f}). {REVERSED}")
