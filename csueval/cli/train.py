"""csu-train."""

from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import command_line, tool, workers


@tool("train")
@click.argument("algorithm")
@options.path("--images", "DIR", "The folder of faces.", required=True)
@options.path("--list listed", "LIST", "The images to train on.")
@options.protocol
@options.path("--subjects", "LIST", "A list that says who is who.")
@options.subject_folder
@options.path("-o --output", "MODEL.h5", "The model file.", required=True)
@options.path(
    "--draw",
    "PICTURE",
    "Also draw region weights on the mean face, or ebgm's graph on some faces (.png, .pdf or "
    ".svg).",
)
@options.parameters
@options.seed
@options.jobs
def command(jobs: int | None, **given: Any) -> None:
    """Fit an algorithm to training faces.

    Where there is nothing to fit, the model just holds the parameters.
    """
    from csueval.tools.training import write_trained

    write_trained(**given, workers=workers(jobs), command=command_line())
