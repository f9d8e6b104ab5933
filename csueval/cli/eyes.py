"""csu-eyes."""

from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool, workers


@tool("eyes")
@click.argument("images", type=options.PATH)
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="EYES.csv", help="The eye file."
)
@click.option(
    "--model",
    type=options.PATH,
    metavar="FILE",
    help="YuNet's ONNX file.  [default: download it once]",
)
@options.scheduler
@options.jobs
def command(scheduler: str | None, jobs: int | None, **given: Any) -> None:
    """Find the eyes in photographs.

    Reads the images in the folder IMAGES and below it, and takes the largest face of each. A
    picture with no face that can be trusted gets the cause in place of its eyes.
    """
    from csueval.study.eye_finding import find_eyes

    find_eyes(**given, workers=workers(jobs, scheduler))
