"""Recognition rates for a fixed gallery and probe sets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csueval.core.arrays import Array
from csueval.core.covariates import Covariates, Levels
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.list_subjects import LabelledLists, identify
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.results import Note, Results, Row, settings, share
from csueval.core.samples import ImageList
from csueval.core.scores import KNOWN_RIVALS, MatrixWithDistractors, Scores
from csueval.core.trainings import by_system
from csueval.evaluate import distractors
from csueval.evaluate.finishing import finished
from csueval.evaluate.identification.breakdown import breakdown, odds_ratios
from csueval.evaluate.identification.gallery_size import by_gallery_size
from csueval.evaluate.identification.retrieval import (
    cameras,
    market_protocol,
    with_mates,
)
from csueval.evaluate.inference import Inference
from csueval.evaluate.precisions import Precisions
from csueval.evaluate.rivals import Rivals, ranks_with_bounds
from csueval.evaluate.search import Search, Sessions, require_rank
from csueval.evaluate.unseen import UnseenProbes, unseen_probes
from csueval.metrics.ranking import ProbeRanks
from csueval.stats.estimate import Estimate

_HARDEST = 6
_MARKET_RULE = "from the names, and each distractor is one more"
_Estimator = Callable[[Array], Estimate]  # on some of the probes


def rank_probes(
    systems: Mapping[str, Scores],
    protocol: Protocol,
    options: Options,
    inference: Inference,
    covariates: Covariates | None = None,
    exclude_same: Covariates | None = None,
) -> Results:
    """The protocol's probe sets or, if it has no lists, the rows against the columns.

    Breakdowns and distractors are at the first rank.
    """
    rank, market = options.rank[0], bool(options.rules)
    if market and (exclude_same or protocol.subjects or options.id_width):
        raise UsageError(
            f"{Option('rules', options.rules)} reads people and cameras from the names. Leave out "
            "the other options that tell them."
        )
    sessions: Sessions | None = cameras if market else None
    column = "camera"
    if exclude_same:
        (column,) = exclude_same.columns
        sessions = partial(exclude_same.stated, column)
    rows = [*settings(rank=rank), *inference.begin(list(systems))]
    rows += settings(several_ranks=len(options.ranks)) if options.ranks[1:] else []
    lists, left_out = _lists(systems, protocol, options, sessions, column)
    probes, strangers = lists.all_probes(), distractors.common_number(systems)
    enrolled = len(set(lists.gallery.subjects))
    rows += settings(gallery=len(lists.gallery), enrolled=enrolled, distractors=strangers)
    rows += [*settings(copies=lists.copies, images_ranked=int(options.ranks_images)), *left_out]
    entries = len(lists.gallery) if options.ranks_images else enrolled
    # A curve to the last distractor would be a million numbers.
    curve_length = min(entries + strangers, max(entries, *options.ranks, 1000))
    sets = [_ProbeSet.of(name, images, probes, covariates) for name, images in lists.probes.items()]

    bounded = ranks_with_bounds(options.ranks)
    if options.for_report:  # Enough to draw the bands.
        drawn = np.geomspace(1, min(curve_length, 100), 30).round().astype(int)
        bounded = sorted({*bounded, *drawn.tolist()})
    deepest = max(bounded[-1], KNOWN_RIVALS if options.gallery_size else 1)
    searched, known = dict[str, _Searched](), distractors.known_rivals(systems)
    for algorithm, scores in systems.items():
        search = Search(scores, probes, lists.gallery, options, protocol.subjects, sessions)
        search.require_mates()
        for each in options.ranks:
            require_rank(
                each, entries + strangers, "images" if options.ranks_images else "subjects"
            )
        found = searched[algorithm] = _Searched.of(search, deepest, known)
        rows += search.failure_rows(algorithm=algorithm)
        if isinstance(scores, MatrixWithDistractors) and scores.rivals is None:
            rows.append(Row(algorithm, measure="rivals_unknown", value=1))
        for probe_set in sets:
            own, chosen = Row(algorithm, set=probe_set.name, at=rank), probe_set.places
            ranks = found.ranked.rank[chosen]
            rows += found.rates(own, chosen, inference)
            curve = _match_curve(own, ranks, curve_length)
            for at in bounded:
                curve[at - 1] = inference.with_interval(
                    curve[at - 1], found.rivals.rate(at, chosen)
                )
            rows += curve
            if strangers:
                rows += distractors.by_size(own, found.rivals, chosen, strangers, inference)
            sized = by_gallery_size(own, found.rivals, chosen, enrolled + strangers)
            rows += [inference.with_interval(*each) for each in sized]
            if options.per_probe:
                rows += [
                    Row(algorithm, set=own.set, measure="probe_rank", group=probe, value=value)
                    for probe, value in zip(probe_set.images.names, ranks.tolist())
                ]
        if options.for_report:
            rows += _hardest(algorithm, search, found.ranked)

    seen = {name: each.search.training.sides for name, each in searched.items()}
    subsets = unseen_probes(seen, inference.pairs(list(searched)))
    unseen = {subset: _searched_again(searched, subset, known) for subset in subsets}
    if trained := [len(np.unique(search.gallery_people[~each.gallery])) for each in subsets]:
        rows += settings(gallery_in_training=max(trained))
    for probe_set in sets:
        rows += _by_level(searched, probe_set, rank, inference) if probe_set.levels else []
        rows += _comparisons(searched, unseen, probe_set, inference, lists.certain)
    rows += settings(in_gallery=int(np.count_nonzero(search.own_columns >= 0)))
    return finished(rows, inference, [Note("identity", lists.rule)])


@dataclass(frozen=True)
class _ProbeSet:
    """Sets may overlap, so all their probes are searched once. `places` are among those."""

    name: str
    images: ImageList
    places: Array
    levels: Levels

    @classmethod
    def of(
        cls, name: str, images: ImageList, every: ImageList, covariates: Covariates | None
    ) -> "_ProbeSet":
        places = np.array(every.index.find_all(images.names, images.source))
        return cls(name, images, places, covariates.levels(images) if covariates else {})


@dataclass(frozen=True)
class _Searched:
    """One algorithm on all the probes."""

    search: Search
    ranked: ProbeRanks
    rivals: Rivals
    estimators: Mapping[tuple[str, int | None], _Estimator]  # by measure and rank

    @classmethod
    def of(cls, search: Search, deepest: int, known: Array, checked: bool = True) -> "_Searched":
        """Rates can be estimated to the `deepest` rank. The `known` distractors are numbered."""
        options = search.options
        rivals = Rivals(search, deepest, images=options.ranks_images)
        precisions = Precisions(search, known) if options.needs_map else None
        ranked = rivals.ranked(precisions)
        if checked:
            search.require_not_reversed(ranked)
        ranked = distractors.with_strangers(search, replace(ranked, rank=1 + rivals.ahead))
        distractors.join_rivals(rivals, known)
        estimators: dict[tuple[str, int | None], _Estimator] = {
            ("rate", rank): partial(rivals.rate, rank) for rank in options.ranks
        }
        if precisions:
            estimators["map", None] = precisions.estimate
        return cls(search, ranked, rivals, estimators)

    def rate_of(self, rank: int, probes: Array, among: Array) -> Estimate:
        return self.rivals.rate(rank, probes[among])

    def rates(self, own: Row, chosen: Array, inference: Inference) -> list[Row]:
        """Of the `chosen` probes, with how many of them were tied, and trained on."""
        ranks, seen, rows = self.ranked.rank[chosen], self.search.count_seen(chosen), []
        for (measure, at), estimator in self.estimators.items():
            hits = int((ranks <= at).sum()) if at else None
            row = replace(own, measure=measure, at=at, count=hits, of=len(ranks), seen=seen)
            rows.append(inference.with_interval(row, estimator(chosen)))
        ties = int(np.count_nonzero(self.ranked.ties[chosen]))
        whose = {"algorithm": own.algorithm, "set": own.set}
        rows.append(share(ties, len(ranks), measure="ties", **whose))
        return rows + self.search.overlap(chosen, **whose)


def _by_level(
    searched: Mapping[str, _Searched], probe_set: _ProbeSet, rank: int, inference: Inference
) -> list[Row]:
    """Each training's rates by covariate, and each system's regression."""
    chosen, levels, rows = probe_set.places, probe_set.levels, []
    hits = {name: each.ranked.rank[chosen] <= rank for name, each in searched.items()}
    people = next(iter(searched.values())).search.probe_people[chosen]
    for name, each in searched.items():
        own = Row(name, set=probe_set.name, at=rank, seen=each.search.count_seen(chosen))
        rows += breakdown(
            own, hits[name], people, partial(each.rate_of, rank, chosen), levels, inference
        )
    for label, names in by_system(searched).items():
        found = np.mean([hits[name] for name in names], axis=0)
        rows += odds_ratios(
            Row(label, set=probe_set.name, at=rank), found, people, levels, inference
        )
    return rows


def _searched_again(
    searched: Mapping[str, _Searched], subset: UnseenProbes, known: Array
) -> dict[str, _Searched]:
    """The unseen probes in the unseen gallery, unless too little of either is left."""
    searches = {name: each.search for name, each in searched.items() if subset.involves(name)}
    first = next(iter(searches.values()))
    if not subset.kept.any() or not np.ptp(first.gallery_people[subset.gallery]):
        return {}
    return {
        name: _Searched.of(
            each.only(subset.kept, subset.gallery), each.options.ranks[-1], known, False
        )
        for name, each in searches.items()
    }


def _comparisons(
    searched: Mapping[str, _Searched],
    unseen: Mapping[UnseenProbes, Mapping[str, _Searched]],
    probe_set: _ProbeSet,
    inference: Inference,
    people_known: bool,
) -> list[Row]:
    if len(searched) < 2 and not inference.mean:
        return []
    chosen, rows = probe_set.places, []
    for key in next(iter(searched.values())).estimators:
        fewer = {}
        for subset, again in unseen.items():
            kept = subset.kept[chosen]
            if not (kept.all() and subset.gallery.all()):
                places = (np.cumsum(subset.kept) - 1)[chosen[kept]]
                found = _estimates(again, key, places) if kept.any() else {}
                # A gallery that is left no larger than the rank makes every probe a hit.
                fewer[replace(subset, kept=kept)] = {
                    n: e for n, e in found.items() if e.cluster_weight
                }
        topic = Row(set=probe_set.name, measure=key[0], at=key[1])
        rows += inference.compare(topic, _estimates(searched, key, chosen), people_known, fewer)
    return rows


def _estimates(
    searched: Mapping[str, _Searched], key: tuple[str, int | None], chosen: Array
) -> dict[str, Estimate]:
    return {
        name: replace(each.estimators[key](chosen), subjects=each.search.labels)
        for name, each in searched.items()
    }


def _lists(
    systems: Mapping[str, Scores],
    protocol: Protocol,
    options: Options,
    sessions: Sessions | None,
    column: str,
) -> tuple[LabelledLists, list[Row]]:
    """The lists to rank, and rows that count what was left out of them."""
    if (protocol.permute or protocol.pairs) and not protocol.gallery:
        tool = "csu-permute" if protocol.permute else "csu-verify"
        raise InputError(f"{protocol.source} has no gallery and probes. Add them, or use {tool}.")
    if not options.rules:
        lists, rows = identify(protocol, list(systems.values()), id_width=options.id_width), []
    else:
        first = next(iter(systems.values()))
        named = market_protocol(protocol, first)
        lists = replace(identify(named, list(systems.values())), rule=_MARKET_RULE)
        rows = settings(junk=len(protocol.gallery or first.columns) - len(named.gallery or ()))
    if not sessions:
        return lists, rows
    kept = with_mates(lists, sessions, column, bool(options.rules))
    for name, probes in lists.probes.items():
        lone = len(probes) - len(kept.probes[name])
        rows.append(share(lone, len(probes), set=name, measure="no_mate_left", covariate=column))
    return kept, rows


def _match_curve(own: Row, ranks: Array, length: int) -> list[Row]:
    hits = np.cumsum(np.bincount(ranks - 1, minlength=length)[:length]).tolist()
    point = partial(Row, own.algorithm, set=own.set, measure="match_curve", of=len(ranks))
    return [point(at=at, value=n / len(ranks), count=n) for at, n in enumerate(hits, 1)]


def _hardest(algorithm: str, search: Search, ranked: ProbeRanks) -> list[Row]:
    """The ranks of the worst misses, against the nearest mate and the best impostor of each."""
    probes, gallery = search.probes.names, search.gallery.names
    misses = sorted(
        np.flatnonzero(ranked.rank > 1).tolist(), key=lambda i: (-ranked.rank[i], probes[i])
    )
    roles = {"hardest_mate": ranked.mate_column, "hardest_impostor": ranked.impostor_column}
    return [
        Row(
            algorithm, gallery[columns[i]], measure=role, group=probes[i], value=int(ranked.rank[i])
        )
        for i in misses[:_HARDEST]
        for role, columns in roles.items()
    ]
