"""Repeating a made-up study, and counting how often its statements are true."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csueval.core.covariates import Covariates
from csueval.core.lookup import OpenedSystem
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.results import Results, Row
from csueval.core.scores import Scores
from csueval.core.trainings import by_system
from csueval.core.workers import Workers
from csueval.evaluate.inference import Inference
from csueval.evaluate.verification.development import Development
from csueval.evaluate.verification.verify import verification
from csueval.formats.scores.raw import Labels, RawScores, ReadOptions, as_scores
from csueval.stats.estimate import Estimate

OPTIONS, ONE_THREAD = Options(allow_worse_than_chance=True), Workers(1)
Random = np.random.Generator


class EachAlone(Inference):
    """a against each of the others, without the help of Holm's correction."""

    def compare(self, family: Row, estimates: Mapping[str, Estimate], *_) -> list[Row]:
        names = by_system(estimates)
        pairs = ({n: estimates[n] for n in names["a"] + names[b]} for b in names if b != "a")
        return [row for pair in pairs for row in Inference().compare(family, pair)]


def verified(
    systems: Mapping[str, OpenedSystem],
    inference: Inference,
    protocol: Protocol | None = None,
    development: Mapping[str, Development] | None = None,
    covariates: Covariates | None = None,
    **options: Any,
) -> Results:
    given = protocol or Protocol(), replace(OPTIONS, **options), inference
    return verification(systems, *given, development, covariates, ONE_THREAD)


@dataclass(frozen=True)
class Figure:
    """One measure in one study. Its true values for a and c default to the mean of all studies."""

    rows: list[Row]
    truths: tuple[float, float] | None = None
    usual: Mapping[str, bool] | None = None

    @classmethod
    def of(cls, results: Results, measure: str, at: float | None, truths=None) -> "Figure":
        rows = [
            r for r in results.rows if r.measure in (measure, f"{measure}_ratio") and r.at == at
        ]
        return cls(rows, truths)

    def row(self, algorithm: str, against: str = "", ratio: bool = False) -> Row | None:
        key = algorithm, against, ratio
        found = (r for r in self.rows if (r.algorithm, r.against, "ratio" in r.measure) == key)
        return next(found, None)


def listed_scores(first: np.ndarray, second: np.ndarray, distances: np.ndarray) -> Scores:
    """A list of pairs of these people, each with one sample on either side."""
    (probes, rows), (gallery, columns) = (
        np.unique(s, return_inverse=True) for s in (first, second)
    )
    sides = (
        Labels([f"{k}{p}" for p in who], who.tolist()) for k, who in zip("pg", (probes, gallery))
    )
    return as_scores(RawScores(distances, *sides, False, places=(rows, columns)), ReadOptions(), "")


def recurring(people: int, rng: Random, each: int = 3000) -> tuple[np.ndarray, np.ndarray]:
    """So many pairs of `each` kind, as LFW has, among people who recur unequally often."""
    shares = rng.geometric(1 / 3, people)
    first = rng.choice(people, 2 * each, p=shares / shares.sum())
    second = np.where(
        np.arange(2 * each) < each, first, (first + rng.integers(1, people, 2 * each)) % people
    )
    return first, second


def simulate(
    case: Callable[[Random], dict[str, Figure]], repeats: int
) -> dict[str, dict[str, float]]:
    """For each measure, how often each interval covered, and how often a finding was false."""
    studies = defaultdict(list)
    for repeat in range(repeats):
        for measure, figure in case(np.random.default_rng([2003, repeat])).items():
            studies[measure].append(figure)
    return {measure: _shares(figures) for measure, figures in studies.items()}


def _shares(figures: list[Figure]) -> dict[str, float]:
    a, c = figures[0].truths or (np.mean([f.row(name).value for f in figures]) for name in "ac")
    shares = {}
    for column, key, truth in (
        ("figure", ("a",), a),
        ("gap", ("a", "c"), a - c),
        ("ratio", ("a", "c", True), a / c),
    ):
        if figures[0].row(*key):
            shares[column] = np.mean(
                [f.row(*key).low <= truth <= f.row(*key).high for f in figures]
            )
    if figures[0].row("a", "b"):
        shares["false findings"] = np.mean([bool(f.row("a", "b").finding) for f in figures])
    return shares | {
        key: np.mean([f.usual[key] for f in figures]) for key in figures[0].usual or ()
    }
