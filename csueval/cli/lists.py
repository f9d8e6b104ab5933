"""csu-lists."""

from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool


@tool("lists")
@click.argument("source", type=options.PATH)
@options.output_folder("The folder for the lists.")
@options.value(
    "--train-share",
    "SHARE",
    "The share of the subjects to train on; 0 for none.  [default: 0.5]",
    click.FloatRange(0, 1, max_open=True),
    default=0.5,
)
@options.value(
    "--id-width",
    "N",
    "Take the subject from the first N characters of each file's name.",
    click.IntRange(1),
)
@options.subject_folder
@options.columns("a list", "image,-,subject or subject=HEADING")
@options.switch("--pairs", "Also draw ten folds of pairs, as pairs.csv.")
@options.seed
def command(**given: Any) -> None:
    """Make lists and a protocol for your own data.

    SOURCE is a folder with a subfolder for each subject, or any list. Nobody is both trained and
    tested on. Each tested subject's first image is in the gallery, and the others are probes.
    """
    from csueval.tools.listing import write_lists

    write_lists(**given)
