"""What may be concluded of the groups of a covariate, in words."""

import math
from dataclasses import replace
from typing import NamedTuple

from csueval.core.covariates import REST
from csueval.core.errors import some
from csueval.core.results import GROUP_MEASURES, Results, Row, distinct, families
from csueval.report.groups import group_ratios, point_name, rate_name, rest_ratios
from csueval.report.measures import case_noun
from csueval.report.numbers import level, times

_VERBS = {"misses": "fails to identify", "FMR": "falsely accepts", "FNMR": "falsely rejects"}


class GroupSentence(NamedTuple):
    algorithm: str
    text: str
    significant: bool = False


def group_paragraphs(results: Results) -> list[str]:
    """The significant differences first."""
    return [each.text for each in sorted(group_sentences(results), key=lambda s: not s.significant)]


def group_sentences(results: Results) -> list[GroupSentence]:
    """One for each algorithm, covariate and operating point."""
    found, rows = [], results.select(*GROUP_MEASURES)
    ratios = list(map(_higher_first, [*rest_ratios(results), *group_ratios(results)]))
    for pairs in families(ratios, "algorithm", "set", "at", "covariate"):
        first = pairs[0]
        where = f" on {first.set}" if len(distinct(rows, "set")) > 1 else ""
        where += f" at {point_name(results, first)}" if len(distinct(rows, "at")) > 1 else ""
        of_each_rate = ([pair for pair in pairs if rate_name(pair) == name] for name in _VERBS)
        clauses = (_about(results, each) for each in of_each_rate if each)
        text = f"By {first.covariate}{where}, {first.algorithm} {' It '.join(clauses)}"
        found.append(GroupSentence(first.algorithm, text, any(pair.finding for pair in pairs)))
    for name in distinct((row for row in rows if row.seen), "algorithm"):
        own = [row for row in rows if row.algorithm == name]
        leaking = distinct((row for row in own if row.seen), "set")
        where = f" in {some(leaking)}" if len(leaking) < len(distinct(own, "set")) else ""
        text = (
            f"{name}'s groups{where} are not compared: some {case_noun(results)}s were in its "
            "training, which may favour one group."
        )
        found.append(GroupSentence(name, text))
    return found


def _higher_first(row: Row) -> Row:
    """The ratio of the higher rate to the lower."""
    assert row.low is not None and row.high is not None
    if row.value is None or row.value >= 1:
        return row
    value, low, high = (1 / each if each else math.inf for each in (row.value, row.high, row.low))
    return replace(row, group=row.against, against=row.group, value=value, low=low, high=high)


def _about(results: Results, pairs: list[Row]) -> str:
    """The surest difference: of a group that fares worse than the rest, if there is one."""
    kinds = families(pairs, "measure")
    pairs = next((kind for kind in kinds if any(pair.finding for pair in kind)), kinds[0])
    differing = [pair for pair in pairs if pair.finding]
    pair = max(differing or pairs, key=lambda pair: (pair.group != REST, pair.low, pair.value or 0))
    verb, higher, lower = _VERBS[rate_name(pair)], _named(pair.group), _named(pair.against)
    bounds = f"{times(pair.low)} to {times(pair.high)} times"
    if math.isinf(pair.high or 0):
        bounds = f"{times(pair.low)} times or more"
    claim = f"{verb} {higher} {times(pair.value)} times as often as {lower}"
    if pair.value is None or math.isinf(pair.value):
        claim = f"{verb} some of {higher} and none of {lower}"
        bounds = f"of the ratio: {bounds.replace(' times', '')}"
    bounds = f"({level(results)} CI {bounds})"
    if not differing:
        others = ", nor is any other group's" if pairs[1:] else ""
        return f"{claim}, but that difference is not significant {bounds}{others}."
    among = "groups" if REST in (pair.group, pair.against) else "pairs of groups"
    more = f"; {len(differing)} of the {len(pairs)} {among} differ" if pairs[1:] else ""
    return f"{claim}, a significant difference {bounds}{more}."


def _named(group: str) -> str:
    return "the rest" if group == REST else f"group “{group}”"
