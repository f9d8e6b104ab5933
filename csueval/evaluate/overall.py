"""The mean over the sets, for each measure that all of them have."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import stdev

import numpy as np

from csueval.core.errors import Option, UsageError
from csueval.core.metric_table import METRICS
from csueval.core.results import MEAN, Results, Row, distinct, families, settings
from csueval.evaluate.inference import Inference, TopicRow
from csueval.evaluate.unseen import UnseenProbes
from csueval.stats.estimate import Estimate
from csueval.stats.overall import mean_over_sets


def mean_rows(rows: Sequence[Row], inference: Inference) -> Iterator[Row]:
    """Each run's values, and the comparisons of the systems."""
    topics = [row for row in rows if isinstance(row, TopicRow)]
    if len(sets := distinct(topics, "set")) < 2:
        return
    if MEAN in sets:
        raise UsageError(f"the name {MEAN} is taken. Rename that set.")
    yield from settings(sets_averaged=len(sets))
    seen = {(r.algorithm, r.set): r.seen or 0 for r in rows if r.measure == "in_training"}
    for own in (own for own in families(topics, "group", "at") if len(own) == len(sets)):
        topic, means = replace(own[0].topic, set=MEAN), _means([each.estimates for each in own])
        for name, estimate in means.items():
            trained = sum(seen.get((name, each), 0) for each in sets) or None
            yield inference.with_interval(replace(topic, algorithm=name, seen=trained), estimate)
        known = all(each.people_known for each in own)
        yield from inference.compare(topic, means, known, _unseen(own, inference))


def _means(sets: Sequence[Mapping[str, Estimate]]) -> dict[str, Estimate]:
    everywhere = (name for name in sets[0] if all(name in each for each in sets))
    return {name: mean_over_sets([each[name] for each in sets]) for name in everywhere}


def _unseen(
    topics: Sequence[TopicRow], inference: Inference
) -> dict[UnseenProbes, dict[str, Estimate]]:
    """Each pair of systems is compared on whatever it is compared on in each set."""
    alike: dict[tuple[UnseenProbes | None, ...], list[tuple[str, str]]] = {}
    for pair in inference.pairs(list(topics[0].estimates)):
        subsets = (next((s for s in each.unseen if pair in s.pairs), None) for each in topics)
        alike.setdefault(tuple(subsets), []).append(pair)
    found = {}
    for chosen, pairs in alike.items():
        if fewer := list(filter(None, chosen)):
            kept = np.concatenate([subset.kept for subset in fewer])
            sets = [each.unseen[s] if s else each.estimates for each, s in zip(topics, chosen)]
            found[UnseenProbes(kept, kept[:0], pairs)] = _means(sets)
    return found


def spread_rows(rows: Sequence[Row]) -> Iterator[Row]:
    """The standard deviation of each system's values over the sets, as RFW's tables give it."""
    results = Results(rows)
    for mean in results.select(*METRICS, set=MEAN) if results.averaged else ():
        own = results.select(mean.measure, algorithm=mean.algorithm, at=mean.at)
        spread = stdev(row.number for row in own if row.set != MEAN)
        yield Row(mean.algorithm, set=MEAN, measure=f"{mean.measure}_std", at=mean.at, value=spread)


def require_mean(draft: Results) -> None:
    if not draft.averaged:
        raise UsageError(
            f"{Option('mean', True)} needs several lists of pairs or of probes. Leave it out."
        )
