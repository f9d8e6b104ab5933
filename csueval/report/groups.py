"""The groups of a covariate: their tables, and what may be concluded of them."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from csueval.core.covariates import FEWEST_TO_TEST, MIXED, REST, UNKNOWN
from csueval.core.errors import counted, some
from csueval.core.results import GROUP_MEASURES, Results, Row, distinct, families
from csueval.report.findings import case_noun
from csueval.report.table import Table, by_set, interval, level, number, p_value, short, with_counts

_RATES = {"group_rate": "rate of misses", "group_fmr": "FMR", "group_fnmr": "FNMR"}
_SUMMARIES = {
    "worst_to_best": "worst / best",
    "worst_to_geomean": "worst / geomean",
    "gini": "Gini",
}


def point_name(results: Results, row: Row) -> str:
    if row.measure.startswith(("group_rate", "rest_rate")):
        return f"rank {row.at}"
    at = f"FMR {short(row.at)}" if row.at else "the EER"
    if results.select("hter"):
        return f"the development set's {at.removeprefix('the ')}"
    return "the given threshold" if not row.at and results.select("fmr_at_threshold") else at


def group_points(results: Results) -> list[tuple[Row, Row]]:
    """Each group's FMR and FNMR. A row has no value where the group has no such pairs."""
    keys, pairs = ("set", "at", "covariate", "algorithm", "group"), []
    rows = [row for row in results.rows if row.measure in ("group_fmr", "group_fnmr")]
    for own in families(rows, *keys):
        found = {row.measure: row for row in own}
        blank = Row(**{key: getattr(own[0], key) for key in (*keys, "people", "threshold")})
        pairs.append((found.get("group_fmr", blank), found.get("group_fnmr", blank)))
    return pairs


def group_tables(results: Results) -> list[Table]:
    """Of verification: one for each covariate, point and algorithm."""
    bounds, tables = f"{level(results)} interval", defaultdict(list)
    for fmr, fnmr in group_points(results):
        rates = [text for r in (fmr, fnmr) for text in (with_counts(r, ".3g"), interval(r, ".2g"))]
        row = fmr.set, [fmr.group, str(fmr.people), *rates]
        tables[fmr.algorithm, fmr.covariate, point_name(results, fmr)].append(row)
    return [
        by_set(
            f"groups-{number}",
            f"{algorithm} by {covariate}, at {point} for all",
            ["group", "people", "FMR", bounds, "FNMR", bounds],
            rows,
        )
        for number, ((algorithm, covariate, point), rows) in enumerate(tables.items(), 1)
    ]


def summary_tables(results: Results) -> list[Table]:
    def cell(first: Row, summary: str) -> str:
        measure = first.measure.replace("worst_to_best", summary)
        alike = {
            "algorithm": first.algorithm,
            "set": first.set,
            "at": first.at,
            "covariate": first.covariate,
        }
        found, equal = (results.select(m, **alike)[0] for m in (measure, f"{measure}_if_equal"))
        bound = "≥" if found.count != found.of and summary != "gini" else ""
        return f"{bound}{found.value:.2f} ({equal.value:.2f}, {equal.high:.2f})"

    if not (firsts := [row for row in results.rows if row.measure.endswith("_worst_to_best")]):
        return []
    several = len(distinct(firsts, "at")) > 1
    rows = []
    for row in firsts:
        by = row.covariate + (f", {point_name(results, row)}" if several else "")
        rate = _RATES[row.measure.removesuffix("_worst_to_best")].removeprefix("rate of ")
        rows.append((row.set, [row.algorithm, by, rate, *(cell(row, s) for s in _SUMMARIES)]))
    notes = [f"In brackets: what equal groups would give, usually and at most ({level(results)})."]
    if any(row.count != row.of for row in firsts):
        notes.append("≥ marks a ratio that passes over groups with no errors.")
    headings = ["algorithm", "by", "of", *_SUMMARIES.values()]
    return [by_set("inequality", "How unequal the groups are", headings, rows, 3, notes)]


def group_ratios(results: Results) -> list[Row]:
    """Of pairs of groups."""
    return results.comparisons(*(f"{measure}_ratio" for measure in GROUP_MEASURES))


def rest_ratios(results: Results) -> list[Row]:
    """Of each group against all the others."""
    return results.comparisons("rest_rate_ratio", "rest_fmr_ratio", "rest_fnmr_ratio")


def rate_name(ratio: Row) -> str:
    return _RATES["group_" + ratio.measure.split("_")[1]]


def ratio_tables(results: Results) -> list[Table]:
    def cells(row: Row) -> list[str]:
        where = [row.algorithm, row.covariate, point_name(results, row)]
        what = [rate_name(row).removeprefix("rate of "), row.group, row.against]
        return [*where, *what, number(row.value, ".2f"), interval(row, ".2f"), p_value(row.p_holm)]

    rows = [(row.set, cells(row)) for row in [*rest_ratios(results), *group_ratios(results)]]
    headings = ["algorithm", "by", "at", "of", "a", "b", "a / b", "interval", "Holm p"]
    note = "Of two groups, a has the lower rate. An interval excludes 1 exactly for a finding."
    if rows:
        return [by_set("group-ratios", "Ratios between the groups", headings, rows, 6, [note])]
    return []


class GroupSentence(NamedTuple):
    algorithm: str
    text: str
    has_finding: bool = False


def group_findings(results: Results) -> list[GroupSentence]:
    """One for each algorithm, covariate and point."""
    found, rows = [], results.select(*GROUP_MEASURES)
    ratios = [*map(_lower_first, rest_ratios(results)), *group_ratios(results)]
    for pairs in families(ratios, "algorithm", "set", "at", "covariate"):
        first = pairs[0]
        where = f"{first.set}, " if len(distinct(rows, "set")) > 1 else ""
        topic = f"{where}{first.algorithm} by {first.covariate}, at {point_name(results, first)}"
        of_each_rate = ([pair for pair in pairs if rate_name(pair) == r] for r in _RATES.values())
        text = f"{topic}: {' '.join(_about(each) for each in of_each_rate if each)}"
        found.append(GroupSentence(first.algorithm, text, any(pair.finding for pair in pairs)))
    for name in distinct((row for row in rows if row.seen), "algorithm"):
        cause = f"it has seen some {case_noun(results)}s in training"
        own = [row for row in rows if row.algorithm == name]
        leaking = distinct((row for row in own if row.seen), "set")
        where = f" in {some(leaking)}" if len(leaking) < len(distinct(own, "set")) else ""
        text = f"No finding on {name}'s groups{where}: {cause}, which may favour one."
        found.append(GroupSentence(name, text))
    return found


def group_notes(results: Results) -> list[str]:
    rows, notes = results.select(*GROUP_MEASURES), []
    small = (row for row in rows if (row.people or 0) < FEWEST_TO_TEST)
    names = [name for name in distinct(small, "group") if name not in (MIXED, UNKNOWN)]
    if names:
        notes.append(f"A group of under {FEWEST_TO_TEST} subjects is not tested: {some(names)}.")
    if results.select("groups_share_thresholds"):
        notes.append("A system's groups have one threshold, from the impostors of all the sets.")
    return notes


def _lower_first(row: Row) -> Row:
    assert row.low is not None and row.high is not None
    if row.number <= 1:
        return row
    low, high = 1 / row.high, 1 / row.low if row.low else math.inf
    return replace(row, group=row.against, against=row.group, low=low, high=high)


def _about(pairs: list[Row]) -> str:
    """The surest difference or, with none, how large one could still be.

    It is of a group that fares worse than the rest, if there is one.
    """
    rate, kinds = rate_name(pairs[0]), families(pairs, "measure")
    pairs = next((kind for kind in kinds if any(pair.finding for pair in kind)), kinds[0])
    if not (differing := [pair for pair in pairs if pair.finding]):
        if not (least := min(min(pair.low or 0, 1 / (pair.high or 1)) for pair in pairs)):
            return f"No finding for the {rate}: too few errors were seen to bound the ratio."
        return f"No finding for the {rate}: the data could hide a ratio of {_times(1 / least)}."
    pair = min(differing, key=lambda pair: (pair.against == REST, pair.high))
    assert pair.high
    size = (
        f"{_times(1 / pair.high)} to {_times(1 / pair.low)}"
        if pair.low
        else f"at least {_times(1 / pair.high)}"
    )
    more = ""
    if len(pairs) > 1:
        among = "groups" if REST in (pair.group, pair.against) else "pairs of groups"
        more = f" ({counted(len(differing), 'finding')} among {len(pairs)} {among})"
    return (
        f"The {rate} of {_named(pair.against)} is {size} times that of {_named(pair.group)}{more}."
    )


def _named(group: str) -> str:
    if group == REST:
        return "the rest"
    return group if group[0].isalpha() else f"the group {group}"


def _times(ratio: float) -> str:
    """With enough digits that a ratio above 1 does not show as 1."""
    if ratio < 10:
        return f"{ratio:.{next((n for n in range(1, 9) if round(ratio, n) > 1), 1)}f}"
    return f"{ratio:,.0f}"
