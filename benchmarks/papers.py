"""Made-up papers: a mean over lists that share subjects, and the best of many checkpoints."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import worlds
from benchmarks.conclusions import attracted
from benchmarks.simulation import (
    ONE_THREAD,
    OPTIONS,
    Figure,
    Random,
    each_alone,
    recurring,
    said,
    whole,
)
from csueval.core.pairs import PairList, ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.results import MEAN, Results, Row
from csueval.core.scores import Matrix
from csueval.evaluate.identification.rank import rank_probes
from csueval.evaluate.inference import Inference
from csueval.evaluate.judging import judged
from csueval.evaluate.verification.verify import verification
from csueval.report.joined import joined_sheet
from csueval.stats.rates import rate_of_cases

_DUP_II = worlds.owners(worlds.sizes_of("dup II"))


def _of_the_mean(results: Results, measure: str, at: float | None = None) -> Figure:
    return Figure.of(Results([row for row in results.rows if row.set == MEAN]), measure, at)


def mean_of_lists(count: int, people: int, among: int, rng: Random) -> dict[str, Figure]:
    """Each list has so many `people`, drawn from `among` more, whose nature is the same in all."""
    sides = np.hstack(
        [rng.permutation(among)[np.array(recurring(people, rng, 1000))] for _ in range(count)]
    )
    found = worlds.distances(*sides, [3.8, 3.8, 3.5], 0, rng)
    lists, spans = {}, {str(k): slice(2000 * k, 2000 * (k + 1)) for k in range(count)}
    for name, span in spans.items():
        who, places = np.unique(own := sides[:, span], return_inverse=True)
        images = worlds.listed(np.tile(who, 2), "p")
        lists[name] = PairList(images, places[0], len(who) + places[1], own[0] == own[1])
    systems = {}
    for label, values in zip("abc", found):
        parts = {name: ScoresInOrder.of(values[span], label, False) for name, span in spans.items()}
        systems[label] = replace(parts["0"], parts=parts)
    given = Protocol(pairs=lists), replace(OPTIONS, fmrs=[0.1]), Inference(mean=True)
    draft = verification(systems, *given, workers=ONE_THREAD)
    figures = {each: _of_the_mean(each_alone(draft), each) for each in ("accuracy", "eer")}

    equal = [row for row in draft.without_mean.rows if "c" not in (row.algorithm, row.against)]
    (table,) = joined_sheet({"": whole(Results(equal))}, mean=True).tables
    return figures | {
        "from saved": said({"false findings": any(r[-1].marks for r in table.cells())})
    }


def _ranked(found: list[np.ndarray], who: np.ndarray, sets: int, **asked: object) -> Results:
    """The probes take turns in the sets."""
    rows, columns = worlds.listed(who, "p"), worlds.listed(np.arange(found[0].shape[1]), "g")
    probes = {str(k): rows.take(range(k, len(who), sets)) for k in range(sets)}
    labels = "abc" if len(found) == 3 else map(str, range(len(found)))
    systems = {n: Matrix.from_array(values, rows, columns) for n, values in zip(labels, found)}
    options = replace(OPTIONS, **asked)
    return rank_probes(systems, Protocol(columns, probes), options, Inference.of(options))


def mean_of_probe_sets(skew: float, rng: Random) -> dict[str, Figure]:
    found = attracted(_DUP_II, np.arange(300), [3.6, 3.6, 3.2], skew, rng)
    draft = _ranked(found, _DUP_II, 2, mean=True, gallery_size=[30])
    smaller = draft.select("rate_by_gallery_size", set="0")
    return {"": _of_the_mean(each_alone(draft), "rate", 1), "in a gallery of 30": Figure(smaller)}


def _chosen(results: Results, lead: float = 0) -> dict[str, Figure]:
    """System 0 is the baseline, and 1 is truly the best, if only by a hair."""
    (pair,) = results.comparisons("selected_lead")
    truth = lead if pair.algorithm == "1" else 0
    shares = {"gap": pair.low <= truth <= pair.high, "bias": pair.value - truth}
    shares["holds the best"] = bool(results.select("contender", algorithm="1"))
    shares["power" if lead else "false findings"] = pair.finding == pair.algorithm
    return {"": said(shares)}


def best_of_many(probe_set: str, count: int, lead: float, rng: Random) -> dict[str, Figure]:
    who, inference = worlds.owners(worlds.sizes_of(probe_set)), Inference(baseline="0", select=True)
    hits = worlds.hits(who, [0.85, 0.85 + lead, *[0.85] * (count - 1)], rng)
    estimates = {str(n): rate_of_cases(each, who, of_hits=True) for n, each in enumerate(hits)}
    topic = Row(measure="rate", at=1)
    rows = [replace(topic, algorithm="0"), *inference.compare(topic, estimates)]
    return _chosen(judged(Results(rows), inference), lead)


def best_among_hubs(rng: Random) -> dict[str, Figure]:
    found = attracted(_DUP_II, np.arange(75), [3] * 21, 0.7, rng)
    draft = _ranked(found, _DUP_II, 1, baseline="0", select=True)
    return _chosen(judged(draft, Inference(baseline="0", select=True)))


def cases() -> dict[str, Callable[[Random], dict[str, Figure]]]:
    found = {
        f"mean of {count} lists of {people} among {among}": partial(
            mean_of_lists, count, people, among
        )
        for count, people, among in ((3, 100, 100), (5, 300, 300), (4, 200, 600))
    }
    found |= {f"mean of probe sets, skew {s}": partial(mean_of_probe_sets, s) for s in (0, 0.6)}
    for name in ("fb", "dup I", "dup II"):
        for count, lead in ((20, 0), (3, 0), (20, 0.05)):
            label = f"best of {count}, {name}, lead {lead}"
            found[label] = partial(best_of_many, name, count, lead)
    return found | {"best of 20, hubs": best_among_hubs}
