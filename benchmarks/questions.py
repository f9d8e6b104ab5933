"""Made-up studies of groups, of several trainings, and of planning."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import norm

from benchmarks import worlds
from benchmarks.simulation import (
    Figure,
    Random,
    each_alone,
    listed_scores,
    recurring,
    said,
    verified,
    whole,
)
from csueval.core.covariates import Covariates, Key
from csueval.core.results import Results, Row
from csueval.core.scores import Matrix
from csueval.core.trainings import name_trainings
from csueval.evaluate.finishing import finished
from csueval.evaluate.identification.breakdown import breakdown
from csueval.evaluate.inference import Inference
from csueval.stats.estimate import Estimate
from csueval.stats.rates import rate_of_cases


def _of_groups(results: Results, measure: str, truth: float | None = None) -> Figure:
    """All the groups are alike, so any finding among them is false."""
    shares = {"false findings": any(row.finding for row in results.rows)}
    worst, equal = (results.select(f"{measure}_worst_to_best{e}") for e in ("", "_if_equal"))
    shares["above equal"] = bool(worst) and worst[0].number > equal[0].high + 1e-9
    if truth is not None:
        first = results.select(measure)[0]
        shares["figure"] = first.low <= truth <= first.high
    return said(shares)


def equal_groups(sizes: tuple[int, ...], pairs: str, rng: Random) -> dict[str, Figure]:
    """Impostors are drawn "within" the groups, are "mixed", or are "all" the pairs."""
    group = worlds.owners(np.array(sizes))
    if pairs == "all":
        who = worlds.owners(rng.integers(2, 6, len(group)))
        (values,) = worlds.distances(who[:, None], who, [3.3], 0, rng)
        images = worlds.listed(who, "p")
        scores = Matrix.from_array(np.triu(values, 1) + np.triu(values, 1).T, images, images)
    else:
        first, second = recurring(len(group), rng, 30_000)
        if pairs == "within":
            start, size = (np.cumsum(sizes) - sizes)[group[first]], np.array(sizes)[group[first]]
            other = start + (first - start + rng.integers(1, size)) % size
            second = np.where(first == second, first, other)
        scores = listed_scores(first, second, worlds.distances(first, second, [3.3], 0, rng)[0])
    key = Key(list(map(str, range(len(group)))), by_subject=True)
    covariates = Covariates([key], {"group": [f"g{number}" for number in group]}, "")
    threshold = norm.ppf(0.005)
    results = whole(verified({"a": scores}, covariates=covariates, threshold=threshold))
    return {
        "FMR": _of_groups(results, "group_fmr", 0.005),
        "FNMR": _of_groups(results, "group_fnmr", norm.sf(threshold + 3.3)),
    }


def _rate_among(hits: np.ndarray, who: np.ndarray, among: np.ndarray) -> Estimate:
    return rate_of_cases(hits[among], who[among], who[-1] + 1, of_hits=True)


def equal_groups_of_probes(
    shares: tuple[float, ...], trainings: int, rng: Random
) -> dict[str, Figure]:
    who, names = worlds.owners(worlds.sizes_of("dup I")), list("abcd"[: len(shares)])
    levels = {"group": (names, rng.choice(names, who[-1] + 1, p=shares)[who])}
    rates = 0.8 + 0.03 * rng.normal(size=trainings) if trainings > 1 else [0.8]
    each = name_trainings({"a": worlds.hits(who, rates, rng)}).items()
    rows = []
    for name, hits in each:
        estimate = partial(_rate_among, hits, who)
        rows += breakdown(Row(name), hits, who, estimate, levels, Inference())
    return {"": _of_groups(whole(finished(rows, Inference())), "group_rate", 0.8)}


def trained_again(people: int, trainings: int, spread: float, rng: Random) -> dict[str, Figure]:
    """Each training moves every probe's latent score by a normal draw of this `spread`."""
    who, family = worlds.owners(rng.geometric(1 / 3, people)), Row(measure="rate")

    def effect(of_person: float, of_probe: float) -> np.ndarray:
        return of_person**0.5 * rng.normal(size=people)[who] + of_probe**0.5 * rng.normal(
            size=len(who)
        )

    shared, runs = effect(0.35, 0.25), {}
    for name, rate in zip("abc", (0.85, 0.85, 0.8)):
        own, limit = shared + effect(0.1, 0.15), norm.ppf(rate) * (1 + spread**2) ** 0.5
        hits = (own + effect(0.05, 0.1) + spread * rng.normal() < limit for _ in range(trainings))
        runs[name] = [rate_of_cases(each, who, of_hits=True) for each in hits]
    estimates = name_trainings(runs)
    rows = [
        Inference().with_interval(replace(family, algorithm=n), e) for n, e in estimates.items()
    ]
    rows = [
        *finished(rows, Inference()).select("rate"),
        *each_alone(Inference().compare(family, estimates)).rows,
    ]
    once = each_alone(Inference().compare(family, {name: runs[name][0] for name in "ab"})).rows
    return {"": Figure(rows, (0.85, 0.8), {"one seed": bool(once[0].finding)})}


def verified_again(trainings: int, spread: float, rng: Random) -> dict[str, Figure]:
    """Each training has a gap of its own between the mates and the impostors."""
    first, second = recurring(1000, rng)
    gaps = 3.8 + spread * rng.normal(size=2 * trainings)
    made = [listed_scores(first, second, d) for d in worlds.distances(first, second, gaps, 0, rng)]
    systems = name_trainings({"a": made[:trainings], "b": made[trainings:]})
    results = each_alone(verified(systems, fmrs=[0.01]))
    return {
        name: said({"false findings": bool(results.comparisons(measure)[0].finding)})
        for name, measure in (("EER", "eer"), ("FNMR at FMR 0.01", "fnmr"))
    }


def planned(study: Callable[[int], tuple[Row, float]], pilot: int) -> dict[str, Figure]:
    """A pilot says how many people it takes, and then that many are tested."""
    pair, _ = study(max(int(study(pilot)[1]), 5))
    return {"": said({"power": pair.finding == "a"})}


def planned_rates(pilot: int, rate: float, gap: float, rng: Random) -> dict[str, Figure]:
    def study(people: int) -> tuple[Row, float]:
        who = worlds.owners(rng.geometric(1 / 3, people))
        hits = worlds.hits(who, [rate, rate - gap], rng)
        estimates = {name: rate_of_cases(each, who, of_hits=True) for name, each in zip("ab", hits)}
        pair, plan, *_ = each_alone(Inference().compare(Row(measure="rate"), estimates), gap).rows
        return pair, plan.number

    return planned(study, pilot)


def planned_eers(pilot: int, rng: Random) -> dict[str, Figure]:
    gap = worlds.true_eer(3.5, 0) - worlds.true_eer(3.8, 0)

    def study(people: int) -> tuple[Row, float]:
        first, second = recurring(people, rng, 6 * people)
        found = worlds.distances(first, second, [3.8, 3.5], 0, rng)
        systems = {name: listed_scores(first, second, d) for name, d in zip("ab", found)}
        results = each_alone(verified(systems, fmrs=[0.1]), gap)
        return results.comparisons("eer")[0], results.comparisons("eer_people_for_gap")[0].number

    return planned(study, pilot)


def cases() -> dict[str, Callable[[Random], dict[str, Figure]]]:
    found = {
        f"groups of {', '.join(map(str, sizes))}, {pairs} impostors": partial(
            equal_groups, sizes, pairs
        )
        for sizes, pairs in (
            ((150, 150), "within"),
            ((150, 150), "mixed"),
            ((150, 150, 150, 150), "mixed"),
            ((400, 100, 25, 6), "within"),
            ((400, 30), "mixed"),
            ((50, 50), "all"),
        )
    }
    for shares in ((0.5, 0.5), (0.9, 0.1), (0.4, 0.3, 0.2, 0.1)):
        found[f"groups of dup I's probes, {shares}"] = partial(equal_groups_of_probes, shares, 1)
    found["groups of dup I's probes, 3 trainings"] = partial(equal_groups_of_probes, (0.7, 0.3), 3)
    for people, trainings, spread in (
        (3000, 2, 0.08),
        (3000, 3, 0.08),
        (3000, 5, 0.08),
        (300, 2, 0.08),
        (3000, 3, 0.02),
        (300, 3, 0),
    ):
        label = f"seeds, {trainings} on {people} people, spread {spread}"
        found[label] = partial(trained_again, people, trainings, spread)
    found |= {f"seeds, {n} on a pair list": partial(verified_again, n, 0.15) for n in (2, 3)}
    for pilot, rate, gap in (
        (75, 0.85, 0.03),
        (250, 0.85, 0.03),
        (1000, 0.85, 0.05),
        (100, 0.98, 0.01),
        (30, 0.6, 0.05),
    ):
        label = f"planning, {pilot} people, rate {rate}, gap {gap}"
        found[label] = partial(planned_rates, pilot, rate, gap)
    return found | {"planning, an EER on 150 people": partial(planned_eers, 150)}
