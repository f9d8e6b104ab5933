"""csu-verify."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options, verifying
from csueval.cli.tool import tool, workers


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
@options.rank
@options.inference
@options.levels
@click.option(
    "--suspects",
    is_flag=True,
    help="List the people whom every system confuses, and the pictures on which all fail.",
)
@options.details
@click.option("--curve", is_flag=True, help="Print the ROC and DET curves instead.")
@verifying.rules
@options.results
@options.jobs
def command(
    rank: int,
    suspects: bool,
    details: bool,
    curve: bool,
    style: str | None,
    output: Path | None,
    jobs: int | None,
    **given: Any,
) -> None:
    """Error rates for verification and for open-set search, and who has fewer errors.

    A SYSTEM is a matrix or embeddings. With --pairs it may also be a table of named scores, or bare
    scores in the order of the pairs.

    Reports the EER, the AUC, the FNMR at chosen FMRs and, if the pairs have folds, the accuracy. If
    some probes have no mate in the gallery, it also reports the FNIR at chosen FPIRs.
    """
    from csueval.cli.results import deliver
    from csueval.evaluate.verification.operating_points import OperatingPoints
    from csueval.report.text import chosen_view

    view = chosen_view(details, curve)
    analysis, where = verifying.opened(given, workers(jobs))
    where |= {"rank": rank, "curve": curve, "suspects": suspects}
    points = OperatingPoints.of(**where, of_pairs=bool(analysis.protocol.pairs))
    deliver(analysis.verify(points), style, output, analysis.files(), view)
