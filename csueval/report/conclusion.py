"""The conclusion, in words: who is better on the main measure, by how much, and how surely."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from csueval.core.errors import counted
from csueval.core.headlines import headlines, in_tar
from csueval.core.metric_table import METRICS
from csueval.core.results import MEAN, PERMUTED, Results, Row, distinct, families
from csueval.report.comparisons import companion
from csueval.report.measures import (
    as_shown,
    case_noun,
    fixed_threshold,
    measure_name,
    negated,
    on_set,
)
from csueval.report.numbers import is_false_match_rate, level, listed, notation, times
from csueval.report.selection import selection_sentences
from csueval.report.table import is_named

_FEW = 3  # measures, or algorithms, that a sentence names
_UNKNOWN = "The subjects are not known, so significance cannot be tested."
Topic = list[Row]  # the comparisons on one set and measure


def conclusion(results: Results) -> list[str]:
    """One paragraph, if anything was compared. It starts with any mean."""
    if results.select("selected"):
        return [" ".join(selection_sentences(results))]
    if not results.averaged:
        return _paragraph(results)
    sets = {row.set for row in results.without_mean.select(*METRICS)}
    mean = _paragraph(Results([row for row in results.rows if row.set not in sets]))
    # Each set's own result follows, if it is on the same measure.
    alike = all(headlines(results, name) == headlines(results, MEAN) for name in sets)
    each = _paragraph(results.without_mean, brief=True) if alike else []
    return [" ".join(mean + each)] if mean else []


def _paragraph(results: Results, brief: bool = False) -> list[str]:
    """A fixed threshold is named only once, and so is what training leaves out."""
    topics, sentences, named = main_topics(results), [], ""
    for key in dict.fromkeys(_key(topic[0]) for topic in topics):
        own = [topic for topic in topics if _key(topic[0]) == key]
        where = fixed_threshold(own[0][0])
        sentences += [f"{where.replace(' at', 'At', 1)}:"] if where and where != named else []
        said, named = _about_measure(results, own), where
        sentences += [each.replace(where, "") for each in said]
    sentences += [] if brief else _elsewhere(results, topics)
    if sum(_untrained_only(results) in each for each in sentences) > 1:
        sentences = [each.replace(_untrained_only(results), "") for each in sentences]
        sentences.insert(0, f"Only {case_noun(results)}s not in training are compared.")
    return [" ".join(dict.fromkeys(sentences))] if sentences else []


def main_topics(results: Results) -> list[Topic]:
    """Each set's first few headlines. At a fixed threshold, either error rate alone would
    mislead."""
    topics = []
    for name in distinct(results.comparisons(*METRICS), "set"):
        keys = headlines(results, name)
        if fixed := [key for key in keys if METRICS[key[0]].at_fixed_threshold]:
            keys = [key for key in fixed if key[0] != "hter" or not key[1]]
        keys = keys if fixed else keys[:_FEW]
        topics += [results.comparisons(measure, set=name, at=at) for measure, at in keys]
    return list(filter(None, topics))


def foremost_pairs(results: Results, topic: Topic) -> list[Row]:
    """Each algorithm against the baseline, the best first; else the leader against each other one,
    the nearest first. Those that could not be compared are left out."""
    pairs = [pair for pair in topic if pair.value is not None]
    if not pairs or results.select("baseline"):
        return sorted(pairs, key=_advantage, reverse=True)
    each = families([*pairs, *map(_turned, pairs)], "algorithm")
    return sorted(max(each, key=lambda own: min(map(_advantage, own))), key=_advantage)


def sentence(results: Results, pair: Row) -> str:
    """All that one comparison shows."""
    if pair.value is None:
        return _not_compared(results, [pair])
    pair = _turned(pair) if _advantage(pair) < 0 and not results.select("baseline") else pair
    return _about_pair(results, [pair])


def only_algorithm(results: Results) -> list[str]:
    """Where there is nothing to compare, its main values."""
    parts = []
    for name in distinct(results.select(*METRICS), "set"):
        for measure, at in headlines(results, name)[:_FEW]:
            row = results.select(measure, set=name, at=at)[0]
            written, shown = notation(results, row), as_shown(results, row)
            parts.append(
                f"{_measure(results, row)} {written.in_words(shown.number)} "
                f"({level(results)} CI {written.text(shown.low)} to {written.text(shown.high)})"
            )
    return [f"{row.algorithm}: {'; '.join(parts)}."]


def _key(pair: Row) -> tuple[str, float | None]:
    return pair.measure, pair.at


def _advantage(pair: Row) -> float:
    return pair.metric.advantage(pair.number)


def _turned(pair: Row) -> Row:
    return replace(negated(pair), algorithm=pair.against, against=pair.algorithm)


def _about_measure(results: Results, topics: list[Topic]) -> Iterator[str]:
    """The `topics` are those of its sets."""
    ranked = [pairs for topic in topics if (pairs := foremost_pairs(results, topic))]
    for pairs in (pairs for pairs in ranked if not pairs[0].interval):
        yield _UNKNOWN
        yield from (_untested(results, pair) for pair in pairs[:_FEW])
    ranked = [pairs for pairs in ranked if pairs[0].interval]
    if results.select("baseline"):
        each = families((pair for pairs in ranked for pair in pairs), "algorithm")
        yield from (_about_pair(results, own) for own in each[:_FEW])
        if each[_FEW:]:
            others = counted(len(each) - _FEW, "more algorithm")
            yield f"The table's letters compare {others} with {each[0][0].against}."
    elif ranked and len(topics[0]) == 1:
        first = ranked[0][0].algorithm
        yield _about_pair(results, [p if p.algorithm == first else _turned(p) for (p,) in ranked])
    else:
        if ranked and not any(all(map(_wins, pairs)) for pairs in ranked):
            several = len({_key(topic[0]) for topic in main_topics(results)}) > 1
            yield from () if several else ["There is no clear winner."]
        leaders = distinct((pairs[0] for pairs in ranked), "algorithm")
        brief = len(leaders) > 1 and len(ranked[0]) > _FEW
        for leader in leaders:
            yield _about_leader(results, [p for p in ranked if p[0].algorithm == leader], brief)
    if lacking := [pair for topic in topics for pair in topic if pair.value is None]:
        yield _not_compared(results, lacking)


def _about_pair(results: Results, pairs: Sequence[Row]) -> str:
    """Two algorithms on one measure, with a comparison for each set."""
    first = pairs[0]
    a, b = first.algorithm, first.against
    if not first.interval:
        return f"{_UNKNOWN} {_untested(results, first)}"
    verdicts = {
        a: f"{a} is significantly better than {b}",
        b: f"{a} is significantly worse than {b}",
        "": f"{a} and {b} do not differ significantly",
    }
    if len(pairs) == 1:
        values = _counting(results, pairs) + _values(results, first)
        amount = _difference(results, first, named=True)
        return f"{verdicts[first.finding]} in {_measure(results, first)}{values} ({amount})."
    sentences = []
    for finding, verdict in verdicts.items():
        if own := [pair for pair in pairs if pair.finding == finding]:
            sentences.append(f"{verdict} {_on_each(results, own, with_interval=not finding)}.")
    name = measure_name(first, in_tar(results)) + _counting(results, pairs)
    return f"In {name}, {' '.join(sentences)}"


def _about_leader(results: Results, ranked: Sequence[list[Row]], brief: bool) -> str:
    """One algorithm, and its comparisons on each of the sets where it is best. To be `brief`, only
    the nearest rival is named where it does not beat them all."""
    first, fewer = ranked[0][0], _counting(results, [pair for pairs in ranked for pair in pairs])
    measure = _measure(results, *(pairs[0] for pairs in ranked))
    opening = f"{first.algorithm} has the best {measure}{fewer}"
    everyone = distinct(results.select(first.measure), "algorithm")
    if any(len(pairs) < len(everyone) - 1 for pairs in ranked):
        opening = f"Of those compared, {opening}"
    if brief:
        ranked = [[p for p in pairs if not _wins(p)][:1] or pairs for pairs in ranked]
    if len(ranked) == 1:
        beaten, level_with = ([p for p in ranked[0] if _wins(p) == kind] for kind in (True, False))
        clauses = []
        if beaten:
            whom = _rivals(results, beaten, "and")
            if len(beaten) > _FEW:
                whom = f"{'' if level_with else 'all '}{len(beaten)} others, the nearest being "
                whom += _rivals(results, beaten[:1], "and")
            clauses.append(f"significantly better than {whom}")
        if level_with:
            clauses.append(f"not significantly better than {_rivals(results, level_with, 'or')}")
        value = "" if fewer else _values(results, first, alone=True)
        return f"{opening}{value}. It is {', but '.join(clauses)}."
    sentences = [f"{opening}."]
    if clear := [pairs for pairs in ranked if all(map(_wins, pairs))]:
        where = _on_each(results, [pairs[0] for pairs in clear], False, " over the next best")
        count = min(map(len, clear))
        whom = {1: "the other", 2: "both others"}.get(count, f"all {count} others")
        sentences.append(f"It is significantly better than {whom} {where}.")
    if close := [pairs for pairs in ranked if pairs not in clear]:
        nearest = [next(pair for pair in pairs if not _wins(pair)) for pairs in close]
        parts = [
            f"{own[0].against} {_on_each(results, own, True, conjunction='or')}"
            for own in families(nearest, "against")
        ]
        if not close[1:]:
            level_with = [pair for pair in close[0] if not _wins(pair)]
            parts = [f"{_rivals(results, level_with, 'or')} {on_set(level_with[0].set)}"]
        sentences.append(f"It is not significantly better than {listed(parts, 'or')}.")
        wins = families((pair for pairs in close for pair in pairs if _wins(pair)), "against")
        if close[1:] and (always := [own for own in wins if len(own) == len(close)]):
            whom = f"{always[0][0].against} {_on_each(results, always[0], True)}"
            whom = f"{len(always)} of the others on each of those" if always[1:] else whom
            sentences.append(f"It is significantly better than {whom}.")
    return " ".join(sentences)


def _wins(pair: Row) -> bool:
    return pair.finding == pair.algorithm


def _rivals(results: Results, pairs: Sequence[Row], conjunction: str) -> str:
    """The nearest has its interval."""
    parts = [
        f"{pair.against} ({_difference(results, pair, with_interval=not i, with_unit=not i)})"
        for i, pair in enumerate(pairs[:_FEW])
    ]
    return listed(parts + ([f"{len(pairs) - _FEW} more"] if pairs[_FEW:] else []), conjunction)


def _on_each(
    results: Results,
    pairs: Sequence[Row],
    with_interval: bool,
    over: str = "",
    conjunction: str = "and",
) -> str:
    parts = (
        f"{on_set(pair.set)} "
        f"({_difference(results, pair, with_interval, not i)}{'' if i else over})"
        for i, pair in enumerate(pairs)
    )
    return listed(parts, conjunction)


def _measure(results: Results, *pairs: Row) -> str:
    """The measure and the sets, unless the only set has no name."""
    places = [on_set(pair.set) for pair in pairs]
    if not is_named(pairs[0].set) and len(distinct(results.select(*METRICS), "set")) == 1:
        places = []
    places[1:] = [place.removeprefix("on ") for place in places[1:]]
    name = measure_name(pairs[0], in_tar(results))
    if results.averaged and pairs[0].set == MEAN:
        return f"mean {name}"
    return f"{name} {listed(places)}" if places else name


def _untrained_only(results: Results) -> str:
    return f", counting only {case_noun(results)}s not in training"


def _counting(results: Results, pairs: Sequence[Row]) -> str:
    return _untrained_only(results) if any(pair.of for pair in pairs) else ""


def _values(results: Results, pair: Row, alone: bool = False) -> str:
    """Those of the table, unless the comparison is not quite of them."""
    if pair.of or pair.set == PERMUTED:
        return ""
    rows = (
        results.select(pair.measure, algorithm=name, set=pair.set, at=pair.at)[0]
        for name in (pair.algorithm, pair.against)
    )
    a, b = (notation(results, pair).in_words(as_shown(results, row).number) for row in rows)
    return f", at {a}" if alone else f": {a} against {b}"


def _difference(
    results: Results,
    pair: Row,
    with_interval: bool = True,
    with_unit: bool = True,
    named: bool = False,
) -> str:
    """The first algorithm's value less the second's or, of FMRs, over the second's."""
    shown, ratio = as_shown(results, pair), _ratio(results, pair)
    if ratio:
        (value, *ends), unit, name = map(times, ratio), " times as many", ""
    else:
        numbers = shown.number, *(shown.interval or () if with_interval else ())
        (value, *ends), name = notation(results, pair).signed(*numbers), "difference "
        is_points = notation(results, pair).kind == "percent"
        unit = " points" if is_points else " bits" if pair.metric.unit == "bits" else ""
    text = f"{name if named else ''}{value}{unit if with_unit or ratio else ''}"
    return f"{text}, {level(results)} CI {ends[0]} to {ends[1]}" if ends and with_interval else text


def _ratio(results: Results, pair: Row) -> list[float]:
    """Of two FMRs, with its interval, if neither is 0."""
    if not is_false_match_rate(pair.measure):
        return []
    ratio = companion(results, pair, "ratio") or companion(results, _turned(pair), "ratio")
    if not (ratio and ratio.interval and 0 < (ratio.value or 0) < float("inf")):
        return []
    low, high = ratio.interval
    if ratio.algorithm == pair.algorithm:
        return [ratio.number, low, high]
    return [1 / ratio.number, 1 / high, 1 / low if low else float("inf")]


def _untested(results: Results, pair: Row) -> str:
    margin = companion(results, pair, "margin") or companion(results, _turned(pair), "margin")
    verdict = "Chance could explain that."
    if margin and margin.number > 1:
        verdict = (
            "That holds unless repeated subjects inflate the variance more than "
            f"{margin.number:,.1f}-fold."
        )
    return (
        f"{pair.algorithm} is "
        f"{'behind' if _advantage(pair) < 0 else 'ahead of' if pair.value else 'level with'} "
        f"{pair.against} in {_measure(results, pair)}{_counting(results, [pair])}"
        f"{_values(results, pair)} ({_difference(results, pair, named=True)}). {verdict}"
    )


def _not_compared(results: Results, pairs: Sequence[Row]) -> str:
    case, different = case_noun(results), families(pairs, "algorithm", "against")
    left = f"too few {case}s are" if any(pair.count for pair in pairs) else f"no {case} is"
    if all(pair.count == pair.of for pair in pairs):
        left = "too little of the gallery is"
    who, whom = f"{pairs[0].algorithm} and {pairs[0].against}", ""
    if different[1:]:
        who = f"{len(different)} pairs of algorithms"
        for name in (pairs[0].algorithm, pairs[0].against):
            if all(name in (pair.algorithm, pair.against) for pair in pairs):
                others = [own[0].other_than(name) for own in different]
                who = name
                whom = f" with {f'{len(others)} others' if others[_FEW:] else listed(others, 'or')}"
    where = [on_set(own[0].set) for own in families(pairs, "set") if is_named(own[0].set)]
    return (
        f"{who} cannot be compared{whom}{' ' + listed(where) if where else ''}: {left} left that "
        "neither had in training."
    )


def _elsewhere(results: Results, topics: Sequence[Topic]) -> list[str]:
    """The significant differences on other measures that the main ones would not lead one to
    expect.

    Beside a fixed threshold, those at thresholds tuned on the test data are no part of the answer.
    """
    stated = {(t[0].set, *_key(t[0])) for t in topics}
    told = [pair for topic in topics for pair in foremost_pairs(results, topic)[:_FEW]]
    fixed = any(pair.metric.at_fixed_threshold for pair in told)
    winners = {(p.set, p.finding, p.other_than(p.finding)) for p in told if p.finding}
    named = {(p.set, frozenset((p.algorithm, p.against))) for p in told}
    others = [
        pair if _wins(pair) else _turned(pair)
        for pair in results.comparisons(*METRICS)
        if pair.finding
        and (pair.set, *_key(pair)) not in stated
        and pair.metric.at_fixed_threshold == fixed
        and (pair.set, frozenset((pair.algorithm, pair.against))) in named
        and (pair.set, pair.finding, pair.other_than(pair.finding)) not in winners
    ]
    if not others:
        return []
    surest = min(others, key=lambda pair: pair.p or 0)
    more = f" The table's letters show {len(others) - 1} more such." if others[1:] else ""
    return [f"On another measure, {_about_pair(results, [surest])}{more}"]
