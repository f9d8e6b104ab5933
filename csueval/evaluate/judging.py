"""Which differences are significant. One correction covers a whole output.

The comparisons of systems are one family, and those of groups another.
"""

import math
from dataclasses import replace
from functools import cache, partial

from csueval.core.headlines import headlines
from csueval.core.results import Results, Row, settings
from csueval.evaluate.inference import ComparedRow, Inference, TopicRow, row_values
from csueval.evaluate.overall import require_mean
from csueval.evaluate.requirements import requirement_rows
from csueval.evaluate.selection import selection_rows
from csueval.stats.contrast import Contrast
from csueval.stats.multiplicity import holm


def judged(draft: Results, inference: Inference, following: Results | None = None) -> Results:
    """The results, with each comparison's interval, p-values and finding.

    A draft that is shown `following` another joins that one's families, with the lesser weight.
    """
    if inference.mean:
        require_mean(draft)
    leading, found = following or draft, dict[int, list[Row]]()
    headlines_of = cache(partial(headlines, leading))

    def is_main(row: ComparedRow) -> bool:
        return row.main if row.covariate else (row.measure, row.at) in headlines_of(row.set)

    counts: dict[str, int] = {}
    for name, of_groups in (("systems_compared", False), ("groups_compared", True)):
        first = _family(leading, of_groups)
        family = first + (_family(draft, of_groups) if following else [])
        main = [*map(is_main, first), *[False] * (len(family) - len(first))]
        corrected, levels = holm([row.contrast.p for row in family], inference.alpha, main)
        for row, p_holm, level in zip(family, corrected, levels):
            named = Row(*row_values(row))
            if row.people_known:
                named.p, named.p_holm, named.confidence = row.contrast.p, p_holm, 1 - level
            write = _of_groups if of_groups else _of_systems
            found[id(row)] = write(named, row.contrast, level, inference)
        counts |= {name: len(family)} if _family(draft, of_groups) else {}
    rows = [each for row in draft.rows for each in found.get(id(row), [row])]
    rows = [row for row in rows if not isinstance(row, TopicRow)]
    rows += selection_rows(draft, inference) if inference.select else []
    rows += requirement_rows(draft, inference)
    return Results([*rows, *settings(**counts)], draft.notes)


def _family(draft: Results, of_groups: bool) -> list[ComparedRow]:
    rows = (row for row in draft.rows if isinstance(row, ComparedRow))
    return [row for row in rows if bool(row.covariate) == of_groups]


def _of_systems(pair: Row, contrast: Contrast, level: float, inference: Inference) -> list[Row]:
    """The difference; the ratio, of errors; and the plans.

    Unless the people are known, nothing can be said of other people. There is then no interval,
    p-value or finding, but a margin for how much that ignorance may hide.
    """
    pair = replace(pair, value=contrast.difference)
    if pair.p_holm is not None and pair.p_holm < inference.alpha:
        pair.finding = pair.leader
    ratio = replace(pair, measure=f"{pair.measure}_ratio", value=_ratio(contrast))
    rows = [pair, ratio] if pair.metric.lower_is_better else [pair]
    if pair.p is None:
        return [
            *rows,
            replace(pair, measure=f"{pair.measure}_margin", value=contrast.margin(level)),
        ]
    pair.low, pair.high = contrast.interval(level)
    ratio.low, ratio.high = contrast.ratio_interval(level)
    # How many people it would take: for the chosen gap, and for a gap that was no finding.
    gaps = {"people_for_gap": inference.gap, "people": None if pair.finding else pair.value}
    plan = Row(pair.algorithm, pair.against, pair.set, at=pair.at, people=contrast.people)
    return rows + [
        replace(
            plan, measure=f"{pair.measure}_{key}", value=contrast.people_needed(abs(gap), level)
        )
        for key, gap in gaps.items()
        if gap and abs(gap) > 1e-9 and contrast.df >= 1
    ]


def _of_groups(pair: Row, contrast: Contrast, level: float, inference: Inference) -> list[Row]:
    """The finding is the group with the lower rate."""
    pair = replace(pair, value=_ratio(contrast))
    pair.low, pair.high = contrast.ratio_interval(level)
    if pair.p_holm is not None and pair.p_holm < inference.alpha:
        pair.finding = pair.group if contrast.difference < 0 else pair.against
    return [pair]


def _ratio(contrast: Contrast) -> float | None:
    if contrast.b:
        return contrast.a / contrast.b
    return math.inf if contrast.a else None
