"""Which plots a report has."""

from collections.abc import Iterable

from csueval.core.results import Results
from csueval.report.plots import of_comparisons, of_identification, of_verification
from csueval.report.plots.shapes import Plot


def all_plots(ranked: Results, verified: Results) -> dict[str, list[Plot]]:
    """By kind, which names their files. Either of the results may be empty."""
    main = ranked if ranked.rows else verified
    differences = list(of_comparisons.differences(main))
    kinds: dict[str, Iterable[Plot]] = {
        "rates": [] if differences else of_comparisons.values(main),
        "differences": differences,
        "match-curves": of_identification.match_curves(ranked),
        "gallery-size": of_identification.gallery_sizes(ranked),
        "permutation": of_identification.trials(ranked),
        "roc": of_verification.roc(verified),
        "det": of_verification.det(verified),
        "fnir": of_verification.open_set(verified),
        "histogram": of_verification.histograms(verified),
        "threshold": of_verification.by_threshold(verified),
        "calibration": of_verification.calibration(verified),
        "breakdown": of_comparisons.groups(ranked),
        "groups": of_comparisons.groups(verified),
        "fmr-between": of_comparisons.fmr_between_groups(verified),
    }
    return {kind: list(plots) for kind, plots in kinds.items()}
