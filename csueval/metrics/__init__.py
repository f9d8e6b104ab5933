"""Plain functions on arrays. They count by the same rules as the tools."""

from csueval.metrics.identification import (
    match_curve,
    mean_average_precision,
    probe_ranks,
    recognition_rate,
)
from csueval.metrics.verification import (
    det_curve,
    equal_error_rate,
    error_rates,
    fnmr_at_fmr,
    fold_accuracies,
    min_dcf,
    roc_auc,
    tar_at_far,
)

__all__ = [
    "det_curve",
    "equal_error_rate",
    "error_rates",
    "fnmr_at_fmr",
    "fold_accuracies",
    "match_curve",
    "mean_average_precision",
    "min_dcf",
    "probe_ranks",
    "recognition_rate",
    "roc_auc",
    "tar_at_far",
]
