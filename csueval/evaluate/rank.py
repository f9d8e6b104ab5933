"""Recognition rates for a fixed gallery and probe sets."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.covariates import Covariates
from csueval.core.errors import InputError
from csueval.core.identity import identify
from csueval.core.protocol import Protocol
from csueval.core.results import Note, Results, Row, settings, share
from csueval.core.scores import Scores
from csueval.evaluate import distractors
from csueval.evaluate.breakdown import breakdown
from csueval.evaluate.inference import Inference
from csueval.evaluate.search import Rules, Search, require_rank
from csueval.evaluate.unseen import unseen_probes
from csueval.metrics.ranking import Ranked
from csueval.stats.estimate import Estimate
from csueval.stats.rates import rate_of_cases

_HARDEST = 6


def rank_probes(
    systems: Mapping[str, Scores],
    protocol: Protocol,
    rules: Rules,
    inference: Inference,
    *,
    rank: int = 1,
    covariates: Covariates | None = None,
    per_probe: bool = False,
    for_figures: bool = False,
) -> Results:
    """The protocol's probe sets or, if it has no lists, the rows against the columns."""
    rows = [*settings(rank=rank), *inference.begin(list(systems))]
    if protocol.permute and not protocol.gallery:
        raise InputError(
            f"{protocol.source} has no gallery and probes. Add them, or use csu-permute."
        )
    lists = identify(protocol, list(systems.values()), id_width=rules.id_width)
    probes, strangers = lists.all_probes(), distractors.common_number(systems)
    enrolled = len(set(lists.gallery.subjects))
    rows += settings(gallery=len(lists.gallery), enrolled=enrolled, distractors=strangers)
    rows += settings(copies=lists.copies)
    places = {
        name: np.array(probes.index.find_all(images.names, images.source))
        for name, images in lists.probes.items()
    }
    levels = {name: covariates.levels(p) for name, p in lists.probes.items()} if covariates else {}
    # A curve to the last distractor would be a million numbers.
    length = min(enrolled + strangers, max(enrolled, rank, 1000))
    hits, seen = dict[str, Array](), dict[str, Array]()
    by_level: dict[str, list[Row]] = {name: [] for name in places}

    for algorithm, scores in systems.items():
        search = Search(scores, probes, lists.gallery, rules, protocol.subjects)
        search.require_mates()
        require_rank(rank, enrolled + strangers)
        in_gallery = search.ranked()
        ranked = distractors.with_strangers(search, in_gallery)
        hits[algorithm], seen[algorithm] = ranked.rank <= rank, search.training.seen
        rows.append(Row(algorithm, measure="failures", value=search.failures))
        for name, chosen in places.items():
            own, people = Row(algorithm, set=name, at=rank), search.probe_people[chosen]
            ranks, ties = ranked.rank[chosen], int(np.count_nonzero(ranked.ties[chosen]))
            found = replace(own, measure="rate", count=int((ranks <= rank).sum()), of=len(ranks))
            found.seen = search.count_seen(chosen)
            rows.append(inference.with_interval(found, rate_of_cases(ranks <= rank, people)))
            rows.append(share(ties, len(ranks), algorithm=algorithm, set=name, measure="ties"))
            rows += search.overlap(chosen, algorithm=algorithm, set=name)
            rows += _match_curve(own, ranks, people, length, inference if for_figures else None)
            if strangers:
                nearer = (ranked.rank - in_gallery.rank)[chosen]
                rows += distractors.by_size(own, ranks, nearer, people, strangers, inference)
            if levels:
                by_level[name] += breakdown(own, ranks <= rank, people, levels[name], inference)
            if per_probe:
                rows += [
                    Row(algorithm, "", name, "probe_rank", group=probe, value=value)
                    for probe, value in zip(lists.probes[name].names, ranks.tolist())
                ]
        if for_figures:
            rows += _hardest(algorithm, search, ranked)

    def estimates(algorithms: Iterable[str], chosen: Array) -> dict[str, Estimate]:
        people = search.probe_people[chosen]
        return {a: rate_of_cases(hits[a][chosen], people) for a in algorithms if len(chosen)}

    for name, chosen in places.items():
        subsets = unseen_probes({a: seen[a][chosen] for a in seen}, inference.pairs(list(systems)))
        unseen = {subset: estimates(subset.algorithms, chosen[subset.kept]) for subset in subsets}
        family = Row(set=name, measure="rate", at=rank)
        rows += by_level[name]
        rows += inference.compare(family, estimates(systems, chosen), lists.certain, unseen)
    rows += settings(in_gallery=int(np.count_nonzero(search.own_columns >= 0)))
    return Results(rows, [Note("identity", lists.rule)])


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


def _hardest(algorithm: str, search: Search, ranked: Ranked) -> list[Row]:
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
