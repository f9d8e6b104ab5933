"""csu-verify."""

from typing import Any

from csueval.cli import options, verifying
from csueval.cli.tool import tool


@tool("verify")
@verifying.systems
@options.protocol
@options.pairs
@options.galleries_and_probes
@options.embeddings
@options.identity
@verifying.score_lists
@options.score_columns
@options.direction
@verifying.operating_points
@verifying.calibration
@options.rank
@options.inference
@options.decisions
@options.levels
@verifying.suspects
@options.details
@options.switch("--curve", "Print the ROC and DET curves.")
@verifying.rules
@options.results
@options.scheduler
@options.jobs
def command(**given: Any) -> None:
    """Compare error rates for verification and for open-set search.

    A SYSTEM is one algorithm's matrix or embeddings. With --pairs it may also be a table of named
    scores, or bare scores in the order of the pairs.

    Reports the EER, the AUC, the FNMR at chosen FMRs and, if the pairs have folds, the accuracy. If
    some probes have no mate in the gallery, it also reports the FNIR at chosen FPIRs.
    """
    from csueval.cli.analysis import print_analysis

    print_analysis("verify", **given)
