"""Forest plots: of the differences between algorithms, of their values, and of their groups."""

from collections.abc import Iterator

from csueval.core.headlines import in_tar
from csueval.core.metric_table import METRICS
from csueval.core.results import GROUP_MEASURES, Results, Row, distinct, families
from csueval.report.conclusion import foremost_pairs, main_topics
from csueval.report.groups import point_name
from csueval.report.measures import as_shown, measure_name, shows_errors
from csueval.report.numbers import is_false_match_rate, level, notation
from csueval.report.plots.choice import algorithms, best_few, foremost, of_whom, on_set
from csueval.report.plots.shapes import Axis, Bar, Forest, HeatMap
from csueval.report.table import is_named

_MOST_BARS, _GROUPED, _MAPPED = 10, 5, 2
_GROUP_AXES = {
    "group_rate": Axis("rate", "recognition rate (%)", ticks="percent"),
    "group_fmr": Axis("fmr", "false match rate (FMR)", "log", "scientific"),
    "group_fnmr": Axis("fnmr", "false non-match rate, FNMR (%)", ticks="percent"),
}


def differences(results: Results) -> Iterator[Forest]:
    """Those that the conclusion speaks of. If they are few, a measure's sets share a plot."""
    each = (foremost_pairs(results, topic) for topic in main_topics(results))
    pairs = [p for own in each for p in own if p.interval and not is_false_match_rate(p.measure)]
    for own in families(pairs, "measure", "at"):
        for shown in [own] if len(own) <= _MOST_BARS else families(own, "set"):
            yield _differences(results, shown)


def _differences(results: Results, pairs: list[Row]) -> Forest:
    first, bars, sets = pairs[0], [], distinct(pairs, "set")
    written, name = notation(results, first), measure_name(first, in_tar(results))
    for pair in pairs[:_MOST_BARS]:
        shown = as_shown(results, pair)
        assert shown.interval
        label = f"{pair.set + ': ' if sets[1:] else ''}{pair.algorithm} − {pair.against}"
        series = "significant" if pair.finding else "not significant"
        text = written.signed(shown.number, *shown.interval)[0]
        bars.append(Bar(label, series, 0, shown.number, *shown.interval, not pair.finding, text))
    ends = f"{'below' if shows_errors(results, first) else 'above'} 0 is better"
    unit = " (points)" if written.kind == "percent" else ""
    label = f"difference in {name.partition(' at ')[0]}{unit}\n{ends}"
    caption = (
        f"Differences in {name}{'' if sets[1:] else on_set(first.set)}, with {level(results)} "
        "confidence intervals: how much better or worse the algorithm before each minus sign is. A "
        "difference is significant if its interval excludes 0."
    )
    caption += " They count only what was not in training." if any(p.of for p in pairs) else ""
    caption += f" It shows {_MOST_BARS} of {len(pairs)}." if pairs[_MOST_BARS:] else ""
    return Forest(caption, Axis("difference", label, ticks=written.kind), bars, zero=True)


def values(results: Results) -> Iterator[Forest]:
    """Where no difference has an interval: each set's foremost measure."""
    sets = distinct(results.select(*METRICS), "set")
    rows = [row for name in sets for row in foremost(results, name)[:_MOST_BARS]]
    for own in families(rows, "measure", "at"):
        written, name, bars = notation(results, own[0]), measure_name(own[0], in_tar(results)), []
        for row in own:
            shown, label = as_shown(results, row), row.algorithm
            assert shown.interval
            label = f"{row.set}: {label}" if is_named(row.set) else label
            bars.append(
                Bar(label, "", 0, shown.number, *shown.interval, text=written.text(shown.value))
            )
        axis = Axis("value", name.partition(" at the")[0] + written.unit, ticks=written.kind)
        yield Forest(f"The {name}, with {level(results)} confidence intervals.", axis, bars)


def groups(results: Results) -> Iterator[Forest]:
    rows = results.select(*GROUP_MEASURES)
    chosen = best_few(results, most=_GROUPED) if rows else []
    rows = [row for row in rows if row.algorithm in chosen]
    for own in families(rows, "set", "at", "covariate", "measure"):
        first, axis, looks = own[0], _GROUP_AXES[own[0].measure], algorithms(results)
        bars = [
            Bar(
                f"{r.covariate}: {r.group}",
                r.algorithm,
                looks.index(r.algorithm),
                r.number,
                *r.interval,
            )
            for r in own
            if r.interval
        ]
        caption = (
            f"The {axis.key.upper() if axis.key != 'rate' else 'recognition rate'} by "
            f"{first.covariate}{on_set(first.set)} at {point_name(results, first)}, with "
            f"{level(results)} confidence intervals.{of_whom(results, chosen)}"
        )
        if axis.scale == "log" and not all(bar.value for bar in bars):
            caption += " A bar with no marker had no false matches."
        yield Forest(caption, axis, bars)


def fmr_between_groups(results: Results) -> Iterator[HeatMap]:
    """Only if some pairs cross groups."""
    cells = results.comparisons("fmr_between")
    chosen = best_few(results, most=_MAPPED) if cells else []
    for own in families(cells, "set", "at", "covariate", "algorithm"):
        if (first := own[0]).algorithm in chosen and any(row.group != row.against for row in own):
            caption = (
                f"{first.algorithm}'s FMR between each two groups of {first.covariate}"
                f"{on_set(first.set)}, at {point_name(results, first)}. A blank cell has no pairs."
            )
            yield HeatMap(caption, {(row.group, row.against): row.number for row in own})
