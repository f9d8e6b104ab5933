"""csu-train."""

from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import command_line, tool, workers


@tool("train")
@click.argument("algorithm")
@click.option(
    "--images", type=options.PATH, required=True, metavar="DIR", help="The folder of faces."
)
@click.option("--list", "listed", type=options.PATH, metavar="LIST", help="The images to train on.")
@options.protocol
@click.option("--subjects", type=options.PATH, metavar="LIST", help="A list that says who is who.")
@options.subject_folder
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="MODEL.h5", help="The model file."
)
@click.option(
    "--draw",
    type=options.PATH,
    metavar="PICTURE",
    help="Also draw region weights on the mean face, or ebgm's graph on some faces (.png, .pdf or "
    ".svg).",
)
@options.parameters
@options.seed
@options.jobs
def command(jobs: int | None, **given: Any) -> None:
    """Fit an algorithm to training faces.

    Where there is nothing to fit, the model just holds the parameters.
    """
    from csueval.study.training import write_trained

    write_trained(**given, workers=workers(jobs), command=command_line())
