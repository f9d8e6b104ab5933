"""Thresholds that are fixed on a development set, before the test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.core.lookup import OpenedSystem
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.results import Row, settings
from csueval.core.scores import Matrix
from csueval.evaluate.verification.calibration import fitted
from csueval.evaluate.verification.cases import Calibration, Cases, FixedThreshold, settle
from csueval.evaluate.verification.sources import PairSource, pair_sources, sound_cases
from csueval.metrics.det import require_target
from csueval.stats.thresholds import threshold_variance


@dataclass(frozen=True)
class Development:
    """`subjects` are their labels, if they are known. `rows` count the missing scores."""

    scores: OpenedSystem
    thresholds: Sequence[FixedThreshold]
    subjects: frozenset[str]
    rows: Sequence[Row]
    genuine: Array  # in order of size
    impostors: int
    calibration: Calibration | None

    @classmethod
    def of(cls, scores: OpenedSystem, protocol: Protocol, options: Options) -> "Development":
        if isinstance(scores, Matrix) and not (
            scores.rows.subjects or protocol.subjects or options.id_width
        ):
            raise InputError(
                f"{scores.source} does not know its subjects. Give {Option('subjects')}."
            )
        (source,) = pair_sources({"": scores}, protocol, options).sets
        cases, fixed = sound_cases(source, "", options), []
        fmrs = options.fmr_targets
        for wanted in fmrs:
            require_target(wanted, cases.impostors.count, "FMR", scores.source)

        def thresholds() -> list[float]:
            return list(map(cases.curve.threshold_for, fmrs)) or [cases.curve.equal_threshold()]

        settle([cases], lambda _: [(each, each) for each in thresholds()])
        curve, distances = cases.curve, thresholds()
        rates = cases.false_rejections(distances), cases.false_acceptances(distances)
        targets: list[float | None] = [*fmrs] or [None]
        for target, distance, fnmr, fmr in zip(targets, distances, *rates):
            slope, steps = curve.elasticity(curve.errors(distance)[0]), curve.steps_beside(distance)
            added = [threshold_variance(fnmr, fmr, target, slope, steps, w) for w in (1, 0, 0.5)]
            fixed.append(FixedThreshold(target, curve.carried(distance), added))
        rows = settings(failures=cases.failures, left_out=cases.left_out)
        subjects = frozenset(source.subjects)
        line = fitted(cases) if options.calibrates and not options.llr else None
        return cls(scores, fixed, subjects, rows, curve.genuine.values, cases.impostors.count, line)

    def caveats(self, system: str, tested: Sequence[PairSource]) -> list[Row]:
        rows = [replace(row, algorithm=system, set="development") for row in self.rows]
        for each in tested:
            shared = len(self.subjects.intersection(each.subjects))
            rows.append(Row(system, set=each.name, measure="people_in_development", value=shared))
        return rows

    def applied(self, cases: Cases) -> Cases:
        if self.scores.similarity != cases.similarity:
            raise InputError(
                f"one of {self.scores.source} and {cases.source} holds distances and the other "
                "similarities, so no threshold carries over. Score both in one way."
            )
        alike = (len(self.genuine), self.impostors) == (len(cases.genuine), cases.impostors.count)
        if alike and np.allclose(self.genuine, cases.curve.genuine.values, 1e-6, 0):
            raise InputError(
                f"{self.scores.source} holds the very scores that are tested. Fix the threshold on "
                "others."
            )
        return replace(cases, fixed=self.thresholds, calibration=self.calibration)
