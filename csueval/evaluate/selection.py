"""On each set: which systems cannot be told from the best, and its lead over the baseline."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from csueval.core.headlines import headlines
from csueval.core.results import Results, Row, distinct
from csueval.evaluate.inference import Inference, TopicRow, of_systems
from csueval.stats.estimate import Estimate
from csueval.stats.selection import contenders, lead_of_the_best


def selection_rows(draft: Results, inference: Inference) -> Iterator[Row]:
    """Their `group` names the measure. The sets share the chance of a false lead."""
    topics = {(r.set, r.group, r.at): r for r in draft.rows if isinstance(r, TopicRow)}
    sets = distinct(topics.values(), "set")
    for name in sets:
        # At a fixed threshold, either error rate alone would choose the most extreme threshold.
        whole = (k for k in headlines(draft, name) if not k[0].endswith(("_dev", "_threshold")))
        kept = topics[name, *next(whole, ("eer", None))]
        yield from _selected(kept, inference, inference.alpha / len(sets))


def _selected(kept: TopicRow, inference: Inference, alpha_of_lead: float) -> Iterator[Row]:
    row = Row(set=kept.set, measure="selected", group=kept.group, at=kept.at)
    if not (kept.people_known and (runs := _comparable(kept))):
        yield row
        return
    systems, sign = of_systems(kept.topic, runs), int(kept.topic.metric.advantage(1))
    baseline = systems.pop(inference.baseline or "", None)
    names = sorted(systems, key=lambda name: (-sign * systems[name].value, name))
    ranked = [systems[name] for name in names]
    close = contenders(ranked, sign, inference.alpha)
    yield replace(row, algorithm=names[0], value=ranked[0].value, count=len(close), of=len(names))
    yield from (replace(row, algorithm=names[i], measure="contender") for i in close)
    if baseline and inference.baseline:
        lead = replace(row, algorithm=names[0], against=inference.baseline, measure="selected_lead")
        lead.value, (low, high) = lead_of_the_best(baseline, ranked, sign, alpha_of_lead)
        lead.low, lead.high, lead.confidence = low, high, 1 - alpha_of_lead
        if low * high > 0:
            lead.finding = lead.algorithm if sign * low > 0 else lead.against
        yield lead


def _comparable(kept: TopicRow) -> Mapping[str, Estimate] | None:
    """All the runs on cases that none had in training, if those were counted."""
    if not kept.unseen:
        return kept.estimates
    fewest = min(kept.unseen, key=lambda subset: subset.kept.sum() + subset.gallery.sum())
    is_common = all(
        each.kept.shape == fewest.kept.shape
        and (each.kept >= fewest.kept).all()
        and (each.gallery >= fewest.gallery).all()
        for each in kept.unseen
    )
    found = kept.unseen[fewest]
    return found if is_common and found.keys() == kept.estimates.keys() else None
