"""What the measures are called."""

import re

from csueval.core.headlines import in_tar
from csueval.core.metric_table import METRICS
from csueval.core.results import Results, Row
from csueval.report.table import short


def measure_name(row: Row, as_tar: bool = False) -> str:
    name = "TAR at FAR {}" if as_tar and row.measure == "fnmr" else row.metric.title
    return name.format(short(row.at)) if row.at else re.sub(r"( (at|for) \w+)? \{\}", "", name)


def has_several_measures(results: Results) -> bool:
    return len({(row.measure, row.at) for row in results.select(*METRICS)}) > 1


def without_own_place(*placed: str) -> list[str]:
    """The measures that get the plain form of a table or a record: all but those `placed`."""
    others = (key for key, metric in METRICS.items() if not metric.at_fixed_threshold)
    return [key for key in others if key not in ("rate", "eer", "fnmr", "fnir", *placed)]


def terms(results: Results) -> str:
    """The abbreviations of verification, for a reader from another field."""
    accepted, genuine = ("FAR", "TAR") if in_tar(results) else ("FMR", "FNMR")
    sentences = [
        f"The {accepted} is the share of pairs of two people that are wrongly accepted, and the "
        f"{genuine} the share of pairs of one person that are "
        f"{'rightly accepted' if in_tar(results) else 'wrongly rejected'}. The EER is the error "
        "rate where both kinds of error are equally likely."
    ]
    if results.select("hter"):
        sentences.append("The HTER is the mean of both at the development set's threshold.")
    if results.select("fnir"):
        sentences.append(
            "In a search, the FPIR is the share of strangers who find a match, and the FNIR the "
            "share of known people who are missed."
        )
    return " ".join(sentences)
