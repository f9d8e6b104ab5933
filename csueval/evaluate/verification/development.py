"""Thresholds that are fixed on a development set, before the test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from csueval.core.errors import InputError, Option
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.results import Row
from csueval.core.scores import Scores, UnnamedScores
from csueval.evaluate.chance import require_sound_cases
from csueval.evaluate.verification.jobs import Job, JobSet, plan_scores
from csueval.metrics.tradeoff import require_target
from csueval.stats.thresholds import threshold_variance


@dataclass(frozen=True)
class FixedThreshold:
    """A distance at which the FMR was `target` or, without one, the two rates were equal.

    `variance` is what its own error adds to the HTER's.
    """

    target: float | None
    distance: float
    variance: float


@dataclass(frozen=True)
class Development:
    """`people` are the subjects' labels, if they are known."""

    scores: Scores | UnnamedScores
    thresholds: Sequence[FixedThreshold]
    people: frozenset[str]
    failures: int
    left_out: int

    @classmethod
    def of(
        cls, scores: Scores | UnnamedScores, fmrs: Sequence[float], options: Options
    ) -> "Development":
        if isinstance(scores, Scores) and not scores.rows.subjects:
            raise InputError(
                f"{scores.source} does not know its subjects. Give {Option('subjects')}."
            )
        (listed,) = plan_scores({"": scores}, Protocol(), options).sets
        counted, fixed = listed.jobs[0].count(), []
        cases = counted.cases
        require_sound_cases(cases, scores.source, options)
        tradeoff = cases.tradeoff
        for fmr in fmrs:
            require_target(fmr, cases.impostors.count, "FMR", scores.source)
        distances = list(map(tradeoff.threshold_for, fmrs)) or [tradeoff.equal_threshold()]
        rates = cases.false_rejections(distances), cases.false_acceptances(distances)
        targets: list[float | None] = [*fmrs] or [None]
        for target, distance, miss, match in zip(targets, distances, *rates):
            slope = tradeoff.elasticity(tradeoff.errors(distance)[0])
            variance = threshold_variance(
                miss, match, target, slope, tradeoff.steps_beside(distance)
            )
            fixed.append(FixedThreshold(target, distance, variance))
        return cls(scores, fixed, listed.people, counted.failures, counted.left_out)

    def caveats(self, algorithm: str, tested: Sequence[JobSet]) -> list[Row]:
        own = Row(algorithm, set="development")
        return [
            replace(own, measure="failures", value=self.failures),
            replace(own, measure="left_out", value=self.left_out),
            *(
                replace(
                    own,
                    set=each.name,
                    measure="people_in_development",
                    value=len(self.people & each.people),
                )
                for each in tested
            ),
        ]

    def require_fit(self, job: Job) -> None:
        if self.scores.similarity != job.scores.similarity:
            raise InputError(
                f"one of {self.scores.source} and {job.scores.source} holds distances and the "
                "other similarities, so no threshold carries over. Score both in one way."
            )
