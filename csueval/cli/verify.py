"""csu-verify."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool, workers
from csueval.core.errors import UsageError


@tool("verify")
@click.argument("matrices", metavar="[[NAME=]MATRIX]...", nargs=-1)
@options.protocol
@options.gallery_and_probes
@options.identity
@click.option(
    "--scores",
    multiple=True,
    metavar="[NAME=]FILE",
    help="A table of scores with labels or subjects; repeat for more algorithms.",
)
@click.option(
    "--genuine",
    multiple=True,
    metavar="[NAME=]FILE",
    help="A list of genuine scores alone; likewise.",
)
@click.option(
    "--impostor", type=options.PATH, multiple=True, metavar="FILE", help="The impostors' for each."
)
@click.option(
    "--histogram", is_flag=True, help="Line k of --impostor counts the score k, as PyEER allows."
)
@options.score_columns
@options.direction
@click.option(
    "--fmr",
    "fmrs",
    type=float,
    multiple=True,
    metavar="RATE",
    help="Report the FNMR here; repeatable.  [default: powers of ten]",
)
@click.option(
    "--fpir",
    "fpirs",
    type=float,
    multiple=True,
    metavar="RATE",
    help="Report the open-set FNIR here; likewise.",
)
@click.option(
    "--threshold",
    type=float,
    metavar="T",
    help="Also report at this score, on the scale that the scores came in.",
)
@options.rank
@options.inference
@options.details
@click.option("--curve", is_flag=True, help="Print the ROC and DET curves instead.")
@click.option(
    "--failures",
    type=options.one_of("refuse", "miss", "drop"),
    default="refuse",
    help="Refuse missing scores, count them as the worst, or leave them out.  [default: refuse]",
)
@options.allow_worse_than_chance
@options.results
@options.jobs
def command(
    matrices: tuple[str, ...],
    scores: tuple[str, ...],
    genuine: tuple[str, ...],
    impostor: tuple[Path, ...],
    histogram: bool,
    details: bool,
    curve: bool,
    style: str | None,
    output: Path | None,
    jobs: int | None,
    **given: Any,
) -> None:
    """Error rates for verification and for open-set search, and who has fewer errors.

    Reports the EER, the AUC and the FNMR at chosen FMRs. If some probes have no mate in the
    gallery, it also reports the FNIR at chosen FPIRs. A comparison that was not made takes no part.
    """
    from csueval.cli.results import deliver
    from csueval.evaluate.operating_points import OperatingPoints
    from csueval.formats.scores.files import label_files
    from csueval.report.text import chosen_view
    from csueval.study.analysis import Analysis, ScoreFiles

    if not (matrices or scores or genuine):
        raise UsageError("give matrices, or --scores, or both --genuine and --impostor.")
    view = chosen_view(details, curve)
    where = {key: given.pop(key) for key in ("fmrs", "fpirs", "threshold", "rank")}
    points = OperatingPoints(**where, curve=curve)
    similarity = options.chosen_direction(given.pop("distance"), given.pop("similarity"))
    lists = ScoreFiles(
        label_files(scores),
        label_files(genuine),
        impostor,
        similarity,
        given.pop("columns"),
        histogram,
    )
    analysis = Analysis.open(label_files(matrices), **given, workers=workers(jobs))
    read = [*analysis.files(), *lists.paths]
    deliver(analysis.verify(points, lists), style, output, read, view)
