"""csu-eyes."""

from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool, workers


@tool("eyes")
@click.argument("images", type=options.PATH)
@options.path("-o --output", "EYES.csv", "The eye file.", required=True)
@options.path("--model", "FILE", "YuNet's ONNX file.  [default: download it once]")
@options.scheduler
@options.jobs
def command(scheduler: str | None, jobs: int | None, **given: Any) -> None:
    """Find the eyes in photographs.

    Reads the images in the folder IMAGES and below it, and takes the largest face of each. An
    image with no face that can be trusted gets the cause in place of its eyes.
    """
    from csueval.tools.eye_finding import find_eyes

    find_eyes(**given, workers=workers(jobs, scheduler))
