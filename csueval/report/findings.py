"""What may be concluded from the comparisons, in words."""

import math
from collections.abc import Sequence

import numpy as np

from csueval.core.errors import some
from csueval.core.headlines import headlines, in_tar
from csueval.core.metric_table import METRICS
from csueval.core.results import Results, Row, distinct, families
from csueval.report.measures import has_several_measures, measure_name

_FEW_SENTENCES = 5
_UNKNOWN = "No finding, since the people are not known."


def alike(results: Results, row: Row) -> list[Row]:
    """The comparisons on the same set and measure."""
    return results.comparisons(row.measure, set=row.set, at=row.at)


def companion(results: Results, pair: Row, kind: str) -> Row | None:
    """The ratio or the margin that goes with a comparison."""
    named = {"algorithm": pair.algorithm, "against": pair.against, "set": pair.set, "at": pair.at}
    return next(iter(results.comparisons(f"{pair.measure}_{kind}", **named)), None)


def best(rows: Sequence[Row]) -> Row:
    return max(rows, key=lambda row: row.metric.advantage(row.number))


def findings(results: Results) -> list[str]:
    """A sentence for each set and measure, the headlines first; if those are many, for each set's
    foremost. Beside a fixed threshold, only the headlines get one."""
    shown = families(results.comparisons(*METRICS), "set", "measure", "at")
    heading = {name: headlines(results, name) for name in distinct((f[0] for f in shown), "set")}

    def place(pairs: list[Row]) -> float:
        key, keys = (pairs[0].measure, pairs[0].at), heading[pairs[0].set]
        return keys.index(key) if key in keys else math.inf

    shown.sort(key=lambda pairs: (list(heading).index(pairs[0].set), place(pairs)))
    fixed = any(pairs[0].metric.at_fixed_threshold for pairs in shown)
    if fixed or len(shown) > _FEW_SENTENCES:
        shown = [pairs for pairs in shown if place(pairs) < math.inf]
    if not fixed and len(shown) > _FEW_SENTENCES:  # There, either error rate alone would mislead.
        shown = [pairs for pairs in shown if not place(pairs)]
    return [_about_topic(results, pairs) for pairs in shown]


def sentence(results: Results, pair: Row) -> str:
    """All that one comparison shows."""
    a, b, topic = pair.algorithm, pair.against, topic_of(results, pair)
    if pair.value is None:
        return f"{topic}: No finding between {a} and {b}: {_all_seen(results, [pair])}."
    if not pair.interval:
        return f"{topic}: {_UNKNOWN} {_without_people(results, pair)}"
    if not pair.finding:
        gaps = ((name, lead_of(pair, name)[1]) for name in (a, b))
        hidden = ", or ".join(f"{_amount(pair, gap)} for {name}" for name, gap in gaps)
        return (
            f"{topic}: No finding between {a} and {b}. The data could hide a lead "
            f"of up to {hidden}.{_plan(results, pair)}"
        )
    least, most = lead_of(pair, pair.finding)
    return (
        f"{topic}: {pair.finding} is better than {other_of(pair, pair.finding)}, by "
        f"{_amount(pair, least, most)}{_ratio(results, pair)}."
    )


def focus_of(results: Results, pairs: list[Row]) -> str:
    """The baseline, or else the leader among those that could be compared."""
    figures = results.select(pairs[0].measure, set=pairs[0].set, at=pairs[0].at)
    judged = {name for p in pairs if p.value is not None for name in (p.algorithm, p.against)}
    leader = best([row for row in figures if row.algorithm in judged])
    return next(iter(results.select("baseline")), leader).algorithm


def _about_topic(results: Results, pairs: list[Row]) -> str:
    """How the baseline, or else the leader, stands against each of the others."""
    if len(pairs) == 1:
        return sentence(results, pairs[0])
    if all(pair.value is None for pair in pairs):
        return f"{topic_of(results, *pairs)}: No finding: {_all_seen(results, pairs)}."
    focus = focus_of(results, pairs)
    theirs = [pair for pair in pairs if focus in (pair.algorithm, pair.against)]
    pairs = [pair for pair in theirs if pair.value is not None]
    if not pairs[0].interval:
        leads = dict.fromkeys(_without_people(results, pair) for pair in pairs)
        return f"{topic_of(results, *pairs)}: {_UNKNOWN} {' '.join(leads)}"

    def others(chosen: list[Row]) -> str:
        names = [other_of(pair, focus) for pair in chosen]
        if len(names) == len(theirs) > 2:
            return f"all {len(names)} others"
        if len(names) > 4 and all(pair.finding for pair in chosen):
            return f"{len(names)} of the {len(theirs)} others"
        return " and ".join(some(names).rsplit(", ", 1)) if len(names) <= 3 else some(names)

    parts = []
    if beaten := [pair for pair in pairs if pair.finding == focus]:
        least = min(lead_of(pair, focus)[0] for pair in beaten)
        parts.append(
            f"{focus} is better than {others(beaten)}, by at least {_amount(pairs[0], least)}."
        )
    if ahead := [pair for pair in pairs if pair.finding not in ("", focus)]:
        least = min(lead_of(pair, pair.finding)[0] for pair in ahead)
        parts.append(
            f"{focus} is worse than {others(ahead)}, by at least {_amount(pairs[0], least)}."
        )
    if level := [pair for pair in pairs if not pair.finding]:
        most = max(gap for pair in level for gap in np.abs(lead_of(pair, focus)))
        plan = _plan(results, max(level, key=lambda pair: abs(pair.number)), len(level) > 1)
        parts.append(
            f"No finding for {focus} against {others(level)}: the data could hide a gap of "
            f"{_amount(pairs[0], most)}.{plan}"
        )
    if unjudged := [pair for pair in theirs if pair.value is None]:
        parts.append(f"No finding against {others(unjudged)}: {_all_seen(results, unjudged)}.")
    return f"{topic_of(results, *pairs)}: {' '.join(parts)}"


def _plan(results: Results, pair: Row, of_several: bool = False) -> str:
    if not (needed := companion(results, pair, "people")):
        return ""
    which = "largest gap" if of_several else "gap"
    seen = f"The {which} seen, {_amount(pair, abs(pair.number))}"
    return f" {seen}, would take {people_text(needed)} to show."


def people_text(needed: Row) -> str:
    """To two digits, since another pilot could give three times as many."""
    if math.isinf(needed.number):
        return "more trainings"
    return f"roughly {round(needed.number, 2 - len(str(int(needed.number)))):,.0f} people"


def case_noun(results: Results) -> str:
    return "pair" if results.select("pairs") else "probe"


def _all_seen(results: Results, pairs: list[Row]) -> str:
    case = case_noun(results)
    if all(pair.count == pair.of for pair in pairs):
        return "too little of the gallery is left that neither has seen in training"
    left = f"too few {case}s are" if any(pair.count for pair in pairs) else f"no {case} is"
    return f"{left} left that neither has seen in training"


def _without_people(results: Results, pair: Row) -> str:
    margin = companion(results, pair, "margin")
    if not margin or margin.number <= 1:
        return f"Chance could explain the gap between {pair.algorithm} and {pair.against}."
    leader = pair.leader
    return (
        f"{leader} leads {other_of(pair, leader)} by "
        f"{_amount(pair, abs(pair.number))}, which holds unless repeats of people inflate the "
        f"variance more than {margin.number:,.1f}-fold."
    )


def _ratio(results: Results, pair: Row) -> str:
    """The winner's errors over the loser's."""
    ratio = companion(results, pair, "ratio")
    if not ratio or not ratio.interval:
        return ""
    low, high = ratio.interval
    if pair.finding == pair.against:
        low, high = 1 / high, 1 / low
    what = "errors" if pair.metric.unit == "rate" else "cost"
    digits = next((n for n in range(2, 9) if round(high, n) < 1), 9)
    return f" ({low:.{digits}f} to {high:.{digits}f} times the {what})"


def lead_of(pair: Row, algorithm: str) -> tuple[float, float]:
    """The least and the most by which `algorithm` is better than the other."""
    assert pair.interval
    low, high = pair.interval
    as_given = (algorithm == pair.algorithm) != pair.metric.lower_is_better
    return (low, high) if as_given else (-high, -low)


def other_of(pair: Row, algorithm: str) -> str:
    return pair.against if algorithm == pair.algorithm else pair.algorithm


def topic_of(results: Results, pair: Row, *others: Row) -> str:
    only_rates = pair.measure == "rate" and not has_several_measures(results)
    topic = measure_name(pair, in_tar(results))
    if only_rates:
        topic = pair.set
    elif len(distinct(results.select(*METRICS), "set")) > 1:
        topic = f"{pair.set}, {topic}"
    fewer = any(each.of and each.value is not None for each in (pair, *others))
    return f"{topic}, unseen {case_noun(results)}s only" if fewer else topic


def _amount(pair: Row, *gaps: float) -> str:
    """One gap, or a range, in the measure's unit."""
    if (unit := pair.metric.unit) == "rate":
        return " to ".join(map(_points, gaps)) + " points"
    digits = (np.format_float_positional(gap, 3, fractional=False, trim="-") for gap in gaps)
    return " to ".join(digits) + ("" if unit == "cost" else f" {unit}")


def _points(gap: float) -> str:
    """In percentage points, with enough digits that a small gap does not show as none."""
    if gap >= 0.01:
        return f"{100 * gap:.1f}"
    return np.format_float_positional(100 * gap, precision=2, fractional=False, trim="-")
