"""What the measures are called, and what their abbreviations mean."""

import re
from collections.abc import Iterable
from dataclasses import replace

from csueval.core.headlines import in_tar
from csueval.core.metric_table import METRICS
from csueval.core.results import CROSS_VALIDATED, MEAN, PERMUTED, Results, Row, as_tar
from csueval.report.numbers import target
from csueval.report.table import is_named

_TERMS = {
    "probes": "the images to identify, by searching a gallery of known subjects",
    "rank-1": "the probe's own subject is the best match",
    "dupII": "FERET's probes of at least 18 months later; dupI, of any later session; fb, with "
    "another expression; fc, under other lighting",
    "permutation": "a second experiment, which draws each subject's gallery image and probe at "
    "random, many times over",
    "development": "separate data, on which each threshold was chosen before the test",
    "mAP": "mean average precision",
    "FMR": "false match rate, the share of impostor pairs (two subjects) that are accepted "
    "(1e-3 is 1 in 1,000)",
    "FNMR": "false non-match rate, the share of genuine pairs (one subject) that are rejected",
    "FAR": "false accept rate, the share of impostor pairs (two subjects) that are accepted "
    "(1e-3 is 1 in 1,000)",
    "TAR": "true accept rate, the share of genuine pairs (one subject) that are accepted",
    "EER": "equal error rate, where both kinds of error are equally likely",
    "HTER": "the mean of FMR and FNMR",
    "FPIR": "the share of searches for unenrolled subjects that find a match",
    "FNIR": "the share of searches for enrolled subjects that miss",
    "minDCF": "the least detection cost at any threshold",
    "Cllr": "the cost of the likelihood ratios, which is 0 if they are perfect and 1 if useless",
    "minCllr": "the Cllr after the best calibration",
    "AUC": "area under the ROC curve",
}


def measure_name(row: Row, as_tar: bool = False) -> str:
    if row.set == CROSS_VALIDATED:  # Several neighbours may vote, so it is not that of a rank.
        return "recognition rate"
    name = "TAR at FAR {}" if as_tar and row.measure == "fnmr" else row.metric.title
    if not row.at:
        return re.sub(r" (at|for) \w+ \{\}", "", name)
    return name.format(target(row.at) if re.search(r"R \{\}", name) else f"{row.at:.12g}")


def fixed_threshold(row: Row) -> str:
    """The end of the measure's name, if that tells of a fixed threshold."""
    return measure_name(row).removeprefix(row.metric.name) * row.metric.at_fixed_threshold


def measure_heading(row: Row, unit: str, as_tar: bool = False) -> tuple[str, ...]:
    """The name in short lines."""
    name = (
        measure_name(row, as_tar).replace("the development", "dev.").replace("the given", "given")
    )
    first, *others = re.split(" (?=at |for )", name)
    return first + unit, *others


def as_shown(results: Results, row: Row) -> Row:
    """A value or a difference, as that of the TAR if the results speak of it."""
    if row.measure != "fnmr" or not in_tar(results) or row.value is None:
        return row
    return negated(row) if row.against else as_tar(row)


def negated(pair: Row) -> Row:
    low, high = (-pair.interval[1], -pair.interval[0]) if pair.interval else (None, None)
    return replace(pair, value=pair.value and -pair.value, low=low, high=high)


def shows_errors(results: Results, row: Row) -> bool:
    """Whether lower is better, as the measure is shown."""
    return row.metric.lower_is_better and not (row.measure == "fnmr" and in_tar(results))


def has_several_measures(results: Results) -> bool:
    return len({(row.measure, row.at) for row in results.select(*METRICS)}) > 1


def without_own_place(*placed: str) -> list[str]:
    """The measures that get the plain form of a table or a record: all but those `placed`."""
    others = (key for key, metric in METRICS.items() if not metric.at_fixed_threshold)
    return [key for key in others if key not in ("rate", "eer", "fnmr", "fnir", *placed)]


def terms(texts: Iterable[str]) -> str:
    """The abbreviations that these texts use, for a reader from another field."""
    words = set(re.findall(r"[\w-]+", " ".join(texts).replace("Rank", "rank")))
    return " ".join(
        f"{term[0].upper() + term[1:] if term.islower() else term}: {meaning}."
        for term, meaning in _TERMS.items()
        if term in words
    )


def on_set(probe_set: str) -> str:
    places = {PERMUTED: "in the permutation test", MEAN: "in the mean"}
    return places.get(
        probe_set, f"on {probe_set}" if is_named(probe_set) else f"on the {probe_set}"
    )


def case_noun(results: Results) -> str:
    return "pair" if results.select("pairs") else "probe"
