"""Plain functions on arrays. They count by the same rules as the tools."""

from csueval.metrics.identification import match_curve, probe_ranks, recognition_rate
from csueval.metrics.verification import (
    det_curve,
    equal_error_rate,
    error_rates,
    fnmr_at_fmr,
    roc_auc,
)

__all__ = [
    "det_curve",
    "equal_error_rate",
    "error_rates",
    "fnmr_at_fmr",
    "match_curve",
    "probe_ranks",
    "recognition_rate",
    "roc_auc",
]
