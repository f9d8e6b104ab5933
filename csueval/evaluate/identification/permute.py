"""CSU's permutation test: rates over many random choices of probe and gallery images."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import UsageError
from csueval.core.list_subjects import each_once
from csueval.core.options import Options
from csueval.core.results import PERMUTED, Results, Row, settings, share
from csueval.core.samples import ImageList
from csueval.core.scores import Scores
from csueval.core.trainings import by_system
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate.finishing import finished
from csueval.evaluate.identification.trials import MatePairs, Trials
from csueval.evaluate.inference import Inference
from csueval.evaluate.search import Search, require_rank
from csueval.evaluate.unseen import UnseenProbes, unseen_probes
from csueval.metrics.ranking import ProbeRanks
from csueval.stats.estimate import Estimate
from csueval.stats.rates import rate, with_rivals


@dataclass(frozen=True)
class TrialOutcomes:
    """One algorithm. `histogram[r - 1, c]` counts the trials with c hits by rank r.

    At the chosen rank, `hits` has each trial's count, and `estimate` is the mean's closed form.
    `unseen` has that for the people whom neither it nor another algorithm has seen.
    """

    histogram: Array
    hits: Array
    estimate: Estimate
    caveats: list[Row]
    unseen: Mapping[UnseenProbes, Estimate | None]

    def curves(self) -> list[list[float]]:
        """Lower, mean and upper at each rank. The bounds enclose the middle 95 % of the trials."""
        trials, subjects = len(self.hits), len(self.histogram)
        at_most, tail = np.cumsum(self.histogram, axis=1, dtype=np.int32), math.ceil(trials / 40)
        return [
            ((at_most < tail).sum(axis=1) / subjects).tolist(),
            ((trials - at_most).sum(axis=1, dtype=np.int64) / (trials * subjects)).tolist(),
            ((at_most <= trials - tail).sum(axis=1) / subjects).tolist(),
        ]


def run_trials(
    systems: Mapping[str, Scores],
    images: ImageList,
    options: Options,
    workers: Workers = ALL_CORES,
    known: ImageList | None = None,
    compared: Sequence[tuple[str, str]] = (),
) -> dict[str, TrialOutcomes]:
    trials, seed, rank = options.trials, options.seed, options.rank[0]
    if not 1 <= trials <= limits.TRIALS or seed < 0:
        raise UsageError(f"take from 1 to {limits.TRIALS:,} trials, and a seed of 0 or more.")
    pairs = MatePairs(each_once(images, list(systems.values())))
    subjects = len(pairs.sizes)
    require_rank(rank, subjects)
    marks = min(len(pairs), trials * subjects) * (len(images) / 8 + 32)
    limits.require_memory(
        len(systems) * (marks + 4 * subjects**2) + 16 * subjects**2,
        f"permuting {images.source}",
        "List fewer images of each subject.",
    )
    drawn = Trials(pairs, trials, seed)
    searches = {
        name: Search(scores, pairs.images, pairs.images, options, known)
        for name, scores in systems.items()
    }
    # Each image is a probe in some trials, so a person is seen as a whole.
    seen = {
        name: np.bincount(search.probe_people, search.training.seen) > 0
        for name, search in searches.items()
    }
    subsets = unseen_probes({name: (met, met) for name, met in seen.items()}, compared)

    def read(name: str) -> tuple[Any, ...]:
        rivals, estimate, caveats = _read(name, searches[name], drawn, rank)
        for row in searches[name].overlap(algorithm=name, set=PERMUTED):
            caveats.append(replace(row, seen=int(pairs.sizes[seen[name]].sum())))
        own = (subset for subset in subsets if subset.involves(name))
        unseen = {subset: _mean_among(searches[name], subset.kept, rank) for subset in own}
        return rivals, estimate, caveats, unseen

    rivals, *others = zip(*workers.map(read, list(systems), "Reading"))
    found = dict(zip(systems, map(TrialOutcomes, *drawn.run(rivals, rank, workers), *others)))
    next(iter(found.values())).caveats.extend(settings(copies=len(images) - len(pairs.images)))
    return found


def _read(name: str, search: Search, drawn: Trials, rank: int) -> tuple[Array, Estimate, list[Row]]:
    """In one pass: the rivals of each pair, the mean's closed form, and the caveats."""
    from csueval.kernels.trials import mark_rivals

    search.scores.require_every_distance("the permutation test")
    search.require_mates()
    pairs, ranked = drawn.pairs, []
    rivals = np.zeros((len(drawn.marked), -(-len(pairs.images) // 64)), np.uint64)

    def mark(probes: Array, block: Array) -> None:
        mark_rivals(block, probes, pairs.bounds, drawn.first_marked, drawn.mates, rivals)
        ranked.append(search.rank(probes, block))

    estimate, ties = _mean_rate(search, pairs, rank, mark)
    search.require_not_reversed(ProbeRanks.joined(ranked))
    caveats = [
        share(ties, len(pairs), algorithm=name, set=PERMUTED, measure="ties"),
        *search.failure_rows(algorithm=name, set=PERMUTED),
    ]
    return rivals, estimate, caveats


def _mean_among(search: Search, people: Array, rank: int) -> Estimate | None:
    """As if only these people were listed, unless too few are."""
    if people.sum() <= rank:
        return None
    fewer = search.only(*[people[search.probe_people]] * 2)
    return _mean_rate(fewer, MatePairs(fewer.probes), rank, lambda *_: None)[0]


def _mean_rate(
    search: Search, pairs: MatePairs, rank: int, also: Callable[[Array, Array], None]
) -> tuple[Estimate, int]:
    """The closed form of the trials' mean, and how many pairs tie. Each block goes to `also`
    too."""
    from csueval.kernels.chances import GAIN_UNIT, add_chances

    people, who, ties = search.people, search.probe_people, 0
    chances, gains = np.zeros(len(pairs.images)), np.zeros((people, people), np.int64)

    def examine(piece: tuple[Array, Array]) -> tuple[Array, int, Array]:
        # Blocks fill different parts of `chances`, but a subject may span several.
        probes, block = piece
        own_gains = np.zeros((len(probes), people), np.int64)
        tied = add_chances(block, probes, pairs.bounds, who, rank, chances, own_gains)
        also(probes, block)
        return probes, tied, own_gains

    for probes, tied, own_gains in ALL_CORES.stream(examine, search.blocks()):
        for subject, gained in zip(who[probes], own_gains):
            gains[subject] += gained
        ties += tied
    # All subjects weigh alike, so each counts as the mean number of probes.
    probes_each = np.full(people, len(who) / people)
    own = rate(np.bincount(who, chances) * probes_each, probes_each, of_hits=True)
    found = replace(with_rivals(own, gains * (GAIN_UNIT / people)), cases=len(pairs))
    return found if rank < people else replace(found, cluster_weight=0), ties


def permutation_results(
    permuted: Mapping[str, TrialOutcomes],
    inference: Inference,
    options: Options,
    people_known: bool,
) -> Results:
    first, rank, seed = next(iter(permuted.values())), options.rank[0], options.seed
    trials, subjects = len(first.hits), len(first.histogram)
    rows = settings(rank=rank, trials=trials, seed=seed, permuted_subjects=subjects)
    rows += inference.begin(list(permuted))
    topic = Row(set=PERMUTED, measure="rate", at=rank)
    for name, result in permuted.items():
        own, curves = replace(topic, algorithm=name), result.curves()
        for measure, curve in zip(("lower", "mean", "upper"), curves):
            rows.append(replace(own, measure=measure, value=curve[rank - 1]))
        seen = next((row.seen for row in result.caveats if row.measure == "in_training"), None)
        rows += [inference.with_interval(replace(own, seen=seen), result.estimate), *result.caveats]
        point = partial(Row, name, set=PERMUTED, measure="permutation_curve")
        rows += [
            point(at=at, value=mean, low=lower, high=upper)
            for at, (lower, mean, upper) in enumerate(zip(*curves), 1)
        ]
    for a, b in permutations(permuted, 2):
        more = int(np.count_nonzero(permuted[a].hits > permuted[b].hits))
        rows.append(
            share(more, trials, algorithm=a, against=b, set=PERMUTED, measure="p_greater", at=rank)
        )
    if options.for_report:
        rows += _trial_histograms(permuted, inference, topic)
    estimates = {name: result.estimate for name, result in permuted.items()}
    unseen: dict[UnseenProbes, dict[str, Estimate]] = {}
    for name, result in permuted.items():
        for subset, estimate in result.unseen.items():
            unseen.setdefault(subset, {}).update({name: estimate} if estimate else {})
    return finished([*rows, *inference.compare(topic, estimates, people_known, unseen)], inference)


def _trial_histograms(
    permuted: Mapping[str, TrialOutcomes], inference: Inference, topic: Row
) -> list[Row]:
    """Of each difference in hits, and of each system's hits. Trainings are pooled."""
    trainings, rows = by_system(permuted), []
    for a, b in inference.pairs(list(permuted)):
        gaps = [permuted[i].hits - permuted[j].hits for i in trainings[a] for j in trainings[b]]
        rows += _histogram(Row(a, b, PERMUTED), np.concatenate(gaps))
    for label, names in trainings.items():
        hits = np.concatenate([permuted[name].hits for name in names])
        rows += _histogram(replace(topic, algorithm=label), hits)
    return rows


def _histogram(own: Row, hits: Array) -> list[Row]:
    return [
        replace(
            own, measure="trial_hits", at=at, value=count / len(hits), count=count, of=len(hits)
        )
        for at, count in enumerate(np.bincount(hits - hits.min()).tolist(), int(hits.min()))
    ]
