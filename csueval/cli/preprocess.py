"""csu-preprocess."""

from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool, workers
from csueval.preprocess.settings import LIGHTS, PRESETS


@tool("preprocess")
@click.argument("images", type=options.PATH)
@options.output_folder("The folder for the faces.")
@options.path(
    "--eyes", "FILE", "Eye coordinates: 'name x1 y1 x2 y2' lines, or a CSV such as csu-eyes writes."
)
@options.columns("the eye file", "image,-,left_x,left_y,right_x,right_y or image=HEADING")
@options.refuse_or_miss("Refuse images that give no face, or record them as failures to enrol.")
@click.option(
    "--preset",
    type=options.one_of(*PRESETS),
    default="csu",
    help="csu aligns and masks; ebgm keeps the whole head; resize is for faces that are already "
    "cropped; arcface is for networks, and keeps colour.  [default: csu]",
)
@click.option(
    "--light", type=options.one_of(*LIGHTS), help="Correction for lighting.  [default: equalise]"
)
@options.value(
    "--size", "WxH", "Size of a face; the eyes and mask move with it.  [default: 130x150]"
)
@options.value("--eye-targets", "X1,Y1,X2,Y2", "Where the eyes go.  [default: 30,45,100,45]")
@options.value(
    "--mask",
    "X,Y,A,B|ellipse|none",
    "Centre and semi-axes of the ellipse that is kept.  [default: 65,50,64,118]",
)
@options.switch("--png", "Also write each face as a PNG.")
@options.switch("--contact-sheet", "Also write contact-sheet-N.png, to check the alignment.")
@options.scheduler
@options.jobs
def command(scheduler: str | None, jobs: int | None, **given: Any) -> None:
    """Align, mask, equalise and standardise photographs.

    Reads the images in the folder IMAGES and below it, and writes an .sfi file for each, or with
    the preset arcface a PNG.
    """
    from csueval.tools.preprocessing import preprocess

    preprocess(**given, workers=workers(jobs, scheduler))
