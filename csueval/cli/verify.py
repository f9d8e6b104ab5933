"""csu-verify."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool, workers
from csueval.core.errors import UsageError


@tool("verify")
@click.argument("matrices", metavar="[[NAME=]SYSTEM]...", nargs=-1)
@options.protocol
@options.pairs
@options.galleries_and_probes
@options.embeddings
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
@click.option(
    "--dev",
    multiple=True,
    metavar="[NAME=]FILE",
    help="Each system's scores on a development set, which fix a threshold: at each --fmr, or else "
    "at the EER.",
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
    "--far",
    "fars",
    type=float,
    multiple=True,
    metavar="RATE",
    help="The same, as the TAR at a FAR.",
)
@click.option(
    "--dcf",
    "priors",
    type=float,
    multiple=True,
    metavar="P",
    help="Report the minDCF at this prior of a genuine pair; repeatable.",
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
    dev: tuple[str, ...],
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
    from csueval.evaluate.operating_points import OperatingPoints
    from csueval.formats.labels import label_files, split_label
    from csueval.report.text import chosen_view
    from csueval.study.analysis import Analysis
    from csueval.study.score_files import ScoreFiles

    if not (matrices or scores or genuine):
        raise UsageError("give matrices, or --scores, or both --genuine and --impostor.")
    view = chosen_view(details, curve)
    where = {k: given.pop(k) for k in ("fmrs", "fars", "fpirs", "priors", "threshold", "rank")}
    given["similarity"] = options.chosen_direction(given.pop("distance"), given["similarity"])
    files = ScoreFiles(
        label_files(scores), label_files(genuine), impostor, histogram, list(map(split_label, dev))
    )
    analysis = Analysis.open(label_files(matrices), **given, files=files, workers=workers(jobs))
    points = OperatingPoints.of(**where, of_pairs=bool(analysis.protocol.pairs), curve=curve)
    deliver(analysis.verify(points), style, output, analysis.files(), view)
