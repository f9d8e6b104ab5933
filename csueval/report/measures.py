"""What the measures are called, and which of them head a set's results."""

from csueval.core.metric_table import METRICS
from csueval.core.results import Results, Row
from csueval.report.table import short

Key = tuple[str, float | None]  # a measure, and its rank or target
_USUAL_TARGETS = {"fnmr": 1e-4, "fnir": 0.01}


def measure_name(row: Row, as_tar: bool = False) -> str:
    name = "TAR at FAR {}" if as_tar and row.measure == "fnmr" else row.metric.title
    return name.format(short(row.at)) if row.at else name.partition(" ")[0]


def in_tar(results: Results) -> bool:
    """Whether each FNMR is to be shown as a TAR."""
    return bool(results.select("tar"))


def measured(results: Results, probe_set: str) -> list[Key]:
    return list(dict.fromkeys((r.measure, r.at) for r in results.select(*METRICS, set=probe_set)))


def has_several_measures(results: Results) -> bool:
    return len({(row.measure, row.at) for row in results.select(*METRICS)}) > 1


def without_own_place(*placed: str) -> list[str]:
    """The measures that get the plain form of a table or a record: all but those `placed`."""
    return [key for key in METRICS if key not in ("rate", "eer", "fnmr", "fnir", *placed)]


def headlines(results: Results, probe_set: str) -> list[Key]:
    """Those that the user asked for, or that the benchmark's papers give. The first is foremost."""
    present = measured(results, probe_set)
    if ("eer", None) not in present:
        return present
    asked = {(row.group, row.at) for row in results.select("asked")}
    if chosen := [k for k in present if k in asked or METRICS[k[0]].headline]:
        return chosen

    def usual(measure: str) -> list[Key]:
        targets = [at for m, at in present if m == measure and at and at >= _USUAL_TARGETS[measure]]
        return [(measure, min(targets))] if targets else []

    first = usual("fnmr") if in_tar(results) else []
    searched = [("rate", 1), *usual("fnir")] if ("rate", 1) in present else []
    return [*(first or [("eer", None)]), *searched]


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
