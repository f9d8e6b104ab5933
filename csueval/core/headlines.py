"""Which measures head a set's results. They are shown first, and weigh most in the correction."""

from csueval.core.metric_table import METRICS, Key
from csueval.core.results import MEAN, Results

_USUAL_TARGETS = {"fnmr": 1e-4, "fnir": 0.01}


def in_tar(results: Results) -> bool:
    """Whether each FNMR is to be shown as a TAR."""
    return bool(results.select("tar"))


def measured(results: Results, probe_set: str) -> list[Key]:
    return list(dict.fromkeys((r.measure, r.at) for r in results.select(*METRICS, set=probe_set)))


def headlines(results: Results, probe_set: str) -> list[Key]:
    """Those at a fixed threshold, and those that the user asked for, or that the benchmark's
    papers give. The first is foremost."""
    present = measured(results, probe_set)
    if ("eer", None) not in present:
        return present
    fixed = [key for key in present if METRICS[key[0]].at_fixed_threshold]
    fixed.sort(key=lambda key: (-(key[1] or 0), list(METRICS).index(key[0])))
    asked = {(row.group, row.at) for row in results.select("asked")}
    asked -= {("fnmr", at) for _, at in fixed}  # Those FMRs were asked of the development set.
    chosen = [key for key in present if key in asked or METRICS[key[0]].headline]
    chosen = [key for key in chosen if key[0] != "min_cllr" or ("cllr", None) not in chosen]
    if chosen:
        return list(dict.fromkeys([*fixed, *chosen]))

    def usual(measure: str) -> list[Key]:
        targets = [at for m, at in present if m == measure and at and at >= _USUAL_TARGETS[measure]]
        return [(measure, min(targets))] if targets else []

    # Sets differ in size, and the strictest FAR that all allow rests on few pairs in the smallest.
    is_mean = results.averaged and probe_set == MEAN
    first = usual("fnmr") if in_tar(results) and not is_mean else []
    searched = [("rate", 1), *usual("fnir")] if ("rate", 1) in present else []
    return [*(first or [("eer", None)]), *searched]
