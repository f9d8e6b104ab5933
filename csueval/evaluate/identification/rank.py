"""Recognition rates for a fixed gallery and probe sets."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from csueval.core.arrays import Array
from csueval.core.covariates import Covariates
from csueval.core.errors import InputError
from csueval.core.identity import LabelledLists, identify
from csueval.core.protocol import Protocol
from csueval.core.results import Note, Results, Row, settings, share
from csueval.core.scores import Scores
from csueval.core.trainings import by_system
from csueval.evaluate import distractors
from csueval.evaluate.finishing import finished
from csueval.evaluate.identification.breakdown import breakdown, odds_ratios
from csueval.evaluate.identification.retrieval import Precisions, Retrieval, market_protocol
from csueval.evaluate.inference import Inference
from csueval.evaluate.rules import Rules
from csueval.evaluate.search import Search, require_rank
from csueval.evaluate.unseen import unseen_probes
from csueval.metrics.ranking import ProbeRanks
from csueval.stats.estimate import Estimate
from csueval.stats.rates import rate_of_cases

_HARDEST = 6
_MARKET_RULE = "from the names, and each distractor is one more. Images are ranked, and not people"
_Estimator = Callable[[Array], Estimate]  # on some of the probes


def rank_probes(
    systems: Mapping[str, Scores],
    protocol: Protocol,
    rules: Rules,
    inference: Inference,
    retrieval: Retrieval,
    *,
    covariates: Covariates | None = None,
    per_probe: bool = False,
    for_figures: bool = False,
) -> Results:
    """The protocol's probe sets or, if it has no lists, the rows against the columns.

    Breakdowns and distractors are at the first rank.
    """
    rank = retrieval.ranks[0]
    rows = [*settings(rank=rank), *inference.begin(list(systems))]
    rows += settings(several_ranks=len(retrieval.ranks)) if retrieval.ranks[1:] else []
    lists, left_out = _lists(systems, protocol, rules, retrieval)
    probes, strangers = lists.all_probes(), distractors.common_number(systems)
    enrolled = len(set(lists.gallery.subjects))
    rows += settings(gallery=len(lists.gallery), enrolled=enrolled, distractors=strangers)
    rows += [*settings(copies=lists.copies), *left_out]
    places = {
        name: np.array(probes.index.find_all(images.names, images.source))
        for name, images in lists.probes.items()
    }
    levels = {name: covariates.levels(p) for name, p in lists.probes.items()} if covariates else {}
    entries = len(lists.gallery) if retrieval.market else enrolled
    # A curve to the last distractor would be a million numbers.
    length = min(entries + strangers, max(entries, *retrieval.ranks, 1000))
    estimators: dict[tuple[str, int | None], dict[str, _Estimator]] = defaultdict(dict)
    seen: dict[str, Array] = {}
    hits: dict[str, Array] = {}
    by_level: dict[str, list[Row]] = defaultdict(list)

    for algorithm, scores in systems.items():
        search = Search(
            scores, probes, lists.gallery, rules, protocol.subjects, retrieval.occasions
        )
        search.require_mates()
        for each in retrieval.ranks:
            require_rank(each, entries + strangers, "images" if retrieval.market else "subjects")
        precisions = Precisions(search) if retrieval.precision else None
        in_gallery = search.ranked(precisions.add if precisions else None)
        if retrieval.market:
            in_gallery = replace(in_gallery, rank=1 + in_gallery.images_nearer)
        ranked = distractors.with_strangers(search, in_gallery)
        seen[algorithm] = search.training.seen
        for each in retrieval.ranks:
            estimators["rate", each][algorithm] = partial(
                _rate, ranked.rank <= each, search.probe_people
            )
        if precisions:
            estimators["map", None][algorithm] = precisions.estimate
        hits[algorithm] = ranked.rank <= rank
        rows += search.failure_rows(algorithm=algorithm)
        for name, chosen in places.items():
            own, people = Row(algorithm, set=name, at=rank), search.probe_people[chosen]
            ranks, ties = ranked.rank[chosen], int(np.count_nonzero(ranked.ties[chosen]))
            for (measure, at), estimator in estimators.items():
                found = replace(own, measure=measure, at=at, seen=search.count_seen(chosen))
                found.count, found.of = int((ranks <= at).sum()) if at else None, len(ranks)
                rows.append(inference.with_interval(found, estimator[algorithm](chosen)))
            rows.append(share(ties, len(ranks), algorithm=algorithm, set=name, measure="ties"))
            rows += search.overlap(chosen, algorithm=algorithm, set=name)
            rows += _match_curve(own, ranks, people, length, inference if for_figures else None)
            if strangers:
                nearer = (ranked.rank - in_gallery.rank)[chosen]
                rows += distractors.by_size(own, ranks, nearer, people, strangers, inference)
            if levels:
                grouped = replace(own, seen=search.count_seen(chosen))
                by_level[name] += breakdown(grouped, ranks <= rank, people, levels[name], inference)
            if per_probe:
                rows += [
                    Row(algorithm, "", name, "probe_rank", group=probe, value=value)
                    for probe, value in zip(lists.probes[name].names, ranks.tolist())
                ]
        if for_figures:
            rows += _hardest(algorithm, search, ranked)

    for name, chosen in places.items():
        subsets = unseen_probes({a: seen[a][chosen] for a in seen}, inference.pairs(list(systems)))
        rows += by_level[name]
        for label, names in by_system(systems).items() if levels else ():
            found_by = (
                np.mean([hits[each][chosen] for each in names], axis=0),
                search.probe_people[chosen],
            )
            rows += odds_ratios(Row(label, set=name, at=rank), *found_by, levels[name], inference)
        for (measure, at), estimator in estimators.items() if len(systems) > 1 else ():
            unseen = {
                s: _estimates(estimator, filter(s.involves, systems), chosen[s.kept])
                for s in subsets
            }
            family = Row(set=name, measure=measure, at=at)
            rows += inference.compare(
                family, _estimates(estimator, systems, chosen), lists.certain, unseen
            )
    rows += settings(in_gallery=int(np.count_nonzero(search.own_columns >= 0)))
    return finished(rows, inference, [Note("identity", lists.rule)])


def _lists(
    systems: Mapping[str, Scores], protocol: Protocol, rules: Rules, retrieval: Retrieval
) -> tuple[LabelledLists, list[Row]]:
    """And the rows that count what the rules of retrieval left out."""
    if (protocol.permute or protocol.pairs) and not protocol.gallery:
        tool = "csu-permute" if protocol.permute else "csu-verify"
        raise InputError(f"{protocol.source} has no gallery and probes. Add them, or use {tool}.")
    if not retrieval.market:
        lists, rows = identify(protocol, list(systems.values()), id_width=rules.id_width), []
    else:
        first = next(iter(systems.values()))
        named = market_protocol(protocol, first)
        lists = replace(identify(named, list(systems.values())), rule=_MARKET_RULE)
        rows = settings(junk=len(protocol.gallery or first.columns) - len(named.gallery or ()))
    kept = retrieval.with_mates(lists)
    for name, probes in lists.probes.items() if retrieval.occasions else ():
        lone = len(probes) - len(kept.probes[name])
        rows.append(
            share(lone, len(probes), set=name, measure="no_mate_left", covariate=retrieval.column)
        )
    return kept, rows


def _rate(hits: Array, people: Array, chosen: Array) -> Estimate:
    return rate_of_cases(hits[chosen], people[chosen])


def _estimates(
    estimators: Mapping[str, _Estimator], algorithms: Iterable[str], chosen: Array
) -> dict[str, Estimate]:
    return {algorithm: estimators[algorithm](chosen) for algorithm in algorithms if len(chosen)}


def _match_curve(
    own: Row, ranks: Array, people: Array, length: int, bands: Inference | None
) -> list[Row]:
    """A row for each rank. With `bands`, enough of them to draw have intervals."""
    hits = np.cumsum(np.bincount(ranks - 1, minlength=length)[:length]).tolist()
    curve = [
        Row(
            own.algorithm,
            "",
            own.set,
            "match_curve",
            at,
            "",
            n / len(ranks),
            count=n,
            of=len(ranks),
        )
        for at, n in enumerate(hits, 1)
    ]
    if bands:
        for at in np.unique(np.geomspace(1, min(length, 100), 30).round().astype(int)):
            curve[at - 1] = bands.with_interval(curve[at - 1], rate_of_cases(ranks <= at, people))
    return curve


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
