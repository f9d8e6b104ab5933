"""csu-verify."""

import math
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
    type=options.PATH,
    metavar="FILE",
    help="A list of scores in one of Bob's formats, in place of matrices.",
)
@click.option(
    "--genuine",
    type=options.PATH,
    metavar="FILE",
    help="A list of genuine scores, one last on each line.",
)
@click.option("--impostor", type=options.PATH, metavar="FILE", help="The same for impostors.")
@click.option(
    "--histogram", is_flag=True, help="Line k of --impostor counts the score k, as PyEER allows."
)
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
@click.option("--curve", is_flag=True, help="Print the ROC and DET curves instead.")
@click.option(
    "--failures",
    type=options.one_of("refuse", "miss", "drop"),
    default="refuse",
    help="Refuse missing scores, count them as the worst, or (in lists) drop them.  [default: "
    "refuse]",
)
@options.allow_worse_than_chance
@options.results
@options.jobs
def command(
    matrices: tuple[str, ...],
    protocol: Path | None,
    gallery: Path | None,
    probes: tuple[Path, ...],
    subjects: Path | None,
    scores: Path | None,
    genuine: Path | None,
    impostor: Path | None,
    histogram: bool,
    distance: bool,
    similarity: bool,
    fmrs: tuple[float, ...],
    fpirs: tuple[float, ...],
    threshold: float | None,
    curve: bool,
    style: str | None,
    output: Path | None,
    jobs: int | None,
    **settings: Any,
) -> None:
    """Error rates for verification and for open-set search.

    Reports the EER, the AUC and the FNMR at chosen FMRs. If some probes have no mate in the
    gallery, it also reports the FNIR at chosen FPIRs.
    """
    from dataclasses import replace

    from csueval.cli.results import deliver, inputs
    from csueval.evaluate.verify import Wanted
    from csueval.study.evaluation import Choices, open_matrices
    from csueval.study.verifying import verify, verify_lists

    if (
        bool(matrices) + bool(scores) + bool(genuine) != 1
        or bool(genuine) != bool(impostor)
        or (histogram and not impostor)
    ):
        raise UsageError("give matrices, or --scores, or both --genuine and --impostor.")
    if threshold is not None and not math.isfinite(threshold):
        raise UsageError("the threshold must be a finite number.")
    choices, direction = (
        Choices(**settings, workers=workers(jobs)),
        options.chosen_direction(distance, similarity),
    )
    wanted = Wanted(fmrs, fpirs, threshold, choices.rank)
    if matrices:
        if direction is not None or choices.failures == "drop":
            raise UsageError(
                "--distance, --similarity and --failures drop are for lists of scores, not "
                "matrices."
            )
        chosen = options.chosen_protocol(protocol, gallery, probes, subjects=subjects)
        opened = open_matrices(matrices, chosen)
        deliver(
            replace(verify(opened, chosen, wanted, choices), curve=curve),
            style,
            output,
            inputs(chosen, opened),
        )
        return

    from csueval.formats.scores.score_lists import read_one_kind, read_score_list

    if direction is None or protocol or gallery or probes or subjects:
        raise UsageError(
            "a list of scores needs --distance or --similarity, and takes no lists of images."
        )
    if genuine and impostor:
        if genuine == impostor:
            raise UsageError("--genuine and --impostor name the same file.")
        lists = {
            genuine: read_one_kind(genuine, True),
            impostor: read_one_kind(impostor, False, histogram),
        }
    else:
        assert scores
        lists = {scores: read_score_list(scores, direction)}
    rates = verify_lists(lists, next(iter(lists)).stem, direction, wanted, choices)
    deliver(replace(rates, curve=curve), style, output, lists)
