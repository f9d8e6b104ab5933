"""Repeating a made-up study, and counting how often its statements are true."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csueval.core.claims import MET, Claim
from csueval.core.covariates import Covariates
from csueval.core.lookup import OpenedSystem
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.results import Results, Row
from csueval.core.scores import Scores
from csueval.core.workers import Workers
from csueval.evaluate.inference import ComparedRow, Inference
from csueval.evaluate.judging import judged
from csueval.evaluate.verification.development import Development
from csueval.evaluate.verification.verify import verification
from csueval.formats.scores.raw import Labels, RawScores, ReadOptions, as_scores

OPTIONS, ONE_THREAD = Options(allow_worse_than_chance=True), Workers(1)
Random = np.random.Generator


def each_alone(draft: Results | list[Row], gap: float | None = None) -> Results:
    """With a against each of the others, judged without the help of Holm's correction."""
    rows = draft.rows if isinstance(draft, Results) else draft
    pairs = [row for row in rows if isinstance(row, ComparedRow)]
    found = [judged(Results([row]), Inference(gap=gap)) for row in pairs if row.algorithm == "a"]
    others = [row for row in rows if not isinstance(row, ComparedRow)]
    return Results([*others, *(row for each in found for row in each.rows)])


def whole(draft: Results) -> Results:
    """As a user gets it."""
    return judged(draft, Inference())


def verified(
    systems: Mapping[str, OpenedSystem],
    protocol: Protocol | None = None,
    development: Mapping[str, Development] | None = None,
    covariates: Covariates | None = None,
    **options: Any,
) -> Results:
    """A draft, which is yet to be judged."""
    given = protocol or Protocol(), replace(OPTIONS, **options), Inference()
    return verification(systems, *given, development, covariates, ONE_THREAD)


@dataclass(frozen=True)
class Figure:
    """One measure in one study. Its true values for a and c default to the mean of all studies."""

    rows: list[Row]
    truths: tuple[float, float] | None = None
    usual: Mapping[str, bool] | None = None
    bootstrap: Mapping[str, np.ndarray] | None = None  # its interval of a less each other system
    claims: Sequence[Row] = ()  # about a, or about a and c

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


def said(shares: dict[str, bool]) -> Figure:
    return Figure([], (1, 1), shares)


def bootstrap(events: Sequence[np.ndarray], who: np.ndarray, rng: Random) -> dict[str, np.ndarray]:
    """The percentile intervals of a - b and a - c, from 1,000 draws of the cases' subjects."""
    sizes = np.bincount(who)
    a, *others = (np.bincount(who, each)[sizes > 0] for each in events)
    sizes = sizes[sizes > 0]
    drawn = rng.integers(len(sizes), size=(1000, len(sizes)))
    gaps = ((a - other)[drawn].sum(axis=1) / sizes[drawn].sum(axis=1) for other in others)
    return {name: np.quantile(gap, [0.025, 0.975]) for name, gap in zip("bc"[-len(others) :], gaps)}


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


def _false_claims(studies: list[Sequence[Row]], a: float, c: float) -> dict[str, float]:
    """With each limit put at the truth. Of several claims of one kind, the worst."""
    shares = defaultdict(float)
    for rows in zip(*studies):
        claim = Claim.of(rows[0].group)
        truths = {"a": 1 - a, "c": 1 - c} if claim.as_tar else {"a": a, "c": c}
        claim = replace(claim, limit=truths[rows[0].algorithm] / truths.get(claim.reference, 1))
        key = "false ratio claims" if claim.reference else "false claims"
        shares[key] = max(shares[key], np.mean([claim.verdict(*r.interval) == MET for r in rows]))
    return shares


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
    if figures[0].row("a", "c"):
        pairs = [f.row("a", "c") for f in figures]
        shares["power"] = np.mean([pair.finding == "a" for pair in pairs])
        shares["width"] = np.median([pair.high - pair.low for pair in pairs])
    if figures[0].claims:
        shares |= _false_claims([f.claims for f in figures], a, c)
    if figures[0].bootstrap:
        low, high = np.transpose([f.bootstrap["c"] for f in figures])
        shares["bootstrap gap"] = np.mean((low <= a - c) & (a - c <= high))
        shares["bootstrap power"] = np.mean(low > 0 if a > c else high < 0)
        shares["bootstrap width"] = np.median(high - low)
    if "b" in (figures[0].bootstrap or ()):
        shares["bootstrap false findings"] = np.mean([f.bootstrap["b"].prod() > 0 for f in figures])
    return shares | {
        key: np.mean([f.usual[key] for f in figures]) for key in figures[0].usual or ()
    }
