"""Do the intervals cover, and are false findings rare?

    python -m benchmarks.coverage [--repeats N] [--scores FOLDER] [CASE]...

In each made-up study, a and b are equally good, and c is worse. FOLDER holds voxceleb/ and bssr1/,
whose real people are then subsampled too, and lfw/, whose list is used. A gap's coverage, its
power and its median width in points are those of a against c.
"""

import argparse
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import binomtest, norm, sem, ttest_rel

import csueval
from benchmarks import conclusions, decisions, papers, questions, real_people, worlds
from benchmarks.simulation import (
    ONE_THREAD,
    OPTIONS,
    Figure,
    Random,
    bootstrap,
    each_alone,
    listed_scores,
    recurring,
    said,
    simulate,
    verified,
)
from csueval.core.pairs import PairList, ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.results import Results, Row
from csueval.core.scores import Matrix, Scores
from csueval.evaluate.identification.rank import rank_probes
from csueval.evaluate.identification.whole_protocol import permutation
from csueval.evaluate.inference import Inference
from csueval.evaluate.verification.development import Development
from csueval.metrics.folds import cross_validated, implied_folds
from csueval.report.measures import measure_name
from csueval.stats.rates import rate_of_cases
from csueval.stats.regression import regression


def fixed_lists(probe_set: str, rate: float, rng: Random) -> dict[str, Figure]:
    who, family = worlds.owners(worlds.sizes_of(probe_set)), Row(measure="rate")
    a, b, c = worlds.hits(who, [rate, rate, rate - 0.05], rng)
    estimates = {
        name: rate_of_cases(found, who, of_hits=True) for name, found in zip("abc", (a, b, c))
    }
    rows = [Inference().with_interval(replace(family, algorithm="a"), estimates["a"])]
    only_a, differing = int((a & ~b).sum()), int((a != b).sum())
    low, high = rate_of_cases(a, np.arange(len(a))).interval(0.05)
    usual = {
        "plain Wilson": low <= rate <= high,
        "McNemar": differing > 0 and binomtest(only_a, differing).pvalue <= 0.05,
    }
    rows += each_alone(Inference().compare(family, estimates)).rows
    return {"": Figure(rows, (rate, rate - 0.05), usual, bootstrap([a, b, c], who, rng))}


def matrices(
    first: np.ndarray, second: np.ndarray | None, gap: float, step: float, rng: Random, **world
):
    """Without `second`, they are square and symmetric."""
    rows = worlds.listed(first, "p")
    columns = rows if second is None else worlds.listed(second, "g")
    found = worlds.distances(
        first[:, None], first if second is None else second, gaps(gap), step, rng, **world
    )
    if second is None:
        found = [np.triu(values, 1) + np.triu(values, 1).T for values in found]
    return {name: Matrix.from_array(values, rows, columns) for name, values in zip("abc", found)}


def gaps(gap: float) -> list[float]:
    return [gap, gap, gap - 0.3]


def ranked(
    probe_set: str, gap: float, rank: int, step: float, same_gallery: bool, rng: Random
) -> dict[str, Figure]:
    sizes = worlds.sizes_of(probe_set)
    systems = matrices(
        worlds.owners(sizes), np.arange(len(sizes)), gap, step, rng, same_gallery=same_gallery
    )
    results = each_alone(rank_probes(systems, Protocol(), replace(OPTIONS, rank=rank), Inference()))
    return {"": Figure.of(results, "rate", rank)}


def permuted(people: int, gap: float, rank: int, step: float, rng: Random) -> dict[str, Figure]:
    """Four images a person, as in FERET's list640."""
    who = worlds.owners(np.full(people, 4))
    systems = matrices(who, None, gap, step, rng)
    protocol = Protocol(permute=worlds.listed(who, "p"))
    results = permutation(
        systems, protocol, replace(OPTIONS, rank=rank, trials=1), Inference(), workers=ONE_THREAD
    )
    return {"": Figure.of(each_alone(results), "rate", rank)}


def error_figures(
    systems, gap: float, step: float, fmrs: list[float], enrolled: int = 0
) -> dict[str, Figure]:
    threshold = worlds.accepting(0.01, step)
    fpirs = [0.1] if enrolled else []
    results = each_alone(verified(systems, fmrs=fmrs, fpirs=fpirs, threshold=threshold))
    truths = {("eer", None): partial(worlds.true_eer, step=step)}
    truths |= {("fnmr", fmr): partial(worlds.true_fnmr, fmr, step=step) for fmr in fmrs}
    if enrolled:
        truths["fnir", 0.1] = partial(worlds.true_fnir, 0.1, enrolled, step=step)
    truths["fmr_at_threshold", None] = lambda gap: norm.cdf(threshold)
    truths["fnmr_at_threshold", None] = lambda gap: norm.sf(threshold + gap)
    return against_truths(results, truths, gap)


def against_truths(results: Results, truths: Mapping, gap: float) -> dict[str, Figure]:
    """`truths` has a function of the gap for each measure and target."""
    return {
        measure_name(Row(measure=measure, at=at)): Figure.of(
            results, measure, at, tuple(map(truth, gaps(gap)[1:]))
        )
        for (measure, at), truth in truths.items()
    }


def searched(probe_set: str, gap: float, step: float, rng: Random) -> dict[str, Figure]:
    """One gallery image a person. As many probes again come from people who are not enrolled."""
    sizes = worlds.sizes_of(probe_set)
    systems = matrices(worlds.owners(np.tile(sizes, 2)), np.arange(len(sizes)), gap, step, rng)
    return error_figures(systems, gap, step, [0.001], len(sizes))


def all_pairs(
    probe_set: str, gap: float, step: float, fmrs: list[float], rng: Random
) -> dict[str, Figure]:
    return error_figures(square_systems(probe_set, gap, step, rng), gap, step, fmrs)


def listed_systems(people: int, gap: float, step: float, rng: Random) -> dict[str, Scores]:
    first, second = recurring(people, rng)
    found = worlds.distances(first, second, gaps(gap), step, rng)
    return {name: listed_scores(first, second, values) for name, values in zip("abc", found)}


def pair_list(people: int, gap: float, step: float, rng: Random) -> dict[str, Figure]:
    return error_figures(listed_systems(people, gap, step, rng), gap, step, [0.01, 0.001])


@cache
def lfw_people(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    (pairs,) = csueval.read_protocol(folder / "lfw" / "pairs.txt").pairs.values()
    people = np.unique(pairs.samples.subjects, return_inverse=True)[1]
    return people[pairs.first], people[pairs.second]


def ten_folds(people: int | Path, gap: float, step: float, rng: Random) -> dict[str, Figure]:
    """Among so many people, or on LFW's own list in that folder."""
    first, second = lfw_people(people) if isinstance(people, Path) else recurring(people, rng)
    who, places = np.unique([first, second], return_inverse=True)
    sides = worlds.listed(np.tile(who, 2), "p"), places[0], len(who) + places[1]
    genuine = first == second
    found = dict(zip("abc", worlds.distances(first, second, gaps(gap), step, rng)))
    systems = {name: ScoresInOrder.of(each, name, False) for name, each in found.items()}
    protocol = Protocol(pairs={"": PairList(*sides, genuine)})
    results = each_alone(verified(systems, protocol, fmrs=[0.1]))
    truths = tuple(1 - worlds.true_cost(0.5, each, step) / 2 for each in gaps(gap)[1:])

    a, b = ([row.value for row in results.select("fold_errors", algorithm=n)] for n in "ab")
    wrong = [cross_validated(found[n], genuine, implied_folds(genuine))[0] for n in "ab"]
    only_a, differing = int((wrong[0] & ~wrong[1]).sum()), int((wrong[0] != wrong[1]).sum())
    usual = {
        "error bars apart": abs(np.mean(a) - np.mean(b)) > sem(a) + sem(b),
        "t-test of folds": ttest_rel(a, b).pvalue <= 0.05,
        "McNemar": differing > 0 and binomtest(only_a, differing).pvalue <= 0.05,
    }
    return {"": replace(Figure.of(results, "accuracy", None, truths), usual=usual)}


def costs_and_dev(
    draw: Callable[[float, float, Random], dict[str, Scores]], gap: float, step: float, rng: Random
) -> dict[str, Figure]:
    """The thresholds come from as many other people."""
    systems, development = draw(gap, step, rng), {}
    for name, scores in draw(gap, step, rng).items():
        at_eer, at_fmr = (
            Development.of(scores, Protocol(), replace(OPTIONS, fmrs=fmrs)) for fmrs in ([], [0.01])
        )
        development[name] = replace(at_eer, thresholds=[*at_eer.thresholds, *at_fmr.thresholds])
    priors = [0.05, 0.01]
    results = each_alone(verified(systems, None, development, fmrs=[0.1], dcfs=priors))
    truths = {("min_dcf", prior): partial(worlds.true_cost, prior, step=step) for prior in priors}
    truths["hter", None] = partial(worlds.true_eer, step=step)
    truths["hter", 0.01] = partial(worlds.true_hter, 0.01, step=step)
    found = against_truths(results, truths, gap)
    # One rate's interval takes the threshold as given, so only comparisons are about the systems.
    for measure, at in product(("fmr_at_dev", "fnmr_at_dev"), (None, 0.01)):
        pair = results.comparisons(measure, against="b", at=at)[0]
        found[measure_name(pair)] = said({"false findings": bool(pair.finding)})
    return found


def square_systems(probe_set: str, gap: float, step: float, rng: Random) -> dict[str, Scores]:
    return matrices(worlds.owners(worlds.sizes_of(probe_set)), None, gap, step, rng)


def retrieved(
    probe_set: str, mates: int, gap: float, step: float, rng: Random
) -> dict[str, Figure]:
    """Each person has so many `mates` in a new gallery. With none, each image seeks all others."""
    sizes = worlds.sizes_of(probe_set)
    gallery = worlds.owners(np.full(len(sizes), mates)) if mates else None
    systems = matrices(worlds.owners(sizes), gallery, gap, step, rng)
    results = each_alone(rank_probes(systems, Protocol(), replace(OPTIONS, map=True), Inference()))
    return {"": Figure.of(results, "map", None)}


def odds_ratios(probe_set: str, rng: Random) -> dict[str, Figure]:
    """Neither a property of three people in ten nor one of half the pictures has any effect."""
    who = worlds.owners(worlds.sizes_of(probe_set))
    hits = rng.normal(size=who[-1] + 1)[who] + rng.normal(size=len(who)) < 0.4
    levels = {"person": (rng.random(who[-1] + 1) < 0.3)[who], "picture": rng.random(len(who)) < 0.5}
    fitted = regression(hits, who, {k: v.astype(str) for k, v in levels.items()}, who >= 0, 0.05)
    return {
        f"of the {term[0]}": Figure([Row("a", low=found[1][0], high=found[1][1])], (1, 1))
        for term, found in fitted.items()
        if found
    }


def cases(scores: Path | None = None) -> dict[str, Callable[[Random], dict[str, Figure]]]:
    ties = {0: "", 0.25: ", tied"}
    found = {
        f"{name}, rate {rate}": partial(fixed_lists, name, rate)
        for name in worlds.CLUSTERS
        for rate in (0.5, 0.85, 0.99)
    }
    for rank, step in ((1, 0.25), (5, 0), (5, 0.25)):
        found[f"dup II, rank {rank}{ties[step]}"] = partial(ranked, "dup II", 2.5, rank, step, True)
    found["dup II, rank 1, new gallery"] = partial(ranked, "dup II", 2.5, 1, 0, False)
    for people, gap, rank, step in (
        (160, 3.5, 1, 0),
        (160, 6, 1, 0),
        (40, 2.5, 1, 0),
        (40, 2.5, 1, 0.25),
        (40, 2, 5, 0),
        (40, 2, 5, 0.25),
    ):
        label = f"permutation, {people} people, gap {gap}, rank {rank}{ties[step]}"
        found[label] = partial(permuted, people, gap, rank, step)
    for name, gap, step in (
        ("fc", 2.6, 0),
        ("dup I", 3.8, 0),
        ("dup II", 2.6, 0),
        ("dup II", 3.8, 0),
        ("dup II", 3.8, 0.25),
    ):
        found[f"search, {name}, gap {gap}{ties[step]}"] = partial(searched, name, gap, step)
    for name, step, fmrs in (
        ("dup II", 0, [0.001, 0.0001]),
        ("dup II", 0.25, [0.01, 0.001]),
        ("20 people", 0, [0.1, 0.001]),
    ):
        found[f"all pairs, {name}{ties[step]}"] = partial(all_pairs, name, 3.3, step, fmrs)
    found["one or two false matches"] = partial(all_pairs, "dup II", 3.3, 0, [2e-5, 4e-5])
    for people, step in ((1000, 0), (100, 0), (100, 0.25)):
        found[f"pair list, {people} people{ties[step]}"] = partial(pair_list, people, 3.8, step)
    for people, gap, step in ((1000, 3.8, 0), (100, 3.8, 0), (100, 3.8, 0.25), (1000, 5.6, 0)):
        found[f"accuracy, {people} people, gap {gap}{ties[step]}"] = partial(
            ten_folds, people, gap, step
        )
    for gap in (4.65, 5.8) if scores else ():  # 99 % and 99.8 %
        found[f"accuracy, LFW's list, gap {gap}"] = partial(ten_folds, scores, gap, 0)
    for name, draw, step in (
        ("pair list, 1000 people", partial(listed_systems, 1000), 0),
        ("pair list, 100 people", partial(listed_systems, 100), 0),
        ("pair list, 100 people", partial(listed_systems, 100), 0.25),
        ("all pairs, dup II", partial(square_systems, "dup II"), 0),
        ("all pairs, 20 people", partial(square_systems, "20 people"), 0),
    ):
        found[f"costs, {name}{ties[step]}"] = partial(costs_and_dev, draw, 3.8, step)
    for name, mates, gap, step in (
        ("dup II", 0, 2.5, 0),
        ("dup II", 0, 4.5, 0),
        ("20 people", 0, 2.5, 0),
        ("dup II", 3, 2.5, 0),
        ("dup II", 3, 2.5, 0.25),
    ):
        label = f"mAP, {name}, {f'{mates} mates' if mates else 'all pairs'}, gap {gap}{ties[step]}"
        found[label] = partial(retrieved, name, mates, gap, step)
    found |= questions.cases() | conclusions.cases() | decisions.cases() | papers.cases()
    found |= {f"odds ratio, {name}": partial(odds_ratios, name) for name in ("dup I", "dup II")}
    return found | (real_people.cases(scores) if scores else {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="CASE")
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--scores", type=Path, metavar="FOLDER")
    given = parser.parse_args()
    chosen = {
        n: c for n, c in cases(given.scores).items() if any(p in n for p in given.parts or [""])
    }
    compared = ["gap", "false findings", "power", "width"]
    columns = ["figure", "ratio", *compared, *(f"bootstrap {each}" for each in compared)]
    columns += ["plain Wilson", "McNemar", "error bars apart", "t-test of folds", "one seed"]
    columns += ["above equal", "false claims", "false ratio claims", "holds the best", "bias"]
    print(f"| case | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    with ProcessPoolExecutor() as pool:
        for name, measures in zip(
            chosen, pool.map(partial(simulate, repeats=given.repeats), chosen.values())
        ):
            for measure, shares in measures.items():
                cells = (f"{100 * shares[key]:.1f}" if key in shares else "" for key in columns)
                print(
                    f"| {': '.join(filter(None, [name, measure]))} | {' | '.join(cells)} |",
                    flush=True,
                )
