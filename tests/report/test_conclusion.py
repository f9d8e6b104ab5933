"""On random studies, all that the conclusion says is true of the rows."""

import math
from dataclasses import replace

import numpy as np
import pandas
import pytest

import csueval
from csueval.core.covariates import REST
from csueval.core.metric_table import METRICS
from csueval.core.samples import Samples
from csueval.report.conclusion import conclusion, main_topics
from csueval.report.group_sentences import group_paragraphs
from tests import madeup
from tests.reading import claims, flowing, group_claims, shows, terminal_tables

PEOPLE = 48
NAMES, SUBJECTS, _ = madeup.scores(PEOPLE, 4)
IMAGES = csueval.ImageList(NAMES, SUBJECTS)
SAME = np.equal.outer(SUBJECTS, SUBJECTS)
KINDS = ("search", "retrieval", "fnmr", "tar", "threshold", "dev", "open", "nameless")


def shot(number, people=PEOPLE):
    return IMAGES.take(range(number, 4 * people, 4))


def algorithm(rng, trained=0, harder=0):
    """Each of a subject's images is harder for some algorithms than for others."""
    gaps = rng.choice([2, 2.8, 3.6]) + np.tile(rng.normal(0, 0.5, 4), PEOPLE) - harder
    distances = rng.normal(size=SAME.shape) - SAME * gaps[:, None]
    people = SUBJECTS[: 4 * trained : 4]
    training = Samples([f"{who}y" for who in people], people) if trained else None
    return replace(csueval.from_distances(distances, NAMES, subjects=SUBJECTS), training=training)


def study(kind, seed):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    names = [f"m{i}" for i in range(2 + seed % 6)]
    asked = {"confidence_level": rng.choice([0.9, 0.95])}
    asked |= {"baseline": str(rng.choice(names))} if rng.random() < 0.35 else {}
    if kind in ("nameless", "dev"):
        same, gaps = np.tile([1, 0], 300), rng.uniform(2, 3.5, len(names))

        def scores():
            return {k: {"label": same, "score": rng.normal(g * same)} for k, g in zip(names, gaps)}

        if kind == "nameless":
            return csueval.verify(scores=scores(), similarity=True, fmrs=[0.05], **asked)
        asked |= {"dev": {k: algorithm(rng) for k in names}, "fmrs": [0.05, 0.01][: seed % 3]}
    overlaps = [0, 0, 12, PEOPLE] if rng.random() < 0.35 else [0]
    systems = {name: algorithm(rng, rng.choice(overlaps)) for name in names}
    sets = {name: shot(i) for i, name in enumerate(["x", "y", "z"][: rng.integers(1, 4)], 1)}
    if kind == "search":
        protocol = csueval.Protocol(shot(0), sets, permute=IMAGES if seed % 5 < 2 else None)
        return csueval.compare(systems, protocol, **asked, **{"trials": 20} if seed % 5 < 2 else {})
    if kind == "retrieval":
        return csueval.rank(systems, gallery=shot(0), probes=sets, rank=[1, 3], map=True, **asked)
    asked |= {
        "fnmr": {"fmrs": [0.01]} if seed % 2 else {"dcfs": [0.1]},
        "tar": {"fars": [0.1, 0.01]},
        "threshold": {"threshold": -1.5},
    }.get(kind, {})
    gallery = shot(0, 28 if kind == "open" else PEOPLE)
    return csueval.verify(systems, gallery=gallery, probes=sets, **asked)


class Facts:
    """The rows of a claim's measure and set, as seen from its first algorithm."""

    def __init__(self, results, claim):
        self.results, self.a, self.tar = results, claim.a, claim.measure == "tar"
        self.measure = "fnmr" if self.tar else claim.measure
        self.where = {"at": claim.at} | ({"set": claim.set} if claim.set else {})
        self.percent = self.measure != "min_dcf" and not self.measure.startswith(("fmr", "fpir"))
        self.pairs = self.against(self.measure)

    def against(self, measure):
        rows = self.results.comparisons(measure, **self.where)
        own = [r for r in rows if self.a in (r.algorithm, r.against) and r.value is not None]
        assert len({row.set for row in own}) == 1, "The claim must say which set it is about."
        return {row.other_than(self.a): row for row in own}

    def difference(self, b):
        pair = self.pairs[b]
        sign = (1 if pair.algorithm == self.a else -1) * (-1 if self.tar else 1)
        return [sign * pair.value, *sorted(sign * end for end in pair.interval or ())]

    def ratio(self, b):
        row = self.against(f"{self.measure}_ratio")[b]
        if row.algorithm == self.a:
            return [row.value, *row.interval]
        return [inverse(each) for each in (row.value, row.high, row.low)]

    def lead(self, b):
        higher_wins = self.tar or not METRICS[self.measure].lower_is_better
        return self.difference(b)[0] * (1 if higher_wins else -1)

    def value(self, name):
        (row,) = self.results.select(self.measure, algorithm=name, **self.where)
        return 1 - row.value if self.tar else row.value


def inverse(ratio):
    return 1 / ratio if ratio else math.inf


def check(results, claim):
    facts = Facts(results, claim)
    for text, name in zip(claim.values, (claim.a, claim.b)):
        assert shows(text, facts.value(name), facts.percent)
    if claim.verdict == "best":
        # Where the pairs have different probes left, their differences need not be in an order.
        if not any(pair.of for pair in results.comparisons(facts.measure, **facts.where)):
            assert min(map(facts.lead, facts.pairs)) >= -1e-12
        return
    rivals = [claim.b]
    if claim.others:
        rivals = [b for b, pair in facts.pairs.items() if pair.finding == claim.a]
        assert len(rivals) >= claim.others
        assert not claim.all_others or len(rivals) == len(facts.pairs)
        if not claim.amount:
            return
    b = claim.b or min(rivals, key=facts.lead)
    pair, lead = facts.pairs[b], facts.lead(b)
    assert facts.lead(b) == min(map(facts.lead, rivals))
    if pair.interval:
        assert claim.verdict == {claim.a: "better", b: "worse", "": "level"}[pair.finding]
    else:
        assert claim.verdict == ("ahead" if lead > 0 else "behind" if lead else "even")
    right = facts.ratio(b) if claim.ratio else facts.difference(b)
    assert len(claim.amount) in (1, len(right))
    for text, value in zip(claim.amount, right):
        assert shows(text, value, facts.percent and not claim.ratio)
    assert claim.untrained_only or not pair.of


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", KINDS)
def test_each_claim_agrees_with_the_rows(kind, seed):
    results = study(kind, seed)
    (paragraph,) = conclusion(results)
    found, pairs = (
        claims(paragraph, strict=True),
        [p for each in main_topics(results) for p in each],
    )
    assert bool(found) == any(pair.value is not None for pair in pairs)
    assert ("cannot be compared" in paragraph) == any(pair.value is None for pair in pairs)
    # No number goes unread, and each interval has the level that was asked for.
    assert paragraph.count("(") == sum(bool(claim.amount) for claim in found)
    level = f"{100 * results.figure('confidence_level'):g}% CI"
    assert paragraph.count(level) == sum(len(claim.amount) == 3 for claim in found)
    record = results.to_dict()
    for each in record["comparisons"] + record.get("permutation_comparisons", []):
        own = claims(each["conclusion"], strict=True)
        assert [{c.a, c.b} for c in own] == [{each["a"], each["b"]}] * (
            each["difference"] is not None
        )
        found += own
    for claim in found:
        try:
            check(results, claim)
        except AssertionError as error:
            raise AssertionError(f"{claim} is untrue. The conclusion is: {paragraph}") from error
    assert paragraph in flowing(results.to_text())
    assert max(map(len, results.to_text(details=True).splitlines())) <= 100


@pytest.mark.parametrize("seed", range(24))
def test_each_claim_about_groups_agrees_with_the_rows(seed):
    rng, count = np.random.default_rng(seed), 2 + seed % 3
    kinds = np.repeat(np.arange(PEOPLE) % count, 4)
    harder = np.append(0, rng.choice([-9, 0, 1, 1.5], count - 1))[kinds]  # -9 leaves no misses.
    systems = {name: algorithm(rng, harder=harder) for name in ("m0", "m1")}
    table = pandas.DataFrame({"image": NAMES, "kind": np.array([*"pqrs"])[kinds]})
    asked = {"covariates": table, "by": "kind", "gallery": shot(0)}
    asked["probes"] = {"x": shot(1), "y": shot(2)} if seed % 4 < 2 else shot(1)
    if seed % 2:
        results = csueval.verify(systems, fmrs=[0.1, 0.01][seed % 5 < 2 :], **asked)
    else:
        results = csueval.rank(systems, **asked)
    found = group_claims("\n\n".join(group_paragraphs(results)))
    assert {claim.algorithm for claim in found} == set(systems)
    for claim in found:
        where = {"algorithm": claim.algorithm} | ({"set": claim.set} if claim.set else {})
        where |= {"at": float(claim.point.split()[-1])} if claim.point else {}
        rest, apart = (
            results.comparisons(f"{kind}_{claim.errors}_ratio", **where)
            for kind in ("rest", "group")
        )
        named = [name or REST for name in (claim.higher, claim.lower)]
        among = rest if REST in named else apart
        (row,) = (row for row in among if {row.group, row.against} == set(named))
        right = [row.value, row.low, row.high]
        if row.group != named[0]:
            right = [inverse(each) for each in (row.value, row.high, row.low)]
        assert right[0] is None or right[0] >= 1, claim
        right = [each for each in right if each is not None and math.isfinite(each)]
        assert len(right) == len(claim.amount) and all(map(shows, claim.amount, right)), claim
        assert claim.significant == bool(row.finding) == any(r.finding for r in rest + apart)
        assert not row.finding or row.finding == named[1]
        assert claim.differing in ((), (sum(bool(r.finding) for r in among), len(among)))


@pytest.mark.parametrize("trained", [(), ("pca", "lda", "bayesian-map")], ids=["clean", "trained"])
def test_seven_algorithms_on_ferets_lists_fit_a_page(run, here, csu_lists, trained):
    def listed(name):
        words = (csu_lists / f"{name}.srt").read_text().split()
        return list(dict.fromkeys(word.removesuffix(".sfi") for word in words))

    names, rng = listed("all"), np.random.default_rng(0)
    who = np.unique([name[:5] for name in names], return_inverse=True)[1]
    day = np.unique([name[:5] + name[-6:] for name in names], return_inverse=True)[1]
    # The noise of an image and of a day. No one algorithm is best on every set.
    noises = {"pca": (0.8, 0.75), "lda": (0.95, 0.6), "bayesian-map": (0.85, 0.65)}
    noises |= {"ebgm": (0.9, 0.5), "lbp": (0.6, 0.7), "lbp-weighted": (0.7, 0.6)}
    for label, (of_image, of_day) in (noises | {"orientation": (0.55, 0.9)}).items():
        person, session, image = rng.normal(size=(3, len(names), 32))
        features = person[who] + of_day * session[day] + of_image * image
        matrix = csueval.from_features(features, names, subjects=[name[:5] for name in names])
        training = csueval.read_list(csu_lists / "feret_training.srt") if label in trained else None
        csueval.save(replace(matrix, training=training), f"{label}.h5")
    text = run(
        "permute", "--protocol", csu_lists, *sorted(here.glob("*.h5")), "--trials", 500
    ).stdout
    lines = text.splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 100, f"{len(lines)} lines:\n{text}"
    assert [len(table.rows) for table in terminal_tables(text)] == [7, 7, 7]
    assert len({claim.a for claim in claims(text) if claim.verdict == "best"}) > 1
    assert ("†" in text) == bool(trained)
