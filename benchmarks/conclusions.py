"""Made-up studies in which a conclusion is easily wrong: gallery images that attract false matches,
few subjects with many images, and whole outputs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import norm

from benchmarks import worlds
from benchmarks.questions import planned
from benchmarks.simulation import (
    OPTIONS,
    Figure,
    Random,
    bootstrap,
    each_alone,
    listed_scores,
    recurring,
    said,
    verified,
    whole,
)
from csueval.core.protocol import Protocol
from csueval.core.results import Results, Row
from csueval.core.samples import ImageList
from csueval.core.scores import KNOWN_RIVALS, Matrix, MatrixWithDistractors
from csueval.evaluate.identification.crossval import cross_validation
from csueval.evaluate.identification.rank import rank_probes
from csueval.evaluate.inference import Inference
from csueval.evaluate.verification.development import Development
from csueval.report.joined import joined_sheet
from csueval.report.measures import measure_name
from csueval.stats.rates import rate_of_cases

_DUP_II = worlds.owners(worlds.sizes_of("dup II"))


def attracted(
    who: np.ndarray, gallery: np.ndarray, gaps: list[float], skew: float, rng: Random
) -> list[np.ndarray]:
    """Distances in a new gallery, whose people attract false matches lognormally or, with no
    `skew`, normally. Half the variance of each effect is a system's own."""
    people = max(who.max(), gallery.max()) + 1
    shapes = people, people, (len(who), len(gallery))
    shared, found = [rng.standard_normal(shape, np.float32) for shape in shapes], []
    for gap in gaps:
        drawing, difficulty, noise = (
            0.5**0.5 * (each + rng.standard_normal(each.shape, np.float32)) for each in shared
        )
        attraction = 0.3 * (np.exp(skew * drawing) if skew else drawing)
        mates = 0.5**0.5 * (difficulty[who, None] + noise) - gap
        found.append(np.where(who[:, None] == gallery, mates, noise - attraction[gallery]))
    return found


def _matrices(found: list[np.ndarray], rows: ImageList, columns: ImageList) -> dict[str, Matrix]:
    return {name: Matrix.from_array(values, rows, columns) for name, values in zip("abc", found)}


def _ranked(systems: dict[str, Matrix], **options: object) -> Results:
    return rank_probes(systems, Protocol(), replace(OPTIONS, **options), Inference())


def hubs(enrolled: int, gap: float, skew: float, rng: Random) -> dict[str, Figure]:
    gallery, figures = np.arange(enrolled), {}
    found = attracted(_DUP_II, gallery, [gap, gap, gap - 0.4], skew, rng)
    systems = _matrices(found, worlds.listed(_DUP_II, "p"), worlds.listed(gallery, "g"))
    results = each_alone(_ranked(systems, rank=[1, 5]))
    ranks = [(d <= d[np.arange(len(d)), _DUP_II, None]).sum(axis=1) for d in found]
    for rank in (1, 5):
        resampled = bootstrap([each <= rank for each in ranks], _DUP_II, rng)
        figures[f"rank {rank}"] = replace(Figure.of(results, "rate", rank), bootstrap=resampled)
    return figures


def hubs_in_an_open_search(skew: float, rng: Random) -> dict[str, Figure]:
    who, gallery = np.concatenate([_DUP_II, 400 + _DUP_II]), np.arange(400)
    found = attracted(who, gallery, [4.5, 4.5, 4.1], skew, rng)
    systems = _matrices(found, worlds.listed(who, "p"), worlds.listed(gallery, "g"))
    results = each_alone(verified(systems, fmrs=[0.001], fpirs=[0.1, 0.5]))
    return {
        measure_name(Row(measure=measure, at=at)): Figure.of(results, measure, at)
        for measure, at in (("fnir", 0.1), ("fnir", 0.5), ("fnmr", 0.001))
    }


def hubs_among_distractors(rng: Random) -> dict[str, Figure]:
    enrolled, systems = np.arange(75), {}
    sides = worlds.listed(_DUP_II, "p"), worlds.listed(enrolled, "g")
    for name, values in zip("abc", attracted(_DUP_II, np.arange(1196), [4, 4, 3.6], 0.7, rng)):
        matrix, mate = Matrix.from_array(values[:, :75], *sides), values[np.arange(234), _DUP_II]
        ahead = values[:, 75:] <= mate[:, None]
        nearer = ahead.sum(axis=1)
        systems[name] = MatrixWithDistractors(
            **matrix.described(),
            stream=matrix.stream,
            distractors=ahead.shape[1],
            mate=mate,
            nearer=nearer,
            tied=0 * nearer,
            rivals=np.array(np.nonzero(ahead & (nearer <= KNOWN_RIVALS)[:, None])),
        )
    return {"": Figure.of(each_alone(_ranked(systems)), "rate", 1)}


def hubs_among_images(rng: Random) -> dict[str, Figure]:
    """Under Market-1501's rules, with three images of each of 300 people."""
    gallery = np.arange(900) // 3
    sides = (
        ImageList([f"{p + 1:04}_c{camera}_{i}" for i, p in enumerate(who)], who.tolist())
        for camera, who in ((1, _DUP_II), (2, gallery))
    )
    systems = _matrices(attracted(_DUP_II, gallery, [3.3, 3.3, 2.9], 0.7, rng), *sides)
    results = each_alone(_ranked(systems, rank=[1, 5], rules="market1501"))
    found = {f"rank {rank}": Figure.of(results, "rate", rank) for rank in (1, 5)}
    return found | {"mAP": Figure.of(results, "map", None)}


def hubs_in_cross_validation(k: int, rng: Random) -> dict[str, Figure]:
    """Ten images of each of 40 people, as in ORL."""
    images = worlds.listed(who := np.arange(400) // 10, "p")
    systems = _matrices(attracted(who, who, [3.3, 3.3, 2.9], 0.7, rng), images, images)
    draft = cross_validation(systems, images, replace(OPTIONS, runs=3, k=k), Inference(), True)
    return {"": Figure.of(each_alone(draft), "rate", 1)}


def _of_few(
    people: int, images: tuple[int, int], gaps: list[float], own: float, rng: Random
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Whose each genuine score is, and each system's. They are standard normal less its gap, with
    this share of the variance from the subject, a third of it under that system alone."""
    who = worlds.owners(rng.integers(images[0], images[1] + 1, people))

    def effect() -> np.ndarray:
        return own**0.5 * rng.normal(size=people)[who] + (1 - own) ** 0.5 * rng.normal(
            size=len(who)
        )

    shared = effect()
    return who, [(2 / 3) ** 0.5 * shared + (1 / 3) ** 0.5 * effect() - gap for gap in gaps]


def _compared(misses: list[np.ndarray], who: np.ndarray, names: str, gap: float | None = None):
    estimates = {name: rate_of_cases(each, who) for name, each in zip(names, misses)}
    topic = Row(measure="fnmr_at_threshold")
    own = Inference().with_interval(replace(topic, algorithm="a"), estimates["a"])
    return each_alone([own, *Inference().compare(topic, estimates)], gap)


def few_subjects(
    people: int, images: tuple[int, int], rate: float, own: float, rng: Random
) -> dict[str, Figure]:
    """c misses twice as often as a and b."""
    who, scores = _of_few(people, images, norm.isf([rate, rate, 2 * rate]), own, rng)
    misses = [each > 0 for each in scores]
    figure = Figure.of(_compared(misses, who, "abc"), "fnmr_at_threshold", None, (rate, 2 * rate))
    return {"": replace(figure, bootstrap=bootstrap(misses, who, rng))}


def few_subjects_verified(people: int, images: tuple[int, int], rng: Random) -> dict[str, Figure]:
    """Each genuine pair has an impostor pair beside it."""
    gaps = [3.8, 3.8, 3.3]
    who, genuine = _of_few(people, images, gaps, 0.2, rng)
    others = (who + rng.integers(1, people, len(who))) % people
    impostors, sides = (
        worlds.distances(who, others, gaps, 0, rng),
        (np.tile(who, 2), np.append(who, others)),
    )
    systems = {n: listed_scores(*sides, np.append(*d)) for n, *d in zip("abc", genuine, impostors)}
    results = each_alone(verified(systems, fmrs=[0.1, 0.01], dcfs=[0.05], where_possible=True))
    truths = {("fnmr", at): partial(worlds.true_fnmr, at) for at in (0.1, 0.01)}
    truths |= {("eer", None): worlds.true_eer, ("min_dcf", 0.05): partial(worlds.true_cost, 0.05)}
    return {
        measure_name(Row(measure=measure, at=at)): Figure.of(
            results, measure, at, (truth(3.8, 0), truth(3.3, 0))
        )
        for (measure, at), truth in truths.items()
    }


def rare_failures(people: int, share: float, rng: Random) -> dict[str, Figure]:
    """The stated limit. a and b miss equally often, but b fails on half the images of this `share`
    of the subjects, and does a little better on all the others."""
    who = worlds.owners(np.full(people, 100))
    usual = (0.04 - share / 2) / (1 - share)
    chances = 0.04, np.where(rng.random(people) < share, 0.5, usual)[who]
    pair = _compared([rng.random(len(who)) < p for p in chances], who, "ab").comparisons(
        "fnmr_at_threshold"
    )
    return {"": said({"false findings": bool(pair[0].finding)})}


def _any_finding(draft: Results) -> dict[str, Figure]:
    return {"": said({"false findings": any(row.finding for row in whole(draft).rows)})}


def four_probe_sets(systems: int, rng: Random) -> dict[str, Figure]:
    """Of FERET's shapes, but with a quarter of its gallery and of fb."""
    sizes = {name: worlds.sizes_of(name)[:300] for name in ("fb", "fc", "dup I", "dup II")}
    who = np.concatenate([worlds.owners(each) for each in sizes.values()])
    rows, columns = worlds.listed(who, "p"), worlds.listed(np.arange(300), "g")
    places = np.split(np.arange(len(who)), np.cumsum([each.sum() for each in sizes.values()])[:-1])
    protocol = Protocol(columns, {name: rows.take(p.tolist()) for name, p in zip(sizes, places)})
    found = _matrices(attracted(who, np.arange(300), [3.5] * systems, 0.6, rng), rows, columns)
    return _any_finding(rank_probes(found, protocol, OPTIONS, Inference()))


def _equal_lists(people: int, rng: Random) -> dict[str, Matrix]:
    first, second = recurring(people, rng)
    found = worlds.distances(first, second, [3.8, 3.8], 0, rng)
    return {name: listed_scores(first, second, values) for name, values in zip("ab", found)}


def default_verification(development: bool, rng: Random) -> dict[str, Figure]:
    earlier = _equal_lists(300, rng) if development else {}
    fixed = {name: Development.of(each, Protocol(), OPTIONS) for name, each in earlier.items()}
    return _any_finding(verified(_equal_lists(300, rng), None, fixed))


def six_columns(rng: Random) -> dict[str, Figure]:
    benchmarks = {name: whole(verified(_equal_lists(300, rng), fmrs=[0.01])) for name in "uvwxyz"}
    (table,) = joined_sheet(benchmarks).tables
    return {"": said({"false findings": any(cell.marks for row in table.cells() for cell in row)})}


def planned_on_few(pilot: int, images: tuple[int, int], rng: Random) -> dict[str, Figure]:
    def study(people: int) -> tuple[Row, float]:
        who, scores = _of_few(people, images, norm.isf([0.02, 0.03]), 0.2, rng)
        pair, _, plan, *_ = _compared([each > 0 for each in scores], who, "ab", 0.01).rows[1:]
        return pair, plan.number

    return planned(study, pilot)


def planned_with_hubs(skew: float, rng: Random) -> dict[str, Figure]:
    """Everybody is enrolled and has three probes. The gap is a little over 0.1."""

    def study(people: int) -> tuple[Row, float]:
        who, gallery = np.arange(3 * people) // 3, np.arange(people)
        found = attracted(who, gallery, [3.4, 3.0], skew, rng)
        systems = _matrices(found, worlds.listed(who, "p"), worlds.listed(gallery, "g"))
        results = each_alone(_ranked(systems), 0.1)
        needed = results.comparisons("rate_people_for_gap")[0].number
        return results.comparisons("rate")[0], min(needed, 1200)  # More would only add power.

    return planned(study, 75)


def cases() -> dict[str, Callable[[Random], dict[str, Figure]]]:
    found = {
        f"hubs, normal, {n} enrolled": partial(hubs, n, g, 0) for n, g in ((75, 3), (1196, 3.6))
    }
    for enrolled, gap, skew in ((1196, 4, 0.6), (1196, 4, 0.7), (300, 3.3, 0.7), (75, 3, 0.7)):
        found[f"hubs, lognormal {skew}, {enrolled} enrolled"] = partial(hubs, enrolled, gap, skew)
    found |= {
        f"hubs, lognormal {s}, open set": partial(hubs_in_an_open_search, s) for s in (0.6, 0.7)
    }
    found["hubs, lognormal, distractors"] = hubs_among_distractors
    found["hubs, lognormal, ranks among images"] = hubs_among_images
    found |= {
        f"hubs, lognormal, {k}-NN in folds": partial(hubs_in_cross_validation, k) for k in (1, 3)
    }
    for people, images in ((15, (10, 40)), (15, (100, 400)), (40, (10, 40)), (40, (100, 400))):
        label = f"few subjects, {people} of {images[0]} to {images[1]} images"
        for rate, own in ((0.02, 0.1), (0.02, 0.3), (0.15, 0.3)):
            found[f"{label}, rate {rate}, {own} of the variance theirs"] = partial(
                few_subjects, people, images, rate, own
            )
        found[f"{label}, verified"] = partial(few_subjects_verified, people, images)
        found[f"planning, {label}"] = partial(planned_on_few, people, images)
    found["the limit, hubs that hide each other"] = partial(hubs, 1196, 4, 0.8)
    found["the limit, planning among hubs"] = partial(planned_with_hubs, 0.7)
    for people, share in ((40, 0.02), (40, 0.05), (100, 0.01)):
        found[f"the limit, {share:.0%} of {people} fail"] = partial(rare_failures, people, share)
    found |= {
        f"whole output, {n} systems on four sets": partial(four_probe_sets, n) for n in (2, 3)
    }
    found["whole output, verification"] = partial(default_verification, False)
    found["whole output, with a development set"] = partial(default_verification, True)
    found["whole output, a table of six columns"] = six_columns
    return found | {f"planning, hubs of skew {s}": partial(planned_with_hubs, s) for s in (0, 0.5)}
